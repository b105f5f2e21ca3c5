"""What plain DuckDB does, and executor/host/compat works around. When one of these fails, that code can go."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import duckdb
import pytest

from tools.servers.clients import DUCKDB_EXTENSIONS
from tools.servers.processes import wait_until


def test_an_interrupt_does_not_end_the_tries_of_a_request(connect, s3):
    """http_retries"""
    s3.put("n.csv", b"n\n1\n")
    connection = connect(":memory:", s3.secret_sql(), "SET http_timeout = 1; SET http_retries = 1", stoker=False)
    interrupter = threading.Thread(target=lambda: (wait_until(s3.requests), connection.interrupt()))
    with s3.stall():
        interrupter.start()
        with pytest.raises(duckdb.Error):
            connection.execute(f"FROM '{s3.url}/n.csv'")
        interrupter.join()
        assert len(s3.requests()) > 1


def test_overrides_wake_the_parser_of_autocomplete():
    """parser_overrides"""
    script = "SET allow_parser_override_extension = 'fallback';\nCREATE VIEW v AS SELECT 1;\nDROP MATERIALIZED VIEW v;"
    subprocess.run([DUCKDB_EXTENSIONS.parent / "bin/duckdb", "-bail"], input=script, text=True, check=True)


@pytest.mark.parametrize(
    ("statement", "byte"), [("SELECT * FROM t", 0x40000002), ("INSERT INTO t VALUES (1)", 0x40000001)]
)
def test_sqlite_locks_the_bytes_that_it_always_has(tmp_path, statement, byte):
    """sqlite_locks"""
    path = tmp_path / "catalog.sqlite"
    take = f"import fcntl; fcntl.lockf(open('{path}', 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, {byte})"
    with closing(sqlite3.connect(path, isolation_level=None)) as catalog:
        catalog.executescript("CREATE TABLE t (i); BEGIN")
        assert subprocess.run([sys.executable, "-c", take], check=False).returncode == 0
        catalog.execute(statement).fetchall()
        assert (
            b"BlockingIOError" in subprocess.run([sys.executable, "-c", take], check=False, capture_output=True).stderr
        )
