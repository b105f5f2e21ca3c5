"""The main job on a real lake in MinIO: warm what a filter matches, then read it in a new process."""

import os
import re
import subprocess
import sys
import tempfile

from tools.servers.clients import rows

JOB = """
WARM UP COMPUTE GROUP query_cg WITH COMPUTE GROUP write_cg
ON TABLES (INCLUDE 'core_db.config', INCLUDE 'report_db.monthly_*', INCLUDE '*.sales_*', EXCLUDE '*.*_archive')
PROPERTIES ("sync_mode" = "event_driven", "sync_event" = "load");
"""


def test_matching_tables_are_read_with_no_request(make_lake, s3, start_node, tmp_path):
    database, attach = tmp_path / "main.duckdb", make_lake().attach_sql()
    matching = ["core_db.config", "report_db.monthly_revenue", "shop.sales_eu"]
    others = ["core_db.users", "report_db.daily_revenue", "shop.sales_archive"]
    groups = "CREATE COMPUTE GROUP write_cg; CREATE COMPUTE GROUP query_cg; USE @write_cg"
    with start_node(database, attach, groups) as writer:
        writer.rows("CREATE SCHEMA lake.core_db; CREATE SCHEMA lake.report_db; CREATE SCHEMA lake.shop")
        for table in matching + others:
            writer.rows(f"CREATE TABLE lake.{table} AS SELECT range AS n FROM range(500)")
        assert int(writer.value(JOB)) == 1
        for table in matching + others:
            writer.rows(f"INSERT INTO lake.{table} FROM range(500, 1000)")
        writer.rows("CREATE SCHEMA lake.later; CREATE TABLE lake.later.sales_us AS SELECT range AS n FROM range(1000)")
        writer.rows("WAIT WARM UP JOB")

    s3.reset()
    reader = start_node(database, attach, "USE @query_cg")
    for table in [*matching, "later.sales_us"]:
        assert reader.value(f"SELECT sum(n) FROM lake.{table}") == 499_500
    assert s3.requests() == []
    for table in others:
        assert reader.value(f"SELECT sum(n) FROM lake.{table}") == 499_500
        assert len({request.path for request in s3.requests("GET", table.replace(".", "/"))}) == 2


def test_tpch_gives_the_same_rows_through_the_warm_cache(make_lake, s3, connect, start_node, tmp_path):
    lake = make_lake()
    lake.load_tpch(0.02)
    # With one thread, sums of doubles are added in one order.
    setup = [lake.attach_sql(), "LOAD tpch", "USE lake", "SET threads = 1"]
    with connect(":memory:", *setup, stoker=False) as plain:
        queries = [query for (query,) in rows(plain, "SELECT query FROM tpch_queries() ORDER BY query_nr")]
        expected = [rows(plain, query) for query in queries]
    assert len(expected) == 22
    assert all(expected)

    database = tmp_path / "main.duckdb"
    warm_up = "WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*') PROPERTIES ('sync_mode' = 'event_driven')"
    start_node(database, *setup, warm_up, "WAIT WARM UP JOB").close()
    s3.reset()
    reader = start_node(database, *setup)
    assert [reader.rows(query) for query in queries] == expected
    assert s3.requests() == []


def run_demo(name, *arguments):
    """Gives what it printed, having checked that it left no file behind."""
    # PostgreSQL may run as another user, who cannot enter pytest's directories.
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        command = [sys.executable, "-m", f"tools.demo.{name}", *arguments]
        output = subprocess.check_output(command, text=True, env=os.environ | {"TMPDIR": scratch})
        assert os.listdir(scratch) == []
    return output


def test_the_demo_shows_a_warm_first_query_and_a_refreshed_view():
    output = run_demo("warm_lake", "--scale", "0.01")
    cold, warmed = map(int, re.findall(r"ms +(\d+) requests", output))
    assert cold > warmed == 0
    assert re.search(r"│ +1999 │", output)
    assert "EVENT_DRIVEN (LOAD)" in output


def test_the_cluster_demo_shows_warm_readers_and_a_failover():
    output = run_demo("cluster")
    assert re.findall(r"ms +(\d+) requests", output) == ["0", "0", "0"]
    [(sales_before, holder), (sales_after, successor)] = re.findall(r"│ +(\d+) │ +\d+ │ (\S+) +│", output)
    assert (sales_before, sales_after) == ("500000", "1000000")
    assert holder != successor
