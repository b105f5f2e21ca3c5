SELECT name, value FROM duckdb_settings() WHERE name LIKE 'stoker%' ORDER BY name;

SET stoker_role = 'wroker';
SET stoker_poll_interval = 'soon';
SET stoker_poll_interval = '2 days';
SET stoker_max_background_tasks = 0;
SET SESSION stoker_max_background_tasks = 4;
SET stoker_cache_directory = 's3://bucket/cache';
SET stoker_compute_group = 'defualt';

SET stoker_role = 'CLIENT';
SELECT compute_group, alive, role FROM system.compute_nodes;
RESET stoker_role;
SELECT compute_group, alive, role FROM system.compute_nodes;
