-- Anyone may write to a TO table. A replacing view puts its rows back at the next wait, request or trigger.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT range AS n FROM range(3);
CREATE TABLE dst (n BIGINT);
CREATE TABLE lake.dst (n BIGINT);
CREATE MATERIALIZED VIEW v REFRESH ON COMMIT TO dst AS FROM lake.t;
CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT TO lake.dst AS FROM lake.t;
CREATE MACRO both_tables() AS TABLE
    SELECT (SELECT list(n ORDER BY n) FROM dst) AS native, (SELECT list(n ORDER BY n) FROM lake.dst) AS in_lake;
REFRESH MATERIALIZED VIEW v;
REFRESH MATERIALIZED VIEW lake.v;

DELETE FROM dst;
DELETE FROM lake.dst;
REFRESH MATERIALIZED VIEW v;
REFRESH MATERIALIZED VIEW lake.v;
FROM both_tables();

UPDATE dst SET n = 9 WHERE n = 1;
UPDATE lake.dst SET n = 9 WHERE n = 1;
SYSTEM WAIT VIEWS;
FROM both_tables();

CREATE OR REPLACE TABLE dst AS FROM range(4, 7) r(n);
CREATE OR REPLACE TABLE lake.dst AS FROM range(4, 7) r(n);
SYSTEM WAIT VIEWS;
FROM both_tables();

-- A rewrite puts the table's counts back, and expiry its history. Neither hides an update.
CREATE TABLE lake.fresh (n BIGINT);
CREATE MATERIALIZED VIEW lake.once REFRESH MANUAL TO lake.fresh AS FROM range(50) r(n);
UPDATE lake.fresh SET n = 99 WHERE n = 1;
SELECT rows_flushed FROM ducklake_flush_inlined_data('lake', table_name => 'fresh');
SELECT files_processed FROM ducklake_rewrite_data_files('lake', 'fresh', delete_threshold => 0.01);
SELECT count(*) > 0 AS has_expired FROM ducklake_expire_snapshots('lake', older_than => now());
REFRESH MATERIALIZED VIEW lake.once;
SELECT max(n) FROM lake.fresh;

-- By themselves they are no change.
CHECKPOINT lake;
SELECT count(*) > 0 AS has_expired FROM ducklake_expire_snapshots('lake', older_than => now());
REFRESH MATERIALIZED VIEW lake.once;
