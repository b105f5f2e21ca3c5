-- A change could not be rolled back with the user's transaction, so it is refused. Reading is allowed.
BEGIN;
EXPLAIN CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1;
SELECT count(*) FROM system.execution_pools;
CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1;
ROLLBACK;
SHOW CREATE ALL;
