"""Stoker as a guest: whatever the host does with its process or its connections, nothing hangs or crashes."""

import subprocess
import sys
import threading

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

ENDLESS_VIEW = """CREATE MATERIALIZED VIEW endless EMPTY
    AS SELECT count(*) FROM range(1e15::BIGINT) t(n) WHERE hash(n) = 0;
    SYSTEM REFRESH VIEW endless"""
RUNNING = "SELECT count(*) FROM system.execution_queue WHERE state = 'running'"

BUSY_HOST = f"""
import os, sys, threading
from tools.servers.clients import connect, value
from tools.servers.processes import wait_until

def open_busy():
    connection = connect(sys.argv[1], {ENDLESS_VIEW!r})
    wait_until(lambda: value(connection, {RUNNING!r}))
    return connection
"""


@pytest.mark.parametrize(
    "ending",
    [
        pytest.param("connection = open_busy()", id="returning with the connection open"),
        pytest.param("connection = open_busy(); import ctypes; ctypes.PyDLL(None).exit(0)", id="C's exit"),
        pytest.param(
            "kept = []; thread = threading.Thread(target=lambda: kept.append(open_busy())); thread.start(); "
            "thread.join(); assert kept",
            id="a connection opened by another thread",
        ),
        pytest.param(
            "connection = open_busy(); import multiprocessing; "
            "child = multiprocessing.get_context('fork').Process(target=print); child.start(); child.join(); "
            "assert child.exitcode == 0; connection.close()",
            id="a forked child",
        ),
    ],
)
def test_a_host_exits_cleanly_in_the_middle_of_a_refresh(ending, tmp_path):
    host = subprocess.run([sys.executable, "-c", BUSY_HOST + ending, tmp_path / "db.duckdb"], timeout=120, check=False)
    assert host.returncode == 0


def test_closing_the_last_connection_ends_the_work_and_releases_the_file(connect, start_node, tmp_path):
    path = tmp_path / "db.duckdb"
    first = connect(path, ENDLESS_VIEW)
    second = connect(path)
    wait_until(lambda: value(first, RUNNING))
    first.close()
    assert value(second, RUNNING) == 1
    second.close()
    assert start_node(path, stoker=False).value("SELECT count(*) FROM endless") == 0


def test_a_wait_can_be_interrupted(connect):
    connection = connect(":memory:", ENDLESS_VIEW)
    ended = threading.Event()

    def interrupt():
        while not ended.wait(0.05):
            connection.interrupt()

    interrupter = threading.Thread(target=interrupt)
    interrupter.start()
    try:
        with pytest.raises(duckdb.InterruptException):
            connection.execute("SYSTEM WAIT VIEW endless")
    finally:
        ended.set()
        interrupter.join()
    assert rows(connection, "SELECT 42") == [(42,)]


def test_two_databases_in_one_process_keep_their_own_definitions(connect, tmp_path):
    first = connect(tmp_path / "first.duckdb", "CREATE EXECUTION POOL only_here WITH MAX_CONCURRENCY = 1")
    second = connect(tmp_path / "second.duckdb")
    query = "SELECT count(*) FROM system.execution_pools WHERE name = 'only_here'"
    assert (value(first, query), value(second, query)) == (1, 0)
    second.close()
    assert value(first, query) == 1


def test_a_statement_runs_with_one_thread_and_again_when_prepared(connect):
    connection = connect(":memory:", "SET threads = 1", "CREATE TABLE numbers AS FROM range(3) t(n)")
    connection.execute("CREATE MATERIALIZED VIEW log REFRESH APPEND AS SELECT count(*) AS n FROM numbers")
    connection.executemany("REFRESH MATERIALIZED VIEW log", [[], []])
    assert rows(connection, "FROM log") == [(3,)] * 3


@pytest.mark.parametrize(
    "failing",
    ["CREATE EXECUTION POOL", "DROP EXECUTION POOL missing", "CREATE MATERIALIZED VIEW v AS FROM missing"],
)
def test_an_error_of_ours_does_not_stop_the_closing_checkpoint(connect, tmp_path, failing):
    connection = connect(tmp_path / "db.duckdb", "CREATE TABLE numbers AS SELECT 1")
    with pytest.raises(duckdb.Error):
        connection.execute(failing)
    connection.close()
    assert not (tmp_path / "db.duckdb.wal").exists()
