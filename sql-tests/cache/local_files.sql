ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT range AS id, hash(range) AS a, hash(range, 1) AS b FROM range(50000);
CREATE VIEW counters AS
SELECT cached_bytes > 0 AS cached, warmed_bytes > 0 AS warmed, miss_bytes > 0 AS missed, hit_bytes > 0 AS hit
FROM system.compute_groups WHERE name = 'default';

-- Local files count as warm, and are not copied.
WARM UP SELECT a FROM lake.t;
SELECT count(DISTINCT a) FROM lake.t;
FROM counters;

-- On a network mount they are worth copying. Only the first warm-up fetches, and only its column.
SET stoker_cache_local_files = true;
WARM UP SELECT a FROM lake.t;
WARM UP SELECT a FROM lake.t;
FROM counters;
SELECT count(DISTINCT a) FROM lake.t;
FROM counters;
SELECT count(DISTINCT b) FROM lake.t;
FROM counters;

-- The blocks outlive the process.
.restart
SET stoker_cache_local_files = true;
ATTACH 'ducklake:lake.ducklake' AS lake;
SELECT count(DISTINCT a) FROM lake.t;
FROM counters;

-- A local file outside any lake can change, and is never copied.
SYSTEM DROP CACHE;
COPY (SELECT 1 AS i) TO 'plain.parquet';
FROM 'plain.parquet';
COPY (SELECT 2 AS i) TO 'plain.parquet';
FROM 'plain.parquet';
SELECT cached FROM counters;
