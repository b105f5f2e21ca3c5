-- A host with no database file runs its script at each start. No slot is lost or appended twice.
.open :memory:
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT 1 AS n;
CREATE TABLE lake.log (n INTEGER);
CREATE OR REPLACE MATERIALIZED VIEW lake.daily REFRESH EVERY 1 DAY APPEND AS SELECT n FROM lake.t;
CREATE OR REPLACE MATERIALIZED VIEW recorder REFRESH EVERY 1 DAY APPEND TO lake.log AS SELECT n FROM lake.t;
CREATE OR REPLACE MATERIALIZED VIEW lake.changes REFRESH ON COMMIT APPEND AS SELECT n FROM lake.t;
CREATE MACRO lake.histories() AS TABLE SELECT (SELECT list(n ORDER BY n) FROM lake.daily) AS daily,
    (SELECT list(n ORDER BY n) FROM lake.log) AS to_table, (SELECT list(n ORDER BY n) FROM lake.changes) AS changes;
UPDATE lake.t SET n = 2;
.advance 1 day

.restart 5 hours
ATTACH 'ducklake:lake.ducklake' AS lake;
CREATE OR REPLACE MATERIALIZED VIEW lake.daily REFRESH EVERY 1 DAY APPEND AS SELECT n FROM lake.t;
CREATE OR REPLACE MATERIALIZED VIEW recorder REFRESH EVERY 1 DAY APPEND TO lake.log AS SELECT n FROM lake.t;
CREATE OR REPLACE MATERIALIZED VIEW lake.changes REFRESH ON COMMIT APPEND AS SELECT n FROM lake.t;
FROM lake.histories();
SELECT view, status, next_refresh_time FROM system.view_refreshes ORDER BY view;
SELECT count(*) FROM recorder;

-- A slot and a commit that came in between are appended once, though the queries have gained a space.
.restart 1 day
ATTACH 'ducklake:lake.ducklake' AS lake;
UPDATE lake.t SET n = 3;
CREATE OR REPLACE MATERIALIZED VIEW lake.daily REFRESH EVERY 1 DAY APPEND AS SELECT  n FROM lake.t;
CREATE OR REPLACE MATERIALIZED VIEW recorder REFRESH EVERY 1 DAY APPEND TO lake.log AS SELECT  n FROM lake.t;
CREATE OR REPLACE MATERIALIZED VIEW lake.changes REFRESH ON COMMIT APPEND AS SELECT  n FROM lake.t;
FROM lake.histories();

.restart 1 hour
ATTACH 'ducklake:lake.ducklake' AS lake;
CREATE MATERIALIZED VIEW IF NOT EXISTS lake.daily REFRESH EVERY 1 DAY APPEND AS SELECT n FROM lake.t;
CREATE MATERIALIZED VIEW IF NOT EXISTS recorder REFRESH EVERY 1 DAY APPEND TO lake.log AS SELECT n FROM lake.t;
CREATE MATERIALIZED VIEW IF NOT EXISTS lake.changes REFRESH ON COMMIT APPEND AS SELECT n FROM lake.t;
FROM lake.histories();
UPDATE lake.t SET n = 4;
.advance 1 day
FROM lake.histories();
