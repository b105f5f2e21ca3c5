-- A DROP TABLE of a view commits, and the view is forgotten, though a setting has restarted Stoker in between.
CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW kept REFRESH EVERY 1 HOUR AS SELECT 1 AS n;
BEGIN;
DROP TABLE v;
.session other
SET stoker_cache_directory = 'elsewhere';
SELECT view FROM system.view_refreshes ORDER BY view;
.session main
COMMIT;
SELECT view FROM system.view_refreshes;
