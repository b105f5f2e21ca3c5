-- Nothing is written until there is something to store.
SHOW EXECUTION POOLS;
SELECT count(*) FROM duckdb_schemas() WHERE schema_name = 'stoker';

CREATE EXECUTION POOL kept WITH MAX_CONCURRENCY = 3;
CREATE EXECUTION POOL dropped WITH MAX_CONCURRENCY = 1;
CREATE COMPUTE GROUP readers WITH CACHE_SIZE = '1 GiB';
ALTER EXECUTION POOL kept SET PRIORITY = 4;
DROP EXECUTION POOL dropped;
.restart
SHOW CREATE ALL;
SELECT format, version FROM stoker.store_version;
