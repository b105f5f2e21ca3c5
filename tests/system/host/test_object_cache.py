"""DuckDB's object cache keeps an entry for each file and snapshot that was read. Those of no more use must go."""

import statistics

import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

FILES = 600
COMMITS = 25
TABLES = [f"lake.t{number}" for number in range(20)]


def cached_bytes(connection):
    return value(connection, "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'OBJECT_CACHE'")


def test_only_the_entries_of_files_that_hold_nothing_go(connect, make_lake, tmp_path):
    attach, total = make_lake().attach_sql(inlining=True), "SELECT sum(i) FROM lake.t"
    create = f"""CREATE TABLE lake.t (part INT, i INT); ALTER TABLE lake.t SET PARTITIONED BY (part);
        INSERT INTO lake.t SELECT i, i FROM range({FILES}) r(i)"""
    with connect(":memory:", attach, create, stoker=False) as plain:
        expected, kept_by_plain = value(plain, total), cached_bytes(plain)

    other_file = tmp_path / "other.parquet"
    connection = connect(":memory:", attach)
    rows(connection, f"COPY (SELECT 1) TO '{other_file}'; FROM '{other_file}'")
    assert value(connection, total) == expected
    wait_until(lambda: cached_bytes(connection) < kept_by_plain / 2, "the entries to go")
    assert rows(connection, "SELECT DISTINCT path FROM duckdb_external_file_cache()") == [(str(other_file),)]


@pytest.mark.parametrize("catalog", ["duckdb", "sqlite", "postgres"])
def test_old_statistics_go_and_an_open_transaction_keeps_its_bounds(connect, make_lake, catalog):
    create = "; ".join(f"CREATE TABLE {table} AS SELECT 0 AS i" for table in TABLES)
    connection = connect(":memory:", make_lake(catalog, remote=False).attach_sql(inlining=True), create)

    def bytes_for_one_snapshot():
        before = cached_bytes(connection)
        rows(connection, " UNION ALL ".join(f"SELECT stats(i) FROM {table}" for table in TABLES))
        return cached_bytes(connection) - before

    bounds = "SELECT stats(i) FROM lake.t0 LIMIT 1"
    reader = connection.cursor()
    reader.execute("BEGIN")
    first_bounds = value(reader, bounds)
    at_first, added = cached_bytes(connection), []
    for number in range(1, COMMITS + 1):
        connection.execute(f"INSERT INTO lake.t0 FROM range({100 * number}, {100 * number + 20})")
        added.append(bytes_for_one_snapshot())
    # The median, since a sweep may fall within a measurement.
    limit = at_first + statistics.median(added) * COMMITS * 0.7
    wait_until(lambda: cached_bytes(connection) < limit, "the statistics to go")
    assert value(reader, bounds) == first_bounds != value(connection, bounds)
