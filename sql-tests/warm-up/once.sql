SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP g;
CREATE COMPUTE GROUP small WITH CACHE_SIZE = '1 MB';
CREATE TEMP VIEW warmth AS SELECT compute_group, table_name, CASE cached_bytes WHEN total_bytes THEN 'warm' WHEN 0 THEN 'cold' ELSE 'partly' END AS state
FROM system.cached_tables WHERE total_bytes > 0 AND compute_group <> 'default';
CREATE TABLE lake.older AS SELECT hash(range) AS k FROM range(100000);
CREATE TABLE lake.newer AS SELECT hash(range) AS k FROM range(100000);

WARM UP COMPUTE GROUP g WITH TABLE lake.older;
WAIT WARM UP JOB WHERE id = 1;
.mode line
SHOW WARM UP JOB;
.mode table

-- More than fits needs FORCE, which takes the newest files and says what it left out.
WARM UP COMPUTE GROUP small WITH TABLE lake.older AND TABLE lake.newer;
WARM UP COMPUTE GROUP small WITH TABLE lake.older AND TABLE lake.newer FORCE;
WAIT WARM UP JOB WHERE id = 2;
FROM warmth;
.restart
SELECT job_id, status, finish_batch, all_batch, skipped_bytes, err_msg FROM system.warm_up_jobs;

-- Local files count as warm and take no room, unless they are to be cached.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
WARM UP COMPUTE GROUP small ON TABLES (INCLUDE '*.*');
WAIT WARM UP JOB WHERE id = 3;
SELECT status, finish_batch, all_batch FROM system.warm_up_jobs WHERE job_id = 3;
SELECT name, warmed_bytes FROM system.compute_groups;
