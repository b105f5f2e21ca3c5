CREATE TABLE t AS SELECT range::VARCHAR AS text FROM range(5000);
CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR SETTINGS refresh_retries = 3, refresh_retry_initial_backoff_ms = 10000, refresh_retry_max_backoff_ms = 25000 APPEND AS SELECT text::INTEGER AS k FROM t;
CREATE MACRO state() AS TABLE SELECT (SELECT count(*) FROM v) AS held, retry, next_refresh_time, staleness_ms, exception FROM system.view_refreshes WHERE view = 'v';
-- The query fails after 5,000 good rows, and none is appended. The delay doubles up to its cap.
INSERT INTO t VALUES ('bad');
.advance 1 hour
FROM state();
.advance 10 seconds
FROM state();
.advance 20 seconds
FROM state();
-- After the last retry the slot is given up.
.advance 25 seconds
FROM state();
SYSTEM WAIT VIEW v;
-- A cancelled refresh is not retried.
.clock 2026-01-01 02:00:00
SYSTEM CANCEL VIEW v;
.advance 1 minute
FROM state();
-- REFRESH reports the failure, and leaves no retry behind.
REFRESH MATERIALIZED VIEW v;
DELETE FROM t WHERE text = 'bad';
.advance 1 minute
FROM state();
.clock 2026-01-01 03:00:00
FROM state();
DROP MATERIALIZED VIEW v;
-- A view with no next slot tries again after the longest backoff.
COPY (SELECT 1 AS k) TO 'k.csv';
CREATE MATERIALIZED VIEW v REFRESH ON COMMIT SETTINGS refresh_retries = 0 AS SELECT k FROM t, read_csv('k.csv', columns = {k: 'INTEGER'}, header = true, auto_detect = false);
COPY (SELECT 'x' AS k) TO 'k.csv';
DELETE FROM t WHERE text <> '0';
SELECT held, retry, next_refresh_time FROM state();
COPY (SELECT 2 AS k) TO 'k.csv';
.advance 1 minute
FROM state();
-- A source that is gone keeps the last good rows.
DROP TABLE t;
SELECT held, split_part(exception, chr(10), 1) AS cause FROM state();
