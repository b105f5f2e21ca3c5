CREATE TABLE t AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW parent REFRESH TARGET_LAG 1 HOUR AS SELECT sum(n) AS total FROM t;
CREATE MACRO lags() AS TABLE
    SELECT view, refreshes, next_refresh_time, lag_ms, staleness_ms FROM system.view_refreshes ORDER BY view DESC;

-- The time counts from the commit, and several commits are one refresh.
.advance 3 hours
INSERT INTO t VALUES (2);
.advance 30 minutes
INSERT INTO t VALUES (3);
FROM lags();
.advance 26 minutes
FROM parent;
FROM lags();

-- A child hurries its parent.
CREATE MATERIALIZED VIEW child REFRESH TARGET_LAG = '1 minute' AS FROM parent;
INSERT INTO t VALUES (4);
.advance 40 seconds
FROM lags();
.advance 15 seconds
FROM child;

-- A wait does not wait for the lag to run out.
INSERT INTO t VALUES (5);
SYSTEM WAIT VIEW child;
FROM child;

-- It also hurries a parent that has no trigger, but not one that appends.
ALTER MATERIALIZED VIEW parent REFRESH MANUAL;
CREATE MATERIALIZED VIEW log REFRESH EVERY 1 YEAR APPEND AS FROM t;
CREATE MATERIALIZED VIEW logged REFRESH TARGET_LAG 1 MINUTE AS SELECT count(*) AS n FROM log;
INSERT INTO t VALUES (6);
.advance 1 minute
FROM child, logged;
SHOW CREATE MATERIALIZED VIEW child;

CREATE MATERIALIZED VIEW v REFRESH TARGET_LAG 0 SECOND AS FROM t;
CREATE MATERIALIZED VIEW v REFRESH TARGET_LAG 1 MONTH AS FROM t;
CREATE MATERIALIZED VIEW v REFRESH TARGET_LAG 1 MINUTE ON COMMIT AS FROM t;
