SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP g;
CREATE TABLE lake.t AS FROM range(10) t(k);
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'main.*') PROPERTIES ("sync_mode" = "event_driven");
.advance 1 second

-- Until its lake is attached, the job says so and its gap grows.
.restart 1 hour
SET stoker_cache_local_files = true;
.advance 5 seconds
SELECT status, err_msg, warm_through_snapshot, trigger_gap_ms FROM system.warm_up_jobs;
WAIT WARM UP JOB;

-- It knows the lake under another alias, and asks for nothing that it has.
ATTACH 'ducklake:lake.ducklake' AS other (DATA_INLINING_ROW_LIMIT 0);
WAIT WARM UP JOB;
SELECT status, matched_tables, warm_through_snapshot, sync_stats FROM system.warm_up_jobs;

-- A lake that is made anew under the old name is followed from its first commit.
DETACH other;
WAIT WARM UP JOB;
ATTACH 'ducklake:second.ducklake' AS lake (DATA_PATH 'second_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.u AS FROM range(10) t(k);
WAIT WARM UP JOB;
SELECT table_name, cached_bytes = total_bytes AS is_warm FROM system.cached_tables WHERE compute_group = 'g';
