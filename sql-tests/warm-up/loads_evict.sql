SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP small WITH CACHE_SIZE = '2 MB';
CREATE TEMP VIEW warmth AS SELECT compute_group, table_name, CASE cached_bytes WHEN total_bytes THEN 'warm' WHEN 0 THEN 'cold' ELSE 'partly' END AS state
FROM system.cached_tables WHERE total_bytes > 0 AND compute_group = 'small';
WARM UP COMPUTE GROUP small PROPERTIES ("sync_mode" = "event_driven");

-- A replaced file gives way before an older one that is live.
CREATE TABLE lake.a AS SELECT hash(range) AS k FROM range(100000);
CREATE TABLE lake.b AS SELECT hash(range) AS k FROM range(100000);
DROP TABLE lake.b;
CREATE TABLE lake.c AS SELECT hash(range) AS k FROM range(100000);
FROM warmth;

-- After that, a load evicts the oldest.
CREATE TABLE lake.d AS SELECT hash(range) AS k FROM range(100000);
WAIT WARM UP JOB;
FROM warmth;

-- A load that is larger than the cache is never called warm.
CREATE TABLE lake.huge AS SELECT hash(range) AS k FROM range(300000);
WAIT WARM UP JOB;
SELECT warm_through_snapshot, skipped_bytes FROM system.warm_up_jobs;
DROP TABLE lake.huge;
WAIT WARM UP JOB;
