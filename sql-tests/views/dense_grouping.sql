SET threads = 2;
SET memory_limit = '2 GB';
CREATE TABLE big AS SELECT nullif(range * 7919 % 50000 - 100, 7) AS k, range % 1000 AS v FROM range(1000000);
CREATE VIEW totals AS SELECT k, count(*) AS n, sum(v) AS total FROM big GROUP BY k;
-- Groups come out of an array in the order of their keys, and out of a hash table in none.
CREATE MACRO came_from_array(name) AS TABLE
    SELECT bool_and(k > before) AS is_dense FROM (SELECT k, lag(k) OVER () AS before FROM query_table(name));
CREATE MATERIALIZED VIEW dense REFRESH FULL AS FROM totals;
FROM came_from_array('dense');
SELECT (SELECT count(*) FROM dense) AS groups, count(*) AS equal FROM (FROM dense INTERSECT FROM totals);
-- The user's own queries are left alone.
FROM came_from_array('totals');
-- So is a grouping whose states may have to spill.
CREATE MATERIALIZED VIEW lists REFRESH FULL AS SELECT k, list(v) FROM big GROUP BY k;
FROM came_from_array('lists');
-- The arrays must fit in their share of the memory.
SET memory_limit = '100 MB';
REFRESH MATERIALIZED VIEW dense FORCE;
FROM came_from_array('dense');
SET memory_limit = '2 GB';
SET GLOBAL perfect_ht_threshold = 12;
REFRESH MATERIALIZED VIEW dense FORCE;
FROM came_from_array('dense');
RESET GLOBAL perfect_ht_threshold;
REFRESH MATERIALIZED VIEW dense FORCE;
FROM came_from_array('dense');
