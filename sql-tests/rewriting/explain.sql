ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.sales AS SELECT n % 3 AS region, n % 5 AS shop, n AS amount FROM range(100) t(n);
CREATE MATERIALIZED VIEW lake.by_shop REFRESH MANUAL AS SELECT region, shop, sum(amount) AS total FROM lake.sales GROUP BY ALL;
CREATE MATERIALIZED VIEW lake.by_region REFRESH MANUAL AS SELECT region, sum(amount) AS total FROM lake.sales GROUP BY ALL;
CREATE MATERIALIZED VIEW lake.large REFRESH MANUAL AS SELECT sum(amount) AS total FROM lake.sales WHERE amount > 50;

EXPLAIN REWRITE SELECT sum(amount) FROM lake.sales;
INSERT INTO lake.sales VALUES (1, 1, 1000);
explain /* any case */ rewrite SELECT sum(amount) FROM lake.sales WHERE shop = 1;
SELECT sum(amount) AS total, typeof(total) AS type FROM lake.sales WHERE shop = 1;

-- Only queries that ran are counted.
SELECT view, rewrite_hits FROM system.view_refreshes ORDER BY view;

EXPLAIN REWRITE SELECT 1;
EXPLAIN REWRITE SELECT sum(nothing) FROM lake.sales;
EXPLAIN REWRITE SELECT FROM WHERE;
EXPLAIN REWRITE DELETE FROM lake.sales;
EXPLAIN REWRITE;
SELECT count(*) AS kept FROM lake.sales;
