-- Needs TPC-H in a DuckLake that is attached as `lake`. `make demo` sets one up and runs this.

-- Keep a disk cache warm with all that the lake holds, and all that anyone loads into it.
CREATE COMPUTE GROUP dashboards WITH CACHE_SIZE = '2 GiB';
WARM UP COMPUTE GROUP dashboards ON TABLES (INCLUDE 'main.*', EXCLUDE '*.*_archive')
    PROPERTIES ('sync_mode' = 'event_driven');

-- Keep a summary fresh, in a pool that runs one refresh at a time.
CREATE EXECUTION POOL reports WITH MAX_CONCURRENCY = 1;
CREATE MATERIALIZED VIEW lake.yearly_sales REFRESH ON COMMIT WITH EXECUTION POOL reports AS
    SELECT year(o_orderdate) AS year, count(*) AS orders, sum(o_totalprice) AS revenue
    FROM lake.orders GROUP BY ALL;
FROM lake.yearly_sales WHERE year >= 1997 ORDER BY year;

-- Load a new year. The view and the cache follow by themselves; the waits are only for this script.
INSERT INTO lake.orders
    SELECT * REPLACE (-o_orderkey AS o_orderkey, o_orderdate + 730 AS o_orderdate)
    FROM lake.orders WHERE year(o_orderdate) = 1997;
SYSTEM WAIT VIEW lake.yearly_sales;
FROM lake.yearly_sales WHERE year >= 1997 ORDER BY year;

SELECT pool, target, outcome, finished_at - started_at AS took
    FROM system.execution_history WHERE pool = 'reports';

WAIT WARM UP JOB;
SHOW WARM UP JOB;
