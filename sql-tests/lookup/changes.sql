ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.dim (id INTEGER, colour VARCHAR, PRIMARY KEY (id) NOT ENFORCED);
INSERT INTO lake.dim SELECT range, 'red' FROM range(1, 6);
CREATE MACRO probe(wanted) AS TABLE
    SELECT d.* FROM (SELECT wanted AS k) JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON k = d.id;

-- Hit, miss, the new row.
FROM probe(1);
DELETE FROM lake.dim WHERE id = 1;
FROM probe(1);
INSERT INTO lake.dim VALUES (1, 'green');
FROM probe(1);

-- A row that stops meeting a condition stops matching, and no older row takes its place.
CREATE VIEW reds AS SELECT range FROM range(2, 4)
    JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON range = d.id AND d.colour = 'red';
FROM reds;
UPDATE lake.dim SET colour = 'blue' WHERE id = 2;
INSERT INTO lake.dim VALUES (3, 'blue');
FROM reds;

-- Two commits with no rows, then one with key 7.
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0;
COMMENT ON TABLE lake.dim IS 'colours';
CREATE TABLE lake.unrelated (id INTEGER);
INSERT INTO lake.dim VALUES (7, 'gold');
CREATE TABLE refreshes AS SELECT count(*) AS before FROM system.execution_history WHERE pool = 'lookup';
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 1;
SELECT count(*) - (FROM refreshes) AS refreshes FROM system.execution_history WHERE pool = 'lookup';
SELECT snapshot = (FROM lake.current_snapshot()) AS is_current FROM system.lookup_indexes;
FROM probe(7);

-- Columns come, change and go.
ALTER TABLE lake.dim ADD COLUMN size INTEGER DEFAULT 42;
ALTER TABLE lake.dim RENAME colour TO shade;
ALTER TABLE lake.dim ALTER id TYPE BIGINT;
FROM probe(7);
ALTER TABLE lake.dim DROP COLUMN size;
ALTER TABLE lake.dim ADD COLUMN size INTEGER;
FROM probe(7);

-- dbt swaps in a rebuilt table by two renames, and drops the old one.
CREATE TABLE lake.dim__dbt_tmp AS SELECT 'rebuilt' AS shade, range AS id FROM range(9);
ALTER TABLE lake.dim RENAME TO dim__dbt_backup;
ALTER TABLE lake.dim__dbt_tmp RENAME TO dim;
DROP TABLE lake.dim__dbt_backup;
FROM probe(7);
CREATE OR REPLACE TABLE lake.dim AS SELECT 'replaced' AS shade, 7::BIGINT AS id;
FROM probe(7);

-- The snapshots that the index has not seen are expired, and their files deleted.
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0;
INSERT INTO lake.dim VALUES ('first', 8);
INSERT INTO lake.dim VALUES ('second', 8);
SELECT count(*) FROM ducklake_merge_adjacent_files('lake');
SELECT count(*) > 0 FROM ducklake_expire_snapshots('lake', older_than => now());
SELECT count(*) > 0 FROM ducklake_cleanup_old_files('lake', cleanup_all => true);
ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 1;
SELECT snapshot = (FROM lake.current_snapshot()) AS is_current, data_files, error FROM system.lookup_indexes;
FROM probe(8);
