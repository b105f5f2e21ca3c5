ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t (n INTEGER);
CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS SELECT sum(n) AS total FROM lake.t;
CREATE TASK upkeep EVERY 1 HOUR AS CHECKPOINT lake;
INSERT INTO lake.t VALUES (1), (2), (3);
DELETE FROM lake.t WHERE n = 2;
.advance 1 hour
SELECT count(*) AS files FROM ducklake_list_files('lake', 't');
SELECT list(n ORDER BY n) AS kept, (FROM lake.v) AS total FROM lake.t;

-- After a restart it waits for its lake, and takes no other for it.
.restart 2 hours
SELECT status, waiting_for, runs, failures FROM system.tasks;
ATTACH 'ducklake:other.ducklake' AS lake (DATA_PATH 'other_files');
EXECUTE TASK upkeep;
DETACH lake;
ATTACH 'ducklake:lake.ducklake' AS lake;
.advance 1 second
SELECT status, runs, exception FROM system.tasks;
