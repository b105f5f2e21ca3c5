ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.dim AS SELECT range AS id FROM range(100);
INSERT INTO lake.dim FROM range(100, 200);
CREATE VIEW status AS SELECT mode, data_files, cached_files, blocking_builds, background_builds FROM system.lookup_indexes;

-- FULL builds every file ahead of time.
CREATE LOOKUP INDEX ON lake.dim (id) WITH ('lookup.cache' = 'FULL');
INSERT INTO lake.dim FROM range(200, 300);
SELECT count(*) FROM range(1000) JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() ON range = id;
FROM status;

-- As a hint, it does so for the files that its join sees.
DROP LOOKUP INDEX ON lake.dim;
CREATE LOOKUP INDEX ON lake.dim (id);
FROM status;
SELECT count(*) FROM range(-5, 0)
    JOIN lake.dim /*+ OPTIONS('lookup.cache' = 'FULL') */ FOR SYSTEM_TIME AS OF proctime() ON range = id;
INSERT INTO lake.dim FROM range(300, 400);
FROM status;
