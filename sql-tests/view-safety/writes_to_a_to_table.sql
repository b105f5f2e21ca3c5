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

-- Upkeep does not hide an update.
UPDATE lake.dst SET n = 9 WHERE n = 1;
CHECKPOINT lake;
SYSTEM WAIT VIEWS;
FROM both_tables();
