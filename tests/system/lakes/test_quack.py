"""A lake whose catalog is on a quack server is followed like any other, though it has no transactions."""

import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import LOOPBACK, free_port, wait_until

TOKEN = "t0ken-for-tests"
TABLE = """
USE lake;
CREATE TABLE t AS SELECT range AS i FROM range(1000);
DELETE FROM t WHERE i >= 900;
"""
VIEW = "CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT sum(i) AS total FROM t; SYSTEM WAIT VIEW v"
FLUSH = "CALL ducklake_flush_inlined_data('lake')"


@pytest.fixture
def serve(start_node, tmp_path):
    """`serve()` starts a server on a new port, always of the same catalog. It gives the node and the ATTACH."""

    def start(*setup):
        address = f"quack:{LOOPBACK}:{free_port()}"
        serving = f"LOAD httpfs; LOAD quack; CALL quack_serve('{address}', token => '{TOKEN}')"
        options = f"DATA_PATH '{tmp_path}/data/', META_TOKEN '{TOKEN}'"
        attach = f"LOAD httpfs; LOAD quack; ATTACH 'ducklake:{address}' AS lake ({options})"
        return start_node(tmp_path / "catalog.db", *setup, serving, stoker=False), attach

    return start


def is_fresh(connection):
    return value(connection, "SELECT (FROM v) = (SELECT sum(i) FROM t)")


@pytest.mark.parametrize("setup", [(), ("LOAD ducklake",)], ids=["client_commits", "server_commits"])
def test_views_and_lookups_follow_another_clients_commits(serve, connect, setup):
    _, attach = serve(*setup)
    connection = connect(":memory:", attach, TABLE, VIEW, "CREATE LOOKUP INDEX ON t (i)")
    outsider = connect(":memory:", attach, stoker=False)
    join = "SELECT count(*) FROM range(-50, 50) p(i) JOIN t {} ON p.i = t.i"
    for write in (
        "INSERT INTO lake.t VALUES (-1)",
        "INSERT INTO lake.t FROM range(-40, -10)",
        "DELETE FROM lake.t WHERE i = 7",
        "UPDATE lake.t SET i = 5000 WHERE i = 8",
    ):
        outsider.execute(write)
        wait_until(lambda: is_fresh(connection), write)
        assert value(connection, join.format("FOR SYSTEM_TIME AS OF proctime()")) == value(
            outsider, f"USE lake; {join.format('')}"
        )
    assert rows(connection, "SELECT database, error FROM system.lakes") == [("lake", None)]


@pytest.mark.parametrize("stoker", [True, False], ids=["with_stoker", "alone"])
def test_one_statement_does_not_close_the_long_result_of_another(serve, connect, stoker):
    """When DuckLake passes alone, statements need no longer take turns."""
    connection = connect(":memory:", serve()[1], "CREATE TABLE lake.many AS FROM range(1)", stoker=stoker)
    # Inlined rows stand in for a long list of files.
    inlined = "INSERT INTO ducklake_inlined_data_1_1 SELECT range, 1, NULL, range FROM range(1, 100000)"
    connection.execute(f"FROM quack_query_by_name('__ducklake_metadata_lake', '{inlined}')")
    done = threading.Event()

    def poll():
        with connection.cursor() as other:
            while not done.is_set():
                rows(other, "FROM system.lakes" if stoker else "FROM lake.current_snapshot()")

    def counts():
        return {value(connection, "SELECT count(DISTINCT range) FROM lake.many") for _ in range(3 if stoker else 100)}

    with ThreadPoolExecutor() as threads:
        polling = threads.submit(poll)
        try:
            if stoker:
                assert counts() == {100000}
            else:
                with pytest.raises(duckdb.Error, match="Result has been closed"):
                    counts()
        finally:
            done.set()
    polling.result()


def test_a_checkpoint_beside_views_keeps_every_row(serve, connect):
    connection = connect(":memory:", serve()[1], TABLE, VIEW)
    for step in range(1, 3):
        connection.execute(f"DELETE FROM t WHERE i = {step}; INSERT INTO t VALUES (-{step}); CHECKPOINT lake")
        assert rows(connection, "SELECT count(i), min(i) FROM t") == [(900, -step)]
    assert is_fresh(connection.execute("SYSTEM WAIT VIEW v"))


def test_a_view_that_was_refreshed_in_the_midst_of_a_flush_catches_up(serve, connect):
    _, attach = serve()
    connection = connect(":memory:", attach, TABLE, "UPDATE t SET i = 5000 WHERE i = 8", VIEW)
    right = value(connection, "FROM v")
    flusher = connect(":memory:", attach, "BEGIN", f"{FLUSH[:-1]}, table_name => 't')", stoker=False)
    connection.execute("REFRESH MATERIALIZED VIEW v FORCE")
    # When this fails, quack has transactions, and LakeMetadata::HasTransactions can go.
    assert value(connection, "FROM v") != right
    flusher.execute("COMMIT")
    wait_until(lambda: value(connection, "FROM v") == right, "the view to catch up")


def test_the_lake_keeps_its_views_on_another_port_and_its_token_is_not_stored(serve, connect, tmp_path):
    server, attach = serve()
    connect(tmp_path / "store.db", attach, TABLE, VIEW).close()
    server.close()
    assert TOKEN.encode() not in (tmp_path / "store.db").read_bytes()
    connection = connect(tmp_path / "store.db", serve()[1], "USE lake; INSERT INTO t VALUES (-1); SYSTEM WAIT VIEW v")
    assert is_fresh(connection)
