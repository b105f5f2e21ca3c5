-- A damaged definition is named, and everything returns once it is repaired.
CREATE EXECUTION POOL kept WITH MAX_CONCURRENCY = 3;
CREATE EXECUTION POOL broken WITH MAX_CONCURRENCY = 1;
UPDATE stoker.definitions SET body = '[]' WHERE key = 'broken';
.restart
SHOW CREATE ALL;
DELETE FROM stoker.definitions WHERE key = 'broken';
SHOW CREATE ALL;
