-- A store of format 1 is raised when it is first opened for writing. A read-only one is read as it is.
CREATE EXECUTION POOL kept WITH MAX_CONCURRENCY = 3;
BEGIN;
ALTER TABLE stoker.store_version DROP COLUMN digest;
UPDATE stoker.store_version SET format = 1;
COMMIT;
.open test.duckdb access_mode=read_only
SHOW CREATE ALL;
FROM stoker.store_version;
.open test.duckdb
SHOW CREATE ALL;
SELECT format, version, digest <> 0 AS has_digest FROM stoker.store_version;
