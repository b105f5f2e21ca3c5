ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.dim (id INTEGER, name VARCHAR, PRIMARY KEY (id) NOT ENFORCED);
INSERT INTO lake.dim VALUES (1, 'one'), (2, 'two');
CREATE TABLE lake.events AS FROM (VALUES (1), (2), (3)) t(id);

CREATE VIEW lake.named AS SELECT e.id, d.name FROM lake.events e
    JOIN lake.dim /*+ OPTIONS('lookup.refresh.async' = 'true') */ FOR SYSTEM_TIME AS OF proctime() AS d ON e.id = d.id;
CREATE TABLE copied AS FROM lake.named;
INSERT INTO copied SELECT id + 10, name FROM lake.events JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() USING (id);
FROM copied;

-- A materialized view follows the lookup table too.
CREATE MATERIALIZED VIEW summary REFRESH ON COMMIT AS
    SELECT string_agg(name, ' ' ORDER BY id) AS names FROM lake.named;
CREATE MATERIALIZED VIEW direct REFRESH ON COMMIT AS
    SELECT count(*) AS n FROM lake.events JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() USING (id);
PREPARE name_of AS SELECT name FROM (SELECT $1::INTEGER AS id) JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() USING (id);
EXECUTE name_of(3);
INSERT INTO lake.dim VALUES (3, 'three');
EXECUTE name_of(3);
FROM summary, direct;

-- In a CTE that is read twice, a correlated subquery, and the source of a change.
WITH named AS NOT MATERIALIZED (FROM lake.events JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() USING (id))
SELECT a.name, b.name FROM named a JOIN named b ON a.id + 1 = b.id ORDER BY a.id;
SELECT id, (SELECT max(name) FROM lake.events e JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON e.id = d.id
            WHERE e.id <= o.id) AS greatest
FROM lake.events o ORDER BY id;
MERGE INTO copied USING (FROM lake.named WHERE id = 3) n ON copied.id = n.id WHEN NOT MATCHED THEN INSERT;
UPDATE copied SET name = upper(n.name) FROM lake.named n WHERE n.id = copied.id;
FROM copied ORDER BY id;

-- A transaction sees its own snapshot, and its own writes.
BEGIN;
EXECUTE name_of(1);
.session other
UPDATE lake.dim SET name = 'uno' WHERE id = 1;
.session main
EXECUTE name_of(1);
COMMIT;
BEGIN;
INSERT INTO lake.dim VALUES (1, 'eins');
EXECUTE name_of(1);
ROLLBACK;
EXECUTE name_of(1);

-- A view in the lake works under another alias.
DROP MATERIALIZED VIEW summary;
DROP MATERIALIZED VIEW direct;
.restart
ATTACH 'ducklake:lake.ducklake' AS other;
FROM other.named;
SELECT probes FROM system.lookup_indexes;

-- Names stay text.
CREATE SCHEMA other."a.b";
CREATE TABLE other."a.b"."it's ""odd""/.." ("the.key" INTEGER, "a b" VARCHAR, PRIMARY KEY ("the.key") NOT ENFORCED);
INSERT INTO other."a.b"."it's ""odd""/.." VALUES (1, 'found');
SELECT "a b" FROM range(3) r
    JOIN other."a.b"."it's ""odd""/.." FOR SYSTEM_TIME AS OF proctime() AS d ON range = "the.key";
CREATE TABLE other.user (id INTEGER, PRIMARY KEY (id) NOT ENFORCED);
SELECT count(*) FROM (SELECT 1 AS "user") other JOIN other.user FOR SYSTEM_TIME AS OF now() AS d ON other.user = d.id;
USE other."a.b";
SELECT "a b" FROM range(3) r JOIN "it's ""odd""/.." FOR SYSTEM_TIME AS OF proctime() ON range = "the.key";
