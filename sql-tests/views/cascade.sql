ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT '1' AS text;
CREATE MATERIALIZED VIEW lake.a AS SELECT sum(text::INTEGER) AS total FROM lake.t;
CREATE MATERIALIZED VIEW lake.b AS FROM lake.a;
CREATE MATERIALIZED VIEW lake.c AS FROM lake.b;
INSERT INTO lake.t VALUES ('2');

REFRESH MATERIALIZED VIEW lake.c;
EXPLAIN REFRESH MATERIALIZED VIEW lake.c FORCE CASCADE;
REFRESH MATERIALIZED VIEW lake.c CASCADE;
FROM lake.c;

-- Views that only their lake defines cascade too, and a parent's failure is the statement's.
.open :memory:
ATTACH 'ducklake:lake.ducklake' AS lake;
INSERT INTO lake.t VALUES ('3');
REFRESH MATERIALIZED VIEW lake.c CASCADE;
FROM lake.c;
INSERT INTO lake.t VALUES ('four');
REFRESH MATERIALIZED VIEW lake.c CASCADE;
