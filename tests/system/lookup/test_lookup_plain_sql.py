"""Plain SQL through lookup indexes: which queries use one, and that each gives the rows of DuckDB without Stoker."""

import pytest

from tests.system.lookup.lookups import WAIT, load_rows_for, looked_up, lookup_files, plan, status, unordered
from tools.servers.clients import rows, value

TABLES = [
    "CREATE TABLE lake.dim AS SELECT (range * 7919 % 10000)::INTEGER AS k, 'name ' || range % 5000 AS name, "
    "range % 100 AS a, range // 100 % 97 AS b, {x: range, y: [range]} AS s, range % 3 AS few FROM range(20000)",
    "INSERT INTO lake.dim (k, name) VALUES (5, 'inlined'), (NULL, 'no key')",
    "DELETE FROM lake.dim WHERE s.x % 11 = 0",
    "CREATE TABLE e AS FROM (VALUES (5, 1, 2), (5, 1, 2), (70, 3, 4), (-1, 0, 0), (NULL, NULL, 1)) t(k, a, b)",
]
INDEXES = [
    "CREATE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache' = 'FULL')",
    "CREATE LOOKUP INDEX by_name ON lake.dim (name)",
    "CREATE LOOKUP INDEX by_pair ON lake.dim (a, b)",
    "CREATE LOOKUP INDEX by_few ON lake.dim (few)",
]
SCANS = [
    "FROM lake.dim WHERE k = 5",
    "SELECT count(*) FROM lake.dim WHERE 5 = k",
    "SELECT name FROM lake.dim WHERE k = 5::BIGINT AND a > 3",
    "FROM lake.dim WHERE k = 5.0",
    "SELECT rowid, name FROM lake.dim WHERE k IN (5, 70) AND a > 3 OR k = 5",
    "FROM lake.dim WHERE k IN (5, 70, NULL)",
    "FROM lake.dim WHERE k IN (5, 6, 7)",
    "FROM lake.dim WHERE k IN (5, 70, 90, 110, 130, 150, 170, 170)",
    "FROM lake.dim WHERE k = 5 OR k = 70",
    "FROM lake.dim WHERE k BETWEEN 5 AND 20",
    "FROM lake.dim WHERE k IN [5, 70]",
    "FROM lake.dim WHERE k IN (5, 70) ORDER BY s.x LIMIT 3",
    "FROM lake.dim WHERE k = 70 LIMIT 5",
    "FROM lake.dim WHERE name = 'name 7' AND s.x > 10",
    "FROM lake.dim WHERE a = 1 AND b = 2",
    "FROM lake.dim WHERE a IN (1, 30) AND b IN (2, 40)",
    "FROM lake.dim WHERE few = 1 AND k = 70",
    "SELECT name FROM lake.dim WHERE k = 5 UNION ALL SELECT name FROM lake.dim WHERE name = 'name 9'",
]
JOINS = [
    "FROM lake.dim WHERE k = ANY([5, 70])",
    "FROM e JOIN lake.dim d USING (k)",
    "SELECT d.rowid, e.a FROM e JOIN lake.dim d USING (k)",
    "FROM lake.dim d JOIN e ON d.k = e.k + 1::BIGINT WHERE d.a > 3",
    "FROM e LEFT JOIN lake.dim d ON d.k = e.k AND d.a <> e.a",
    "FROM lake.dim WHERE k IN (SELECT k FROM e)",
    "FROM e SEMI JOIN lake.dim USING (k)",
    "FROM e ANTI JOIN lake.dim USING (k)",
    "FROM e JOIN lake.dim d USING (a, b)",
    "FROM e JOIN lake.dim d ON d.a = e.a AND d.b = 2",
    "SELECT y.k FROM lake.dim x JOIN lake.dim y USING (name) WHERE x.k = 70",
]
# A scan is cheaper, or the query reads what an index does not hold.
UNSERVED = [
    "SELECT count(*) FROM lake.dim WHERE few = 1",
    "SELECT count(*) FROM lake.dim WHERE k > 5",
    "SELECT count(*) FROM lake.dim WHERE a = 1",
    "FROM lake.dim WHERE k IS NULL",
    "SELECT count(*) FROM lake.dim WHERE k = 5 OR a = 1",
    "SELECT count(*) FROM lake.dim WHERE k NOT IN (5, 70)",
    "SELECT count(*) FROM lake.dim WHERE k NOT IN (SELECT k FROM e WHERE k > 0)",
    "FROM lake.dim WHERE name COLLATE nocase = 'NAME 7'",
    "SELECT snapshot_id, k FROM lake.dim WHERE k = 5",
    "SELECT rowid, k FROM lake.dim WHERE name = 'name 7'",
    "FROM lake.dim AT (VERSION => 1) WHERE k IN (0, 5)",
    "SELECT k, change_type FROM lake.table_changes('dim', 2, 3) WHERE k IN (0, 5)",
    "SELECT k FROM ducklake_table_insertions('lake', 'main', 'dim', 2, 3) WHERE k = 5",
    "SELECT count(*), count(e.k) FROM lake.dim d LEFT JOIN e USING (k)",
    "SELECT count(*) FROM e FULL JOIN lake.dim d USING (k)",
    "SELECT count(*) FROM range(9000) t(k) JOIN lake.dim USING (k)",
]
# The planner may do either.
AWKWARD = [
    "FROM e JOIN lake.dim d ON d.k IS NOT DISTINCT FROM e.k",
    "FROM lake.dim WHERE k = 5.5",
    "SELECT rowid, k FROM lake.dim WHERE k = 5 AND rowid > 10000",
    "FROM lake.dim WHERE k::VARCHAR = '5'",
    "FROM lake.dim WHERE (a, b) = (1, 2)",
    "FROM lake.dim WHERE (a, b) IN ((1, 2), (NULL, NULL))",
    "SELECT s.x, s.y[1] FROM lake.dim WHERE k = 5",
    "SELECT k, (SELECT count(*) FROM lake.dim d WHERE d.k = e.k) FROM e",
    "SELECT k, k IN (SELECT k FROM lake.dim) FROM e",
    "FROM e WHERE NOT EXISTS (FROM lake.dim d WHERE d.k = e.k AND d.a > e.a)",
    "FROM e JOIN (SELECT k, row_number() OVER (ORDER BY s.x, name) AS n FROM lake.dim) USING (k)",
    "FROM e JOIN (SELECT k, count(*) FROM lake.dim GROUP BY k) USING (k)",
    "FROM e JOIN (FROM lake.dim ORDER BY k, s.x LIMIT 20) USING (k)",
    "FROM e JOIN (SELECT k FROM lake.dim UNION ALL SELECT a FROM lake.dim) USING (k)",
    "FROM e x JOIN (lake.dim d LEFT JOIN e y ON y.a = d.a) ON x.k = d.k",
    "WITH d AS MATERIALIZED (FROM lake.dim WHERE k IN (5, 70)) FROM d x JOIN d y USING (k)",
    "WITH RECURSIVE r(k, i) AS (SELECT 5, 0 UNION ALL SELECT a::INTEGER, i + 1 FROM r JOIN lake.dim USING (k) "
    "WHERE i < 4) FROM r",
]


@pytest.fixture
def indexed(open_lake):
    return open_lake(*TABLES, *INDEXES, WAIT, inlining=True)


@pytest.fixture
def plain(connect, make_lake):
    return connect(":memory:", make_lake(remote=False).attach_sql(inlining=True), *TABLES, stoker=False)


def test_each_query_gives_the_rows_of_plain_duckdb_by_the_cheaper_way(indexed, plain):
    for operator, queries in ("LOOKUP_SCAN", SCANS), ("LOOKUP_JOIN", JOINS):
        for query in queries:
            assert operator in plan(indexed, query), query
            assert unordered(looked_up(indexed, query)) == unordered(rows(plain, query)), query
    for query in UNSERVED + AWKWARD:
        assert query in AWKWARD or "LOOKUP" not in plan(indexed, query), query
        assert unordered(rows(indexed, query)) == unordered(rows(plain, query)), query


def test_rows_come_in_the_order_of_a_scan(indexed, plain):
    query = "SELECT s.x, name FROM lake.dim WHERE k IN (70, 5, 900)"
    assert looked_up(indexed, query) == rows(plain, query)


def test_parameters_are_looked_up_at_each_execution(indexed, plain):
    count = "SELECT sum(probes) FROM system.lookup_indexes"
    for condition, arguments in ("k = ?", [5]), ("k IN (?, ?)", [70, 9]), ("k = ANY(?)", [[5, 70]]):
        query = f"FROM lake.dim WHERE {condition}"
        before = value(indexed, count)
        expected = unordered(plain.execute(query, arguments).fetchall())
        assert unordered(indexed.execute(query, arguments).fetchall()) == expected
        assert value(indexed, count) > before
    for statement in ["PREPARE one AS FROM lake.dim WHERE k = $1", "PREPARE five AS FROM lake.dim WHERE k = 5"]:
        indexed.execute(statement)
        plain.execute(statement)
    for change in "SELECT 1", "INSERT INTO lake.dim (k) VALUES (5), (70)":
        indexed.execute(f"{change}; {WAIT}")
        plain.execute(change)
        for query in "EXECUTE one(5)", "EXECUTE one(70)", "EXECUTE five":
            assert unordered(looked_up(indexed, query)) == unordered(rows(plain, query))


def test_a_transaction_sees_its_snapshot_and_its_own_writes(squares):
    query = "SELECT list(square ORDER BY square) FROM lake.dim WHERE k = 3"
    load_rows_for(squares, query)
    reader = squares.cursor()
    reader.execute("BEGIN")
    assert looked_up(reader, query) == [([-9, 9],)]
    squares.execute("INSERT INTO lake.dim VALUES (3, 0)")
    load_rows_for(squares, query)
    assert looked_up(squares, query) == [([-9, 0, 9],)]
    assert value(reader, query) == [-9, 9]
    reader.execute("COMMIT")
    for change, expected in [
        ("DELETE FROM lake.dim WHERE square = 0", [-9, 9]),
        ("INSERT INTO lake.dim VALUES (3, 1)", [-9, 0, 1, 9]),
        ("CREATE OR REPLACE TABLE lake.dim AS SELECT range::INTEGER AS k, 7::BIGINT AS square FROM range(9)", [7]),
    ]:
        reader.execute(f"BEGIN; {change}")
        assert value(reader, query) == expected
        reader.execute("ROLLBACK")
    reader.execute("BEGIN; CREATE TABLE lake.other AS SELECT 1")
    assert looked_up(reader, query) == [([-9, 0, 9],)]
    reader.close()


def test_a_default_collation_is_heeded(indexed):
    indexed.execute("SET default_collation = 'nocase'")
    for condition in "name = 'INLINED'", "name IN ('INLINED', 'x')", "name IN (SELECT 'INLINED')":
        assert rows(indexed, f"SELECT k FROM lake.dim WHERE {condition}") == [(5,)]


def test_equal_values_with_other_bytes_are_found(open_lake):
    database = open_lake(
        "CREATE TABLE lake.dim AS SELECT k::DOUBLE AS k, span::INTERVAL AS span "
        "FROM (VALUES ('0', '1 month'), ('-0.0', '30 days'), ('nan', '1 day'), ('-nan', '24 hours'), ('-1', NULL)) "
        "t(k, span)",
        "CREATE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache' = 'FULL')",
        "CREATE LOOKUP INDEX by_span ON lake.dim (span)",
        WAIT,
    )
    assert looked_up(database, "SELECT count(*) FROM lake.dim WHERE k = 0") == [(2,)]
    for condition in "k = 'nan'", "span = INTERVAL 30 DAYS", "span = INTERVAL 1 DAY":
        assert value(database, f"SELECT count(*) FROM lake.dim WHERE {condition}") == 2


def test_a_plain_query_builds_nothing_itself_and_explain_asks_for_nothing(squares, tmp_path):
    query = "SELECT square FROM lake.dim WHERE k = 7"
    files = lookup_files(tmp_path)
    for explained in query, "FROM (VALUES (7)) p(k) JOIN lake.dim FOR SYSTEM_TIME AS OF now() AS d USING (k)":
        assert "LOOKUP" in plan(squares, explained)
    squares.execute(WAIT)
    assert lookup_files(tmp_path) == files

    squares.execute("ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0")
    assert value(squares, query) == 49
    assert "data files" in rows(squares, f"EXPLAIN ANALYZE {query}")[0][1]
    assert status(squares, "(fallback_scans, blocking_builds, background_builds)") == (2, 0, 0)
    squares.execute(f"ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 1; {WAIT}")
    assert looked_up(squares, query) == [(49,)]
    assert "lookup files" in rows(squares, f"EXPLAIN ANALYZE {query}")[0][1]
    assert status(squares, "(fallback_scans, blocking_builds, background_builds)") == (2, 0, 1)


def test_a_lookup_asks_the_store_for_nothing_and_waits_for_no_stalled_build(open_lake, s3):
    database = open_lake(*TABLES, *INDEXES[:1], WAIT, "SET enable_external_file_cache = false", remote=True)
    s3.reset()
    assert looked_up(database, "SELECT count(*) FROM lake.dim WHERE k = 5") == [(3,)]
    assert not s3.requests("GET")
    with s3.stall(method="GET"):
        # Statistics prune every file but the new one, whose keys cannot be read, and the query needs none.
        database.execute("INSERT INTO lake.dim (k) VALUES (30000)")
        assert rows(database, "FROM lake.dim WHERE k = 20000") == []


def test_a_lookup_asks_the_catalog_only_for_its_snapshot(connect, make_lake):
    setup = ["SET stoker_poll_interval = '1 day'", make_lake(remote=False).attach_sql(), *TABLES, INDEXES[0], WAIT]
    database = connect(":memory:", *setup, "FROM lake.dim WHERE k = 1", "CALL enable_logging(storage = 'memory')")
    for key in range(50):
        rows(database, f"FROM lake.dim WHERE k = {key}")
    asked = rows(
        database, "SELECT message FROM duckdb_logs WHERE type = 'QueryLog' AND message ^@ 'SELECT snapshot_id'"
    )
    listed = rows(database, "SELECT message FROM duckdb_logs WHERE contains(message, 'ducklake_' || 'data_file')")
    assert (len(asked), listed) == (pytest.approx(50, abs=5), [])


def test_a_join_side_that_proves_large_is_scanned_for(indexed, plain):
    query = "SELECT count(*), sum(a) FROM (SELECT unnest(range(9000)) AS k) JOIN lake.dim USING (k)"
    assert rows(indexed, query) == rows(plain, query)
    assert value(indexed, "SELECT sum(fallback_scans) FROM system.lookup_indexes") == 1


def test_a_lake_at_a_past_snapshot_is_scanned(connect, make_lake):
    lake = make_lake(remote=False)
    database = connect(":memory:", lake.attach_sql(), "CREATE TABLE lake.dim AS SELECT range AS k FROM range(9)")
    database.execute(f"{INDEXES[0]}; INSERT INTO lake.dim VALUES (1); CALL ducklake_merge_adjacent_files('lake')")
    database.execute(f"{WAIT}; DETACH lake; {lake.attach_sql(options='SNAPSHOT_VERSION 1')}")
    assert rows(database, "FROM lake.dim WHERE k = 1") == [(1,)]


def test_an_incremental_refresh_looks_up_the_keys_that_changed(open_lake):
    query = "SELECT d.a, count(*) AS n, sum(f.amount) AS total FROM lake.facts f JOIN lake.dim d USING (k) GROUP BY d.a"
    database = open_lake(
        "CREATE TABLE lake.dim AS SELECT range * 7919 % 60000 AS k, range % 100 AS a FROM range(120000)",
        "CREATE TABLE lake.facts AS SELECT range % 60000 AS k, range AS amount FROM range(100000)",
        f"CREATE MATERIALIZED VIEW lake.v REFRESH INCREMENTAL MANUAL AS {query}",
        "REFRESH MATERIALIZED VIEW lake.v",
        INDEXES[0],
        inlining=True,
    )
    for change in [
        "INSERT INTO lake.facts VALUES (5, 1), (50000, 2), (-1, 3)",
        "DELETE FROM lake.facts WHERE amount IN (7, 40000)",
        "UPDATE lake.dim SET a = 1000 WHERE k = 9; INSERT INTO lake.facts VALUES (9, 1), (5, 1)",
    ]:
        database.execute(f"{change}; {WAIT}")
        hits = status(database, "hits")
        database.execute("REFRESH MATERIALIZED VIEW lake.v")
        assert value(database, "SELECT last_method FROM system.view_refreshes") == "incremental"
        assert status(database, "hits") > hits, change
        assert sorted(rows(database, "FROM lake.v")) == sorted(rows(database, query))


def test_a_refresh_finds_its_own_rows_by_an_index_that_is_behind(open_lake):
    query = "FROM lake.events QUALIFY row_number() OVER (PARTITION BY k ORDER BY seq DESC) = 1"
    database = open_lake(
        "CREATE TABLE lake.events AS SELECT range * 7919 % 100000 AS k, range AS seq FROM range(120000)",
        f"CREATE MATERIALIZED VIEW lake.v REFRESH INCREMENTAL MANUAL AS {query}",
        *(f"CREATE LOOKUP INDEX ON lake.{table} (k) WITH ('lookup.cache' = 'FULL')" for table in ("events", "v")),
        "SYSTEM WAIT LOOKUP INDEX ON lake.events; SYSTEM WAIT LOOKUP INDEX ON lake.v",
        "ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0",
        inlining=True,
    )
    for first in range(200_000, 200_300, 100):
        database.execute(f"INSERT INTO lake.events SELECT range * 3001 % 150000, {first} + range FROM range(100)")
        database.execute("REFRESH MATERIALIZED VIEW lake.v")
        assert value(database, "SELECT read_rows FROM system.view_refreshes") == 100
        assert sorted(rows(database, "FROM lake.v")) == sorted(rows(database, query))


def test_a_scan_for_an_index_that_is_behind_is_counted(squares):
    squares.execute("ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0; INSERT INTO lake.dim VALUES (-7, 49)")
    for scans in (1, 2):
        assert value(squares, "SELECT square FROM lake.dim WHERE k = -7") == 49
        assert status(squares, "fallback_scans") == scans
