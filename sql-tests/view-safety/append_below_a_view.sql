-- A replacing view refreshes when in doubt. If its rows come out the same, the APPEND view below it adds none.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE t AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW total REFRESH ON COMMIT AS SELECT sum(n) AS n FROM t;
CREATE MATERIALIZED VIEW lake.total REFRESH ON COMMIT AS SELECT sum(n) AS n FROM t;
CREATE MATERIALIZED VIEW log REFRESH ON COMMIT APPEND AS FROM total;
CREATE MATERIALIZED VIEW lake.log REFRESH ON COMMIT APPEND AS FROM lake.total;
.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
SYSTEM WAIT VIEWS;
SELECT database, view, refreshes FROM system.view_refreshes ORDER BY ALL;
INSERT INTO t VALUES (2);
SELECT (SELECT list(n ORDER BY n) FROM log) AS native, (SELECT list(n ORDER BY n) FROM lake.log) AS in_lake;
-- So it is below a view that is too large to be emptied, and is made anew.
CREATE MATERIALIZED VIEW lake.large REFRESH ON COMMIT AS SELECT n, range AS i FROM t, range(60000);
CREATE MATERIALIZED VIEW lake.sizes REFRESH ON COMMIT APPEND AS SELECT count(*) AS size FROM lake.large;
REFRESH MATERIALIZED VIEW lake.large FORCE;
INSERT INTO t VALUES (3);
FROM lake.sizes ORDER BY size;
