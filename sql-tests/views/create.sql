CREATE TABLE t AS SELECT range % 3 AS k, range AS v FROM range(10);
CREATE EXECUTION POOL my_pool WITH MAX_CONCURRENCY = 5;
EXPLAIN CREATE MATERIALIZED VIEW my_view REFRESH EVERY 1 HOUR AS SELECT k FROM t;
CREATE MATERIALIZED VIEW my_view ENGINE = MergeTree ORDER BY k POPULATE REFRESH WITH EXECUTION POOL my_pool AS SELECT k, count(*) AS n FROM t GROUP BY k;
ALTER MATERIALIZED VIEW my_view REFRESH WITH EXECUTION POOL my_pool;
FROM my_view;
-- POPULATE without a trigger follows commits.
INSERT INTO t VALUES (7, 0);
FROM my_view;
SHOW MATERIALIZED VIEWS;
SELECT pool, kind, target, outcome FROM system.execution_history;
-- A column list names and casts by position. It is refused where reading it by name would give something else.
CREATE MATERIALIZED VIEW listed (key, total DECIMAL(5, 1)) ORDER BY total DESC, key AS SELECT k, sum(v) FROM t GROUP BY k;
FROM listed;
CREATE MATERIALIZED VIEW swapped (b VARCHAR, a) AS SELECT 1 AS a, 2 AS b;
CREATE MATERIALIZED VIEW typed (a VARCHAR, b) AS SELECT 1 AS a, 2 AS b;
SELECT *, typeof(a) FROM typed;
CREATE MATERIALIZED VIEW twins AS SELECT 1 AS a, 2 AS a, NULL AS nothing;
REFRESH MATERIALIZED VIEW twins FORCE;
FROM twins;
CREATE MATERIALIZED VIEW unfilled EMPTY COMMENT 'it''s later' AS FROM t;
SELECT comment, estimated_size FROM duckdb_tables() WHERE table_name = 'unfilled';
REFRESH MATERIALIZED VIEW unfilled;
-- A start-up script can run twice.
CREATE MATERIALIZED VIEW IF NOT EXISTS unfilled AS SELECT 'another query';
CREATE OR REPLACE MATERIALIZED VIEW unfilled EMPTY COMMENT 'it''s later' AS FROM t;
SELECT count(*) FROM unfilled;
CREATE OR REPLACE MATERIALIZED VIEW unfilled AS SELECT 'another query' AS text;
FROM unfilled;
-- Odd names stay text.
CREATE SCHEMA "a.b";
CREATE MATERIALIZED VIEW "a.b"."it's ""x""; --/.." ("c'1") REFRESH ON COMMIT AS SELECT count(*) FROM `t`;
DELETE FROM t WHERE k = 7;
FROM "a.b"."it's ""x""; --/..";
