"""Types and constructs that the random queries lack."""

from collections import Counter

ROWS = """SELECT range AS id, nullif(range % 9, 8)::INTEGER AS k, ['a', 'A', 'b', 'É', NULL][1 + range % 5] AS s,
    DATE '2026-01-01' + (range % 40)::INTEGER AS day, TIMESTAMPTZ '2026-01-01' + INTERVAL (range * 7) HOUR AS ts,
    [range % 3, range % 4] AS list, {{'x': range % 2, 'y': 'y' || range % 3}} AS rec, (range % 5 - 2) * 0.5::FLOAT AS f,
    range % 2 = 0 AS even, json_object('a', range % 3) AS doc FROM range({}, {})"""

QUERIES = [
    "SELECT rec, list, count(*) FROM t GROUP BY ALL",
    "SELECT rec.y, sum(rec.x), max(list), histogram(k) FROM t GROUP BY ALL",
    "SELECT unnest(rec), unnest(list) AS item FROM t",
    "SELECT list_transform(list, x -> x + k) AS moved, doc->>'a' AS a FROM t WHERE k > 1",
    "SELECT j.key, count(*) FROM t, json_each(doc) j GROUP BY ALL",
    "SELECT upper(any_value(s)), count(*) FROM t GROUP BY s COLLATE NOCASE",
    "SELECT upper(c), n FROM (SELECT s COLLATE NOCASE AS c, count(*) AS n FROM t GROUP BY c)",
    "SELECT upper(c) FROM (SELECT DISTINCT s COLLATE NOCASE AS c FROM t)",
    "SELECT t.id, count(*) FROM t JOIN u ON t.s COLLATE NOCASE = u.s GROUP BY ALL",
    "SELECT id, count(*) OVER (PARTITION BY s COLLATE NOCASE) FROM t",
    "SELECT upper(min(s COLLATE NOCASE)), count(DISTINCT s COLLATE NOCASE) FROM t",
    "SELECT id FROM t WHERE s COLLATE NOCASE IN (SELECT s FROM u WHERE id > 12)",
    "SELECT date_trunc('week', ts)::VARCHAR AS week, max(ts - day)::VARCHAR, avg(day)::VARCHAR FROM t GROUP BY ALL",
    "SELECT to_days(k) AS span, count(*) FROM t GROUP BY ALL",
    "FROM (SELECT s::ENUM('b', 'a', 'A', 'É') AS e, even FROM t) SELECT e, sum(even), min(e) GROUP BY e",
    "SELECT f * 0 AS zero, id FROM t",
    "SELECT k, sum(f), avg(f), sum(id::HUGEINT << 70), sum(id::UBIGINT), avg(k::SMALLINT) FROM t GROUP BY k",
    "SELECT k, arg_max(s, id), list(id ORDER BY id DESC), quantile_cont(id, [0.2, 0.5]), max(id, 2) FROM t GROUP BY k",
    "SELECT k, round(stddev(id), 6), count_if(even), bool_and(even), mode(id ORDER BY id) FROM t GROUP BY k",
    "PIVOT (SELECT k, s, id FROM t) ON s IN ('a', 'b') USING sum(id)",
    "UNPIVOT (SELECT id, k::BIGINT AS k, rec.x FROM t) ON k, x",
    "SELECT id, k FROM t UNION ALL BY NAME SELECT s, id FROM u",
    "SELECT t.id, u.id FROM t JOIN u ON t.k = u.k OR t.id = u.id + 1",
    "SELECT t.id, u.id FROM t LEFT JOIN u ON t.k = u.k OR t.id = u.id + 1",
    "SELECT t.id, u.id FROM t FULL JOIN u ON t.id BETWEEN u.id AND u.id + 1 AND t.even",
    "SELECT t.id, u.id FROM t LEFT JOIN u ON t.list = u.list AND t.rec = u.rec",
    "SELECT t.id, u.id FROM t ASOF RIGHT JOIN u ON t.k = u.k AND t.ts >= u.ts",
    "SELECT id FROM t WHERE (k, even) NOT IN (SELECT (k, even) FROM u WHERE k IS NOT NULL) AND k IS NOT NULL",
    "SELECT id FROM t WHERE id >= ALL (SELECT id FROM u WHERE u.k = t.k)",
    "SELECT id, (SELECT count(*) FROM u WHERE u.k = t.k AND EXISTS (FROM t i WHERE i.id = u.id + t.k)) FROM t",
    "SELECT id, ARRAY(SELECT id FROM u WHERE u.k = t.k ORDER BY id) FROM t",
    "SELECT id, (SELECT id FROM u WHERE u.k = t.k ORDER BY id DESC LIMIT 1) FROM t",
    "SELECT t.id, l.n FROM t LEFT JOIN LATERAL (SELECT count(*) AS n FROM u WHERE u.id < t.id GROUP BY even) l ON true",
    "SELECT id FROM t WHERE EXISTS (FROM u WHERE id > 100) AND k IN (1, 2, 3, 4, 5, 6, 7)",
    "SELECT k, sum(sum(id)) OVER (ORDER BY k ROWS 1 PRECEDING) FROM t GROUP BY k",
    "SELECT id, sum(id) OVER (PARTITION BY k ORDER BY day RANGE INTERVAL 9 DAY PRECEDING) FROM t ORDER BY id DESC",
    "SELECT count(*) FROM (SELECT 1 FROM t LIMIT 30)",
    "SELECT id FROM t ORDER BY id DESC LIMIT 20%",
    "SELECT 1 AS one, NULL AS nothing FROM t, u WHERE t.id < 2",
    "SELECT count(*) FROM (SELECT count(*) FROM t) HAVING count(*) > 0",
]


def test_each_shape_follows_inserts_updates_and_deletes(views):
    views.run(f"CREATE TABLE t AS {ROWS.format(0, 40)}; CREATE TABLE u AS {ROWS.format(5, 18)}")
    for number, query in enumerate(QUERIES):
        views.create(query, f"home.v{number}")
    changes = [
        f"INSERT INTO t {ROWS.format(40, 55)}; INSERT INTO u {ROWS.format(101, 103)}",
        "DELETE FROM t WHERE id % 7 = 0; UPDATE t SET f = -f, s = 'A' WHERE id % 11 = 1; DELETE FROM u WHERE id > 14",
    ]
    faults = []
    for change in changes:
        views.run(change)
        for number, query in enumerate(QUERIES):
            views.run(f"REFRESH MATERIALIZED VIEW home.v{number}")
            method, reason = views.status("last_method, last_method_reason", f"v{number}")
            if Counter(map(repr, views.run(f"FROM home.v{number}"))) != Counter(map(repr, views.compute(query))):
                faults.append((query, "wrong rows"))
            elif method != "incremental":
                faults.append((query, reason))
    assert faults == []
