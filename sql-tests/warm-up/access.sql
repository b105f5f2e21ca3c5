ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP g;
CREATE TABLE lake.t AS FROM range(10) t(k);
WARM UP COMPUTE GROUP g WITH TABLE lake.t PROPERTIES ("sync_mode" = "event_driven");

-- A read-only database and lake take no new job, but those that it has go on.
.open test.duckdb access_mode=read_only
SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (READ_ONLY);
WARM UP COMPUTE GROUP g WITH TABLE lake.t;
WAIT WARM UP JOB;
SELECT cached_bytes = total_bytes AS is_warm FROM system.cached_tables WHERE compute_group = 'g';

-- Where DuckDB may touch no file, neither may a job.
.open test.duckdb enable_external_access=false
WAIT WARM UP JOB;
