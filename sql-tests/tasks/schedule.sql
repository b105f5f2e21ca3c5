CREATE TABLE log (n INTEGER);
CREATE TASK tick EVERY 1 HOUR AS INSERT INTO log SELECT count(*) + 1 FROM log;
CREATE MATERIALIZED VIEW ticks REFRESH ON COMMIT AS SELECT count(*) AS n FROM log;
SHOW TASKS;

-- A view hears of a task's writes.
.advance 1 hour
FROM ticks;
EXECUTE TASK tick;
SELECT kind, target, outcome FROM system.execution_history WHERE kind = 'task';

-- Missed slots are one run, and a start-up script puts none off.
.restart 5 hours 30 minutes
CREATE OR REPLACE TASK tick EVERY 1 HOUR AS INSERT INTO log SELECT count(*) + 1 FROM log;
SELECT runs, next_run_time FROM system.tasks;

-- A stopped task stays stopped, and runs on request.
SYSTEM STOP TASK tick;
.restart 2 hours
EXECUTE TASK TICK;
SELECT status, runs, next_run_time FROM system.tasks;
SHOW CREATE ALL;
SYSTEM START TASK tick;
SELECT count(*) FROM log;

CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 0;
CREATE OR REPLACE TASK tick AFTER 10 MINUTE WITH EXECUTION POOL p PRIORITY 2 AS DELETE FROM log;
.advance 10 minutes
SELECT status, waiting_for FROM system.tasks;
DROP EXECUTION POOL p;
DROP TASK tick;
DROP TASK IF EXISTS tick;
SELECT count(*) FROM system.execution_queue;
