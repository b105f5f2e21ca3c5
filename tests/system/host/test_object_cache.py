"""DuckDB's object cache keeps an entry for each file and snapshot that was read. Those of no more use must go."""

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

FILES = 600
COMMITS = 100
TABLES = [f"lake.t{number}" for number in range(6)]


def cached_bytes(connection):
    return value(connection, "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'OBJECT_CACHE'")


def test_files_that_were_read_from_the_cache_leave_no_entry(connect, make_lake, tmp_path):
    lake = make_lake()
    total = "SELECT sum(i) FROM lake.t"
    plain = connect(
        ":memory:",
        lake.attach_sql(inlining=True),
        f"""CREATE TABLE lake.t (part INT, i INT); ALTER TABLE lake.t SET PARTITIONED BY (part);
            INSERT INTO lake.t SELECT i, i FROM range({FILES}) r(i)""",
        stoker=False,
    )
    expected, kept_by_plain = value(plain, total), cached_bytes(plain)
    plain.close()

    connection = connect(":memory:", lake.attach_sql(inlining=True))
    other_file = tmp_path / "other.parquet"
    rows(connection, f"COPY (SELECT 1) TO '{other_file}'; FROM '{other_file}'")
    assert value(connection, total) == expected
    wait_until(lambda: cached_bytes(connection) < kept_by_plain / 2, "the entries to go")
    assert rows(connection, "SELECT DISTINCT path FROM duckdb_external_file_cache()") == [(str(other_file),)]
    assert value(connection, total) == expected


def test_old_statistics_go_once_no_transaction_needs_them(connect, make_lake):
    create = "; ".join(f"CREATE TABLE {table} AS SELECT 0 AS i" for table in TABLES)
    bounds = "SELECT stats(i) FROM lake.t0 LIMIT 1"
    connection = connect(":memory:", make_lake(remote=False).attach_sql(inlining=True), create)
    reader = connection.cursor()
    reader.execute("BEGIN")
    first_bounds = value(reader, bounds)

    for number in range(1, COMMITS):
        connection.execute(f"INSERT INTO lake.t0 FROM range({100 * number}, {100 * number + 20})")
        rows(connection, " UNION ALL ".join(f"FROM {table} WHERE i < 0" for table in TABLES))
    assert value(reader, bounds) == first_bounds != value(connection, bounds)

    kept_for_reader = cached_bytes(connection)
    reader.execute("COMMIT")
    wait_until(lambda: cached_bytes(connection) < 0.8 * kept_for_reader, "the statistics to go")
