CREATE TABLE t AS SELECT '1' AS text;
CREATE MATERIALIZED VIEW a REFRESH ON COMMIT AS SELECT sum(text::INTEGER) AS total FROM t;
CREATE MATERIALIZED VIEW b REFRESH ON COMMIT AS FROM a;
CREATE MATERIALIZED VIEW c REFRESH EVERY 1 DAY AS FROM b;
CREATE MACRO lags() AS TABLE SELECT view, status, lag_ms, staleness_ms FROM system.view_refreshes ORDER BY view;

-- Old rows of unchanged sources do not lag.
.advance 1 hour
FROM lags();

-- Below a stopped parent, both grow from the first commit that it missed.
SYSTEM STOP VIEW a;
INSERT INTO t VALUES ('2');
.advance 10 seconds
INSERT INTO t VALUES ('3');
.advance 10 seconds
FROM lags();

-- The view that has yet to read its parent's new rows still lags from the commit to the table.
SYSTEM START VIEW a;
.advance 10 seconds
FROM lags();
REFRESH MATERIALIZED VIEW c;

-- The same below a failing parent.
INSERT INTO t VALUES ('four');
.advance 10 seconds
FROM lags();
