-- Habits from DuckDB, Doris and Flink: trailing commas, RESTRICT, strings in double quotes, backquotes in a lookup join.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.`users` (`id` INTEGER, `first name` VARCHAR, PRIMARY KEY (`id`,) NOT ENFORCED,) WITH ('bucket' = '4',);
INSERT INTO lake.users VALUES (1, 'a`b');
SELECT `u`.`first name` FROM range(3) `p`(`id`)
JOIN lake.`users` FOR SYSTEM_TIME AS OF proctime() AS `u` ON `u`.`id` = `p`.`id`;

WARM UP CLUSTER default ON TABLES (INCLUDE "main.*", EXCLUDE "*.*_old",) PROPERTIES ("sync_mode" = "event_driven",);
SELECT table_filter, matched_tables FROM system.warm_up_jobs;

CREATE MATERIALIZED VIEW v (a, b,) AS SELECT 1, 2;
DROP MATERIALIZED VIEW v RESTRICT;
SELECT count(*) FROM system.view_refreshes;
