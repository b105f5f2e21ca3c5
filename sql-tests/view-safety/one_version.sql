ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
USE lake;
CREATE EXECUTION POOL held WITH MAX_CONCURRENCY = 1;
CREATE TABLE t AS SELECT 1 AS n;
CREATE TABLE totals (total BIGINT, note VARCHAR DEFAULT 'kept');
CREATE MATERIALIZED VIEW fast REFRESH ON COMMIT AS SELECT count(*) AS n FROM t;
CREATE MATERIALIZED VIEW slow REFRESH ON COMMIT WITH EXECUTION POOL held TO totals AS SELECT count(*) AS total FROM t;
CREATE MATERIALIZED VIEW above REFRESH ON COMMIT AS FROM slow;
CREATE MATERIALIZED VIEW pair REFRESH ON COMMIT AS FROM fast, above;
CREATE MATERIALIZED VIEW beside REFRESH ON COMMIT APPEND AS SELECT (SELECT count(*) FROM t) AS n, total FROM above;

-- One parent is behind. Its children compute its rows, and write nothing to it.
ALTER EXECUTION POOL held SET MAX_CONCURRENCY = 0;
INSERT INTO t VALUES (2);
REFRESH MATERIALIZED VIEW pair;
REFRESH MATERIALIZED VIEW beside;
FROM pair;
FROM above;
SELECT last_method_reason FROM system.view_refreshes WHERE view = 'pair';

-- When it catches up, the same version is not appended again.
ALTER EXECUTION POOL held SET MAX_CONCURRENCY = 1;
SYSTEM WAIT VIEWS;
FROM beside ORDER BY n;
SELECT last_method_reason FROM system.view_refreshes WHERE view = 'pair';

-- A failing child holds back no parent.
ALTER MATERIALIZED VIEW pair MODIFY QUERY SELECT error('no luck') AS n FROM fast, above;
INSERT INTO t VALUES (3);
FROM fast, above;
