CREATE COMPUTE GROUP g;
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE '*.*');
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE SCHEMA lake.shop;
CREATE TABLE lake.shop.Sales_EU (k INT);
CREATE TABLE lake.shop.sales_archive (k INT);
CREATE TABLE lake.shop."a.b*" (k INT);
CREATE TABLE lake.orders AS SELECT 1 AS k;
CREATE VIEW lake.shop.sales_view AS SELECT 1;

-- EXPLAIN shows the canonical filter, what it matches and the bytes. A plain view does not match.
EXPLAIN WARM UP COMPUTE GROUP g ON TABLES (EXCLUDE '*.*_archive', INCLUDE 'SHOP.sales_**', INCLUDE '*.shop.sales_e?',
    INCLUDE 'shop.old_archive', INCLUDE 'lake.main.*?', EXCLUDE 'shop.*_archive');
EXPLAIN WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'shop."a.b*"');

WARM UP COMPUTE GROUP g ON TABLES (EXCLUDE 'shop.*');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'orders');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'a.b.c.d');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'shop.');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'shop."sales');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'shop."sales"_*');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'lake.orders');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'shop.sales_ue');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'nothing.like_it_*');
WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'shop.sales_*', EXCLUDE 'shop.*');

-- Matches follow CREATE, RENAME and DROP from the commit that does them, and take in materialized views.
WARM UP COMPUTE GROUP g FORCE ON TABLES (INCLUDE '*.daily_*') PROPERTIES ("sync_mode" = "event_driven");
CREATE TABLE lake.daily_a (k INT);
CREATE MATERIALIZED VIEW lake.daily_totals AS SELECT sum(k) AS total FROM lake.orders;
SELECT matched_tables FROM system.warm_up_jobs;
ALTER TABLE lake.daily_a RENAME TO weekly_a;
ALTER TABLE lake.shop.Sales_EU RENAME TO Daily_EU;
DROP MATERIALIZED VIEW lake.daily_totals;
SELECT matched_tables FROM system.warm_up_jobs;
