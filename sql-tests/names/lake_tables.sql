-- system.lake_tables follows each create, rename and drop, from the statement after it.
FROM system.lake_tables;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE SCHEMA lake.sales;
CREATE TABLE lake.sales.orders AS SELECT 1 AS k;
CREATE TABLE lake."a.b ""c"",dropped_table:2" (k INTEGER);
CREATE VIEW lake.plain AS SELECT 1 AS k;
CREATE TABLE not_in_a_lake (k INTEGER);
FROM system.lake_tables;

-- A rename keeps the id, and OR REPLACE gives a new one.
ALTER TABLE lake.sales.orders RENAME TO Orders_2026;
ALTER VIEW lake.plain RENAME TO renamed;
CREATE OR REPLACE TABLE lake."a.b ""c"",dropped_table:2" (k INTEGER);
FROM system.lake_tables;

-- Only committed names are listed.
BEGIN;
CREATE TABLE lake.uncommitted (k INTEGER);
SELECT table_name FROM system.lake_tables;
ROLLBACK;

DROP SCHEMA lake.sales CASCADE;
DROP VIEW lake.renamed;
ALTER DATABASE lake SET ALIAS TO pond;
SELECT database, table_name FROM system.lake_tables;
SELECT database, snapshot, error FROM system.lakes;
DETACH pond;
FROM system.lake_tables;
