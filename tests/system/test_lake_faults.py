"""Lakes that fail, vanish or go back in time while Stoker follows them."""

import shutil

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.postgres import PASSWORD
from tools.servers.processes import wait_until

FOLLOW = """
    SET GLOBAL stoker_cache_local_files = true;
    CREATE COMPUTE GROUP readers;
    WARM UP COMPUTE GROUP readers FORCE ON TABLES (INCLUDE 'main.*') PROPERTIES ("sync_mode" = "event_driven")
"""


def table_names(connection):
    return [name for (name,) in rows(connection, "SELECT table_name FROM system.lake_tables")]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_following_a_sqlite_catalog_fails_no_other_commit(tmp_path, start_node, journal):
    attach = (
        f"ATTACH 'ducklake:sqlite:{tmp_path}/catalog.sqlite' AS lake "
        f"(DATA_PATH '{tmp_path}/data/', DATA_INLINING_ROW_LIMIT 0, META_JOURNAL_MODE '{journal}')"
    )
    writer = start_node(
        ":memory:", attach, "CREATE TABLE lake.t (k INT)", "SET ducklake_max_retry_count = 0", stoker=False
    )
    follower = start_node(":memory:", "SET GLOBAL stoker_poll_interval = '10 ms'", attach, FOLLOW)
    for number in range(40):
        writer.rows(f"INSERT INTO lake.t VALUES ({number})" if number % 5 else f"CREATE TABLE lake.t{number} (k INT)")
    follower.rows("WAIT WARM UP JOB")
    assert follower.value("SELECT count(*) FROM system.lake_files") == 32


def test_an_outage_shows_and_following_resumes_by_itself(make_lake, connect, postgres):
    attach = make_lake("postgres", remote=False).attach_sql()
    healthy = make_lake(remote=False).attach_sql("other")
    follower = connect(":memory:", attach, healthy, "CREATE TABLE lake.before AS SELECT 1", FOLLOW, "WAIT WARM UP JOB")

    postgres.stop()
    follower.execute("CREATE TABLE other.meanwhile AS SELECT 1")
    errors = dict(rows(follower, "SELECT database, error FROM system.lakes"))
    assert errors["lake"]
    assert PASSWORD not in errors["lake"]
    assert errors["other"] is None
    assert table_names(follower) == ["before", "meanwhile"]
    with pytest.raises(duckdb.Error, match="lake"):
        follower.execute("WAIT WARM UP JOB")

    postgres.start()
    warmed = "SELECT warmed_bytes FROM system.compute_groups WHERE name = 'readers'"
    connect(":memory:", attach, "CREATE TABLE lake.later AS SELECT 1", stoker=False)
    total = "SELECT sum(size_bytes) FROM system.lake_files"
    expected = value(connect(":memory:", attach), total) + value(follower, f"{total} WHERE database = 'other'")
    wait_until(lambda: value(follower, warmed) == expected, "the new table to be warmed")
    assert rows(follower, "SELECT DISTINCT error FROM system.lakes") == [(None,)]


def test_a_locked_catalog_shows_and_does_not_hold_up_closing(make_lake, connect, start_node):
    lake = make_lake("postgres", remote=False)
    follower = start_node(":memory:", lake.attach_sql(), "CREATE TABLE lake.t (k INT)", FOLLOW)
    locker = connect(":memory:", f"ATTACH '{lake.catalog}' AS pg", "BEGIN", stoker=False)
    locker.execute("CALL postgres_execute('pg', 'LOCK TABLE ducklake_snapshot')")
    wait_until(lambda: "lock timeout" in str(follower.value("SELECT error FROM system.lakes")), "the lock to show")
    follower.close()


def test_a_catalog_that_hangs_holds_up_no_statement_for_long(make_lake, connect, postgres):
    follower = connect(":memory:", make_lake("postgres", remote=False).attach_sql(), "CREATE TABLE lake.t (k INT)")
    assert table_names(follower) == ["t"]
    with postgres.frozen():
        assert value(follower, "SELECT error FROM system.lakes") == "the lake's catalog does not answer"
        assert table_names(follower) == ["t"]
    wait_until(lambda: value(follower, "SELECT error FROM system.lakes") is None, "the lake to recover")


def test_a_lake_can_be_detached_and_attached_while_it_is_followed(make_lake, connect, catalog_kind):
    lake = make_lake(catalog_kind, remote=False)
    follower = connect(":memory:", lake.attach_sql("lake0"), "CREATE TABLE lake0.t (k INT)", FOLLOW)
    identity = value(follower, "SELECT lake_id FROM system.lakes")
    for number in range(8):
        follower.execute(f"INSERT INTO lake{number}.t VALUES ({number}); DETACH lake{number}")
        follower.execute(lake.attach_sql(f"lake{number + 1}"))
    assert rows(follower, "SELECT database, lake_id, error FROM system.lakes") == [("lake8", identity, None)]
    follower.execute("WAIT WARM UP JOB")
    assert rows(
        follower, "SELECT DISTINCT cached_bytes = total_bytes FROM system.cached_tables WHERE compute_group = 'readers'"
    ) == [(True,)]
    follower.execute("DETACH lake8")
    assert table_names(follower) == []


def test_a_recreated_lake_is_another_lake(make_lake, connect, tmp_path):
    lake = make_lake(remote=False)
    follower = connect(":memory:", lake.attach_sql(), "CREATE TABLE lake.old AS SELECT 1", FOLLOW, "WAIT WARM UP JOB")
    identity = value(follower, "SELECT lake_id FROM system.lakes")
    follower.execute("DETACH lake")
    shutil.rmtree(tmp_path / "lake1")
    (tmp_path / "lake1").mkdir()
    follower.execute(f"{lake.attach_sql()}; CREATE TABLE lake.new AS FROM range(1000); WAIT WARM UP JOB")
    assert value(follower, "SELECT lake_id FROM system.lakes") != identity
    cached = "SELECT table_name, cached_bytes FROM system.cached_tables WHERE compute_group = 'readers'"
    assert rows(follower, cached) == rows(follower, "SELECT table_name, size_bytes FROM system.lake_files")
    assert table_names(follower) == ["new"]


@pytest.mark.parametrize("commits", [1, 3, 5])
def test_a_catalog_that_is_replaced_under_the_follower_is_read_again(make_lake, connect, postgres, commits):
    """The new history is shorter than the old one, as long, or longer."""
    lake = make_lake("postgres", remote=False)
    follower = connect(":memory:", lake.attach_sql(), *[f"CREATE TABLE lake.old{n} AS SELECT 1" for n in range(3)])
    assert len(table_names(follower)) == 3
    postgres.query("DROP SCHEMA public CASCADE; CREATE SCHEMA public", lake.catalog.removeprefix("postgres:"))
    assert "ducklake_snapshot" in value(follower, "SELECT error FROM system.lakes")

    creates = [f"CREATE TABLE lake.new{n} AS SELECT 1" for n in range(commits)]
    writer = connect(":memory:", lake.attach_sql(), *creates)
    wait_until(lambda: value(follower, "SELECT error FROM system.lakes") is None, "the lake to recover")
    for table in ("lakes", "lake_tables", "lake_files"):
        assert rows(follower, f"FROM system.{table}") == rows(writer, f"FROM system.{table}")
