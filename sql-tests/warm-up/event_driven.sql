SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP writer;
CREATE COMPUTE GROUP reader;
CREATE TEMP VIEW warmth AS SELECT compute_group, table_name, CASE cached_bytes WHEN total_bytes THEN 'warm' WHEN 0 THEN 'cold' ELSE 'partly' END AS state
FROM system.cached_tables WHERE total_bytes > 0 AND compute_group = 'reader';
CREATE TABLE lake.sales_old AS FROM range(100) t(k);
WARM UP COMPUTE GROUP reader WITH COMPUTE GROUP writer ON TABLES (INCLUDE '*.sales_*', EXCLUDE '*.*_archive')
PROPERTIES ("sync_mode" = "EVENT_DRIVEN", "sync_event" = "load");

-- Backfill takes the old table. Of the new ones, only the source's loads into matching tables count.
.advance 10 minutes
CREATE TABLE lake.sales_by_others AS FROM range(100) t(k);
USE @writer;
CREATE TABLE lake.sales_new AS FROM range(100) t(k);
CREATE TABLE lake.sales_archive AS FROM range(100) t(k);
DELETE FROM lake.sales_new WHERE k < 20;
WAIT WARM UP JOB;
FROM warmth;
SELECT warm_through_snapshot, skipped_commits, skipped_bytes, pending_bytes, trigger_gap_ms FROM system.warm_up_jobs;
.mode line
SHOW WARM UP JOB;
SET TimeZone = 'Asia/Tokyo';
SHOW WARM UP JOB WHERE id = 1;
.mode table

-- While the pool is held, the job stays where it was and its gap grows.
ALTER EXECUTION POOL warm_up SET MAX_CONCURRENCY = 0;
INSERT INTO lake.sales_new FROM range(100);
.advance 90 seconds
SELECT warm_through_snapshot, pending_bytes > 0 AS behind, trigger_gap_ms FROM system.warm_up_jobs;
-- Compaction replaces the owed file, and resets nothing.
INSERT INTO lake.sales_new FROM range(100);
CALL ducklake_merge_adjacent_files('lake', 'sales_new');
SELECT warm_through_snapshot, pending_bytes > 0 AS behind, trigger_gap_ms FROM system.warm_up_jobs;
ALTER EXECUTION POOL warm_up SET MAX_CONCURRENCY = 2;
SELECT warm_through_snapshot, pending_bytes > 0 AS behind, trigger_gap_ms FROM system.warm_up_jobs;

-- Compaction output is warmed whoever made it.
USE @default;
INSERT INTO lake.sales_by_others FROM range(100);
CALL ducklake_merge_adjacent_files('lake', 'sales_by_others');
FROM warmth;

-- The windows empty as time passes.
.advance 2 hours
SELECT sync_stats FROM system.warm_up_jobs;
