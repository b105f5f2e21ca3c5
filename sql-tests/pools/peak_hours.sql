-- Berlin's clocks go forward in this night, so its peak lasts from 21:00 to 04:00 UTC.
.clock 2026-03-28 20:59:59
CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 4, PEAK_HOURS = '22:00-06:00 Europe/Berlin', PEAK_CONCURRENCY = 0;
CREATE MATERIALIZED VIEW v REFRESH EVERY 1 DAY WITH EXECUTION POOL p EMPTY AS SELECT 1 AS one;
CREATE VIEW pool AS SELECT current_limit, queued FROM system.execution_pools WHERE name = 'p';
FROM pool;

.clock 2026-03-28 21:00:00
FROM pool;

.clock 2026-03-29 00:00:00
.clock 2026-03-29 03:59:59
FROM pool;
REFRESH MATERIALIZED VIEW v;

.clock 2026-03-29 04:00:00
FROM pool;
SELECT target, outcome, queued_at, started_at FROM system.execution_history WHERE pool = 'p';

.clock 2026-03-29 20:00:00
FROM pool;
ALTER EXECUTION POOL p SET PEAK_HOURS = NONE;
FROM pool;
