-- These mean what they mean without Stoker.
CREATE TABLE tasks (task VARCHAR);
SHOW TASKS;
PREPARE task AS SELECT 42 AS answer;
EXECUTE task;
