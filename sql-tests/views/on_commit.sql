CREATE TABLE t (k INTEGER PRIMARY KEY);
CREATE TABLE other (k INTEGER);
CREATE VIEW plain AS FROM t;
CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT list(k ORDER BY k) AS keys FROM plain;
CREATE MACRO state() AS TABLE SELECT keys, refreshes, exception FROM v, system.view_refreshes WHERE view = 'v';
INSERT INTO t VALUES (1), (2), (3);
UPDATE t SET k = 4 WHERE k = 3;
DELETE FROM t WHERE k = 2;
MERGE INTO t USING (VALUES (5)) AS s(k) USING (k) WHEN NOT MATCHED THEN INSERT;
INSERT OR IGNORE INTO t VALUES (6);
FROM state();
-- None of these is a commit to a source.
INSERT INTO other VALUES (100);
PREPARE add AS INSERT INTO t VALUES ($1);
BEGIN;
INSERT INTO t VALUES (7);
ROLLBACK;
FROM state();
-- One transaction is one refresh.
BEGIN;
EXECUTE add(8);
EXECUTE add(9);
COMMIT;
FROM state();
-- A burst behind a held pool is one refresh too.
ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 0;
TRUNCATE t;
INSERT INTO t VALUES (10);
INSERT INTO t VALUES (11);
SYSTEM WAIT VIEW v;
ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 2;
SYSTEM WAIT VIEW v;
FROM state();
-- Sources are names: they survive a replacement and a swap.
CREATE OR REPLACE TABLE t AS SELECT 20 AS k;
FROM state();
CREATE TABLE t__dbt_tmp AS SELECT 30 AS k;
ALTER TABLE t RENAME TO t__dbt_backup;
SELECT keys, exception IS NOT NULL AS failing FROM state();
ALTER TABLE t__dbt_tmp RENAME TO t;
DROP TABLE t__dbt_backup;
FROM state();
-- A plain view that comes to read another table takes the trigger with it.
CREATE OR REPLACE VIEW plain AS FROM other;
INSERT INTO other VALUES (200);
INSERT INTO t VALUES (40);
FROM state();
-- So does a macro that is replaced.
CREATE MACRO scaled(k) AS k * 2;
CREATE MATERIALIZED VIEW doubled REFRESH ON COMMIT AS SELECT max(scaled(k)) AS most FROM t;
CREATE OR REPLACE MACRO scaled(k) AS k * 3;
FROM doubled;
-- Appending to a table that it reads does not trigger a view.
CREATE MATERIALIZED VIEW copier REFRESH ON COMMIT APPEND TO other AS FROM t WHERE k NOT IN (FROM other);
INSERT INTO t VALUES (50);
FROM state();
