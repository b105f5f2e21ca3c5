-- In a database named `stoker`, a schema of that name would be ambiguous.
.open stoker.duckdb
CREATE TABLE numbers AS FROM range(3) t(n);
CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1;
CREATE MATERIALIZED VIEW total REFRESH WITH EXECUTION POOL p AS SELECT sum(n) AS total FROM stoker.numbers;
.restart
INSERT INTO stoker.numbers VALUES (10);
REFRESH MATERIALIZED VIEW total;
FROM stoker.total;
SELECT name FROM system.execution_pools ORDER BY name;
