ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.products (id INTEGER, name VARCHAR, tags VARCHAR[]);

EXPLAIN CREATE LOOKUP INDEX ON lake.products (id);
CREATE LOOKUP INDEX ON lake.products (ID);
.mode line
SHOW LOOKUP INDEXES;
.mode table

-- One index for each table.
CREATE LOOKUP INDEX ON lake.products (name);
CREATE LOOKUP INDEX IF NOT EXISTS ON lake.products (name);
EXPLAIN CREATE OR REPLACE LOOKUP INDEX ON lake.products (id);
CREATE OR REPLACE LOOKUP INDEX ON lake.products (id, name)
    WITH ('lookup.cache' = 'full', 'lookup.refresh.async' = 'true', 'lookup.cache-max-disk-size' = '40 gb');

-- A key that is not enforced makes the table and its index.
CREATE TABLE lake.orders (order_id INTEGER, note VARCHAR, PRIMARY KEY (order_id) NOT ENFORCED)
    WITH ('bucket' = '20', 'bucket-key' = 'order_id');
CREATE TABLE lake.orders (order_id INTEGER, PRIMARY KEY (order_id) NOT ENFORCED);
CREATE TABLE IF NOT EXISTS lake.orders (other INTEGER, PRIMARY KEY (other) NOT ENFORCED);

-- If the table cannot be made, no index is left, and none is changed.
CREATE TABLE lake.broken (id NO_SUCH_TYPE, PRIMARY KEY (id) NOT ENFORCED);
CREATE OR REPLACE TABLE lake.orders (id NO_SUCH_TYPE, PRIMARY KEY (id) NOT ENFORCED);
SELECT table_name, key, mode, async FROM system.lookup_indexes;
SHOW CREATE ALL;

-- An index outlives the process, and waits for its lake under any alias.
.restart
SELECT database, table_name, snapshot, error FROM system.lookup_indexes;
ATTACH 'ducklake:lake.ducklake' AS renamed;
SYSTEM WAIT LOOKUP INDEX ON renamed.orders;
SELECT database, table_name, snapshot, error FROM system.lookup_indexes;

-- It outlives its table too.
DROP TABLE renamed.orders;
SELECT table_name, snapshot, error FROM system.lookup_indexes;
SYSTEM WAIT LOOKUP INDEX ON renamed.orders;
DROP LOOKUP INDEX ON renamed.orders;
DROP LOOKUP INDEX ON renamed.orders;
DROP LOOKUP INDEX IF EXISTS ON renamed.orders;
DROP LOOKUP INDEX ON renamed.products;
SELECT count(*) FROM system.lookup_indexes;
