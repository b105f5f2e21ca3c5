ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.dim (a INTEGER, b VARCHAR, tags VARCHAR[]);
CREATE TABLE events AS SELECT 1 AS a, 'x' AS b, TIMESTAMPTZ '2020-01-01' AS happened;
CREATE VIEW lake.plain AS FROM lake.dim;

-- What cannot be indexed.
CREATE LOOKUP INDEX ON lake.dims (a);
CREATE LOOKUP INDEX ON events (a);
CREATE LOOKUP INDEX ON lake.plain (a);
CREATE LOOKUP INDEX ON lake.dim (tag);
CREATE LOOKUP INDEX ON lake.dim (tags);
CREATE LOOKUP INDEX ON lake.dim (a, A);
CREATE LOOKUP INDEX ON lake.dim (a) WITH ('lookup.cach' = 'AUTO');
CREATE LOOKUP INDEX ON lake.dim (a) WITH ('lookup.cache' = 'MEMORY');

-- A join needs an index.
FROM events e JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON e.a = d.a;
FROM events e JOIN events FOR SYSTEM_TIME AS OF proctime() AS d ON e.a = d.a;
FROM events e JOIN lake.plain FOR SYSTEM_TIME AS OF proctime() AS d ON e.a = d.a;
CREATE LOOKUP INDEX ON lake.dim (a, b);

-- It needs an equality on the whole key.
FROM events e JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON e.a = d.a;
FROM events e LEFT JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON e.a < d.a AND e.b = d.b;
FROM events e JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON e.a = d.a OR e.b = d.b;

-- It is an inner or a left join, at processing time.
FROM events e FULL JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d USING (a, b);
FROM events e ASOF LEFT JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d USING (a, b);
FROM events e JOIN lake.dim FOR SYSTEM_TIME AS OF e.happened AS d USING (a, b);
FROM events e JOIN lake.dim FOR SYSTEM_TIME AS OF TIMESTAMP '2020-01-01' AS d USING (a, b);
FROM (SELECT *, now() - INTERVAL 1 DAY AS t FROM events) e JOIN lake.dim FOR SYSTEM_TIME AS OF e.t AS d USING (a, b);
FROM (SELECT a, b, now() AS t FROM events UNION ALL FROM events) e
    JOIN lake.dim FOR SYSTEM_TIME AS OF e.t AS d USING (a, b);

-- Its hint is checked.
FROM events e JOIN lake.dim /*+ OPTIONS('lookup.refresh.asink' = 'true') */ FOR SYSTEM_TIME AS OF now() AS d USING (a, b);
FROM events e JOIN lake.dim /*+ OPTIONS('lookup.refresh.async' = 'perhaps') */ FOR SYSTEM_TIME AS OF now() AS d USING (a, b);
FROM events e JOIN lake.dim /*+ LOOKUP('table' = 'dim') */ FOR SYSTEM_TIME AS OF now() AS d USING (a, b);

-- An index blocks no change to its table, and says when it has lost its key.
ALTER TABLE lake.dim RENAME b TO c;
FROM events e JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON e.a = d.a AND e.b = d.c;
SELECT error FROM system.lookup_indexes;
ALTER TABLE lake.dim RENAME c TO b;
SELECT error FROM system.lookup_indexes;
