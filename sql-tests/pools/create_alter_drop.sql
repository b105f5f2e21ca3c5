-- Three pools always exist.
SELECT name, max_concurrency, running, queued FROM system.execution_pools;

CREATE EXECUTION POOL my_pool WITH MAX_CONCURRENCY = 5;
CREATE COMPUTE GROUP etl;
create execution pool "Night Shift" with max_concurrency = 4, priority = -2, timeout = 1 HOUR 30 MINUTES,
    compute_group = ETL, peak_hours = '9:00-18:00 europe/berlin', peak_concurrency = 1;
SHOW EXECUTION POOLS;

-- ALTER changes only what it names, and NONE takes an option away.
ALTER EXECUTION POOL `night shift` SET PEAK_CONCURRENCY = 2, TIMEOUT = NONE, COMPUTE_GROUP = NONE;
ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 3;

-- IF NOT EXISTS keeps the pool. OR REPLACE keeps no option.
CREATE EXECUTION POOL IF NOT EXISTS my_pool WITH MAX_CONCURRENCY = 1;
ALTER EXECUTION POOL my_pool SET PRIORITY = 7;
SELECT max_concurrency, priority FROM system.execution_pools WHERE name = 'my_pool';
CREATE OR REPLACE EXECUTION POOL my_pool WITH MAX_CONCURRENCY = 6, TIMEOUT = '90 seconds';

.restart
SHOW CREATE ALL;

DROP EXECUTION POOL MY_POOL;
DROP EXECUTION POOL IF EXISTS my_pool;
SELECT name FROM system.execution_pools;
