"""Faults in DuckLake that background work would bring on. Each runs in a process of its own, since it could crash."""

import os
import subprocess
import sys

import duckdb
import pytest

from tools.servers.processes import wait_until

# So that reading freed memory fails every time.
OVERWRITE_WHAT_IS_FREED = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_PERTURB_": "165"}
PROLOGUE = """
import sys, duckdb
from tools.servers.clients import connect, rows
path, attach = sys.argv[1:]
connection = connect(path, attach, "CREATE TABLE lake.t AS FROM range(5) t(n); CREATE TABLE lake.log (n INTEGER)")

def uncache_schema():
    # An expired snapshot's schema leaves DuckLake's cache, even if the newest snapshot shares it.
    with connection.cursor() as other:
        rows(other, "INSERT INTO lake.log VALUES (1); CALL ducklake_expire_snapshots('lake', older_than => now())")
"""


@pytest.fixture
def run(make_lake, tmp_path):
    def run_script(script):
        arguments = [tmp_path / "db.duckdb", make_lake(remote=False).attach_sql()]
        command = [sys.executable, "-c", PROLOGUE + script, *arguments]
        subprocess.run(command, env=os.environ | OVERWRITE_WHAT_IS_FREED, timeout=60, check=True)

    return run_script


def test_a_database_closes_and_reopens_after_a_commit_has_lost_a_conflict(run):
    run("""
connection.execute("CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1; BEGIN; INSERT INTO lake.t VALUES (5)")
with connection.cursor() as other:
    other.execute("DROP TABLE lake.t")
try:
    connection.execute("COMMIT")
    sys.exit("the commit should have failed")
except duckdb.TransactionException:
    connection.close()
assert rows(connect(path, attach), "SELECT count(*) FROM system.execution_pools WHERE name = 'p'") == [(1,)]
""")


def test_a_view_is_created_though_its_schema_leaves_the_cache_meanwhile(run):
    run("""
from concurrent.futures import ThreadPoolExecutor
import os
pipe = path + ".pipe"
os.mkfifo(pipe)
query = f"FROM read_csv('{pipe}', columns = {{'n': 'INTEGER'}}, auto_detect = false, header = false)"
with ThreadPoolExecutor() as threads:
    creating = threads.submit(rows, connection.cursor(), f"CREATE MATERIALIZED VIEW lake.v AS {query}")
    with open(pipe, "w") as source:
        # An expiry would make the refresh give way. A lack of memory empties the cache too.
        try:
            connection.execute("SET memory_limit = '64MB'; SELECT list(range) FROM range(100000000)")
            sys.exit("the query should have run out of memory")
        except duckdb.OutOfMemoryException:
            connection.execute("SET memory_limit = '1GB'")
        source.write("7")
    creating.result()
assert rows(connection, "FROM lake.v") == [(7,)]
""")


@pytest.mark.parametrize("change", ["CREATE TABLE lake.u AS FROM lake.t", "ALTER TABLE lake.t RENAME TO u"])
def test_a_users_change_commits_though_its_schema_leaves_the_cache_meanwhile(run, change):
    run(f"""
connection.execute("BEGIN; {change}")
uncache_schema()
connection.execute("COMMIT")
assert rows(connection, "SELECT count(*) FROM lake.u") == [(5,)]
""")


@pytest.mark.parametrize("view", ["v", "lake.v"])
def test_an_incremental_refresh_outlives_its_cached_schema(view, make_lake, s3, start_node, monkeypatch, tmp_path):
    for name, text in OVERWRITE_WHAT_IS_FREED.items():
        monkeypatch.setenv(name, text)
    node = start_node(tmp_path / "db.duckdb", make_lake().attach_sql(inlining=True))
    node.rows("CREATE TABLE lake.t AS FROM range(100) t(n); CREATE TABLE lake.u AS FROM range(1000) t(n)")
    node.rows(f"CREATE MATERIALIZED VIEW {view} REFRESH INCREMENTAL MANUAL AS SELECT count(*) FROM lake.t, lake.u")
    node.rows("INSERT INTO lake.t FROM range(100, 150); INSERT INTO lake.u FROM range(1000, 1100); SYSTEM DROP CACHE")
    s3.reset()
    with s3.stall(method="GET"):
        node.rows(f"SYSTEM REFRESH VIEW {view}")
        wait_until(lambda: s3.requests("GET"), "the refresh to read a file")
        with pytest.raises(duckdb.OutOfMemoryException):
            node.rows("SET memory_limit = '64MB'; SELECT list(range) FROM range(100000000)")
        node.rows("SET memory_limit = '1GB'")
    node.rows(f"SYSTEM WAIT VIEW {view}")
    assert node.rows(f"FROM {view}, (SELECT last_method FROM system.view_refreshes)") == [(165000, "incremental")]
