ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.dim AS SELECT 1 AS id, 'old' AS name;
CREATE LOOKUP INDEX ON lake.dim (id) WITH ('lookup.refresh.async' = 'true');
CREATE VIEW seen AS SELECT name FROM range(5) JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() ON range = id;
FROM seen;

-- A commit whose file is damaged before the index reads it.
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0;
COPY (SELECT 1 AS id, 'new' AS name) TO 'added.parquet';
SELECT count(*) FROM ducklake_add_data_files('lake', 'dim', 'added.parquet');
COPY (SELECT repeat('x', 1000)) TO 'added.parquet' (FORMAT csv);
SET enable_external_file_cache = false;
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 1;

-- The old version stays, and the failure shows.
FROM seen;
SELECT snapshot, error FROM system.lookup_indexes;

-- It is tried again, after one second and then after two.
.advance 1 second
COPY (SELECT 1 AS id, 'new' AS name) TO 'added.parquet';
.advance 1 second
FROM seen;
.advance 1 second
FROM seen;
SELECT snapshot, error FROM system.lookup_indexes;
SELECT outcome FROM system.execution_history WHERE pool = 'lookup' ORDER BY finished_at, outcome DESC;
