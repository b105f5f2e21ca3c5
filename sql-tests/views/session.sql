CREATE SCHEMA a;
CREATE SCHEMA b;
CREATE TABLE a.t AS SELECT TIMESTAMPTZ '2026-01-01 20:00:00+00' AS time;
CREATE TABLE b.t AS SELECT TIMESTAMPTZ '1999-01-01 20:00:00+00' AS time;
CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 3;
-- A refresh uses the search path and time zone of the CREATE.
USE test.a;
SET TimeZone = 'Asia/Tokyo';
CREATE MATERIALIZED VIEW days (day) REFRESH EVERY 1 DAY OFFSET 2 HOUR WITH EXECUTION POOL p SLOTS 2 SETTINGS refresh_retries = -1 ORDER BY day DESC COMMENT 'in Tokyo' AS SELECT time::DATE FROM t;
USE test.b;
SET TimeZone = 'UTC';
REFRESH MATERIALIZED VIEW a.days FORCE;
FROM a.days;
CREATE MATERIALIZED VIEW copy REFRESH DEPENDS ON a.days APPEND TO t EMPTY AS SELECT day::TIMESTAMPTZ AS time FROM a.days;
SYSTEM PAUSE VIEW copy;
SHOW CREATE ALL;
-- A DuckDB file that was detached may have changed.
ATTACH 'other.duckdb';
CREATE TABLE other.t AS SELECT 1 AS k;
CREATE MATERIALIZED VIEW total REFRESH ON COMMIT AS SELECT sum(k) AS total FROM other.t;
DETACH other;
SELECT status, waiting_for FROM system.view_refreshes WHERE view = 'total';
ATTACH 'other.duckdb' AS elsewhere;
INSERT INTO elsewhere.t VALUES (2);
DETACH elsewhere;
ATTACH 'other.duckdb';
FROM total;
