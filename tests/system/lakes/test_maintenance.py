"""DuckLake's maintenance gives the right rows, and succeeds, whoever commits meanwhile."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tools.servers.clients import rows, value

TABLE = """
USE lake;
CREATE TABLE t AS SELECT range AS i FROM range(1000);
DELETE FROM t WHERE i >= 900;
"""
VIEWS = "".join(f"CREATE MATERIALIZED VIEW v{n} REFRESH ON COMMIT AS SELECT count(i) AS n FROM t;" for n in range(5))


def test_a_checkpoint_beside_views_brings_no_deleted_row_back(make_lake, connect, catalog_kind):
    connection = connect(":memory:", make_lake(catalog_kind, remote=False).attach_sql(inlining=True), TABLE, VIEWS)
    for deleted in range(1, 4):
        connection.execute(f"DELETE FROM t WHERE i = {deleted}; CHECKPOINT lake")
        assert value(connection, "SELECT count(i) FROM t") == 900 - deleted
    connection.execute("SYSTEM WAIT VIEW v0")
    assert value(connection, "FROM v0") == 897


def test_a_flush_in_a_transaction_commits_after_another_process_has_refreshed_a_view(make_lake, connect):
    attach = make_lake("postgres", remote=False).attach_sql(inlining=True)
    connection = connect(":memory:", attach, TABLE, VIEWS.partition(";")[0], "SYSTEM WAIT VIEW v0; SYSTEM STOP VIEW v0")
    connection.execute("DELETE FROM t WHERE i = 1; INSERT INTO t VALUES (-1); BEGIN")
    assert rows(connection, "CALL ducklake_flush_inlined_data('lake')") == [("main", "t", 1)]
    # This database's own refreshes wait for the transaction, so only another's can race with it.
    other = connect(":memory:", attach, "REFRESH MATERIALIZED VIEW lake.v0 FORCE")
    assert value(other, "FROM lake.v0") == 900
    connection.execute("COMMIT")
    assert value(connection, "SELECT count(i) FROM t") == 900


def test_maintenance_is_not_starved_by_a_writer_that_always_conflicts(make_lake, connect, start_node, catalog_kind):
    attach = make_lake(catalog_kind, remote=False).attach_sql(inlining=True)
    connection = connect(":memory:", attach, TABLE, "CREATE TABLE hot AS SELECT 0 AS n")
    if catalog_kind == "duckdb":
        write = connection.cursor().execute
    else:
        # On several threads, DuckDB reads SQLite outside its own transaction.
        write = start_node(":memory:", attach, "SET threads = 1", stoker=False).rows
    began, stop = threading.Event(), threading.Event()

    def keep_updating():
        updates = 0
        while not stop.is_set():
            try:
                write("UPDATE lake.hot SET n = n + 1")
                updates += 1
                began.set()
            except duckdb.Error as error:
                assert "conflict" in str(error).lower() or "locked" in str(error)
        return updates

    with ThreadPoolExecutor() as threads:
        updating = threads.submit(keep_updating)
        try:
            assert began.wait(90)
            for _ in range(2):
                connection.execute("CHECKPOINT lake")
                connection.execute("CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)")
        finally:
            stop.set()
    assert updating.result() > 0
    assert rows(connection, "SELECT count(i) FROM t") == [(900,)]
    if catalog_kind != "postgres":
        # There the writer, which has no Stoker, can overlook its own conflict with a rewrite.
        assert rows(connection, "FROM hot") == [(updating.result(),)]


CALLS = [
    "CALL ducklake_flush_inlined_data('lake')",
    "CALL ducklake_flush_inlined_data('lake', table_name => 'missing')",
    "CALL ducklake_flush_inlined_data('memory')",
    "CALL ducklake_merge_adjacent_files('lake', max_compacted_files => 0)",
    "SELECT files_created, table_name FROM lake.merge_adjacent_files()",
    "CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 0.01)",
    "SELECT * EXCLUDE snapshot_time FROM ducklake_expire_snapshots('lake', versions => [1, 2])",
    "DESCRIBE FROM ducklake_expire_snapshots('lake', older_than => now())",
    "SELECT count(*) FROM lake.snapshots()",
    "PREPARE clean AS SELECT count(path) FROM ducklake_cleanup_old_files('lake', cleanup_all => $1)",
    "EXECUTE clean(true)",
    "EXECUTE clean(true)",
    "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)",
]


def test_maintenance_calls_give_ducklakes_own_results_and_errors(connect, tmp_path):
    def outcomes(stoker):
        # With no write-ahead log, and after USE, the caller's own reading must not block the call.
        attach = f"ATTACH 'ducklake:sqlite:{tmp_path}/{stoker}.sqlite' AS lake (DATA_PATH '{tmp_path}/{stoker}/')"
        load = "INSERT INTO t VALUES (-1); INSERT INTO t FROM range(50)"
        connection = connect(":memory:", attach, TABLE, load, stoker=stoker)
        for call in CALLS:
            try:
                yield rows(connection, call), connection.description
            except duckdb.Error as error:
                yield type(error), str(error).split("\n\nLINE")[0]

    assert list(outcomes(stoker=True)) == list(outcomes(stoker=False))


def test_a_maintenance_call_has_the_sessions_settings(make_lake, connect):
    connection = connect(":memory:", make_lake(remote=False).attach_sql(), "CREATE TABLE lake.t (i BIGINT)")
    connection.execute("INSERT INTO lake.t FROM range(5000);" * 2 + "SET SESSION ducklake_target_file_size = '1KB'")
    assert not rows(connection, "CALL ducklake_merge_adjacent_files('lake')")
    connection.execute("RESET SESSION ducklake_target_file_size")
    assert rows(connection, "CALL ducklake_merge_adjacent_files('lake')") == [("main", "t", 2, 1)]


@pytest.mark.parametrize("rewrite", ["CHECKPOINT lake", "CALL ducklake_rewrite_data_files('lake')"])
def test_a_rewrite_keeps_the_bounds_of_a_column_that_is_null_in_one_file(make_lake, connect, catalog_kind, rewrite):
    """Stock DuckLake misses the rows. Once it does not, the remedy can go."""
    work = f"""CREATE TABLE lake.t AS SELECT range AS i, NULL::INTEGER AS k, NULL::TEXT AS s FROM range(20);
        INSERT INTO lake.t SELECT range, range % 6, 'it''s {{' || range % 6 FROM range(20, 1000);
        DELETE FROM lake.t WHERE i >= 50; {rewrite}; INSERT INTO lake.t VALUES (0, 3, 'it''s {{3')"""
    counts = "SELECT (SELECT count(*) FROM lake.t WHERE k = 5), (SELECT count(*) FROM lake.t WHERE s > 'it''s {4')"
    for stoker, found in [(False, 0), (True, 5)]:
        attach = make_lake(catalog_kind, remote=False).attach_sql(inlining=True)
        assert rows(connect(":memory:", attach, work, stoker=stoker), counts) == [(found, found)]


@pytest.mark.parametrize("flush", ["CHECKPOINT lake", "BEGIN; CALL ducklake_flush_inlined_data('lake'); COMMIT"])
def test_tables_are_flushed_one_at_a_time(make_lake, connect, s3, flush):
    """Two that end together corrupt DuckLake's heap."""
    tables = "; ".join(f"CREATE TABLE lake.t{n} (i INTEGER); INSERT INTO lake.t{n} VALUES ({n})" for n in range(8))
    s3.set_delay(30)
    connection = connect(":memory:", make_lake().attach_sql(inlining=True), "SET threads = 4", tables)
    s3.reset()
    connection.execute(flush)
    assert [put.at_once for put in s3.requests("PUT")] == [1] * 8
    assert value(connection, "FROM lake.t7") == 7


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT max(i + 0) FROM lake.t",
        "SYSTEM START VIEW lake.v; SYSTEM WAIT VIEW lake.v; FROM lake.v",
        "CREATE MATERIALIZED VIEW w REFRESH ON COMMIT APPEND AS SELECT max(i + 0) AS top FROM lake.t; FROM w",
    ],
    ids=["a query", "a refresh", "a new view"],
)
def test_a_process_recovers_from_anothers_flush_after_an_alter(make_lake, connect, kind, query):
    attach = make_lake(kind, remote=False).attach_sql(inlining=True)
    rows_in_two_shapes = """CREATE TABLE lake.t AS FROM range(1000) r(i); INSERT INTO lake.t VALUES (-1);
        ALTER TABLE lake.t ADD COLUMN j INTEGER; INSERT INTO lake.t VALUES (-2, 0)"""
    view = "CREATE MATERIALIZED VIEW lake.v REFRESH INCREMENTAL ON COMMIT AS SELECT max(i) AS top FROM lake.t"
    reader = connect(":memory:", attach, rows_in_two_shapes, view, "SYSTEM STOP VIEW lake.v")
    assert value(reader, "SELECT min(i + 0) FROM lake.t") == -2
    flush = "CALL ducklake_flush_inlined_data('lake'); INSERT INTO lake.t VALUES (5000, 0)"
    connect(":memory:", attach, flush, stoker=False)
    if "VIEW" not in query:
        with contextlib.suppress(duckdb.Error):
            rows(reader, query)
    assert value(reader, query) == 5000


@pytest.fixture
def sqlite_flusher(make_lake, start_node):
    """The statement that attaches a lake with an inlined row, and a function by which another process flushes it."""
    attach = make_lake("sqlite", remote=False).attach_sql(inlining=True)
    # With a single file the fault does not show.
    tables = """CREATE TABLE lake.u (i INTEGER); CREATE TABLE lake.t AS FROM range(50) r(n);
        INSERT INTO lake.t FROM range(50, 100); INSERT INTO lake.t VALUES (1)"""
    other = start_node(":memory:", attach, tables, stoker=False)
    return attach, lambda: other.rows("CALL ducklake_flush_inlined_data('lake', table_name => 't')")


@pytest.mark.parametrize(("stoker", "total"), [(True, 4951), (False, 4950)], ids=["Stoker", "stock"])
def test_a_transaction_on_sqlite_keeps_the_rows_that_are_flushed_meanwhile(connect, sqlite_flusher, stoker, total):
    attach, flush = sqlite_flusher
    reader = connect(":memory:", "SET threads = 2", attach, stoker=stoker)
    rows(reader, "BEGIN; FROM lake.u")
    flush()
    assert value(reader, "SELECT sum(n) FROM lake.t") == total


def test_a_refresh_on_sqlite_keeps_the_rows_that_are_flushed_meanwhile(connect, sqlite_flusher):
    attach, flush = sqlite_flusher
    connection = connect(":memory:", "SET threads = 2", attach)
    connection.create_function("flush", lambda: len(flush()), [], "BIGINT", side_effects=True)
    connection.execute(
        "CREATE MATERIALIZED VIEW lake.v AS SELECT sum(n) AS total FROM lake.t WHERE n + 1 >= (SELECT flush())"
    )
    assert value(connection, "FROM lake.v") == 4951
    assert value(connection, "SELECT bool_and(filename LIKE '%.parquet') FROM lake.t")
