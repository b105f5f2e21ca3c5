-- A store of a newer format is refused and left as it is. The user's own tables stay usable.
CREATE TABLE numbers AS SELECT 42 AS n;
CREATE EXECUTION POOL kept WITH MAX_CONCURRENCY = 3;
UPDATE stoker.store_version SET format = 3;
.restart
FROM numbers;
SHOW EXECUTION POOLS;
CREATE EXECUTION POOL other WITH MAX_CONCURRENCY = 1;
SELECT error FROM system.compute_nodes;
SELECT format, version FROM stoker.store_version;
SELECT kind, key, version FROM stoker.definitions;
