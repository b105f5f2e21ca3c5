-- A view keeps those settings of its creator that change results and are not at their defaults.
CREATE TABLE t AS FROM (VALUES ('a', 7), ('A', NULL), ('b', 1)) v(s, n);
CREATE VIEW probe AS SELECT (SELECT count(*) FROM t WHERE s = 'a') AS matches, (SELECT n FROM t ORDER BY n LIMIT 1) AS first,
    (SELECT max(n::DOUBLE / 0) FROM t) AS by_zero, year(TIMESTAMPTZ '2026-01-01 00:30:00+00') AS year;
CREATE MATERIALIZED VIEW plain REFRESH ON COMMIT AS SELECT *, 7 / 2 AS half FROM probe;
CREATE MATERIALIZED VIEW asked AS SELECT *, 7 / 2 AS half FROM probe;
.session other
SET SESSION integer_division = true;
SET SESSION default_collation = 'nocase';
SET SESSION default_null_order = 'nulls_first';
SET SESSION ieee_floating_point_ops = false;
SET SESSION TimeZone = 'America/New_York';
CREATE MATERIALIZED VIEW kept REFRESH ON COMMIT AS SELECT *, 7 / 2 AS half FROM probe;
SELECT *, 7 / 2 AS half FROM probe UNION ALL FROM kept;

-- Not those of the session that asks for a refresh.
REFRESH MATERIALIZED VIEW asked FORCE;
FROM asked;
.restart
INSERT INTO t VALUES ('B', 9);
FROM kept UNION ALL FROM plain;
SHOW CREATE ALL;

-- For the other settings it follows SET GLOBAL.
REFRESH MATERIALIZED VIEW asked;
SET GLOBAL default_collation = 'nocase';
REFRESH MATERIALIZED VIEW asked;
SYSTEM WAIT VIEWS;
SELECT *, 7 / 2 AS half FROM probe UNION ALL FROM asked UNION ALL FROM plain;
SET GLOBAL default_order = 'desc';
SET GLOBAL integer_division = true;
SET GLOBAL Calendar = 'buddhist';
REFRESH MATERIALIZED VIEW asked;
SYSTEM WAIT VIEWS;
SELECT *, 7 / 2 AS half FROM probe UNION ALL FROM asked UNION ALL FROM plain;
RESET GLOBAL default_collation;
SYSTEM WAIT VIEWS;
SELECT plain.matches, kept.matches FROM plain, kept;

-- A setting that changes no result is no change.
REFRESH MATERIALIZED VIEW asked;
SET GLOBAL threads = 1;
REFRESH MATERIALIZED VIEW asked;

-- A restart resets them.
.restart
REFRESH MATERIALIZED VIEW asked;
SYSTEM WAIT VIEWS;
SELECT *, 7 / 2 AS half FROM probe UNION ALL FROM asked UNION ALL FROM plain;
