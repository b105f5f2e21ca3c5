-- The store travels with an export, and dropping its schema forgets the definitions.
CREATE TABLE numbers AS FROM range(3) t(n);
CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1;
CREATE MATERIALIZED VIEW total REFRESH ON COMMIT WITH EXECUTION POOL p AS SELECT sum(n) AS total FROM numbers;
EXPORT DATABASE 'exported';
.open copy.duckdb
IMPORT DATABASE 'exported';
SELECT view, pool FROM system.view_refreshes;
INSERT INTO numbers VALUES (10);
FROM total;

DROP SCHEMA stoker CASCADE;
CREATE EXECUTION POOL fresh WITH MAX_CONCURRENCY = 1;
SHOW CREATE ALL;
FROM total;
