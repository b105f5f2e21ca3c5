-- A lake keeps its views' definitions. A process whose store lacks them lists and guards them, but starts none.
.open :memory:
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW lake.total REFRESH ON COMMIT AS SELECT sum(n) AS total FROM lake.t;
CREATE MATERIALIZED VIEW lake.doubled REFRESH ON COMMIT AS SELECT total * 2 AS doubled FROM lake.total;
CREATE MATERIALIZED VIEW lake.daily REFRESH EVERY 1 DAY APPEND AS SELECT sum(n) AS total FROM lake.t;
CREATE MATERIALIZED VIEW lake.spare AS FROM lake.t;
.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
INSERT INTO lake.t VALUES (2);
.advance 36 hours
SELECT view, trigger, status FROM system.view_refreshes ORDER BY view;
FROM lake.total, lake.doubled, lake.daily;
SHOW CREATE MATERIALIZED VIEW lake.daily;

INSERT INTO lake.total VALUES (9);
UPDATE lake.total SET total = 9;
DELETE FROM lake.daily;
ALTER TABLE lake.daily ADD COLUMN more INTEGER;
CREATE MATERIALIZED VIEW lake.daily AS SELECT 1;

-- These say how to take the view over.
SYSTEM WAIT VIEW lake.total;
SYSTEM WAIT VIEWS;
SYSTEM STOP VIEW lake.total;
SYSTEM PAUSE VIEW lake.total;
ALTER MATERIALIZED VIEW lake.total REFRESH EVERY 1 HOUR;
ALTER MATERIALIZED VIEW lake.total RENAME TO other;

-- It can be refreshed and dropped as it is.
REFRESH MATERIALIZED VIEW lake.total;
REFRESH MATERIALIZED VIEW lake.total;
DROP MATERIALIZED VIEW lake.total;
DROP MATERIALIZED VIEW lake.spare;
SELECT view, status FROM system.view_refreshes ORDER BY view;
FROM lake.total, lake.doubled;

-- Taken over, a view serves the slot that it missed, once.
SYSTEM START VIEW lake.daily;
FROM lake.daily ORDER BY total;
SELECT view, status, next_refresh_time FROM system.view_refreshes ORDER BY view;
SYSTEM START VIEWS;
FROM lake.total, lake.doubled;

-- The definitions do not depend on the lake's alias, and a read-only lake lists them too.
.restart
ATTACH 'ducklake:lake.ducklake' AS other (READ_ONLY);
SYSTEM START VIEWS;
SELECT database, view, status FROM system.view_refreshes ORDER BY view;
REFRESH MATERIALIZED VIEW other.total;
DETACH other;
ATTACH 'ducklake:lake.ducklake' AS other;
INSERT INTO other.t VALUES (4);
SYSTEM START VIEWS;
FROM other.total, other.doubled;
FROM other.daily ORDER BY total;

-- The lake has the last definition, and none of a dropped view.
ALTER MATERIALIZED VIEW other.daily REFRESH EVERY 2 DAY;
ALTER MATERIALIZED VIEW other.daily RENAME TO seldom;
DROP TABLE other.doubled;
.restart
ATTACH 'ducklake:lake.ducklake' AS lake;
SELECT view, trigger, status FROM system.view_refreshes ORDER BY view;
