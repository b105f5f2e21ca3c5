SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP a;
CREATE COMPUTE GROUP b;
CREATE COMPUTE GROUP etl;
CREATE TEMP VIEW warmth AS SELECT compute_group, table_name, CASE cached_bytes WHEN total_bytes THEN 'warm' WHEN 0 THEN 'cold' ELSE 'partly' END AS state
FROM system.cached_tables WHERE total_bytes > 0 AND compute_group IN ('a', 'b');
CREATE TEMP VIEW jobs AS SELECT job_id, src_compute_group, dst_compute_group, status, sync_mode, managed_by, err_msg FROM system.warm_up_jobs;
CREATE TABLE lake.t (k INT);
WARM UP COMPUTE GROUP b WITH COMPUTE GROUP a ON TABLES (INCLUDE 'main.t') PROPERTIES ("sync_mode" = "event_driven");
WARM UP COMPUTE GROUP b WITH COMPUTE GROUP a PROPERTIES ("sync_mode" = "periodic");
WARM UP COMPUTE GROUP a WITH COMPUTE GROUP b PROPERTIES ("sync_mode" = "event_driven");

-- It cancels the jobs that stand in the way of its own.
EXPLAIN CREATE VIRTUAL COMPUTE GROUP v WITH ACTIVE = a, STANDBY = b;
CREATE VIRTUAL COMPUTE GROUP v WITH ACTIVE = a, STANDBY = b;
CREATE OR REPLACE VIRTUAL COMPUTE GROUP v WITH ACTIVE = a, STANDBY = b;
FROM jobs;

-- The standby takes the active's loads, and what other jobs warm into the active.
WARM UP COMPUTE GROUP a WITH COMPUTE GROUP etl PROPERTIES ("sync_mode" = "event_driven");
USE @etl;
CREATE TABLE lake.by_etl AS FROM range(10) t(k);
USE @v;
CREATE TABLE lake.by_active AS FROM range(10) t(k);
WAIT WARM UP JOB;
FROM warmth;

-- So it is warm when it takes over, and the session follows it.
ALTER VIRTUAL COMPUTE GROUP v SWITCH;
SELECT sum(k) FROM (FROM lake.by_etl UNION ALL FROM lake.by_active);
SELECT name, active, standby, hit_bytes > 0 AS has_hits, miss_bytes FROM system.compute_groups;
FROM jobs;

WARM UP COMPUTE GROUP a WITH COMPUTE GROUP b;
WARM UP COMPUTE GROUP v WITH TABLE lake.t;
WARM UP COMPUTE GROUP etl WITH COMPUTE GROUP v;
CANCEL WARM UP JOB WHERE id = 7;
DROP COMPUTE GROUP b;
DROP COMPUTE GROUP v;
ALTER COMPUTE GROUP v SET CACHE_SIZE = '1 gb';
ALTER VIRTUAL COMPUTE GROUP a SWITCH;
CREATE VIRTUAL COMPUTE GROUP w WITH ACTIVE = etl;
CREATE VIRTUAL COMPUTE GROUP w WITH ACTIVE = etl, STANDBY = etl;
CREATE VIRTUAL COMPUTE GROUP w WITH ACTIVE = etl, STANDBY = a;
CREATE VIRTUAL COMPUTE GROUP w WITH ACTIVE = etl, STANDBY = v;

-- A switch and then a drop leave none of its jobs.
CANCEL WARM UP JOB WHERE id = 6;
ALTER VIRTUAL COMPUTE GROUP v SWITCH;
DROP VIRTUAL COMPUTE GROUP v;
SELECT status, count(*) FROM jobs GROUP BY ALL;
