-- stoker_store may name an attached DuckDB database.
SET stoker_store = 'missing';
SET stoker_store = 'host=127.0.0.1 password=hidden';
ATTACH 'definitions.duckdb' AS definitions;
SET stoker_store = 'Definitions';
CREATE EXECUTION POOL elsewhere WITH MAX_CONCURRENCY = 1;
SELECT database_name FROM duckdb_schemas() WHERE schema_name = 'stoker';
.restart
SHOW CREATE ALL;
ATTACH 'definitions.duckdb' AS definitions;
SET stoker_store = 'definitions';
SHOW CREATE ALL;
DETACH definitions;
CREATE EXECUTION POOL other WITH MAX_CONCURRENCY = 1;
RESET stoker_store;
SHOW CREATE ALL;
