-- Each reader of `make demo-cluster` runs this, with a DuckLake attached as `lake` and PostgreSQL as `shared`.
-- It is safe to run again: the first process creates the definitions, and the others find them.
SET stoker_role = 'worker';
SET stoker_store = 'shared';

CREATE OR REPLACE COMPUTE GROUP dashboards WITH CACHE_SIZE = '1 GiB';
SET GLOBAL stoker_compute_group = 'dashboards';
WARM UP IF NOT EXISTS COMPUTE GROUP dashboards ON TABLES (INCLUDE 'main.*')
    PROPERTIES ('sync_mode' = 'event_driven');

CREATE OR REPLACE EXECUTION POOL reports WITH MAX_CONCURRENCY = 1;
CREATE MATERIALIZED VIEW IF NOT EXISTS lake.totals REFRESH ON COMMIT WITH EXECUTION POOL reports AS
    SELECT count(*) AS sales, sum(amount) AS revenue FROM lake.sales;
