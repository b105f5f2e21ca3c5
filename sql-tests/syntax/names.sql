-- Keywords come in any case and serve as names. Other names go in double quotes or backquotes.
create execution pool Pool with max_concurrency = 1;
CREATE /* between */ EXECUTION -- words
    POOL `a;b` WITH (MAX_CONCURRENCY = 1);
CREATE EXECUTION POOL "it's ""quoted""" WITH MAX_CONCURRENCY = 1;
CREATE EXECUTION POOL größe WITH MAX_CONCURRENCY = 1;
CREATE EXECUTION POOL "" WITH MAX_CONCURRENCY = 1;
DROP EXECUTION POOL POOL;
SELECT name FROM system.execution_pools ORDER BY name;

CREATE TABLE "order lines" AS SELECT 1 AS "line no", '`kept`' AS comment;
CREATE MATERIALIZED VIEW refresh REFRESH WITH EXECUTION POOL `a;b` ORDER BY comment
    AS SELECT `line no`, comment FROM `order lines` -- a last comment
;
FROM refresh;
SHOW CREATE MATERIALIZED VIEW test.main.`refresh`;
