-- A name matches in any case, as one table, whether it came from an event or from a load.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE COMPUTE GROUP readers;
WARM UP COMPUTE GROUP readers FORCE ON TABLES (INCLUDE 'main.sales_eu') PROPERTIES ("sync_mode" = "event_driven");
CREATE TABLE lake.Sales_EU AS SELECT 1 AS k;
SELECT matched_tables FROM system.warm_up_jobs;
.restart
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
SELECT matched_tables FROM system.warm_up_jobs;
SELECT table_name FROM system.lake_tables;

-- A near miss is answered with the name as it was created.
WARM UP COMPUTE GROUP readers WITH TABLE lake.sale_eu;
