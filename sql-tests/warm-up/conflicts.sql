ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.a (k INT);
CREATE TABLE lake.b (k INT);
CREATE COMPUTE GROUP src;
CREATE COMPUTE GROUP dst;
WARM UP COMPUTE GROUP dst WITH COMPUTE GROUP src ON TABLES (INCLUDE 'main.a*') PROPERTIES ("sync_mode" = "event_driven");

-- The same canonical filter, however it is spelled, is a duplicate.
WARM UP CLUSTER dst WITH CLUSTER src ON TABLES (INCLUDE '*.MAIN.a**', INCLUDE 'main.a') PROPERTIES ("sync_mode" = "event_driven");
WARM UP IF NOT EXISTS CLUSTER dst WITH CLUSTER src ON TABLES (INCLUDE 'main.a**') PROPERTIES ("sync_mode" = "event_driven");

-- Load events for the whole group conflict with those ON TABLES.
WARM UP COMPUTE GROUP dst WITH COMPUTE GROUP src PROPERTIES ("sync_mode" = "event_driven");

-- Another filter, another mode and other ends are allowed.
WARM UP COMPUTE GROUP dst WITH COMPUTE GROUP src ON TABLES (INCLUDE 'main.*') PROPERTIES ("sync_mode" = "event_driven");
WARM UP COMPUTE GROUP dst WITH COMPUTE GROUP src PROPERTIES ("sync_mode" = "periodic");
WARM UP COMPUTE GROUP dst WITH COMPUTE GROUP src ON TABLES (INCLUDE 'main.a*');
WARM UP COMPUTE GROUP src WITH COMPUTE GROUP dst PROPERTIES ("sync_mode" = "event_driven");

WARM UP IF NOT EXISTS COMPUTE GROUP src WITH COMPUTE GROUP dst ON TABLES (INCLUDE 'main.b') PROPERTIES ("sync_mode" = "event_driven");
WARM UP COMPUTE GROUP dst WITH COMPUTE GROUP src PROPERTIES ("sync_mode" = "periodic", "sync_interval_sec" = "5");
WARM UP COMPUTE GROUP dst WITH TABLE lake.a AND TABLE lake.b PROPERTIES ("sync_mode" = "periodic");
WARM UP COMPUTE GROUP dst WITH TABLE lake.b AND TABLE lake.main.A PROPERTIES ("sync_mode" = "periodic");

-- An ended job stands in nothing's way.
CANCEL WARM UP JOB WHERE id = 5;
WARM UP COMPUTE GROUP src WITH COMPUTE GROUP dst ON TABLES (INCLUDE 'main.b') PROPERTIES ("sync_mode" = "event_driven");
SELECT job_id, src_compute_group, dst_compute_group, status, type, sync_mode, err_msg FROM system.warm_up_jobs;
SHOW CREATE ALL;
