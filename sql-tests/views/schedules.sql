CREATE MACRO state() AS TABLE SELECT view, refreshes, last_success_time, next_refresh_time FROM system.view_refreshes;
.advance 20 minutes
CREATE MATERIALIZED VIEW hourly REFRESH EVERY 1 HOUR OFFSET 10 MINUTE APPEND AS SELECT 1 AS one;
CREATE MATERIALIZED VIEW rested REFRESH AFTER 30 MINUTE APPEND AS SELECT 1 AS one;
CREATE MATERIALIZED VIEW later REFRESH EVERY 1 HOUR APPEND EMPTY AS SELECT 1 AS one;
CREATE MATERIALIZED VIEW manual REFRESH APPEND AS SELECT 1 AS one;
FROM state();
.clock 2026-01-01 01:10:00
FROM state();
-- A request leaves the EVERY grid alone and restarts the AFTER timer.
.advance 5 minutes
SYSTEM REFRESH VIEW hourly;
SYSTEM REFRESH VIEW rested;
FROM state();
-- Missed slots collapse into one run.
.clock 2026-01-01 15:40:00
FROM state();
-- A randomized view starts within half the span of its slot, and once for each slot.
CREATE MATERIALIZED VIEW spread REFRESH EVERY 1 DAY RANDOMIZE FOR 1 HOUR APPEND EMPTY AS SELECT 1 AS one;
SELECT next_refresh_time BETWEEN '2026-01-01 23:30:00' AND '2026-01-02 00:30:00' AS is_near FROM state() WHERE view = 'spread';
.clock 2026-01-01 23:29:59
SELECT count(*) FROM spread;
.clock 2026-01-01 23:59:59
.clock 2026-01-02 00:30:00
SELECT count(*) FROM spread;
-- An altered schedule counts at once, and after a restart.
CREATE MATERIALIZED VIEW yearly REFRESH EVERY 1 YEAR APPEND AS SELECT 1 AS one;
ALTER TABLE yearly MODIFY REFRESH EVERY 1 SECOND;
.advance 1 second
SELECT count(*) FROM yearly;
.restart
.advance 1 second
SELECT count(*) FROM yearly;
