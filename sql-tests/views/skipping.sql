CREATE TABLE t AS SELECT 1 AS k, DATE '2026-01-01' AS day;
CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR AS FROM t;
REFRESH MATERIALIZED VIEW v;
REFRESH MATERIALIZED VIEW v FORCE;
INSERT INTO t VALUES (2, NULL);
REFRESH MATERIALIZED VIEW v;
.advance 1 hour
SELECT refreshes, skips, last_success_time, next_refresh_time FROM system.view_refreshes;
-- A skipped slot is served, after a restart too.
.restart
SELECT refreshes, skips, next_refresh_time FROM system.view_refreshes;
DROP MATERIALIZED VIEW v;
CREATE VIEW recent AS FROM t WHERE day > current_date - 7;
CREATE MACRO today_text() AS now()::DATE::VARCHAR;
COPY t TO 't.csv';
CREATE MATERIALIZED VIEW a_clock REFRESH EVERY 1 HOUR AS FROM t WHERE day > current_date - INTERVAL 7 DAY;
CREATE MATERIALIZED VIEW a_clock_in_view REFRESH EVERY 1 HOUR AS FROM recent;
CREATE MATERIALIZED VIEW a_clock_in_macro REFRESH EVERY 1 HOUR AS SELECT today_text();
CREATE MATERIALIZED VIEW a_clock_in_argument REFRESH EVERY 1 HOUR AS FROM range(year(now()));
CREATE MATERIALIZED VIEW a_local_time REFRESH EVERY 1 HOUR AS SELECT localtimestamp;
CREATE MATERIALIZED VIEW a_random REFRESH EVERY 1 HOUR AS SELECT random();
CREATE MATERIALIZED VIEW a_sample REFRESH EVERY 1 HOUR AS FROM t USING SAMPLE 1;
CREATE MATERIALIZED VIEW a_file REFRESH EVERY 1 HOUR AS FROM 't.csv';
CREATE MATERIALIZED VIEW a_catalog REFRESH EVERY 1 HOUR AS SELECT count(*) FROM information_schema.tables;
CREATE MATERIALIZED VIEW constant REFRESH EVERY 1 HOUR AS SELECT range, (SELECT max(k) FROM t) FROM range(3);
.advance 1 hour
SELECT view, refreshes, skips FROM system.view_refreshes;
EXPLAIN CREATE MATERIALIZED VIEW w AS FROM recent;
