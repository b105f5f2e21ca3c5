-- ON COMMIT APPEND adds rows when its tables' rows change, or the text of a plain view or macro that it uses.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE t AS SELECT range AS n FROM range(100);
CREATE TABLE lake.t AS FROM t;
DELETE FROM lake.t WHERE n >= 98;
INSERT INTO lake.t VALUES (98), (99);
CREATE VIEW chosen AS FROM t;
CREATE VIEW lake.chosen AS FROM lake.t;
CREATE MACRO scaled(n) AS n;
CREATE MACRO lake.scaled(n) AS n;
CREATE MATERIALIZED VIEW log REFRESH ON COMMIT APPEND AS SELECT scaled(count(*)) AS n FROM chosen;
CREATE MATERIALIZED VIEW lake.log REFRESH ON COMMIT APPEND AS SELECT lake.scaled(count(*)) AS n FROM lake.chosen;
CREATE MATERIALIZED VIEW lake.of_native REFRESH ON COMMIT APPEND AS SELECT count(*) AS n FROM t;
CREATE MATERIALIZED VIEW of_lake REFRESH ON COMMIT APPEND AS SELECT count(*) AS n FROM lake.t;
CREATE MACRO logs() AS TABLE SELECT
    (SELECT list(n ORDER BY n) FROM log) AS native, (SELECT list(n ORDER BY n) FROM lake.log) AS in_lake,
    (SELECT list(n ORDER BY n) FROM lake.of_native) AS of_native, (SELECT list(n ORDER BY n) FROM of_lake) AS of_lake;

-- None of these changes a row.
COMMENT ON TABLE t IS 'a note';
COMMENT ON TABLE lake.t IS 'a note';
COMMENT ON COLUMN t.n IS 'a note';
COMMENT ON COLUMN lake.t.n IS 'a note';
COMMENT ON VIEW chosen IS 'a note';
COMMENT ON VIEW lake.chosen IS 'a note';
CREATE OR REPLACE VIEW chosen AS FROM t;
CREATE OR REPLACE VIEW lake.chosen AS FROM lake.t;
CREATE OR REPLACE MACRO scaled(n) AS n;
CREATE OR REPLACE MACRO lake.scaled(n) AS n;
CREATE MACRO unrelated() AS 1;
CREATE MACRO lake.unrelated() AS 1;
CREATE INDEX by_n ON t (n);
ALTER TABLE lake.t SET SORTED BY (n DESC);
DELETE FROM t WHERE n < 0;
DELETE FROM lake.t WHERE n < 0;
BEGIN;
INSERT INTO t VALUES (100);
ROLLBACK;
SET GLOBAL default_collation = 'nocase';
SYSTEM WAIT VIEWS;
FROM logs();

-- Nor does upkeep, the loss of history, or a restart.
CHECKPOINT;
CHECKPOINT lake;
CREATE TABLE lake.later (n INTEGER);
SELECT count(*) > 0 AS has_expired FROM ducklake_expire_snapshots('lake', older_than => now());
.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
SYSTEM WAIT VIEWS;
DETACH lake;
ATTACH 'ducklake:lake.ducklake' AS lake;
SYSTEM WAIT VIEWS;
FROM logs();

-- A commit that no refresh had served before the close is appended once.
SYSTEM STOP VIEWS;
INSERT INTO t VALUES (100);
INSERT INTO lake.t VALUES (100);
.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
SYSTEM START VIEWS;
.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
SYSTEM WAIT VIEWS;
FROM logs();

-- So is an update, which leaves the count as it was, even when its snapshot has expired.
SYSTEM STOP VIEWS;
UPDATE t SET n = -1 WHERE n = 0;
UPDATE lake.t SET n = -1 WHERE n = 0;
CHECKPOINT lake;
SELECT count(*) > 0 AS has_expired FROM ducklake_expire_snapshots('lake', older_than => now());
.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
SYSTEM START VIEWS;
FROM logs();

CREATE OR REPLACE MACRO scaled(n) AS n * 10;
CREATE OR REPLACE VIEW lake.chosen AS FROM lake.t WHERE n < 4;
FROM logs();
