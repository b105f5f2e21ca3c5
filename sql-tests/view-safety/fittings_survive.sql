-- When a SELECT * view's source gains a column, the view's indexes, comments and partitioning stay.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE t AS SELECT range AS id, range % 2 AS region, 'x' AS spare FROM range(4);
CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT * FROM t;
CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS SELECT * FROM t;
CREATE UNIQUE INDEX by_id ON v (id);
CREATE INDEX by_spare ON v (spare);
COMMENT ON TABLE v IS 'the table''s note';
COMMENT ON TABLE lake.v IS 'the table''s note';
COMMENT ON COLUMN v.id IS 'the column''s note';
COMMENT ON COLUMN lake.v.id IS 'the column''s note';
ALTER TABLE lake.v SET PARTITIONED BY (region);
CREATE MACRO fittings() AS TABLE
    SELECT database_name, 'table' AS kind, comment AS fitting FROM duckdb_tables() WHERE table_name = 'v'
    UNION ALL SELECT database_name, 'column', comment FROM duckdb_columns() WHERE table_name = 'v' AND comment IS NOT NULL
    UNION ALL SELECT database_name, if(is_unique, 'unique index', 'index'), index_name FROM duckdb_indexes() WHERE table_name = 'v'
    UNION ALL SELECT 'lake', 'folder', parse_path(data_file)[-2] FROM ducklake_list_files('lake', 'v')
    ORDER BY ALL;
ALTER TABLE t ADD COLUMN amount INTEGER DEFAULT 7;
FROM v JOIN lake.v w USING (id) WHERE id = 3;
FROM fittings();

-- Only the index of a column that has gone goes.
ALTER TABLE t DROP COLUMN spare;
FROM fittings();

-- A new query keeps them too.
CREATE OR REPLACE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT region, id FROM t;
ALTER MATERIALIZED VIEW lake.v MODIFY QUERY SELECT region, id FROM t;
FROM v JOIN lake.v w USING (id) WHERE id = 3;
FROM fittings();
