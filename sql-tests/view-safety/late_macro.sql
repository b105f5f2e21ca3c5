-- A view that failed for want of a macro's database tries again as soon as that is attached.
ATTACH 'macros.duckdb' AS macros;
CREATE MACRO macros.twice(x) AS 2 * x;
CREATE TABLE t AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT macros.twice(sum(n)) AS total FROM t;
.restart
INSERT INTO t VALUES (2);
SELECT exception IS NOT NULL AS is_failing FROM system.view_refreshes;
ATTACH 'macros.duckdb' AS macros;
SYSTEM WAIT VIEW v;
FROM v;
