CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 2;
CREATE MATERIALIZED VIEW old REFRESH WITH EXECUTION POOL p EMPTY AS SELECT 1 AS one;
CREATE MATERIALIZED VIEW wide REFRESH WITH EXECUTION POOL p SLOTS 2 EMPTY AS SELECT 1 AS one;
CREATE MATERIALIZED VIEW narrow REFRESH WITH EXECUTION POOL p EMPTY AS SELECT 1 AS one;
CREATE MATERIALIZED VIEW urgent REFRESH WITH EXECUTION POOL p PRIORITY 2 EMPTY AS SELECT 1 AS one;
CREATE MATERIALIZED VIEW too_wide REFRESH WITH EXECUTION POOL p SLOTS 3 AS SELECT 1 AS one;

-- At 0 the work queues up. Three minutes of waiting are worth more than two points of priority.
ALTER EXECUTION POOL p SET MAX_CONCURRENCY = 0;
SYSTEM REFRESH VIEW old;
.advance 3 minutes
SYSTEM REFRESH VIEW wide;
SYSTEM REFRESH VIEW narrow;
SYSTEM REFRESH VIEW urgent;
SELECT pool, kind, target, state, slots, priority, queued_at, started_at FROM system.execution_queue;
SELECT running, used_slots, queued, oldest_wait_ms FROM system.execution_pools WHERE name = 'p';

-- A wait that cannot end fails at once. Other pools go on.
REFRESH MATERIALIZED VIEW old;
CREATE MATERIALIZED VIEW elsewhere AS SELECT 1 AS one;
FROM elsewhere;

-- Under a limit that is now too low for it, the wide view runs alone.
ALTER EXECUTION POOL p SET MAX_CONCURRENCY = 1;
SELECT target, outcome, queued_at, started_at FROM system.execution_history WHERE pool = 'p';
