ATTACH 'ducklake:lake.ducklake' AS lake;
USE lake;
CREATE TABLE `customers` (
    `id` BIGINT COMMENT 'the key',
    `full name` STRING NOT NULL COMMENT 'it''s theirs',
    `day` DATE,
    PRIMARY KEY (`id`) NOT ENFORCED
) COMMENT 'who buys' PARTITIONED BY (`day`) WITH ('bucket' = '4');
CREATE TABLE products (id BIGINT PRIMARY KEY NOT ENFORCED COMMENT 'inline', comment VARCHAR);
CREATE TABLE `orders` (`customer` BIGINT COMMENT 'no key here') COMMENT 'what is bought';
CREATE TABLE half (id BIGINT, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (nothing);
SELECT table_name, comment FROM duckdb_tables() WHERE database_name = 'lake' ORDER BY ALL;
SELECT table_name, column_name, comment FROM duckdb_columns() WHERE database_name = 'lake' ORDER BY ALL;
SELECT table_name, key FROM system.lookup_indexes ORDER BY ALL;
INSERT INTO customers VALUES (1, 'Acme', '2026-01-31');
INSERT INTO customers SELECT range, 'other', '2026-02-01' FROM range(2, 100);
SELECT regexp_extract(path, 'day=[^/]*') AS folder FROM system.lake_files;
INSERT INTO orders VALUES (1);
CREATE VIEW arrivals AS SELECT *, proctime() AS proc_time FROM orders;
SELECT `c`.`full name` FROM `arrivals` AS `o`
JOIN `lake`.`main`.`customers` /*+ `OPTIONS`('lookup.cache' = 'AUTO') */ FOR SYSTEM_TIME AS OF `o`.`proc_time` AS `c`
ON `o`.`customer` = `c`.`id`;
SELECT `c`.`day` FROM `orders` AS `o`
JOIN `customers` /*+ OPTIONS(`lookup.cache` = 'AUTO') */ FOR SYSTEM_TIME AS OF `PROCTIME`() AS `c` ON `o`.`customer` = `c`.`id`;
-- A table that exists keeps its comments.
CREATE TABLE IF NOT EXISTS products (id BIGINT PRIMARY KEY NOT ENFORCED) COMMENT 'new';
CREATE TABLE IF NOT EXISTS products (id BIGINT) COMMENT 'new';
SELECT comment FROM duckdb_tables() WHERE table_name = 'products';
