"""Which queries a fresh view answers, and the near misses that it must not."""

from collections import Counter
from contextlib import closing

import pytest

from tools.bench import tpch_changes
from tools.servers.clients import rows, value
from tools.soak.rewriting import RandomRewrites, answer

MEASURES = "count(*) AS n, count(amount) AS known, sum(amount) AS total, min(price) AS low"
BY_DAY = f"SELECT shop, kind, date_trunc('day', ts) AS day, {MEASURES} FROM sales GROUP BY ALL"
NOT_ENOUGH = "not enough"
CUT = "may leave out rows"
ELSEWHERE = "no part of the query"


def test_groups_are_rolled_up(twins):
    twins.view(BY_DAY)
    for query in [
        BY_DAY,
        "SELECT kind, sum(amount), min(price) FROM sales GROUP BY kind",
        "SELECT count(*), count(amount), sum(amount), avg(amount) FROM sales WHERE shop = 99",
        "SELECT count(kind), count(DISTINCT kind), sum(shop), avg(shop), max(shop) FROM sales",
        "SELECT shop % 2 AS odd, avg(amount), sum(amount) / count(*) FROM sales GROUP BY ALL HAVING count(*) > 1",
        "SELECT shop, kind, date_trunc('day', ts), avg(amount) FROM sales GROUP BY ALL",
        "SELECT sum(amount) FILTER (kind = 'a'), count(*) FILTER (kind IS NULL) FROM sales",
        "SELECT DISTINCT shop FROM sales",
        "SELECT region, sum(amount), count(*), count(region) FROM shops JOIN sales USING (shop) GROUP BY ALL",
        "SELECT shop, rank() OVER (ORDER BY sum(amount), shop) FROM sales GROUP BY shop",
        "FROM shops WHERE shop * 1400 < (SELECT sum(amount) FROM sales)",
        "SELECT count(*) FROM sales WHERE ts >= date_trunc('day', now()::TIMESTAMP) - INTERVAL 100 YEAR",
    ]:
        twins.uses(query)
    twins.avoids("SELECT count(DISTINCT amount) FROM sales", NOT_ENOUGH)
    twins.avoids("SELECT median(shop) FROM sales", "median() cannot be made")
    twins.avoids("SELECT sum(amount) FROM sales WHERE price > 1", NOT_ENOUGH)
    twins.avoids("SELECT shop FROM sales ORDER BY shop", ELSEWHERE)


def test_what_does_not_add_up_serves_only_its_own_groups(twins):
    twins.view(
        "SELECT shop, avg(amount) a, quantile_disc(price, 0.5) q, count(DISTINCT kind) d, sum(price) s, "
        "count(*) n FROM sales GROUP BY shop"
    )
    twins.uses(
        "SELECT count(DISTINCT kind), quantile_disc(price, 0.5), avg(amount) FROM sales WHERE shop < 4 GROUP BY shop"
    )
    twins.avoids("SELECT quantile_disc(price, 0.9) FROM sales GROUP BY shop", "cannot be made")
    twins.avoids("SELECT avg(amount) FROM sales", NOT_ENOUGH)
    twins.avoids("SELECT count(DISTINCT kind) FROM sales", NOT_ENOUGH)
    twins.avoids("SELECT avg(price) FROM sales", NOT_ENOUGH)
    twins.uses("SELECT sum(price) FROM sales")


def test_a_count_of_rows_serves_a_column_that_is_never_null(twins):
    twins.both("ALTER TABLE sales ALTER price SET NOT NULL")
    twins.view("SELECT shop, sum(price) s, count(*) n FROM sales GROUP BY shop")
    twins.uses("SELECT avg(price), count(price) FROM sales")


def test_a_view_of_one_row_has_it_even_over_no_rows(twins):
    twins.view("SELECT count(*) n FROM sales WHERE shop > 99")
    twins.uses("SELECT count(*) FROM sales WHERE shop > 99")
    twins.uses("SELECT count(*) FROM sales WHERE shop > 99 AND 1 = 0")
    twins.avoids("SELECT count(*) FROM sales WHERE shop > 99 GROUP BY 'x' || ''", "a row even where")

    for shop in (99, 3):
        twins.view(f"SELECT count(*) n FROM sales WHERE shop = {shop}")
        twins.uses(f"SELECT max(shop), count(DISTINCT shop), sum(1), count(*) FROM sales WHERE shop = {shop}")


def test_the_least_few_values_need_every_copy(twins):
    twins.view("SELECT shop, count(*) n FROM sales GROUP BY shop")
    twins.uses("SELECT min(shop), max(shop) FROM sales")
    for function in ("min", "max"):
        twins.avoids(f"SELECT {function}(shop, 3) FROM sales", "cannot be made")


def test_filters_must_be_narrower(twins):
    twins.view("SELECT shop, sum(amount) s FROM sales WHERE shop > 1 AND kind IN ('a', 'b') GROUP BY shop")
    for narrower in ["shop > 1", "shop >= 2", "shop BETWEEN 3 AND 5", "5 = shop", "shop IN (2, 4)"]:
        twins.uses(f"SELECT sum(amount) FROM sales WHERE kind IN ('b', 'a') AND {narrower}")
    for wider in ["shop >= 1", "shop IN (1, 4)", "shop < 5", "(shop > 1 OR id = 1)", "true"]:
        twins.avoids(f"SELECT sum(amount) FROM sales WHERE kind IN ('b', 'a') AND {wider}", CUT)
    twins.avoids("SELECT sum(amount) FROM sales WHERE kind = 'a' AND shop > 1", NOT_ENOUGH)


def test_joins_match_in_any_order_and_no_table_may_be_missing(twins):
    twins.view("SELECT region, s.shop, count(*) n FROM sales s JOIN shops p ON s.shop = p.shop GROUP BY ALL")
    twins.uses("SELECT p.shop, count(*) FROM shops p, sales s WHERE p.shop = s.shop GROUP BY ALL")
    twins.avoids("SELECT count(*) FROM sales", ELSEWHERE)
    twins.avoids("SELECT count(*) FROM sales LEFT JOIN shops USING (shop)", ELSEWHERE)
    twins.avoids("SELECT count(*) FROM sales s JOIN shops p ON s.shop < p.shop", CUT)

    twins.view("SELECT a.region, count(*) n FROM shops a JOIN shops b ON a.shop < b.shop GROUP BY ALL")
    twins.uses("SELECT y.region, count(*) FROM shops x JOIN shops y ON y.shop < x.shop GROUP BY ALL")
    assert twins.used_by("SELECT x.region, count(*) FROM shops x JOIN shops y ON y.shop < x.shop GROUP BY ALL") == set()


def test_a_view_that_cuts_or_adds_rows_serves_only_what_it_has(twins):
    having = "SELECT shop, sum(amount) s FROM sales GROUP BY shop HAVING sum(amount) > {}"
    twins.view(having.format(1427))
    twins.uses(having.format(1429))
    twins.avoids(having.format(5), CUT)
    twins.avoids("SELECT sum(amount) FROM sales", ELSEWHERE)

    top = "SELECT id, price FROM sales ORDER BY price DESC, id LIMIT {}"
    twins.view(top.format(5))
    twins.uses(top.format(5))
    assert rows(twins.stoker, top.format(5)) == rows(twins.plain, top.format(5))
    twins.avoids(top.format(6), ELSEWHERE)

    twins.view("SELECT DISTINCT shop, kind FROM sales")
    twins.uses("SELECT count(DISTINCT kind) FROM sales")
    twins.avoids("SELECT count(kind) FROM sales", "no count(*)")

    twins.view("SELECT region, count(*) n FROM sales LEFT JOIN shops USING (shop) GROUP BY ALL")
    twins.uses("SELECT count(*) FROM sales LEFT JOIN shops USING (shop)")
    twins.avoids("SELECT count(*) FROM sales JOIN shops USING (shop)", ELSEWHERE)


def test_a_query_that_relies_on_a_tables_order_keeps_it(twins):
    twins.view("SELECT id, shop FROM sales WHERE kind = 'a' ORDER BY id DESC")
    twins.uses("SELECT id FROM sales WHERE kind = 'a' ORDER BY shop, id")
    for query in ["SELECT id {}", "SELECT id {} LIMIT 3", "SELECT list(id) {}", "SELECT id, row_number() OVER () {}"]:
        twins.avoids(query.format("FROM sales WHERE kind = 'a'"), ELSEWHERE)


def test_time_buckets_must_nest(twins):
    twins.view(BY_DAY)
    by = "SELECT {}, count(*) FROM sales GROUP BY ALL"
    for coarser in [
        "date_trunc('month', ts)",
        "ts::DATE",
        "year(ts)",
        "dayname(ts)",
        "time_bucket(INTERVAL 2 DAY, ts)",
    ]:
        twins.uses(by.format(coarser))
    for finer in ["date_trunc('hour', ts)", "hour(ts)", "time_bucket(INTERVAL 36 HOUR, ts)"]:
        twins.avoids(by.format(finer), NOT_ENOUGH)
    twins.uses("SELECT count(*) FROM sales WHERE ts >= '2026-01-01' AND ts < DATE '2026-02-01'")
    twins.avoids("SELECT count(*) FROM sales WHERE ts <= '2026-01-01'", NOT_ENOUGH)
    twins.avoids("SELECT count(*) FROM sales WHERE ts >= '2026-01-01 12:00'", NOT_ENOUGH)
    twins.view("SELECT date_trunc('week', ts) w, count(*) n FROM sales GROUP BY ALL")
    twins.avoids(by.format("date_trunc('month', ts)"), NOT_ENOUGH)


def test_time_buckets_need_the_same_zone(twins):
    twins.both("CREATE TABLE events AS SELECT ts::TIMESTAMPTZ AS ts FROM sales; SET TimeZone = 'America/Havana'")
    twins.view("SELECT date_trunc('day', ts) d, count(*) n FROM events GROUP BY ALL")
    by_month = "SELECT date_trunc('month', ts)::VARCHAR, count(*) FROM events GROUP BY ALL"
    twins.uses(by_month)
    twins.uses("SELECT count(*) FROM events WHERE ts >= '2026-01-09'")
    twins.both("SET TimeZone = 'Asia/Kolkata'")
    twins.avoids(by_month, "time zone America/Havana")


def test_it_sees_through_plain_views_ctes_and_parameters(twins):
    twins.both("CREATE VIEW known AS FROM sales WHERE kind IS NOT NULL")
    twins.view(BY_DAY)
    twins.uses("WITH k AS (FROM known) SELECT shop, sum(amount) FROM k GROUP BY ALL")
    twins.uses("WITH t AS (SELECT shop, avg(amount) s FROM known GROUP BY ALL) FROM t WHERE s > (SELECT min(s) FROM t)")
    query, before = "SELECT sum(amount) FROM known WHERE shop = ?", twins.hits()["v"]
    assert twins.stoker.execute(query, [3]).fetchall() == twins.plain.execute(query, [3]).fetchall()
    assert twins.hits()["v"] == before + 1


def test_the_cheapest_view_answers_and_views_of_views_do(twins):
    twins.view(BY_DAY)
    twins.view("SELECT shop, kind, sum(amount) total FROM sales GROUP BY ALL", "small")
    assert twins.used_by("SELECT shop, sum(amount) FROM sales GROUP BY ALL") == {"small"}
    assert twins.reason("SELECT shop, sum(amount) FROM sales GROUP BY ALL") == "another view is cheaper"
    twins.view("SELECT shop, sum(n) n FROM v GROUP BY ALL", "child")
    query = "SELECT shop % 2, count(*) FROM sales GROUP BY ALL"
    assert twins.used_by(query) == {"v", "child"}
    assert "child" in rows(twins.stoker, f"EXPLAIN {query}")[0][1]
    twins.both("DELETE FROM sales WHERE id < 30")
    assert twins.used_by(query) == {"v"}
    twins.stoker.execute("REFRESH MATERIALIZED VIEW v")
    twins.used_by(query)


def test_a_view_too_large_to_read_leads_to_a_small_one(twins):
    twins.both("CREATE TABLE events AS SELECT range % 200000 id, range seq, range % 7 kind FROM range(220000)")
    newest = "FROM events QUALIFY row_number() OVER (PARTITION BY id ORDER BY seq DESC) = 1"
    for parent in ["FROM events WHERE seq % 10 > 0", newest]:
        twins.view(parent, "cleaned")
        twins.view("SELECT kind, sum(seq) total, count(*) n FROM cleaned GROUP BY ALL", "by_kind")
        query = f"SELECT count(*) FROM ({parent}) WHERE kind < 3"
        assert twins.used_by(query) == {"cleaned", "by_kind"}
        twins.both("INSERT INTO events SELECT max(seq) + 1, max(seq) + 1, 1 FROM events")
        assert twins.used_by(query) == set()
        twins.stoker.execute("REFRESH MATERIALIZED VIEW cleaned")
        assert twins.used_by(query) == {"cleaned", "by_kind"}
        twins.stoker.execute("DROP MATERIALIZED VIEW cleaned CASCADE")


def test_every_tpch_query_is_answered_by_its_own_view(connect, make_lake):
    lake = make_lake(remote=False)
    lake.load_tpch(0.01)
    with connect(":memory:", lake.attach_sql(inlining=True), "USE lake; LOAD tpch", stoker=False) as plain:
        queries = tpch_changes.queries(plain)
        expected = {number: (answer(plain, query), rows(plain, query)) for number, query in queries.items()}
    stoker = connect(":memory:", lake.attach_sql(inlining=True), "USE lake")
    for number, query in queries.items():
        stoker.execute(f"CREATE MATERIALIZED VIEW q{number} REFRESH FULL MANUAL AS {query}")
        assert (answer(stoker, query), rows(stoker, query)) == expected[number]
        hits = value(stoker, f"SELECT rewrite_hits FROM system.view_refreshes WHERE view = 'q{number}'")
        assert hits == 2, rows(stoker, f"EXPLAIN REWRITE {query}")


def test_a_query_too_large_to_match_runs_as_it_is(twins):
    def chain(tables):
        joins = " ".join(f"JOIN shops s{i} ON s{i}.shop = s{i - 1}.shop" for i in range(1, tables))
        return f"SELECT count(*) FROM sales JOIN shops s0 ON s0.shop = sales.shop {joins}"

    twins.view("SELECT shop, count(*) n FROM sales GROUP BY ALL")
    twins.uses(chain(15))
    for tables in (16, 50):
        assert twins.used_by(chain(tables)) == set()


@pytest.mark.parametrize(("kind", "seed"), [("duckdb", 1), ("sqlite", 2), ("postgres", 3)])
def test_random_queries_near_random_views_equal_plain_duckdbs(kind, seed, make_lake, tmp_path):
    with closing(RandomRewrites(tmp_path, make_lake(kind, remote=False), seed)) as test:
        test.run(views=6, rounds=7, queries=8)
        assert test.outcomes >= Counter(fresh=8, behind=2, tables=5), test.outcomes
