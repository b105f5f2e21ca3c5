CREATE EXECUTION POOL one WITH MAX_CONCURRENCY = 1;
CREATE TABLE t AS SELECT '1' AS text;
CREATE MACRO state() AS TABLE SELECT view, status, waiting_for, parents, refreshes FROM system.view_refreshes;
CREATE MATERIALIZED VIEW parent REFRESH EVERY 1 HOUR WITH EXECUTION POOL one SETTINGS refresh_retries = 0 AS SELECT text::INTEGER AS k FROM t;
CREATE MATERIALIZED VIEW child REFRESH EVERY 1 HOUR WITH EXECUTION POOL one AS SELECT sum(k) AS total FROM parent;
CREATE MATERIALIZED VIEW follower REFRESH DEPENDS ON child APPEND AS SELECT total FROM child;
CREATE MATERIALIZED VIEW delayed REFRESH AFTER 10 MINUTE DEPENDS ON parent APPEND AS SELECT 1;
FROM state();
-- Due together, they run parent first.
INSERT INTO t VALUES ('2');
.advance 1 hour
FROM follower;
SELECT next_refresh_time FROM system.view_refreshes WHERE view = 'delayed';
.advance 10 minutes
-- A child does not run past a failing parent, and runs as soon as that recovers.
INSERT INTO t VALUES ('three');
.advance 50 minutes
.advance 1 hour
FROM state();
SYSTEM WAIT VIEW follower;
UPDATE t SET text = '3' WHERE text = 'three';
SYSTEM REFRESH VIEW parent;
FROM follower;
-- Cycles are refused, whether declared or read.
ALTER MATERIALIZED VIEW parent REFRESH DEPENDS ON follower;
ALTER MATERIALIZED VIEW parent MODIFY QUERY SELECT total AS k FROM child;
ALTER MATERIALIZED VIEW parent MODIFY QUERY FROM parent;
DROP MATERIALIZED VIEW parent;
DROP TABLE parent;
EXPLAIN DROP MATERIALIZED VIEW parent CASCADE;
DROP MATERIALIZED VIEW parent CASCADE;
SHOW TABLES;
-- A finished parent's child takes its slot, ahead of a view that has waited as long.
CREATE MATERIALIZED VIEW a REFRESH WITH EXECUTION POOL one AS FROM t;
CREATE MATERIALIZED VIEW a_child REFRESH ON COMMIT WITH EXECUTION POOL one AS FROM a;
CREATE MATERIALIZED VIEW b REFRESH WITH EXECUTION POOL one AS FROM t;
CREATE MATERIALIZED VIEW urgent REFRESH WITH EXECUTION POOL one PRIORITY 5 AS FROM t;
ALTER EXECUTION POOL one SET MAX_CONCURRENCY = 0;
.advance 1 minute
INSERT INTO t VALUES ('4');
SYSTEM REFRESH VIEW a;
SYSTEM REFRESH VIEW b;
SYSTEM REFRESH VIEW urgent;
ALTER EXECUTION POOL one SET MAX_CONCURRENCY = 1;
SELECT target FROM system.execution_history WHERE started_at = '2026-01-01 03:01:00';
-- A parent can vanish with its schema.
CREATE SCHEMA s;
CREATE MATERIALIZED VIEW s.gone AS SELECT 1;
ALTER MATERIALIZED VIEW b REFRESH DEPENDS ON s.gone;
DROP SCHEMA s CASCADE;
FROM state() WHERE view IN ('b', 'gone');
