SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE COMPUTE GROUP g;
CREATE TABLE lake.plain AS SELECT 1 AS k;
CREATE TABLE lake.t (region VARCHAR, day DATE, k INT);
ALTER TABLE lake.t SET PARTITIONED BY (region, year(day));
INSERT INTO lake.t SELECT region, day, range FROM range(10),
    (VALUES ('eu'), ('us'), (NULL)) r(region), (VALUES (DATE '2025-01-01'), (DATE '2026-01-01')) d(day);
DELETE FROM lake.t WHERE k = 0 AND region = 'eu';

-- Delete files go with their data files.
WARM UP COMPUTE GROUP g WITH TABLE lake.t PARTITION (region = 'eu');
WARM UP COMPUTE GROUP g WITH TABLE lake.t PARTITION (year = 2026, region = 'us') AND TABLE lake.t PARTITION (region = NULL);
SELECT job_id, status, all_batch, "tables" FROM system.warm_up_jobs;

-- An event-driven job may name a partition that has no files yet.
WARM UP COMPUTE GROUP g WITH TABLE lake.t PARTITION (region = 'asia') PROPERTIES ("sync_mode" = "event_driven");
INSERT INTO lake.t VALUES ('asia', DATE '2026-01-01', 1), ('us', DATE '2026-01-01', 1);
SELECT regexp_extract(sync_stats, '"finish_5m":(\d+)', 1) AS files FROM stoker_warm_up_job(3, '', 'UTC');

WARM UP COMPUTE GROUP g WITH TABLE lake.t PARTITION (region = 'asai');
WARM UP COMPUTE GROUP g WITH TABLE lake.t PARTITION (k = 1);
WARM UP COMPUTE GROUP g WITH TABLE lake.t PARTITION (region = 'eu', region = 'us');
WARM UP COMPUTE GROUP g WITH TABLE lake.plain PARTITION (k = 1);
