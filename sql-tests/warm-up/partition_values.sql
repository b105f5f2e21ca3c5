-- PARTITION compares by value, in the column's type and the session's time zone.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.t (live BOOLEAN, rate DECIMAL(5, 2), since TIMESTAMPTZ, code VARCHAR, day DATE, k INTEGER);
ALTER TABLE lake.t SET PARTITIONED BY (live, rate, since, code, month(day));
INSERT INTO lake.t VALUES (true, 1.5, '2026-01-01 00:00:00+00', '01', '2026-01-31', 1), (false, 2, '2026-01-02 00:00:00+00', '1', '2026-02-01', 2);

SET TimeZone = 'Asia/Tokyo';
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (live = TRUE);
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (rate = 1.5);
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (since = TIMESTAMPTZ '2026-01-01 09:00:00');
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (code = '01');
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (month = '02');
WAIT WARM UP JOB;
SELECT job_id, status, all_batch, tables FROM system.warm_up_jobs ORDER BY job_id;

-- Two spellings of one value are one job.
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (rate = 3) PROPERTIES ("sync_mode" = "event_driven");
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (rate = '3.0') PROPERTIES ("sync_mode" = "event_driven");

-- A value is not rounded to fit.
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (rate = 1.504);
WARM UP COMPUTE GROUP default WITH TABLE lake.t PARTITION (live = 'perhaps') FORCE;
