ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT range AS k FROM range(100);
CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS SELECT count(*) AS n FROM lake.t;
CREATE MATERIALIZED VIEW lake.child REFRESH ON COMMIT AS SELECT n * 2 AS twice FROM lake.v;
CREATE MATERIALIZED VIEW here REFRESH ON COMMIT AS FROM lake.child;
CREATE MACRO state() AS TABLE SELECT database, view, status, waiting_for, refreshes, retry FROM system.view_refreshes ORDER BY view;
-- A file, an inlined row and a delete are each a change.
INSERT INTO lake.t FROM range(100);
INSERT INTO lake.t VALUES (1000);
DELETE FROM lake.t WHERE k < 20;
SYSTEM WAIT VIEW here;
FROM here;
SELECT author, commit_message FROM lake.snapshots() ORDER BY snapshot_id DESC LIMIT 2;
-- Maintenance is not.
FROM ducklake_flush_inlined_data('lake') WHERE schema_name = 'main';
SET VARIABLE rewritten = (SELECT count(*) FROM ducklake_rewrite_data_files('lake', 't', delete_threshold => 0.01));
SET VARIABLE merged = (SELECT count(*) FROM ducklake_merge_adjacent_files('lake', 't'));
SELECT getvariable('rewritten') + getvariable('merged') > 0 AS did_work;
REFRESH MATERIALIZED VIEW lake.v;
FROM state();
-- Views wait for their lake, and spend no retries.
.restart
FROM state();
REFRESH MATERIALIZED VIEW lake.v;
SYSTEM WAIT VIEW here;
-- The lake is known under any alias. Nothing in it has changed, so nothing is written there.
ATTACH 'ducklake:lake.ducklake' AS pond;
FROM state();
INSERT INTO pond.t VALUES (1);
FROM here;
SHOW CREATE MATERIALIZED VIEW pond.v;
ALTER MATERIALIZED VIEW pond.child RENAME TO heir;
REFRESH MATERIALIZED VIEW pond.heir FORCE;
DROP TABLE pond.heir;
SELECT count(*) FROM system.lake_tables WHERE schema = 'stoker';
-- Another lake under the old alias is not the view's. A view whose lake is gone can be dropped.
DETACH pond;
ATTACH 'ducklake:second.ducklake' AS lake (DATA_PATH 'second_files');
FROM state() WHERE view = 'v';
DROP MATERIALIZED VIEW lake.v;
-- OR REPLACE takes over a table whose definition is lost.
ATTACH 'ducklake:lake.ducklake' AS pond;
CREATE OR REPLACE MATERIALIZED VIEW pond.v AS SELECT count(*) AS n FROM pond.t;
FROM pond.v;
