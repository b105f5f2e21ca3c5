ATTACH 'ducklake:lake.ducklake' AS lake;
CREATE TABLE lake.a (k INTEGER);
CREATE TABLE lake.b (k INTEGER);
CREATE MACRO jobs() AS TABLE SELECT job_id, name, table_filter, status = 'CANCELLED' AS ended FROM system.warm_up_jobs ORDER BY job_id;
WARM UP JOB loads COMPUTE GROUP default ON TABLES (INCLUDE 'main.a') PROPERTIES ('sync_mode' = 'event_driven');
WARM UP JOB LOADS COMPUTE GROUP default ON TABLES (INCLUDE 'main.b') PROPERTIES ('sync_mode' = 'event_driven');
WARM UP IF NOT EXISTS JOB loads COMPUTE GROUP default ON TABLES (INCLUDE 'main.b') PROPERTIES ('sync_mode' = 'event_driven');
-- The same definition is no change, and another ends the old job.
WARM UP OR REPLACE JOB loads COMPUTE GROUP default ON TABLES (INCLUDE 'main.a') PROPERTIES ('sync_mode' = 'event_driven');
WARM UP OR REPLACE JOB loads COMPUTE GROUP default ON TABLES (INCLUDE 'main.b') PROPERTIES ('sync_mode' = 'event_driven');
FROM jobs();
SHOW CREATE ALL;
WAIT WARM UP JOB WHERE name = 'loads';
CANCEL WARM UP JOB WHERE name = 'nothing';
CANCEL WARM UP JOB WHERE name = 'loads';
FROM jobs();
