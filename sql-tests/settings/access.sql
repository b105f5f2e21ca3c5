-- DuckDB's limits on access bind Stoker's settings too.
CREATE TABLE numbers AS FROM range(3) t(n);
SET enable_external_access = false;
SET stoker_cache_directory = 'elsewhere';
SET stoker_http_address = '127.0.0.1:0';
SET lock_configuration = true;
SET stoker_role = 'client';
-- What needs no access still works.
CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS total FROM numbers;
FROM total;
