ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.users AS SELECT range AS id, 'user' || range % 500 AS email, [range] AS tags FROM range(1000);

-- A table may have several indexes, and plain SQL sees every row of a key.
CREATE LOOKUP INDEX by_email ON lake.users (email) WITH ('lookup.cache' = 'FULL');
SELECT id FROM lake.users WHERE email = 'user7';
SELECT name, probes, hits, fallback_scans FROM system.lookup_indexes;
CREATE LOOKUP INDEX BY_EMAIL ON lake.users (id);
CREATE LOOKUP INDEX IF NOT EXISTS by_email ON lake.users (id);

-- Only the unnamed one declares the key of FOR SYSTEM_TIME AS OF.
FROM (VALUES ('user7')) p(email) JOIN lake.users FOR SYSTEM_TIME AS OF proctime() AS u USING (email);
CREATE LOOKUP INDEX by_id ON lake.users (id) WITH ('sequence.field' = 'id');
CREATE LOOKUP INDEX ON lake.users (email) WITH ('sequence.field' = 'idd');
CREATE LOOKUP INDEX ON lake.users (email) WITH ('sequence.field' = 'tags');
CREATE LOOKUP INDEX ON lake.users (email) WITH ('compute_group' = 'serving');
CREATE COMPUTE GROUP serving;
CREATE LOOKUP INDEX ON lake.users (email) WITH ('sequence.field' = 'ID', 'compute_group' = 'serving');
SELECT name, sequence_field, compute_group FROM system.lookup_indexes;
FROM (VALUES ('user7')) p(email) JOIN lake.users FOR SYSTEM_TIME AS OF proctime() AS u USING (email);
DROP COMPUTE GROUP serving;

.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
SHOW CREATE ALL;
SYSTEM WAIT LOOKUP INDEX by_email ON lake.users;
DROP LOOKUP INDEX by_mail ON lake.users;
DROP LOOKUP INDEX ON lake.users;
DROP LOOKUP INDEX ON lake.users;
DROP LOOKUP INDEX by_email ON lake.users;
SELECT count(*) FROM system.lookup_indexes;
