-- A column list is refused where binding it by name and by position differ, whatever the query's aliases.
CREATE TABLE sales AS SELECT 1 AS shop, 50 AS amount;
CREATE MATERIALIZED VIEW b (total, shop) AS SELECT shop, sum(amount) FROM sales GROUP BY shop;
CREATE MATERIALIZED VIEW b (total, shop) AS SELECT shop, sum(amount) AS total FROM sales GROUP BY shop;
CREATE MATERIALIZED VIEW b (total INTEGER, SHOP INTEGER) AS SELECT shop, sum(amount) FROM sales GROUP BY shop;
SHOW MATERIALIZED VIEWS;

CREATE MATERIALIZED VIEW same (shop, total) AS SELECT shop, sum(amount) FROM sales GROUP BY shop;
CREATE MATERIALIZED VIEW renamed (place, takings) AS SELECT shop, sum(amount) AS total FROM sales GROUP BY shop;
ALTER MATERIALIZED VIEW same MODIFY QUERY SELECT sum(amount), shop FROM sales GROUP BY shop;
CREATE OR REPLACE MATERIALIZED VIEW same (shop, total) AS SELECT sum(amount), shop FROM sales GROUP BY shop;
FROM same, renamed;
