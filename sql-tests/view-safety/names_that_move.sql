-- However a name comes to mean another table, of the same shape and size, the views that read it follow.
ATTACH 'second.duckdb' AS side;
CREATE TABLE side.t AS SELECT 2 AS n;
ATTACH OR REPLACE 'first.duckdb' AS side;
CREATE TABLE side.t AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW asked AS SELECT n FROM side.t;
CREATE MATERIALIZED VIEW follows REFRESH ON COMMIT AS SELECT n FROM side.t;
REFRESH MATERIALIZED VIEW asked;
ATTACH OR REPLACE 'second.duckdb' AS side;
REFRESH MATERIALIZED VIEW asked;
SYSTEM WAIT VIEWS;
FROM asked, follows;

DETACH side;
ATTACH 'first.duckdb' AS side (READ_ONLY);
REFRESH MATERIALIZED VIEW asked;
SYSTEM WAIT VIEWS;
FROM asked, follows;

DETACH side;
ATTACH ':memory:' AS side;
CREATE TABLE side.t AS SELECT 3 AS n;
REFRESH MATERIALIZED VIEW asked;
FROM asked, follows;

-- Two tables swap names.
CREATE TABLE side.u AS SELECT 4 AS n;
BEGIN;
ALTER TABLE side.t RENAME TO swapped;
ALTER TABLE side.u RENAME TO t;
ALTER TABLE side.swapped RENAME TO u;
COMMIT;
REFRESH MATERIALIZED VIEW asked;
FROM asked, follows;

-- A plain view takes the name, and then its own table changes.
BEGIN;
DROP TABLE side.t;
CREATE VIEW side.t AS FROM side.u;
COMMIT;
UPDATE side.u SET n = 5;
REFRESH MATERIALIZED VIEW asked;
FROM asked, follows;
DROP MATERIALIZED VIEW asked;
DROP MATERIALIZED VIEW follows;

-- A table earlier in the search path hides the one that was read.
CREATE SCHEMA early;
CREATE TABLE t AS SELECT 1 AS n;
SET search_path = 'early,main';
CREATE MATERIALIZED VIEW main.asked AS SELECT n FROM t;
CREATE MATERIALIZED VIEW main.follows REFRESH ON COMMIT AS SELECT n FROM t;
CREATE TABLE early.t AS SELECT 2 AS n;
REFRESH MATERIALIZED VIEW asked;
SYSTEM WAIT VIEWS;
FROM asked, follows;
UPDATE early.t SET n = 3;
FROM follows;
RESET search_path;

-- The same in a lake.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT 1 AS n;
CREATE TABLE lake.u AS SELECT 2 AS n;
CREATE MATERIALIZED VIEW lake.asked AS SELECT n FROM lake.t;
CREATE MATERIALIZED VIEW lake.follows REFRESH ON COMMIT AS SELECT n FROM lake.t;
BEGIN;
ALTER TABLE lake.t RENAME TO old;
ALTER TABLE lake.u RENAME TO t;
COMMIT;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;
CREATE OR REPLACE TABLE lake.t AS SELECT 3 AS n;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;

-- A column's name comes to mean another column.
BEGIN;
ALTER TABLE lake.t RENAME COLUMN n TO m;
ALTER TABLE lake.t ADD COLUMN n INTEGER DEFAULT 4;
COMMIT;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;

-- One transaction makes a table that hides the view's, and fills it.
CREATE SCHEMA near;
CREATE SCHEMA far;
CREATE TABLE far.hidden AS SELECT 1 AS n;
SET search_path = 'near,far';
CREATE MATERIALIZED VIEW main.of_hidden REFRESH ON COMMIT AS FROM hidden;
BEGIN;
CREATE TABLE near.hidden (n INTEGER);
INSERT INTO near.hidden VALUES (2);
COMMIT;
FROM main.of_hidden;
