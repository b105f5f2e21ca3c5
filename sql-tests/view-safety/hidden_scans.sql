-- A query may read a table without naming it as one, or read columns that only upkeep changes.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT range AS n FROM range(20);
CREATE MATERIALIZED VIEW lake.changes AS SELECT count(*) AS n FROM lake.table_changes('t', TIMESTAMPTZ '2000-01-01', TIMESTAMPTZ '2999-01-01');
CREATE MATERIALIZED VIEW lake.insertions AS SELECT count(*) AS n FROM ducklake_table_insertions('lake', 'main', 't', TIMESTAMPTZ '2000-01-01', TIMESTAMPTZ '2999-01-01');
CREATE MATERIALIZED VIEW lake.at_a_time AS SELECT count(*) AS n FROM lake.t AT (TIMESTAMP => TIMESTAMPTZ '2999-01-01');
CREATE MATERIALIZED VIEW lake.by_text AS SELECT count(*) AS n FROM query('FROM lake.t');
CREATE MATERIALIZED VIEW lake.by_name AS SELECT count(*) AS n FROM query_table('lake.t');
CREATE MATERIALIZED VIEW lake.listed AS SELECT count(*) AS n FROM ducklake_list_files('lake', 't');
CREATE MATERIALIZED VIEW lake.files REFRESH ON COMMIT AS SELECT count(DISTINCT filename) AS n, max(file_row_number) AS last_row FROM lake.t;
CREATE MATERIALIZED VIEW lake.plain AS SELECT count(*) AS n FROM lake.t;
INSERT INTO lake.t FROM range(20, 40);
REFRESH MATERIALIZED VIEW lake.changes;
REFRESH MATERIALIZED VIEW lake.insertions;
REFRESH MATERIALIZED VIEW lake.at_a_time;
REFRESH MATERIALIZED VIEW lake.by_text;
REFRESH MATERIALIZED VIEW lake.by_name;
REFRESH MATERIALIZED VIEW lake.listed;
REFRESH MATERIALIZED VIEW lake.plain;
FROM lake.changes, lake.insertions, lake.at_a_time, lake.by_text, lake.by_name, lake.listed, lake.files;

-- A merge changes no row, but it changes where each lies.
SELECT files_processed FROM ducklake_merge_adjacent_files('lake', 't');
SYSTEM WAIT VIEW lake.files;
REFRESH MATERIALIZED VIEW lake.listed;
REFRESH MATERIALIZED VIEW lake.plain;
FROM lake.listed, lake.files;

-- A checkpoint renumbers a DuckDB table's rows.
CREATE TABLE t AS SELECT range AS n FROM range(130000);
DELETE FROM t WHERE n < 125000;
CREATE MATERIALIZED VIEW numbers AS SELECT min(rowid) AS first FROM t;
FROM numbers;
CHECKPOINT;
REFRESH MATERIALIZED VIEW numbers;
FROM numbers, (SELECT min(rowid) FROM t);
