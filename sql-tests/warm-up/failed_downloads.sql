SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP g;
CREATE TABLE lake.t AS FROM range(10) t(k);
COPY (FROM range(1000) t(k)) TO 'registered.parquet';
CALL ducklake_add_data_files('lake', 't', 'registered.parquet');
-- Now it is shorter than the lake says.
COPY (SELECT 1 AS k) TO 'registered.parquet';
CREATE TEMP VIEW attempts AS SELECT regexp_extract(sync_stats, '"fail_1h":(\d+)', 1) AS failures FROM stoker_warm_up_job(1, '', 'UTC');

-- The second attempt comes at once, and then the pause doubles.
WARM UP COMPUTE GROUP g WITH TABLE lake.t PROPERTIES ("sync_mode" = "event_driven");
FROM attempts;
.advance 1 second
FROM attempts;
.advance 1 second
FROM attempts;
.advance 1 second
FROM attempts;

-- A one-time job gives up in the end, with the other file warm. An event-driven one does not.
WARM UP COMPUTE GROUP g WITH TABLE lake.t;
.advance 4 minutes
SELECT job_id, status FROM system.warm_up_jobs;
.advance 1 minute
SELECT job_id, status, finish_batch, all_batch, warm_through_snapshot, err_msg FROM system.warm_up_jobs;
WAIT WARM UP JOB WHERE id = 2;

COPY (FROM range(1000) t(k)) TO 'registered.parquet';
.advance 30 seconds
SELECT job_id, status, warm_through_snapshot FROM system.warm_up_jobs;
