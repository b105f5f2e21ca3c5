SET TimeZone = 'Europe/Berlin';
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.sales AS SELECT n AS id, n % 2 AS region, n * 10 AS amount FROM range(5) t(n);
CREATE TABLE lake.customers (id BIGINT, name VARCHAR, PRIMARY KEY (id) NOT ENFORCED)
    WITH ('lookup.cache' = 'FULL', 'lookup.refresh.async' = 'true', 'lookup.cache-max-disk-size' = '1 GiB');
INSERT INTO lake.customers VALUES (1, 'one');

CREATE COMPUTE GROUP writers;
CREATE COMPUTE GROUP readers WITH CACHE_SIZE = '2 GiB';
CREATE COMPUTE GROUP blue;
CREATE COMPUTE GROUP green;
CREATE VIRTUAL COMPUTE GROUP serving WITH ACTIVE = blue, STANDBY = green;
WARM UP COMPUTE GROUP readers WITH COMPUTE GROUP writers ON TABLES (INCLUDE 'main.s*', EXCLUDE '*.*_archive')
    PROPERTIES ('sync_mode' = 'event_driven', 'max_bandwidth' = '50 MiB');
WARM UP COMPUTE GROUP writers WITH TABLE lake.sales PROPERTIES ('sync_mode' = 'periodic', 'sync_interval_sec' = '3600');
WARM UP COMPUTE GROUP readers WITH COMPUTE GROUP blue PROPERTIES ('sync_mode' = 'event_driven');
CANCEL WARM UP JOB WHERE id = 5;

CREATE EXECUTION POOL dropped WITH MAX_CONCURRENCY = 1;
DROP EXECUTION POOL dropped;
CREATE EXECUTION POOL reports WITH MAX_CONCURRENCY = 3, PRIORITY = 2, TIMEOUT = 10 MINUTES, COMPUTE_GROUP = readers,
    PEAK_HOURS = '09:00-18:00 Europe/Berlin', PEAK_CONCURRENCY = 2;
CREATE MATERIALIZED VIEW lake.revenue REFRESH ON COMMIT WITH EXECUTION POOL reports SLOTS 2 PRIORITY 1 ORDER BY region
    AS SELECT region, sum(amount) AS total FROM lake.sales GROUP BY region;
CREATE MATERIALIZED VIEW grand_total (amount) REFRESH ON COMMIT SETTINGS refresh_retries = 4
    AS SELECT sum(total) FROM lake.revenue;
CREATE MATERIALIZED VIEW lake.history REFRESH EVERY 1 YEAR OFFSET 2 HOUR RANDOMIZE FOR 1 MINUTE APPEND
    AS SELECT count(*) AS sales FROM lake.sales;
SYSTEM STOP VIEW lake.history;
SYSTEM WAIT VIEW grand_total;
