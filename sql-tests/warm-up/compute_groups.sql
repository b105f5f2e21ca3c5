-- A database starts with one group, and a session starts in it.
SELECT name, cache_size FROM system.compute_groups;
CREATE COMPUTE GROUP Reader WITH CACHE_SIZE = '40 gb';
CREATE COMPUTE GROUP "../odd name";
SHOW COMPUTE GROUPS;
USE @reader;
SELECT current_setting('stoker_compute_group') AS compute_group;

CREATE COMPUTE GROUP reader;
CREATE COMPUTE GROUP IF NOT EXISTS reader;
EXPLAIN CREATE OR REPLACE COMPUTE GROUP reader WITH CACHE_SIZE = '40 gb';
EXPLAIN CREATE OR REPLACE COMPUTE GROUP reader;
ALTER COMPUTE GROUP reader SET CACHE_SIZE = '512MiB';
ALTER COMPUTE GROUP default SET CACHE_SIZE = 1000000;
.restart
SELECT name, cache_size FROM system.compute_groups;

-- Mistakes change nothing.
USE @raeder;
SET stoker_compute_group = 'nowhere';
CREATE COMPUTE GROUP g WITH CACHE_SIZ = '1 gb';
CREATE COMPUTE GROUP g WITH CACHE_SIZE = 'large';
ALTER COMPUTE GROUP g SET CACHE_SIZE = '1 gb';
DROP COMPUTE GROUP g;
DROP COMPUTE GROUP IF EXISTS g;
DROP COMPUTE GROUP default;

-- A group that is in use stays.
CREATE EXECUTION POOL reports WITH MAX_CONCURRENCY = 1, COMPUTE_GROUP = reader;
WARM UP COMPUTE GROUP reader PROPERTIES ("sync_mode" = "event_driven");
DROP COMPUTE GROUP reader;
DROP EXECUTION POOL reports;
CANCEL WARM UP JOB WHERE id = 1;
USE @reader;
DROP COMPUTE GROUP reader;
SYSTEM DROP CACHE;
SELECT name FROM system.compute_groups;
