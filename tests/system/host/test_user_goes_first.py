"""What works without Stoker works with it: background work gives way to the user, and still gets done."""

import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

WAL = ", META_JOURNAL_MODE 'WAL'"
JOURNALS = [pytest.param("", id="default journal"), pytest.param(WAL, id="WAL")]


def counting_view(database):
    return (
        f"CREATE TABLE {database}.t AS FROM range(1000) r(i); "
        f"CREATE MATERIALIZED VIEW {database}.v REFRESH ON COMMIT AS SELECT count(*) AS n FROM {database}.t"
    )


def assert_fresh_with_no_failure(connection, database):
    connection.execute(f"SYSTEM WAIT VIEW {database}.v")
    assert value(connection, f"FROM {database}.v") == value(connection, f"SELECT count(*) FROM {database}.t")
    assert rows(connection, "SELECT error FROM system.execution_history WHERE outcome = 'failed'") == []


def after_each_insert(connection, database, statement, rounds=5):
    """The pauses spread the statement over the first 20 ms of the refresh that the insert starts."""
    for turn in range(rounds):
        connection.execute(f"INSERT INTO {database}.t VALUES ({turn})")
        time.sleep(turn % 5 * 0.005)
        connection.execute(statement)


@pytest.fixture(params=["file", "lake"], name="attach")
def attach_db_sql(request, make_lake, tmp_path):
    if request.param == "file":
        return f"ATTACH '{tmp_path}/db.duckdb' AS db"
    return make_lake(remote=False).attach_sql("db", inlining=True)


@pytest.fixture
def sqlite_lake(connect, tmp_path):
    def attach(journal):
        path = f"ducklake:sqlite:{tmp_path}/catalog.sqlite"
        return connect(
            ":memory:", f"ATTACH '{path}' AS lake (DATA_PATH '{tmp_path}/data'{journal})", counting_view("lake")
        )

    return attach


@pytest.mark.parametrize(
    "statement",
    ["CHECKPOINT", "FORCE CHECKPOINT db", "UPDATE t SET i = i + 1; CHECKPOINT db", "EXECUTE prepared"],
)
def test_a_checkpoint_right_after_an_insert_succeeds(connect, tmp_path, statement):
    connection = connect(tmp_path / "db.duckdb", counting_view("db"), "PREPARE prepared AS FROM checkpoint()")
    after_each_insert(connection, "db", statement)
    assert_fresh_with_no_failure(connection, "db")


def test_a_tasks_run_does_not_make_an_old_reader_fail_a_checkpoint(connect, tmp_path):
    connection = connect(tmp_path / "db.duckdb", "CREATE TABLE t (i INTEGER)")
    connection.execute("CREATE TASK note EVERY 1000 YEAR AS INSERT INTO t VALUES (1)")
    reader = connection.cursor()
    rows(reader, "BEGIN; FROM t")
    connection.execute("EXECUTE TASK note; CHECKPOINT")
    assert (rows(connection, "FROM t"), rows(reader, "FROM t")) == ([(1,)], [])


def test_a_refresh_does_not_make_an_old_reader_fail_a_checkpoint(connect, tmp_path):
    connection = connect(tmp_path / "db.duckdb", counting_view("db"))
    reader = connection.cursor()
    rows(reader, "BEGIN; FROM t")
    connection.execute("INSERT INTO t VALUES (1); SYSTEM WAIT VIEW v; CHECKPOINT")
    assert (value(connection, "FROM v"), value(reader, "FROM v")) == (1001, 1000)


def test_a_database_can_be_attached_again_right_after_an_insert(connect, attach):
    connection = connect(":memory:", attach, counting_view("db"))
    after_each_insert(connection, "db", f"DETACH db; {attach}")
    assert_fresh_with_no_failure(connection, "db")


def test_a_refresh_whose_database_left_while_it_was_queued_waits_for_it(connect, attach):
    connection = connect(":memory:", attach, counting_view("db"))
    status = "SELECT status FROM system.view_refreshes"
    connection.execute("ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 0; INSERT INTO db.t VALUES (1)")
    wait_until(lambda: value(connection, status) == "Queued")
    connection.execute("DETACH db")
    with pytest.raises(duckdb.Error):
        connection.execute("SYSTEM WAIT VIEW db.v")
    connection.execute("ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 1")
    wait_until(lambda: value(connection, status) == "WaitingForDatabase")
    connection.execute(attach)
    assert_fresh_with_no_failure(connection, "db")


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        ("file", "CHECKPOINT file"),
        ("file", "DETACH file; {file}"),
        ("file", "ALTER DATABASE file SET ALIAS TO other; ALTER DATABASE other SET ALIAS TO file"),
        ("lake", "DETACH lake; {lake}"),
        ("lake", "CHECKPOINT lake"),
        ("lake", "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)"),
    ],
)
def test_an_endless_refresh_gives_way_and_spends_no_retry(connect, make_lake, tmp_path, source, statement):
    attach = {"file": f"ATTACH '{tmp_path}/file.duckdb'", "lake": make_lake(remote=False).attach_sql(inlining=True)}
    connection = connect(":memory:", *attach.values(), f"CREATE TABLE {source}.t AS SELECT 1 AS i")
    sizes = [10**15]
    connection.create_function("size", lambda i: sizes.pop() if sizes else 5, ["INT"], "BIGINT", side_effects=True)
    connection.execute(
        f"""CREATE MATERIALIZED VIEW lake.v REFRESH EVERY 1000 YEAR SETTINGS refresh_retries = 0 EMPTY
            AS SELECT count(*) AS n FROM {source}.t, range(size(i)); SYSTEM REFRESH VIEW lake.v"""
    )
    wait_until(lambda: not sizes, "the refresh to begin")
    connection.execute(statement.format(**attach))
    wait_until(lambda: rows(connection, "FROM lake.v") == [(5,)], "the refresh to run again")
    assert rows(connection, "SELECT retry, failures FROM system.view_refreshes") == [(0, 0)]


def test_a_detached_file_is_free_for_another_process_at_once(connect, start_node, tmp_path):
    attach = f"ATTACH '{tmp_path}/db.duckdb' AS db"
    connection, other = connect(":memory:", attach, counting_view("db")), start_node(stoker=False)
    for turn in range(10):
        connection.execute(f"INSERT INTO db.t VALUES ({turn}); DETACH db")
        other.rows(f"{attach}; DETACH db")
        connection.execute(attach)


@pytest.mark.parametrize("journal", JOURNALS)
def test_no_insert_into_a_sqlite_lake_fails(sqlite_lake, tmp_path, journal):
    connection = sqlite_lake(journal)
    after_each_insert(connection, "lake", "FROM lake.t LIMIT 0", rounds=10 if journal else 30)
    connection.execute("USE lake")
    connection.executemany("INSERT INTO t VALUES (?)", [[1], [2], [3]])
    assert_fresh_with_no_failure(connection, "lake")
    connection.close()
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as catalog:
        catalog.execute("BEGIN EXCLUSIVE")


@pytest.mark.parametrize(
    ("journal", "first"), [(WAL, "INSERT INTO lake.t VALUES (0)"), (WAL, "FROM lake.t"), ("", "FROM lake.t")]
)
def test_no_long_transaction_on_a_sqlite_lake_fails_and_they_do_not_starve_a_view(sqlite_lake, journal, first):
    connection = sqlite_lake(journal)

    def transact_and_look():
        connection.execute("BEGIN")
        rows(connection, first)
        time.sleep(0.2)
        connection.execute("INSERT INTO lake.t VALUES (1)")
        return value(connection, "FROM lake.v")

    seen = set()
    deadline = time.monotonic() + 90
    while len(seen) < 2:
        assert time.monotonic() < deadline
        seen.add(transact_and_look())
        connection.execute("COMMIT")
    assert_fresh_with_no_failure(connection, "lake")


@pytest.fixture
def neighbour(start_node, tmp_path):
    """Another process on the SQLite lake, without Stoker."""
    return lambda: start_node(":memory:", f"ATTACH 'ducklake:sqlite:{tmp_path}/catalog.sqlite' AS lake", stoker=False)


def test_without_a_log_a_refresh_does_not_fail_a_transaction_of_another_process(sqlite_lake, neighbour, tmp_path):
    connection, other = sqlite_lake(""), neighbour()
    connection.execute("SYSTEM STOP VIEW lake.v; INSERT INTO lake.t VALUES (1)")
    other.rows("BEGIN; FROM lake.t")
    connection.execute("SYSTEM START VIEW lake.v")
    # A commit that waits for readers makes new ones wait.
    read = f"import sqlite3; sqlite3.connect('{tmp_path}/catalog.sqlite', timeout=0).execute('PRAGMA schema_version')"
    command = [sys.executable, "-c", read]
    wait_until(lambda: b"locked" in subprocess.run(command, check=False, capture_output=True).stderr)
    other.rows("INSERT INTO lake.t VALUES (1); COMMIT")
    connection.execute("SYSTEM WAIT VIEW lake.v")
    assert value(connection, "FROM lake.v") == 1002


def test_without_a_log_a_long_refresh_gives_way_to_another_process(sqlite_lake, neighbour):
    connection, other = sqlite_lake(""), neighbour()
    started = threading.Event()
    connection.create_function("note", lambda i: started.set() or i, ["BIGINT"], "BIGINT", side_effects=True)
    query = "SELECT max(n) AS n FROM range(1e13::BIGINT) r(n), (SELECT max(note(i)) AS m FROM lake.t) WHERE n % 7 < m"
    connection.execute(f"CREATE MATERIALIZED VIEW w REFRESH MANUAL EMPTY AS {query}; SYSTEM REFRESH VIEW w")
    started.wait()
    other.rows("INSERT INTO lake.t VALUES (1)")
    assert value(connection, "SELECT failures FROM system.view_refreshes WHERE view = 'w'") == 0


def test_a_sqlite_transaction_that_has_only_read_may_wait_for_a_view(sqlite_lake):
    connection = sqlite_lake(WAL)
    rows(connection, "BEGIN; FROM lake.t")
    other = connection.cursor()
    other.execute("INSERT INTO lake.t VALUES (1)")
    connection.execute("SYSTEM WAIT VIEW lake.v")
    assert (value(connection, "FROM lake.v"), value(other, "FROM lake.v")) == (1000, 1001)


def test_a_wait_for_work_that_its_own_transaction_keeps_out_is_refused(connect, make_lake):
    connection = connect(":memory:", make_lake(remote=False).attach_sql(inlining=True), counting_view("lake"))
    connection.execute("BEGIN; CALL ducklake_expire_snapshots('lake', older_than => '2000-01-01')")
    connection.cursor().execute("INSERT INTO lake.t VALUES (1)")
    waiting_for = "SELECT waiting_for FROM system.view_refreshes"
    wait_until(lambda: value(connection.cursor(), waiting_for) == "a user's maintenance of lake")
    with pytest.raises(duckdb.BinderException, match="maintenance of lake, which is this one"):
        connection.execute("SYSTEM WAIT VIEW lake.v")
    connection.execute("ROLLBACK; BEGIN; CALL ducklake_cleanup_old_files('lake')")
    with pytest.raises(duckdb.BinderException, match="on another connection of this thread"):
        connection.cursor().execute("REFRESH MATERIALIZED VIEW lake.v FORCE")
    connection.execute("COMMIT")
    assert_fresh_with_no_failure(connection, "lake")


def test_deleting_orphans_during_a_refresh_leaves_the_view_readable(connect, make_lake, catalog_kind):
    connection = connect(":memory:", make_lake(catalog_kind, remote=False).attach_sql(), counting_view("lake"))
    cleanup = "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)"
    after_each_insert(connection, "lake", f"{cleanup}; FROM lake.v", rounds=4)
    assert_fresh_with_no_failure(connection, "lake")


def test_two_sessions_can_claim_one_lake_at_once(connect, make_lake):
    connection = connect(":memory:", make_lake(remote=False).attach_sql(inlining=True), counting_view("lake"))
    claim = "BEGIN; CALL ducklake_cleanup_old_files('lake', cleanup_all => true)"
    first, second = connection.cursor(), connection.cursor()
    first.execute(claim)
    connection.execute("INSERT INTO lake.t VALUES (1)")
    second.execute(claim)
    first.execute("COMMIT")
    second.execute("COMMIT")
    assert_fresh_with_no_failure(connection, "lake")


def test_definitions_can_be_stored_while_another_session_checkpoints(connect, tmp_path):
    connection = connect(tmp_path / "db.duckdb", "CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1")
    done = threading.Event()

    def alter(session):
        try:
            for slots in range(2, 22):
                session.execute(f"ALTER EXECUTION POOL p SET MAX_CONCURRENCY = {slots}")
        finally:
            done.set()

    altering = threading.Thread(target=alter, args=[connection.cursor()])
    altering.start()
    try:
        wait_until(lambda: connection.execute("CHECKPOINT") and done.is_set())
    finally:
        altering.join()
    assert value(connection, "SELECT max_concurrency FROM system.execution_pools WHERE name = 'p'") == 21
