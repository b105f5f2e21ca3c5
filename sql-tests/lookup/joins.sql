ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files', DATA_INLINING_ROW_LIMIT 0);
CREATE TABLE lake.products (id INTEGER, colour VARCHAR, maker INTEGER, PRIMARY KEY (id) NOT ENFORCED);
CREATE TABLE lake.makers (maker INTEGER, country VARCHAR, PRIMARY KEY (maker) NOT ENFORCED);
INSERT INTO lake.products VALUES (1, 'red', 10), (2, 'green', 20), (3, 'blue', 30), (NULL, 'grey', 10);
INSERT INTO lake.makers VALUES (10, 'Peru'), (20, 'Laos');
CREATE TABLE sales AS FROM (VALUES (1, 5), (2, 50), (3, 7), (4, 1), (NULL, 2)) t(id, amount);

-- A NULL key never matches.
FROM sales s JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON s.id = p.id;
FROM sales s LEFT JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON s.id = p.id;
SELECT probes, hits FROM system.lookup_indexes WHERE table_name = 'products';

-- A plain INSERT is an upsert, and deleting the newest row reveals the one before.
INSERT INTO lake.products VALUES (1, 'pink', 10);
FROM sales JOIN lake.products FOR SYSTEM_TIME AS OF now() USING (id) WHERE id = 1;
DELETE FROM lake.products WHERE colour = 'pink';
FROM sales JOIN lake.products FOR SYSTEM_TIME AS OF current_timestamp USING (id) WHERE id = 1;

-- That WHERE ran before the lookup, which saw one row each time.
SELECT probes, hits FROM system.lookup_indexes WHERE table_name = 'products';

-- Further conditions, on either side or on both.
SELECT s.id, p.colour FROM sales s
    JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON p.id = s.id AND p.colour <> 'red' AND s.amount < p.maker;
SELECT s.id, p.colour FROM sales s
    LEFT JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON p.id = s.id AND p.colour <> 'red' AND s.amount > 5;
SELECT s.id, p.colour FROM sales s
    LEFT JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON p.id = s.id + 1 AND s.amount + p.maker > 30;

-- Several in one query, beside an ordinary join.
SELECT s.id, p.colour, m.country, t.amount FROM sales s
    JOIN sales t ON t.id = s.id
    JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON p.id = s.id
    LEFT JOIN lake.makers FOR SYSTEM_TIME AS OF proctime() AS m ON m.maker = p.maker
    JOIN range(100) r ON r.range = p.maker
ORDER BY ALL;

-- A probe of a wider type matches only if it is equal.
SELECT v, p.colour FROM (VALUES (1::BIGINT), (4294967297)) t(v)
    LEFT JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON v = p.id;
SELECT v, p.colour FROM (VALUES (2.0), (2.2)) t(v) LEFT JOIN lake.products FOR SYSTEM_TIME AS OF proctime() AS p ON v = p.id;

-- The time can be a column of a view, a subquery or a CTE.
CREATE VIEW timed_sales AS SELECT *, proctime() AS proc_time FROM sales;
SELECT s.id, p.colour FROM timed_sales s JOIN lake.products FOR SYSTEM_TIME AS OF s.proc_time AS p ON s.id = p.id;
WITH timed AS (SELECT id, now() AS t FROM sales)
SELECT count(*) FROM timed JOIN lake.products FOR SYSTEM_TIME AS OF t AS p USING (id);

-- A composite key with a NULL in it matches nothing.
CREATE TABLE lake.stock (id INTEGER, shop VARCHAR, units INTEGER, PRIMARY KEY (shop, id) NOT ENFORCED);
INSERT INTO lake.stock VALUES (1, 'a shop with a long name', 3), (1, NULL, 4), (2, 'b', 5);
CREATE VIEW asked AS FROM (VALUES (1, 'a shop with a long name'), (1, NULL), (2, 'a'), (2, 'b')) t(id, shop);
FROM asked JOIN lake.stock FOR SYSTEM_TIME AS OF proctime() USING (id, shop);
FROM asked LEFT JOIN lake.stock FOR SYSTEM_TIME AS OF proctime() USING (id, shop);
SELECT s.id, units FROM sales s JOIN lake.stock FOR SYSTEM_TIME AS OF proctime() AS k ON k.id = s.id AND k.shop = 'b';
