"""DuckDB's object cache keeps an entry for each file and snapshot that was read. Those of no more use must go."""

import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

FILES = 800
COMMITS = 30
TABLES = [f"lake.t{number}" for number in range(6)]
TOTAL = "SELECT sum(i) FROM lake.wide"


def cached_bytes(connection):
    return value(connection, "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'OBJECT_CACHE'")


@pytest.fixture
def wide_lake(connect, make_lake):
    """A connection to a lake of many files, and a call that reads them and waits for a sweep of their entries."""
    attach = make_lake().attach_sql(inlining=True)
    create = f"""CREATE TABLE lake.wide (part INT, i INT); ALTER TABLE lake.wide SET PARTITIONED BY (part);
        INSERT INTO lake.wide SELECT i, i FROM range({FILES}) r(i)"""
    with connect(":memory:", attach, create, stoker=False) as plain:
        before = cached_bytes(plain)
        expected, kept_by_plain = value(plain, TOTAL), cached_bytes(plain) - before
    connection = connect(":memory:", attach)

    def read_and_await_sweep():
        limit = cached_bytes(connection) + 0.7 * kept_by_plain
        assert value(connection, TOTAL) == expected
        wait_until(lambda: cached_bytes(connection) < limit, "the files' entries to go")

    return connection, read_and_await_sweep


def test_only_the_entries_of_files_that_hold_nothing_go(wide_lake, tmp_path):
    connection, read_and_await_sweep = wide_lake
    other_file = tmp_path / "other.parquet"
    rows(connection, f"COPY (SELECT 1) TO '{other_file}'; FROM '{other_file}'")
    read_and_await_sweep()
    assert rows(connection, "SELECT DISTINCT path FROM duckdb_external_file_cache()") == [(str(other_file),)]


def test_old_statistics_go_once_no_transaction_needs_them(wide_lake):
    connection, read_and_await_sweep = wide_lake
    connection.execute("; ".join(f"CREATE TABLE {table} AS SELECT 0 AS i" for table in TABLES))
    bounds = "SELECT stats(i) FROM lake.t0 LIMIT 1"
    reader = connection.cursor()
    reader.execute("BEGIN")
    first_bounds = value(reader, bounds)

    before = cached_bytes(connection)
    for number in range(1, COMMITS):
        connection.execute(f"INSERT INTO lake.t0 FROM range({100 * number}, {100 * number + 20})")
        rows(connection, " UNION ALL ".join(f"FROM {table} WHERE i < 0" for table in TABLES))
    statistics = cached_bytes(connection) - before
    read_and_await_sweep()
    assert value(reader, bounds) == first_bounds != value(connection, bounds)

    limit = cached_bytes(connection) - statistics / 2
    reader.execute("COMMIT")
    wait_until(lambda: cached_bytes(connection) < limit, "the statistics to go")
