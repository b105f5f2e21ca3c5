SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP g;
CREATE TEMP VIEW warmth AS SELECT compute_group, table_name, CASE cached_bytes WHEN total_bytes THEN 'warm' WHEN 0 THEN 'cold' ELSE 'partly' END AS state
FROM system.cached_tables WHERE total_bytes > 0 AND compute_group = 'g';
CREATE TABLE lake.wide AS SELECT hash(range) AS a, hash(range + 1) AS b, hash(range + 2) AS c FROM range(120000);
CREATE TABLE lake.narrow AS FROM range(10) t(k);
USE @g;

EXPLAIN WARM UP SELECT a FROM lake.wide WHERE a > 0;
WARM UP SELECT a FROM lake.wide;
WARM UP SELECT * FROM lake.narrow;
WARM UP SELECT * FROM lake.narrow;
FROM warmth;
SELECT hit_bytes, miss_bytes FROM system.compute_groups WHERE name = 'g';
WARM UP SELECT nothing FROM lake.wide;
EXPLAIN WARM UP SELECT a FROM lake.wide WHERE lenght(b) > 0;
WARM UP SELECT a FROM lake.wide WHERE a > $1;
WARM UP SELECT * FROM lake.wied;

EXPLAIN SYSTEM DROP CACHE FOR TABLE lake.wide;
SYSTEM DROP CACHE FOR TABLE lake.wide;
FROM warmth;
SYSTEM DROP CACHE;
FROM warmth;

-- An event-driven job fetches its files again.
WARM UP COMPUTE GROUP g WITH TABLE lake.narrow PROPERTIES ("sync_mode" = "event_driven");
ALTER EXECUTION POOL warm_up SET MAX_CONCURRENCY = 0;
SYSTEM DROP CACHE;
SELECT warm_through_snapshot, pending_bytes > 0 AS behind FROM system.warm_up_jobs;
ALTER EXECUTION POOL warm_up SET MAX_CONCURRENCY = 1;
FROM warmth;
