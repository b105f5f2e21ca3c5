-- Statements as ClickHouse's users type them, with DuckDB's types and without trailing SETTINGS.
CREATE SCHEMA shop;
CREATE TABLE shop.orders AS FROM (VALUES ('a', 1), ('a', 2), ('b', 5)) AS v(sku, amount);
CREATE TABLE shop.totals (sku VARCHAR, total BIGINT);
CREATE TABLE shop.best AS FROM shop.totals;
CREATE TABLE shop.paid AS FROM shop.totals;
CREATE TABLE shop.board AS FROM shop.totals;
CREATE TABLE shop.snaps (taken TIMESTAMP, n UBIGINT);
CREATE MATERIALIZED VIEW shop.hourly_sales REFRESH EVERY 1 HOUR ENGINE = MergeTree() ORDER BY sku AS SELECT sku, sum(amount) AS total FROM shop.orders GROUP BY sku;
CREATE MATERIALIZED VIEW shop.totals_mv REFRESH EVERY 10 MINUTES TO shop.totals AS SELECT sku, sum(amount) AS total FROM shop.orders GROUP BY sku;
CREATE MATERIALIZED VIEW IF NOT EXISTS shop.best_mv REFRESH EVERY 1 DAY OFFSET 4 HOUR RANDOMIZE FOR 20 MINUTE TO shop.best AS SELECT sku, sum(amount) AS total FROM shop.orders GROUP BY sku ORDER BY total DESC LIMIT 50;
CREATE MATERIALIZED VIEW shop.paid_mv REFRESH EVERY 1 DAY OFFSET 6 HOUR 45 MINUTES TO shop.paid AS WITH p AS (SELECT * FROM shop.orders WHERE amount > 0) SELECT sku, sum(amount) AS total FROM p GROUP BY sku;
CREATE MATERIALIZED VIEW shop.snap_mv REFRESH EVERY 5 MINUTE RANDOMIZE FOR 30 SECOND APPEND TO shop.snaps (`taken` TIMESTAMP, `n` UBIGINT) EMPTY AS SELECT now() AS taken, count() AS n FROM shop.orders;
CREATE MATERIALIZED VIEW shop.board_mv REFRESH EVERY 10 MINUTE DEPENDS ON shop.totals_mv, shop.hourly_sales TO shop.board AS SELECT sku, total FROM shop.totals;
create materialized view shop.late_mv refresh after 15 minute depends on shop.totals_mv append to shop.snaps empty as select now() as taken, count() as n from shop.totals;
CREATE MATERIALIZED VIEW shop.audit_mv REFRESH EVERY 1 HOUR OFFSET 10 MINUTE RANDOMIZE FOR 2 MINUTE SETTINGS refresh_retries = 4, refresh_retry_initial_backoff_ms = 250 APPEND TO shop.snaps (`taken` TIMESTAMP, `n` UBIGINT) DEFINER = default SQL SECURITY DEFINER AS SELECT now() AS taken, count() AS n FROM shop.orders;
CREATE MATERIALIZED VIEW shop.live REFRESH AFTER 20 SECOND (sku VARCHAR, total BIGINT) ENGINE = Memory AS SELECT sku, sum(amount) AS total FROM shop.orders GROUP BY sku;
CREATE OR REPLACE MATERIALIZED VIEW shop.follower REFRESH DEPENDS ON shop.totals_mv ENGINE = MergeTree ORDER BY tuple() AS SELECT count() AS n FROM shop.totals COMMENT 'runs after totals';
INSERT INTO shop.orders VALUES ('c', 10);
.advance 1 day 7 hours
SYSTEM WAIT VIEWS;
SELECT view, "trigger", refreshes, written_rows, exception FROM system.view_refreshes;
FROM shop.board ORDER BY sku;
FROM shop.follower;
