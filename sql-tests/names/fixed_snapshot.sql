-- A lake attached at a fixed snapshot is not followed, and is not mistaken for the lake itself.
ATTACH 'ducklake:sqlite:lake.sqlite' AS lake (DATA_PATH 'lake_files', META_JOURNAL_MODE 'WAL');
CREATE TABLE lake.t AS SELECT 1 AS k;
INSERT INTO lake.t VALUES (2);
ATTACH 'ducklake:sqlite:lake.sqlite' AS past (SNAPSHOT_VERSION 1);
CREATE MATERIALIZED VIEW both_counts AS
    SELECT (SELECT count(*) FROM past.t) AS earlier, (SELECT count(*) FROM lake.t) AS later;
FROM both_counts;
DETACH lake;
FROM system.lakes;
CREATE LOOKUP INDEX ON past.t (k);
WARM UP COMPUTE GROUP default WITH TABLE past.t;
