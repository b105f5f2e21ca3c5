SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP g WITH CACHE_SIZE = '1 MB';
CREATE COMPUTE GROUP copy;
CREATE TEMP VIEW warmth AS SELECT compute_group, table_name, CASE cached_bytes WHEN total_bytes THEN 'warm' WHEN 0 THEN 'cold' ELSE 'partly' END AS state
FROM system.cached_tables WHERE total_bytes > 0 AND compute_group <> 'default';
CREATE TABLE lake.a AS FROM range(10) t(k);
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'main.*') PROPERTIES ("sync_mode" = "periodic", "sync_interval_sec" = "60");
CREATE TABLE lake.b AS FROM range(10) t(k);
.advance 59 seconds
SELECT status, sync_mode, start_time, finish_batch, all_batch FROM system.warm_up_jobs;
.advance 1 second
SELECT status, sync_mode, start_time, finish_batch, all_batch FROM system.warm_up_jobs;

-- A wait does not sit out the interval.
CREATE TABLE lake.c AS FROM range(10) t(k);
WAIT WARM UP JOB;
FROM warmth WHERE compute_group = 'g';

-- With a source and no tables, a job takes what the source's queries have read.
USE @g;
SELECT sum(k) FROM lake.b;
WARM UP COMPUTE GROUP copy WITH COMPUTE GROUP g;
FROM warmth WHERE compute_group = 'copy';

-- Tables that outgrow the cache are an error for as long as they do.
CREATE TABLE lake.huge AS SELECT hash(range) AS k FROM range(200000);
WAIT WARM UP JOB;
DROP TABLE lake.huge;
.advance 60 seconds
SELECT status, err_msg FROM system.warm_up_jobs WHERE job_id = 1;
