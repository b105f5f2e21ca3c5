ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.dim (id INTEGER, version INTEGER, PRIMARY KEY (id) NOT ENFORCED)
    WITH ('lookup.refresh.async' = 'true', 'lookup.refresh.max-staleness' = '30 seconds');
INSERT INTO lake.dim SELECT range, 1 FROM range(1000);
INSERT INTO lake.dim SELECT range, 1 FROM range(1000, 2000);
CREATE VIEW seen AS SELECT min(version), max(version), count(*) FROM range(1000)
    JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON range = d.id;
CREATE VIEW status AS
    SELECT lag_ms, data_files, cached_files, blocking_builds, background_builds FROM system.lookup_indexes;

-- AUTO builds only the file that probes hit.
FROM status;
FROM seen;
FROM status;

-- While the builder is held, a join answers at once from the previous snapshot, whole.
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0;
UPDATE lake.dim SET version = 2 WHERE id < 1000;
.advance 10 seconds
FROM seen;
FROM status;
SYSTEM WAIT LOOKUP INDEX ON lake.dim;

-- The file that replaces a cached one is built before the version is published, so the join builds nothing.
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 1;
FROM status;
FROM seen;
FROM status;

-- So is an upsert's file. One that overlaps no cached file waits for its first use.
INSERT INTO lake.dim SELECT range, 3 FROM range(500);
INSERT INTO lake.dim SELECT range, 3 FROM range(1500, 2500);
FROM seen;
FROM status;

-- So is compaction's output.
SELECT count(*) FROM ducklake_merge_adjacent_files('lake');
FROM seen;
FROM status;

-- But no more than twice the bytes replaced.
CREATE OR REPLACE TABLE lake.dim AS SELECT range::INTEGER AS id, 4 AS version FROM range(100000);
FROM status;
FROM seen;
FROM status;

-- A hint turns it off for one join, which shows the others nothing early.
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0;
INSERT INTO lake.dim SELECT range, 5 FROM range(10);
SELECT version FROM range(1)
    JOIN lake.dim /*+ OPTIONS('lookup.refresh.async' = 'false') */ FOR SYSTEM_TIME AS OF proctime() AS d ON range = d.id;
FROM seen;

-- Past the greatest staleness, a join catches up by itself.
.advance 29 seconds
FROM seen;
.advance 1 second
FROM seen;
SELECT lag_ms FROM status;

-- It does so too if the old version's files are gone before their rows were cached.
INSERT INTO lake.dim SELECT range, 6 FROM range(200000, 200010);
SELECT count(*) FROM range(1) JOIN lake.dim /*+ OPTIONS('lookup.refresh.max-staleness' = '0 seconds') */
    FOR SYSTEM_TIME AS OF proctime() AS d ON range = d.id;
SELECT count(*) FROM ducklake_merge_adjacent_files('lake');
SELECT count(*) > 0 FROM ducklake_expire_snapshots('lake', older_than => now());
SELECT count(*) > 0 FROM ducklake_cleanup_old_files('lake', cleanup_all => true);
SELECT version FROM (SELECT 200000 AS id) JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() USING (id);

-- A commit to another table is no lag.
CREATE TABLE lake.unrelated AS SELECT 1;
.advance 1 hour
SELECT lag_ms FROM status;
