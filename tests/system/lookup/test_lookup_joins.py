"""Lookup joins: plans, types, limits and faults. The statements and refresh are in sql-tests/lookup."""

import os
import shutil
import threading
from pathlib import Path

import duckdb
import pytest

from tests.system.lookup.lookups import ASYNC, WAIT, join, lookup_file_bytes, plan, status
from tools.bench.harness import peak_memory_bytes
from tools.servers.clients import REPOSITORY, rows, run_shell, value


def test_explain_shows_the_lookup_and_no_scan_of_its_table(squares):
    text = plan(squares, join("FROM range(5)", ASYNC, kind="LEFT"))
    assert "LOOKUP_JOIN {'Join Type': 'LEFT', 'Table': 'dim', 'Key': 'k', 'Cache': 'AUTO', 'Refresh': 'async" in text
    assert "DUCKLAKE_SCAN" not in text


@pytest.mark.parametrize(
    ("setup", "hint", "on", "reason"),
    [
        ("BEGIN; DELETE FROM lake.dim WHERE k = 9", "", "p.k = d.k", "the transaction has written the table"),
        ("", "/*+ OPTIONS('lookup.cache-max-disk-size' = '1 kb') */", "p.k = d.k", "the keys exceed lookup.cache-max"),
        ("", "", "p.k::VARCHAR = d.k::VARCHAR", 'the condition converts the key column "k"'),
        ("", "", "p.k = d.k AND d.k IN (FROM range(9))", "the join's condition has a subquery"),
    ],
)
def test_an_ordinary_join_gives_the_same_rows_and_says_why(squares, setup, hint, on, reason):
    squares.execute(setup)
    query = f"SELECT square {join('VALUES (2), (3), (-1)', hint, on)} ORDER BY ALL"
    assert f"lookup index not used: {reason}" in plan(squares, query).replace("\\", "")
    assert rows(squares, query) == [(-9,), (4,)]
    assert status(squares, "probes") == 0


@pytest.mark.parametrize("setting", ["PRAGMA disable_optimizer", "SET disabled_optimizers = 'extension'"])
def test_rows_do_not_depend_on_the_optimizer(squares, setting):
    squares.execute(setting)
    assert rows(squares, f"SELECT square {join('VALUES (3)')}") == [(-9,)]


def test_a_join_takes_parameters_streams_and_runs_on_several_threads(squares):
    for key, square in (2, 4), (5, 25):
        assert squares.execute(f"SELECT square {join('SELECT $1')}", [key]).fetchall() == [(square,)]
    endless = squares.execute(f"SELECT square {join('SELECT range % 2 FROM range(1_000_000_000_000)')}")
    assert endless.fetchmany(3) == [(0,), (1,), (0,)]
    squares.execute("SET threads = 4; CREATE TABLE probes AS SELECT range % 2000 FROM range(600_000)")
    expected = 300 * (sum(k * k for k in range(1000)) - 18)
    assert rows(squares, f"SELECT count(*), sum(square) {join('FROM probes')}") == [(300_000, expected)]


SCALARS = {
    "BOOLEAN": "i % 2 = 0",
    "TINYINT": "i - 50",
    "USMALLINT": "i",
    "UBIGINT": "hash(i)",
    "HUGEINT": "i << 40",
    "FLOAT": "CASE i WHEN 1 THEN 'nan' ELSE i / 3 END",
    "DOUBLE": "CASE i WHEN 1 THEN 'inf' ELSE -i / 7 END",
    "DECIMAL(4, 1)": "i / 10",
    "DECIMAL(38, 5)": "i * 1e20",
    "DATE": "DATE '2020-01-01' + i::INTEGER",
    "TIME": "make_time(1, 2, i / 2)",
    "TIMETZ": "make_time(1, 2, i / 2) || '+00'",
    "TIMESTAMP_NS": "make_timestamp_ns(i)",
    "TIMESTAMPTZ": "to_timestamp(i)",
    "INTERVAL": "to_days(i::INTEGER)",
    "UUID": "md5(i::VARCHAR)",
    "VARCHAR": "repeat('é', i)",
    "BLOB": "repeat('\\x00', i)",
}
OTHER_VALUES = {
    "JSON": "json_object('i', i)",
    "VARCHAR[][]": "[[repeat('ab', i), NULL], NULL, []]",
    "STRUCT(a INTEGER, b STRUCT(c VARCHAR[]))": "{a: nullif(i, 3), b: if(i % 3 = 0, NULL, {c: [repeat('c', i)]})}",
    "MAP(VARCHAR, STRUCT(x DOUBLE))": "MAP {'key ' || i: {x: i}, 'none': NULL}",
    "VARIANT": "if(i % 2 = 0, i::VARIANT, {a: [i], b: repeat('v', i)}::VARIANT)",
    "GEOMETRY": "'POINT (' || i || ' 1)'",
}


@pytest.mark.parametrize("limit", ["10 mb", "16 kb"], ids=["from lookup files", "from data files"])
def test_values_of_every_type(open_lake, limit):
    columns = [f"if(i % 10 = 9, NULL, {sql})::{kind}" for kind, sql in (SCALARS | OTHER_VALUES).items()]
    database = open_lake(
        f"CREATE TABLE lake.dim AS FROM (SELECT i, {', '.join(columns)} FROM range(100) t(i)) t(k)",
        f"CREATE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache-max-disk-size' = '{limit}')",
    )
    as_text = "SELECT COLUMNS(*)::VARCHAR FROM (SELECT d.* {} ORDER BY p.k)"
    expected = rows(database, as_text.format("FROM range(-5, 105) p(k) LEFT JOIN lake.dim d USING (k)"))
    assert rows(database, as_text.format(join("FROM range(-5, 105)", kind="LEFT"))) == expected
    assert status(database, "(hits, cached_files)") == (100, limit == "10 mb")


def test_keys_of_every_scalar_type(open_lake):
    database = open_lake("CREATE TABLE lake.dim (k INTEGER, PRIMARY KEY (k) NOT ENFORCED)")
    for kind, sql in SCALARS.items():
        keys = f"SELECT DISTINCT ({sql})::{kind} AS k FROM range({{}}) t(i)"
        database.execute(f"CREATE OR REPLACE TABLE lake.dim AS {keys.format(50)}")
        before = status(database, "hits")
        count = value(database, "SELECT count(*) FROM lake.dim")
        assert value(database, f"SELECT count(*) {join(keys.format(100))}") == count, kind
        assert status(database, "hits") == before + count, kind


def test_keys_with_one_hash_are_told_apart(open_lake):
    database = open_lake("CREATE TABLE lake.dim (k UBIGINT, b UBIGINT, PRIMARY KEY (k, b) NOT ENFORCED)")

    def colliding(k):
        """Undoes DuckDB's hash of an integer."""
        b = value(database, f"SELECT xor(hash(1::UBIGINT, 1::UBIGINT), hash({k}::UBIGINT, 0::UBIGINT))")
        for _ in range(2):
            b = (b ^ b >> 32) * pow(0xD6E8FEB86659FD93, -1, 2**64) % 2**64
        return f"({k}::UBIGINT, {b ^ b >> 32}::UBIGINT)"

    keys = [colliding(k) for k in (1, 2, 3, 4)]
    probes = f"FROM (VALUES {', '.join(keys)}) p(k, b)"
    assert value(database, f"SELECT count(DISTINCT hash(k, b)) {probes}") == 1
    database.execute(f"INSERT INTO lake.dim VALUES {keys[0]}, {keys[1]}; INSERT INTO lake.dim VALUES {keys[2]}")
    found = rows(database, f"SELECT d.k {probes} LEFT JOIN lake.dim FOR SYSTEM_TIME AS OF now() AS d USING (k, b)")
    assert found == [(1,), (2,), (3,), (None,)]


def test_a_file_added_from_outside_is_read_by_name(squares, tmp_path):
    squares.execute(f"COPY (SELECT 77::BIGINT AS square, 5 AS k) TO '{tmp_path}/added.parquet'")
    squares.execute(f"CALL ducklake_add_data_files('lake', 'dim', '{tmp_path}/added.parquet')")
    assert rows(squares, f"SELECT square {join('VALUES (5), (6)')}") == [(77,), (36,)]
    assert status(squares, "hits") == 2


def test_a_lake_attached_at_an_old_snapshot_is_refused(connect, make_lake):
    lake = make_lake(remote=False)
    database = connect(":memory:", lake.attach_sql(), "CREATE TABLE lake.dim AS SELECT 1 AS k, 'old' AS v")
    database.execute("CREATE LOOKUP INDEX ON lake.dim (k); INSERT INTO lake.dim VALUES (1, 'new')")
    database.execute(f"{WAIT}; DETACH lake")
    database.execute(lake.attach_sql(options="SNAPSHOT_VERSION 1"))
    with pytest.raises(duckdb.BinderException, match="lake is attached at a past snapshot"):
        database.execute(join("VALUES (1)"))


@pytest.mark.parametrize("mode", ["AUTO", "FULL"])
def test_twenty_files_of_5_mb_under_a_limit_of_10_mb(open_lake, tmp_path, mode):
    database = open_lake(
        "CREATE TABLE lake.dim (k INTEGER, padding VARCHAR, PRIMARY KEY (k) NOT ENFORCED) "
        f"WITH ('lookup.cache-max-disk-size' = '10 mb', 'lookup.cache' = '{mode}')"
    )
    peaks = []
    done = threading.Event()

    def watch():
        while not done.wait(0.005):
            peaks.append(lookup_file_bytes(tmp_path))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        for file in range(20):
            database.execute(
                f"INSERT INTO lake.dim SELECT k, lpad(k::VARCHAR, 5000, '.') FROM range({file}, 20000, 20) t(k)"
            )
        # The hint cannot raise the limit.
        query = join("FROM range(-100, 20100, 3)", "/*+ OPTIONS('lookup.cache-max-disk-size' = '1 gb') */")
        right = rows(database, f"SELECT p.k, padding = lpad(p.k::VARCHAR, 5000, '.') {query}")
        database.execute(WAIT)
    finally:
        done.set()
        watcher.join()
    assert right == [(k, True) for k in range(2, 20000, 3)]
    assert 5_000_000 < max([*peaks, lookup_file_bytes(tmp_path)]) <= 10 * 2**20
    assert status(database, "disk_bytes") == pytest.approx(lookup_file_bytes(tmp_path), rel=0.02)
    database.execute("DROP LOOKUP INDEX ON lake.dim")
    assert lookup_file_bytes(tmp_path) == 0


def test_the_least_recently_used_rows_are_evicted(open_lake):
    database = open_lake(
        "CREATE TABLE lake.dim (k INTEGER, padding VARCHAR, PRIMARY KEY (k) NOT ENFORCED) "
        "WITH ('lookup.cache-max-disk-size' = '3 mb')",
        *(f"INSERT INTO lake.dim VALUES ({k}, repeat('x', 1_200_000))" for k in range(3)),
    )
    builds = []
    for k in 0, 1, 0, 2, 0, 1:
        assert value(database, f"SELECT length(padding) {join(f'VALUES ({k})')}") == 1_200_000
        builds.append(status(database, "blocking_builds"))
    assert builds == [1, 2, 2, 3, 3, 4]


def test_a_long_input_reads_an_uncached_file_once_for_many_vectors(open_lake):
    database = open_lake(
        "CREATE TABLE lake.dim AS SELECT range AS k, lpad(range::VARCHAR, 200, '.') AS padding FROM range(5000)",
        "CREATE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache-max-disk-size' = '300 kb')",
        WAIT,
        "CREATE TABLE probes AS SELECT range % 10000 FROM range(600_000)",
        "SET threads = 4; CALL enable_logging('FileSystem', storage = 'memory')",
    )
    database.execute(f"CREATE TABLE joined AS SELECT p.k, length(padding) AS n {join('FROM probes', kind='LEFT')}")
    assert (
        value(database, "SELECT count(*) FROM joined WHERE k = rowid % 10000 AND (k < 5000) = (n NOT NULL)") == 600_000
    )
    assert (
        3
        <= value(
            database,
            "SELECT count(*) FROM duckdb_logs_parsed('FileSystem') WHERE op = 'OPEN' AND path LIKE '%.parquet'",
        )
        <= 8
    )


def test_keys_past_the_limit_show_in_the_status_until_they_fit(squares):
    squares.execute("CREATE OR REPLACE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache-max-disk-size' = '16 kb')")
    with pytest.raises(duckdb.Error, match=r"the keys exceed lookup\.cache-max-disk-size"):
        squares.execute(WAIT)
    assert "the keys exceed" in status(squares, "error")
    assert value(squares, f"SELECT square {join('VALUES (3)')}") == -9
    squares.execute(f"CREATE OR REPLACE TABLE lake.dim AS FROM lake.dim WHERE k < 3; {WAIT}")
    assert status(squares, "error") is None


def test_an_encrypted_lake_stays_in_memory_and_under_that_limit(open_lake, tmp_path):
    database = open_lake(
        "LOAD httpfs",
        "CREATE TABLE lake.dim (k INTEGER, secret VARCHAR, PRIMARY KEY (k) NOT ENFORCED) "
        "WITH ('lookup.cache-max-memory-size' = '2 mb')",
        *(f"INSERT INTO lake.dim SELECT k, repeat('s', 700) FROM range({n}, 5000, 5) t(k)" for n in range(5)),
        "DELETE FROM lake.dim WHERE k % 100 = 0",
        WAIT,
        options="ENCRYPTED",
    )
    assert value(database, f"SELECT sum(length(secret)) {join('FROM range(6000)')}") == 4950 * 700
    assert status(database, "hits") == 4950
    assert 700_000 < status(database, "memory_bytes") <= 2 * 2**20
    assert lookup_file_bytes(tmp_path) == 0


def test_deletion_vectors_are_applied(squares):
    squares.execute("CALL lake.set_option('write_deletion_vectors', true)")
    for deleted, left in [(1, [0, 2, 3]), (2, [0, 3])]:
        squares.execute(f"DELETE FROM lake.dim WHERE k = {deleted}")
        assert value(squares, f"SELECT list(d.k ORDER BY d.k) {join('FROM range(4)')}") == left
    assert value(squares, "SELECT max(delete_file) FROM ducklake_list_files('lake', 'dim')").endswith(".puffin")
    assert status(squares, "probes") == 8


@pytest.mark.parametrize("setting", ["disabled_filesystems = 'LocalFileSystem'", "enable_external_access = false"])
def test_cached_rows_obey_access_settings(squares, setting):
    query = f"SELECT square {join('VALUES (2)')}"
    assert value(squares, query) == 4
    squares.execute(f"SET {setting}")
    with pytest.raises(duckdb.Error, match="disabled"):
        squares.execute(query)


def test_a_directory_that_cannot_be_written_fails_no_query(squares, tmp_path):
    directory = tmp_path / "test.duckdb.stoker" / "lookup"
    shutil.rmtree(directory)
    directory.write_text("in the way")
    assert value(squares, f"SELECT square {join('VALUES (2)')}") == 4
    squares.execute("INSERT INTO lake.dim VALUES (2, -4)")
    assert value(squares, f"SELECT square {join('VALUES (2)')}") == -4
    with pytest.raises(duckdb.Error, match=r"cannot catch up: cannot create the directory"):
        squares.execute(WAIT)
    directory.unlink()
    squares.execute(WAIT)
    assert status(squares, "error") is None


def test_a_stalled_refresh_holds_up_no_join(connect, make_lake, s3, start_node):
    lake = make_lake("sqlite")
    writer = start_node(":memory:", lake.attach_sql(direct=True), stoker=False)
    writer.rows("CREATE TABLE lake.dim AS SELECT range AS k, 1 AS version FROM range(100)")
    database = connect(":memory:", lake.attach_sql(), "CREATE LOOKUP INDEX ON lake.dim (k)", WAIT)
    query = f"SELECT DISTINCT version {join('FROM range(100)', ASYNC)}"
    assert value(database, query) == 1
    s3.reset()
    with s3.stall():
        writer.rows("UPDATE lake.dim SET version = 2")
        while not s3.requests("GET"):
            assert value(database, query) == 1
        assert value(database, query) == 1
    database.execute(WAIT)
    assert value(database, query) == 2
    assert status(database, "(blocking_builds, background_builds)") == (1, 1)


@pytest.mark.parametrize("large", ["repeat('x', 1_000_000)", "range(125_000)"], ids=["text", "list"])
def test_a_large_row_is_not_copied_for_each_probe(open_lake, large):
    database = open_lake(
        f"CREATE TABLE lake.dim AS SELECT 1 AS k, {large} AS large",
        "CREATE LOOKUP INDEX ON lake.dim (k)",
        "CREATE TABLE probes AS SELECT 1 FROM range(2000)",
        "SET memory_limit = '100MB'; SET threads = 1",
    )
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_memory_bytes(os.getpid())
    expected = 2000 * value(database, f"SELECT len({large})")
    assert value(database, f"SELECT sum(len(large)) {join('FROM probes')}") == expected
    assert status(database, "hits") == 2000
    assert peak_memory_bytes(os.getpid()) - before < 140_000_000


def test_the_example_runs(tmp_path):
    output = run_shell("--csv", "-f", REPOSITORY / "examples/lookup/enrich_orders.sql", cwd=tmp_path).stdout
    events, matched, probes, hits, blocking_builds, background_builds = map(int, output.splitlines()[-1].split(","))
    assert events == probes == 4 * 48_000
    assert matched == hits > 0
    assert blocking_builds == 1
    assert background_builds >= 1
