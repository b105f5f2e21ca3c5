ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.t AS SELECT 1 AS k;
CREATE VIEW lake.v AS FROM lake.t;
CREATE TABLE local_table (k INT);
CREATE COMPUTE GROUP reader;

WARM UP COMPUTE GROUP raeder WITH TABLE lake.t;
WARM UP COMPUTE GROUP reader WITH COMPUTE GROUP reader;
WARM UP COMPUTE GROUP reader;
WARM UP COMPUTE GROUP reader WITH TABLE lake.tt;
WARM UP COMPUTE GROUP reader WITH TABLE lake.v;
WARM UP COMPUTE GROUP reader WITH TABLE local_table;
WARM UP COMPUTE GROUP reader WITH TABLE lake.t ON TABLES (INCLUDE '*.*');

WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("sync_mod" = "once");
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("sync_mode" = "periodc");
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("sync_mode" = "event_driven", "sync_event" = "query");
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("sync_mode" = "event_driven", "backfill" = "maybe");
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("sync_mode" = "periodic", "sync_interval_sec" = "0");
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("sync_interval_sec" = "60");
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("max_bandwidth" = "fast");
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("execution_pool" = "warmup");

-- None of those used up an id.
WARM UP COMPUTE GROUP reader WITH TABLE lake.t;
CANCEL WARM UP JOB WHERE id = 1;
CANCEL WARM UP JOB WHERE id = 2;
SHOW WARM UP JOB WHERE id = 2;
WAIT WARM UP JOB WHERE id = 2;

-- A wait that cannot end fails at once.
CREATE EXECUTION POOL held WITH MAX_CONCURRENCY = 0;
WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ("execution_pool" = "held");
WAIT WARM UP JOB;
SELECT status, err_msg FROM system.warm_up_jobs WHERE job_id = 2;
DROP EXECUTION POOL held;
CANCEL WARM UP JOB WHERE id = 2;
WAIT WARM UP JOB WHERE id = 2;
WAIT WARM UP JOB;
