ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.t (k INT);
CREATE COMPUTE GROUP Writer;
CREATE TEMP VIEW last_commit AS SELECT author, commit_message, commit_extra_info FROM lake.snapshots() ORDER BY snapshot_id DESC LIMIT 1;
PREPARE load AS INSERT INTO lake.t VALUES (1);

-- The default group leaves no mark. Any other does, even on a statement that was prepared before.
EXECUTE load;
FROM last_commit;
USE @writer;
EXECUTE load;
FROM last_commit;

-- So does registering a file.
COPY (SELECT 2 AS k) TO 'extra.parquet';
CALL ducklake_add_data_files('lake', 't', 'extra.parquet');
FROM last_commit;

-- The user's author and message are kept, whether they come before the write or after it.
BEGIN;
CALL lake.set_commit_message('ann', 'before');
INSERT INTO lake.t VALUES (3);
COMMIT;
FROM last_commit;
BEGIN;
INSERT INTO lake.t VALUES (4);
CALL lake.set_commit_message('ann', 'after');
COMMIT;
FROM last_commit;

-- The user's own extra_info wins.
BEGIN;
CALL lake.set_commit_message('ann', 'mine', extra_info => 'ticket 7');
INSERT INTO lake.t VALUES (5);
COMMIT;
FROM last_commit;

-- The mark does not pass for the message that a lake requires.
CALL lake.set_option('require_commit_message', true);
INSERT INTO lake.t VALUES (6);
BEGIN;
INSERT INTO lake.t VALUES (6);
CALL lake.set_commit_message('ann', 'required');
COMMIT;
FROM last_commit;

-- A lake can be attached and written in one transaction.
BEGIN;
ATTACH 'ducklake:second.ducklake' AS second (DATA_PATH 'second_files');
CREATE TABLE second.t AS SELECT 1 AS k;
COMMIT;
SELECT commit_extra_info FROM second.snapshots() ORDER BY snapshot_id DESC LIMIT 1;
