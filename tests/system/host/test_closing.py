"""A stop ends background work promptly, whatever that work is waiting for."""

import itertools
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tools.servers.processes import wait_until

PYTHON_REFRESH = """
import atexit, threading
from tools.servers.clients import connect

def use_stoker_at_exit():
    if still_open:
        print(len(connection.execute("SHOW MATERIALIZED VIEWS").fetchall()))

def slow(n: int) -> int:
    called.set()
    return sum(range(1000))

atexit.register(use_stoker_at_exit)
called, still_open = threading.Event(), True
connection = connect()
connection.create_function("slow", slow, ["BIGINT"], "BIGINT")
query = "SELECT sum(slow(n)) AS s FROM range(1e12::BIGINT) t(n)"
connection.execute(f"CREATE MATERIALIZED VIEW v REFRESH MANUAL EMPTY AS {query}")
connection.execute("SYSTEM REFRESH VIEW v")
called.wait()
"""


@pytest.mark.parametrize(
    ("ending", "output"), [("", "1\n"), ("raise SystemExit", "1\n"), ("still_open = False; connection.close()", "")]
)
def test_python_exits_while_a_refresh_calls_a_python_function(ending, output):
    command = [sys.executable, "-c", PYTHON_REFRESH + ending]
    host = subprocess.run(command, timeout=120, check=False, capture_output=True, text=True)
    assert (host.returncode, host.stdout, host.stderr) == (0, output, "")


@pytest.mark.parametrize(
    ("method", "work"),
    [
        ("GET", "SYSTEM REFRESH VIEW lake.v"),
        ("PUT", "SYSTEM REFRESH VIEW lake.v"),
        ("GET", "CREATE COMPUTE GROUP g; WARM UP COMPUTE GROUP g WITH TABLE lake.t"),
        ("GET", "CREATE LOOKUP INDEX ON lake.t (i) WITH ('lookup.cache' = 'FULL')"),
    ],
    ids=["a refresh reads", "a refresh writes", "a job", "an index"],
)
def test_a_stalled_request_is_not_tried_again_after_close(connect, make_lake, s3, method, work):
    connection = connect(
        ":memory:", make_lake().attach_sql(inlining=True), "CREATE TABLE lake.t AS FROM range(100) r(i)"
    )
    connection.execute("CREATE MATERIALIZED VIEW lake.v REFRESH MANUAL EMPTY AS FROM lake.t; SYSTEM WAIT VIEW lake.v")
    connection.execute("SET GLOBAL http_timeout = 4")
    s3.reset()
    with s3.stall(method=method):
        connection.execute(work)
        wait_until(lambda: s3.requests(method))
        connection.close()
        assert len(s3.requests(method)) == 1


@pytest.mark.parametrize("store", ["", "store"])
def test_a_frozen_postgres_does_not_hold_close(connect, start_node, make_lake, postgres, tmp_path, store):
    setup = [f"ATTACH '{postgres.create_database()}' AS store (TYPE postgres)", f"SET stoker_store = '{store}'"]
    lake = make_lake("postgres", remote=False)
    connection = connect(tmp_path / "db.duckdb", lake.attach_sql(), *setup, "SET stoker_role = 'worker'")
    connection.execute("CREATE TABLE lake.t AS SELECT 1 AS i")
    connection.execute("CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS FROM lake.t")
    with postgres.frozen():
        wait_until(lambda: postgres_has_unread_request(postgres))
        closing = threading.Thread(target=connection.close)
        closing.start()
        closing.join(timeout=60)
        assert not closing.is_alive()
    other = start_node(stoker=False)
    wait_until(lambda: can_attach(other, tmp_path / "db.duckdb"), "the file to be released")


def postgres_has_unread_request(postgres):
    with open("/proc/net/tcp") as table:
        sockets = [line.split() for line in table][1:]
    return any(int(each[1].split(":")[1], 16) == postgres.port and int(each[4].split(":")[1], 16) for each in sockets)


def can_attach(node, path):
    try:
        return node.rows(f"ATTACH '{path}' AS db") == []
    except duckdb.IOException:
        return False


def test_a_drop_ends_although_the_background_work_restarts_under_it(connect, tmp_path):
    connection = connect(tmp_path / "db.duckdb")
    done = threading.Event()

    def restart(session):
        for turn in itertools.takewhile(lambda _: not done.wait(0.01), itertools.count()):
            session.execute(f"SET stoker_cache_directory = '{tmp_path}/cache{turn}'")

    for name in "abcdefgh":
        connection.execute(f"CREATE MATERIALIZED VIEW {name} REFRESH EVERY 1 DAY AS SELECT 1 AS i")
    with ThreadPoolExecutor() as threads:
        restarts = threads.submit(restart, connection.cursor())
        try:
            for name in "abcdefgh":
                connection.execute(f"DROP TABLE {name}")
        finally:
            done.set()
        restarts.result()
    assert connection.execute("SHOW TABLES").fetchall() == []
