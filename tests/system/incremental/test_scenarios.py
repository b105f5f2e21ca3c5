"""Cases that incremental views are known to get wrong."""

import math

import pytest

from tools.servers.clients import rows

# The rows of l(k, n) and r(k, n), a query, and then each change with the rows that the view must have after it.
SCENARIOS = {
    "a sum of only NULLs": (
        "(1, 5), (1, NULL)",
        "",
        "SELECT k, sum(n), sum(n) FILTER (n > 0) FROM l GROUP BY k",
        ("DELETE FROM l WHERE n = 5", [(1, None, None)]),
    ),
    "a group that goes and returns": (
        "(1, 1), (1, 2)",
        "",
        "SELECT k, count(*) FROM l GROUP BY k",
        ("DELETE FROM l WHERE n = 1", [(1, 1)]),
        ("DELETE FROM l WHERE n = 2", []),
        ("INSERT INTO l VALUES (1, 3)", [(1, 1)]),
    ),
    "a count of no rows": ("(1, 1), (2, 2)", "", "SELECT count(*) FROM l", ("DELETE FROM l", [(0,)])),
    "an update of NULLs": (
        "(NULL, 1), (NULL, NULL), (1, NULL)",
        "",
        "SELECT k, count(*), sum(n) FROM l GROUP BY k",
        ("UPDATE l SET n = 7 WHERE n IS NULL", [(None, 2, 8), (1, 1, 7)]),
    ),
    "an update of a NULL without a key": (
        "(1, NULL), (2, NULL)",
        "",
        "FROM l",
        ("UPDATE l SET k = 3 WHERE k = 1", [(2, None), (3, None)]),
    ),
    "a distinct count": (
        "(1, 10), (1, 20), (1, 30)",
        "",
        "SELECT count(DISTINCT n) FROM l",
        ("INSERT INTO l VALUES (1, 10), (1, 40)", [(4,)]),
    ),
    "a full join": (
        "",
        "",
        "SELECT l.k AS a, r.k AS b FROM l FULL JOIN r ON l.k = r.k",
        ("INSERT INTO r VALUES (3, 0)", [(None, 3)]),
        ("DELETE FROM r", []),
        ("INSERT INTO l VALUES (3, 0)", [(3, None)]),
    ),
    "EXISTS over equal rows": (
        "(1, 1), (1, 1), (1, 1)",
        "",
        "SELECT k FROM l WHERE EXISTS (FROM r WHERE r.k = l.k)",
        ("INSERT INTO r VALUES (1, 0)", [(1,)] * 3),
    ),
    "an insert and its update": ("", "", "FROM l", ("INSERT INTO l VALUES (1, 1); UPDATE l SET n = 2", [(1, 2)])),
    "a pair that never was": (
        "(1, 1)",
        "",
        "SELECT k FROM l JOIN r USING (k)",
        ("DELETE FROM l; INSERT INTO r VALUES (1, 0)", []),
    ),
    "a sum of zero": ("(1, 5)", "", "SELECT k, sum(n) FROM l GROUP BY k", ("INSERT INTO l VALUES (1, -5)", [(1, 0)])),
    "both sides of a left join": (
        "(1, 1)",
        "(1, 1)",
        "SELECT count(*), count(r.k) FROM l LEFT JOIN r ON l.k = r.k",
        ("INSERT INTO l VALUES (2, 0); INSERT INTO r VALUES (3, 0)", [(2, 1)]),
    ),
    "NOT IN and a NULL": (
        "(1, 0), (2, 0)",
        "(3, 0)",
        "SELECT k FROM l WHERE k NOT IN (SELECT k FROM r)",
        ("INSERT INTO r VALUES (NULL, 0)", []),
        ("DELETE FROM r WHERE k IS NULL", [(1,), (2,)]),
    ),
    "the extreme goes": (
        "(1, 1), (1, 2), (1, 3)",
        "",
        "SELECT min(n), max(n) FROM l",
        ("DELETE FROM l WHERE n <> 2", [(2, 2)]),
    ),
    "a weight that overflows the value": (
        "",
        "",
        "SELECT sum(n) FROM l",
        ("INSERT INTO l VALUES (1, 2147483647), (1, 2147483647)", [(4294967294,)]),
    ),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name, views):
    left, right, query, *steps = SCENARIOS[name]
    for table, values in [("l", left), ("r", right)]:
        views.run(
            f"CREATE TABLE {table} (k INTEGER, n INTEGER)"
            + (f"; INSERT INTO {table} VALUES {values}" if values else "")
        )
    views.create(f"FROM ({query})")
    for change, expected in steps:
        views.run(change)
        views.run("REFRESH MATERIALIZED VIEW v")
        assert sorted(views.run("FROM v"), key=str) == sorted(expected, key=str)
        assert views.status("last_method") == ("incremental",)


def test_floats_are_never_subtracted(views):
    views.run("CREATE TABLE t AS FROM (VALUES (1e20::DOUBLE), (1), ('inf'), ('nan')) t(f)")
    views.create("SELECT sum(f) FROM t")
    assert views.refresh("DELETE FROM t WHERE isnan(f)") == [(math.inf,)]
    assert views.refresh("DELETE FROM t WHERE f > 1") == [(1.0,)]


def test_an_average_of_decimals_has_the_digits_of_avg(views):
    rows_sql = "SELECT range % 50 AS k, (hash(range) % 100000 / 100)::DECIMAL(15, 2) AS d FROM range({}, {})"
    views.run(f"CREATE TABLE t AS {rows_sql.format(0, 1000)}")
    views.create("SELECT k, avg(d) FROM t GROUP BY k")
    assert len(views.refresh(f"INSERT INTO t {rows_sql.format(1000, 1170)}")) == 50


def test_a_rewrite_does_not_repeat_an_inlined_delete(views):
    views.run("CREATE TABLE t AS FROM range(100) t(k)")
    views.create("SELECT count(*), sum(k)::BIGINT FROM t")
    assert views.refresh("DELETE FROM t WHERE k < 3") == [(97, 4947)]
    views.run("CALL ducklake_flush_inlined_data('lake')")
    views.run("CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)")
    assert views.refresh("INSERT INTO t VALUES (1000)") == [(98, 5947)]


def test_a_delete_that_the_lake_dates_too_early_is_seen(views):
    views.run("CREATE TABLE t AS FROM range(100) t(k); CREATE TABLE other (k INTEGER); DELETE FROM t WHERE k < 20")
    views.create("SELECT count(*) FROM t")
    with views.connection.cursor() as slow:
        rows(slow, "BEGIN; DELETE FROM lake.t WHERE k < 40")
        views.run("INSERT INTO other VALUES (1); REFRESH MATERIALIZED VIEW v")
        rows(slow, "COMMIT")
    assert views.refresh() == [(60,)]


def test_a_moving_filter_drops_and_admits_rows_as_time_passes(views):
    # DuckDB's own clock cannot be moved. With a row for each millisecond, any refresh takes long enough.
    views.run("CREATE TABLE t AS SELECT k, make_timestamptz(epoch_us(now()) + k * 1000) AS ts FROM range(400000) r(k)")
    views.create("SELECT count(*), min(k), max(k) FROM t WHERE ts > now() AND ts <= now() + INTERVAL 1 SECOND")
    lowest = views.run("FROM v")[0][1]
    for change in ("SELECT 1", "DELETE FROM t WHERE k > 399000"):
        views.run(f"{change}; REFRESH MATERIALIZED VIEW v")
        [(count, least, greatest)] = views.run("FROM v")
        assert (count, greatest - least) == (1000, 999) and least > lowest
        assert views.status("last_method") == ("incremental",)
        lowest = least


def test_a_time_filter_is_maintained(views):
    views.run("CREATE TABLE t AS SELECT now() - INTERVAL (range * 2) HOUR AS ts FROM range(50)")
    views.create("SELECT count(*) FROM t WHERE ts > now() - INTERVAL 5 HOUR")
    assert views.refresh("INSERT INTO t VALUES (now()), (now() - INTERVAL 1 DAY)") == [(4,)]
