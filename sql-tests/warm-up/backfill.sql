SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP small WITH CACHE_SIZE = '2 MB';
CREATE COMPUTE GROUP new_only;
CREATE TEMP VIEW warmth AS SELECT compute_group, table_name, CASE cached_bytes WHEN total_bytes THEN 'warm' WHEN 0 THEN 'cold' ELSE 'partly' END AS state
FROM system.cached_tables WHERE total_bytes > 0 AND compute_group <> 'default';
CREATE TABLE lake.t_oldest AS SELECT hash(range) AS k FROM range(100000);
CREATE TABLE lake.t_middle AS SELECT hash(range) AS k FROM range(100000);
CREATE TABLE lake.t_newest AS SELECT hash(range) AS k FROM range(100000);

-- Newest first, into free space only.
WARM UP COMPUTE GROUP small ON TABLES (INCLUDE '*.t_*') PROPERTIES ("sync_mode" = "event_driven");
WARM UP COMPUTE GROUP new_only ON TABLES (INCLUDE '*.t_*') PROPERTIES ("sync_mode" = "event_driven", "backfill" = "false");
FROM warmth;
WAIT WARM UP JOB WHERE id = 1;
SELECT job_id, warm_through_snapshot, skipped_bytes FROM system.warm_up_jobs;
ALTER COMPUTE GROUP small SET CACHE_SIZE = '10 MB';
WAIT WARM UP JOB;

-- A table that is renamed into the filter is backfilled. One that is created in it is a load.
CREATE TABLE lake.staged AS FROM range(10);
ALTER TABLE lake.staged RENAME TO t_renamed;
CREATE TABLE lake.t_created AS FROM range(10);
FROM warmth;

-- A smaller cache does not lose files in silence.
ALTER COMPUTE GROUP small SET CACHE_SIZE = 0;
WAIT WARM UP JOB WHERE id = 1;
