ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE t AS SELECT 1 AS k;
CREATE MATERIALIZED VIEW here REFRESH ON COMMIT AS SELECT * FROM t;
CREATE MATERIALIZED VIEW lake.there REFRESH ON COMMIT AS SELECT * FROM t;
CREATE MATERIALIZED VIEW log REFRESH ON COMMIT APPEND AS SELECT * FROM t;
-- A replacing view adopts the type. An APPEND view keeps its rows, and names the column.
ALTER TABLE t ALTER k TYPE DOUBLE USING k + 0.5;
FROM here, lake.there, log;
SELECT view, exception FROM system.view_refreshes ORDER BY view;
ALTER MATERIALIZED VIEW log MODIFY QUERY SELECT floor(k)::INTEGER AS k FROM t;
FROM log;
ALTER TABLE t ADD COLUMN extra VARCHAR DEFAULT 'new';
FROM here, lake.there;
