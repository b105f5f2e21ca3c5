-- A read-only database shows its definitions and refuses new ones.
CREATE EXECUTION POOL kept WITH MAX_CONCURRENCY = 3;
.open test.duckdb access_mode=read_only
SHOW CREATE ALL;
CREATE EXECUTION POOL other WITH MAX_CONCURRENCY = 1;
DROP EXECUTION POOL kept;
-- A start-up script that changes nothing still runs.
CREATE OR REPLACE EXECUTION POOL kept WITH MAX_CONCURRENCY = 3;
SHOW CREATE ALL;
