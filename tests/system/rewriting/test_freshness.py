"""A query gets its own snapshot's rows, whatever has become of the view."""

from pathlib import Path

import pytest

from tools.servers.clients import rows, value
from tools.soak.rewriting import answer

VIEW = "SELECT shop, count(*) n, count(amount) known, sum(amount) total, max(id) newest FROM sales GROUP BY shop"
QUERY = "SELECT shop, count(*), sum(amount), avg(amount) FROM sales GROUP BY shop"
NEWEST = "SELECT max(id) FROM sales"
LOAD = "INSERT INTO sales SELECT * REPLACE (id + 5000 AS id, shop + 3 AS shop) FROM sales WHERE id < {}"
BEHIND = "it is behind, and the query reads the changed rows"


def test_a_view_that_is_behind_is_brought_up_inside_the_query(open_twins, make_lake, catalog_kind):
    twins = open_twins(make_lake(catalog_kind))
    twins.view(VIEW)
    for change in [LOAD.format(2), LOAD.format(40)]:
        twins.both(change)
        twins.uses(QUERY, BEHIND)
        twins.uses(NEWEST, BEHIND)
    twins.both("DELETE FROM sales WHERE shop = 9 OR id = 1999; UPDATE sales SET amount = NULL WHERE shop = 8 OR id = 5")
    snapshots = value(twins.stoker, "SELECT count(*) FROM lake.snapshots()")
    twins.uses(QUERY, BEHIND)
    twins.avoids(NEWEST, "it is behind")
    assert value(twins.stoker, "SELECT count(*) FROM lake.snapshots()") == snapshots
    assert value(twins.stoker, "SELECT sum(n) FROM v") == 2000

    twins.stoker.execute("CALL ducklake_expire_snapshots('lake', older_than => now())")
    twins.avoids(QUERY, "expired")
    twins.stoker.execute("REFRESH MATERIALIZED VIEW v")
    twins.uses(QUERY)
    twins.both("UPDATE sales SET amount = 1")
    twins.avoids(QUERY, "so far behind")


def test_both_sides_of_a_join_can_be_ahead(twins):
    query = "SELECT region, count(*) n, sum(amount) s, count(amount) k FROM sales JOIN shops USING (shop) GROUP BY ALL"
    twins.view(query)
    twins.both(f"{LOAD.format(30)}; INSERT INTO shops VALUES (6, 'east'), (8, 'west')")
    twins.uses(query, BEHIND)
    twins.both("DELETE FROM shops WHERE shop = 8 OR shop = 1; DELETE FROM sales WHERE id < 9")
    twins.uses(query, BEHIND)


def test_a_filter_does_not_fail_on_a_row_that_has_gone(twins):
    twins.both("CREATE TABLE codes AS SELECT (id % 5)::VARCHAR AS code FROM sales UNION ALL SELECT 'bad'")
    twins.view("SELECT code, count(*) n FROM codes GROUP BY ALL")
    twins.both("DELETE FROM codes WHERE code = 'bad'")
    twins.avoids("SELECT count(*) FROM codes WHERE code::INTEGER > 2", "could fail")


def test_duckdb_tables(open_twins):
    twins = open_twins(None)
    twins.view(VIEW, clauses="REFRESH INCREMENTAL MANUAL")
    twins.uses(QUERY)
    twins.both(LOAD.format(20))
    twins.uses(QUERY, BEHIND)
    twins.both("UPDATE sales SET amount = 3 WHERE id = 1")
    twins.avoids(QUERY, "more than appends")


@pytest.mark.parametrize("in_lake", [True, False])
def test_a_transaction_reads_its_own_snapshot(in_lake, open_twins, make_lake):
    twins = open_twins(make_lake(remote=False) if in_lake else None)
    twins.view(VIEW)
    other = twins.stoker.cursor().execute(f"USE {'lake' if in_lake else 'home'}")
    twins.both("BEGIN")
    twins.uses(QUERY)
    other.execute(f"{LOAD.format(40)}; REFRESH MATERIALIZED VIEW v")
    assert twins.used_by(QUERY) == ({"v"} if in_lake else set())
    twins.both("ROLLBACK")
    twins.plain.execute(LOAD.format(40))
    twins.uses(QUERY)
    twins.both("BEGIN; DELETE FROM sales WHERE id = 3")
    twins.avoids(QUERY, "this transaction has written")
    twins.both("ROLLBACK")
    twins.uses(QUERY)


def test_a_past_version_is_read_from_the_table(twins):
    version = value(twins.stoker, "SELECT max(snapshot_id) FROM lake.snapshots()")
    twins.stoker.execute(LOAD.format(40))
    twins.view(VIEW)
    past = QUERY.replace("FROM sales", f"FROM sales AT (VERSION => {version})")
    assert answer(twins.stoker, past) == answer(twins.plain, QUERY)
    assert twins.hits() == {"v": 0}


@pytest.mark.parametrize("in_lake", [True, False])
def test_a_prepared_statement_is_fresh_at_each_run(in_lake, open_twins, make_lake):
    twins = open_twins(make_lake(remote=False) if in_lake else None)
    twins.view(VIEW)
    twins.both(f"PREPARE totals AS {QUERY}")
    assert twins.used_by("EXECUTE totals") == {"v"}
    twins.both("DELETE FROM sales WHERE id < 5")
    twins.used_by("EXECUTE totals")
    twins.stoker.execute("DROP MATERIALIZED VIEW v")
    assert twins.used_by("EXECUTE totals") == set()


def test_views_whose_rows_are_not_their_querys(twins):
    for clauses, reason in [("REFRESH MANUAL APPEND", "APPEND"), ("REFRESH MANUAL EMPTY", "never been refreshed")]:
        twins.view(VIEW, clauses=clauses)
        twins.avoids(QUERY, reason)
        twins.stoker.execute("DROP MATERIALIZED VIEW v")
    twins.stoker.execute(
        "CREATE TABLE kept AS FROM (SELECT 1 AS shop, 1 AS n, 1 AS known, 1 AS total, 1 AS newest) LIMIT 0"
    )
    twins.view(VIEW, clauses="REFRESH MANUAL TO kept")
    twins.avoids(QUERY, "TO table")
    twins.stoker.execute("DROP MATERIALIZED VIEW v")
    twins.view(VIEW.replace("GROUP BY", "WHERE random() < 2 GROUP BY"))
    twins.avoids(QUERY, "random()")


def test_other_settings_and_definitions(twins):
    twins.both("CREATE MACRO half(x) AS x / 2")
    query = "SELECT sum(half(amount)) AS s FROM sales"
    twins.view(query)
    twins.uses(query)
    twins.both("SET integer_division = true")
    assert twins.used_by(query) == set()
    twins.both("RESET integer_division")
    twins.both("CREATE OR REPLACE MACRO half(x) AS x / 4")
    twins.avoids(query, "other settings or definitions")
    twins.both("CREATE TEMP TABLE sales AS SELECT 1 AS amount")
    assert twins.used_by(query) == set()


def test_the_setting_turns_it_off(twins):
    twins.view(VIEW)
    twins.stoker.execute("SET stoker_rewrite = false")
    twins.avoids(QUERY, "stoker_rewrite is off")


@pytest.fixture
def shared_lake(open_twins, make_lake):
    lake = make_lake("postgres", remote=False)
    twins = open_twins(lake)
    twins.view(VIEW)
    return lake, twins


def test_a_read_only_process_with_no_worker_uses_the_lakes_views(shared_lake, connect):
    lake, twins = shared_lake
    twins.both(LOAD.format(30))
    twins.stoker.close()
    twins.stoker = connect(":memory:", lake.attach_sql("other", options="READ_ONLY"), "USE other")
    twins.uses(QUERY, BEHIND)


def test_a_view_that_an_outsider_has_written_is_not_used(shared_lake, connect):
    lake, twins = shared_lake
    twins.stoker.execute("SYSTEM STOP VIEW v")
    twins.uses(QUERY)
    connect(":memory:", lake.attach_sql(inlining=True), "UPDATE lake.v SET total = 0 WHERE shop = 1", stoker=False)
    twins.avoids(QUERY, "written by something else")


def test_a_view_that_has_lost_a_file_is_not_used(shared_lake):
    _, twins = shared_lake
    twins.stoker.execute("SYSTEM STOP VIEW v")
    twins.uses(QUERY)
    Path(value(twins.stoker, "SELECT data_file FROM ducklake_list_files('lake', 'v')")).unlink()
    twins.avoids(QUERY, "a file of its table")


@pytest.mark.parametrize("source", ["read_csv('{}')", "'{}'", "query('FROM read_csv(''{}'')')"])
def test_a_lakes_definition_cannot_make_a_reader_open_a_file(source, shared_lake, connect, s3):
    lake, twins = shared_lake
    twins.stoker.close()
    with connect(":memory:", lake.attach_sql(inlining=True), stoker=False) as outsider:
        [(table, text)] = rows(outsider, "SELECT table_name, comment FROM duckdb_tables() WHERE comment IS NOT NULL")
        forged = text.replace("FROM sales", "FROM sales, " + source.format(f"{s3.url}/secret.csv")).replace("'", "''")
        outsider.execute(f"COMMENT ON TABLE lake.stoker.{table} IS '{forged}'")
    twins.stoker = connect(":memory:", s3.secret_sql(), lake.attach_sql(), "USE lake")
    twins.avoids(QUERY, "secret.csv" if source == "'{}'" else "cannot see changes behind")
    assert s3.requests() == []
