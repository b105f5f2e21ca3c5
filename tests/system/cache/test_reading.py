"""Reading through the cache, judged by the requests that reach the object store."""

import concurrent.futures
import os
import re

import duckdb
import pytest

from tests.system.cache.cached_lake import BLOCK_BYTES, DIGEST, EVENTS, counter_sql, warm_sql
from tools.servers import clients
from tools.servers.clients import rows, value
from tools.servers.minio import SECRET
from tools.servers.processes import wait_until


def stock_traffic(cached, query):
    """The query's rows, requests and bytes without Stoker."""
    cached.store.reset()
    with cached.stock() as stock:
        result = rows(stock, query), len(cached.store.requests()), cached.store.downloaded_bytes()
    cached.store.reset()
    return result


@pytest.mark.parametrize("deletion_vectors", [False, True])
def test_a_warm_table_with_a_delete_file_needs_no_store(cached, deletion_vectors):
    cached.write(
        f"CALL lake.set_option('write_deletion_vectors', {deletion_vectors})",
        "DELETE FROM lake.events WHERE id % 7 = 0",
    )
    suffix = "-delete.puffin" if deletion_vectors else "-delete.parquet"
    assert any(key.endswith(suffix) for key in cached.store.objects())
    cached.warm()
    with cached.store.down():
        assert cached.node().rows(DIGEST) == cached.digest
    assert cached.store.requests() == []


def test_explain_analyze_gives_each_scan_its_own_hits_and_misses(cached):
    cached.write("CREATE TABLE lake.cold AS SELECT hash(range) AS id FROM range(131072)")
    reader = cached.connect("CREATE COMPUTE GROUP readers", "USE @readers", "WARM UP SELECT * FROM lake.events")
    query = "SELECT max(a) FROM (SELECT a FROM lake.events UNION ALL SELECT id + 1 FROM lake.cold) WHERE a % 2 = 0"
    [(_, plan)] = rows(reader, f"EXPLAIN (ANALYZE, FORMAT json) {query}")
    shown = re.findall(r'"(?:Table|Compute Group|Cache Hits|Cache Misses)": "(.*)"', plan)
    assert shown == ["events", "readers", "1.5 MiB", "0 bytes", "cold", "readers", "0 bytes", "1.0 MiB"]


def test_an_encrypted_lake_is_cached_as_ciphertext(make_lake, s3, connect, tmp_path):
    setup = [f"SET stoker_cache_directory = '{tmp_path}/cache'", make_lake().attach_sql(options="ENCRYPTED")]
    create = "CREATE TABLE lake.events AS SELECT 'in the clear' AS text"
    connect(":memory:", *setup, create, *warm_sql()).close()
    s3.reset()
    assert rows(connect(":memory:", *setup), "FROM lake.events") == [("in the clear",)]
    assert s3.requests() == []
    assert not any(b"in the clear" in path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())


@pytest.mark.parametrize("position", range(3))
def test_the_order_of_loading_does_not_matter(cached, start_node, position):
    cached.warm()
    for others in (["httpfs", "ducklake"], ["ducklake", "httpfs"]):
        order = [*others[:position], clients.EXTENSION, *others[position:]]
        with start_node(":memory:", *[f"LOAD '{name}'" for name in order], *cached.setup(), stoker=False) as reader:
            assert reader.rows(DIGEST) == cached.digest
    assert cached.store.requests() == []


def test_warming_moves_no_query_counter_and_reports_the_bytes_sent(cached):
    connection = cached.connect(*warm_sql())
    size = sum(cached.store.objects().values())
    counters = counter_sql("hit_bytes, miss_bytes, warmed_bytes, cached_bytes")
    assert rows(connection, counters) == [(0, 0, size, size)]
    assert cached.store.downloaded_bytes() == size
    assert cached.store.requests("HEAD") == []
    assert rows(connection, DIGEST) == cached.digest
    assert rows(connection, counter_sql("hit_bytes > 0, miss_bytes")) == [(True, 0)]


@pytest.mark.parametrize(
    "query",
    [
        DIGEST,
        "SELECT max(hash(b)) FROM lake.events",
        "SELECT sum(hash(a, c)) FROM lake.events WHERE id BETWEEN 50000 AND 110000",
        "SELECT * FROM lake.events WHERE id = 4711",
    ],
)
def test_a_cold_query_fetches_little_more_than_without_stoker_and_only_once(cached, query):
    expected, _, stock_bytes = stock_traffic(cached, query)
    with cached.connect() as first:
        assert rows(first, query) == expected
        assert value(first, counter_sql("miss_bytes")) > 0
    second = cached.connect()
    assert rows(second, query) == expected
    assert value(second, counter_sql("miss_bytes")) == 0
    # The second may read ahead what the first had no time for.
    assert cached.store.downloaded_bytes() <= 1.5 * stock_bytes


def test_a_scan_fetches_later_files_while_it_waits_for_one(cached):
    cached.write("CREATE TABLE lake.small (i INTEGER)", *[f"INSERT INTO lake.small VALUES ({i})" for i in range(12)])
    reader = cached.node("SET threads = 1")
    files = [path.rpartition("/")[2] for (path,) in reader.rows("SELECT filename FROM lake.small ORDER BY i")]
    reader.rows("SYSTEM DROP CACHE")
    cached.store.reset()
    with cached.store.stall(path=files[7]):
        reader.send("SELECT sum(i) FROM lake.small")
        wait_until(lambda: cached.store.requests(path=files[10]), "a request for a later file")
    assert reader.receive() == [(66,)]
    assert len(cached.store.requests()) == 12


def test_one_group_is_not_answered_from_the_reads_of_another(cached):
    connection = cached.connect("CREATE COMPUTE GROUP other")
    assert rows(connection, DIGEST) == cached.digest
    first_bytes = cached.store.downloaded_bytes()
    connection.execute("USE @other")
    assert rows(connection, DIGEST) == cached.digest
    assert cached.store.downloaded_bytes() == 2 * first_bytes
    assert value(connection, counter_sql("cached_bytes", "other")) == first_bytes


def put_parquet(store, tmp_path, query, size=None):
    """Uploads it as plain.parquet, padded to `size`."""
    path = tmp_path / "plain.parquet"
    with clients.connect(stoker=False) as writer:

        def write(padding):
            options = f"COMPRESSION uncompressed, KV_METADATA {{pad: '{'x' * padding}'}}"
            writer.execute(f"COPY ({query}) TO '{path}' ({options})")
            return path.stat().st_size

        least = write(200)
        assert size is None or write(200 + size - least) == size
    store.put("plain.parquet", path.read_bytes())
    return f"{store.url}/plain.parquet"


def test_plain_parquet_just_longer_than_a_block(cached, tmp_path):
    url = put_parquet(cached.store, tmp_path, "FROM range(1000)", BLOCK_BYTES + 37)
    for downloads in (1, 0):
        cached.store.reset()
        with cached.node() as reader:
            assert reader.value(f"SELECT sum(range) FROM '{url}'") == 499500
        assert len(cached.store.requests("GET")) == downloads


@pytest.mark.parametrize("name", ["plain.parquet", "pl*.parquet"])
def test_a_replaced_object_of_equal_size_is_seen_by_the_next_query(cached, tmp_path, name):
    connection = cached.connect()
    for start in (0, 100_000):
        put_parquet(cached.store, tmp_path, f"FROM range({start}, {start + 100_000})", 810_000)
        assert value(connection, f"SELECT sum(range) FROM '{cached.store.url}/{name}'") == sum(
            range(start, start + 100_000)
        )
        assert len(cached.copies()) == 1


def test_other_files_and_operations_pass_through(cached):
    url = cached.store.url
    connection = cached.connect(
        f"COPY (FROM range(5)) TO '{url}/x/a.csv.gz'", f"COPY (FROM range(5)) TO '{url}/x/b.json'"
    )
    assert value(connection, f"SELECT sum(range) FROM '{url}/x/a.csv.gz'") == 10
    assert value(connection, f"SELECT sum(range) FROM '{url}/x/*.json'") == 10
    assert value(connection, f"SELECT count(*) FROM glob('{url}/x/*')") == 2
    assert value(connection, counter_sql("cached_bytes")) == 0
    facts = f"SELECT size, epoch(last_modified), md5(content) FROM read_blob('{url}/**/*.parquet')"
    assert rows(connection, facts) == rows(cached.stock(), facts)
    with pytest.raises(duckdb.HTTPException, match="404"):
        connection.execute(f"FROM '{url}/absent.parquet'")


def test_a_load_uploads_as_it_does_without_stoker(make_lake, s3, connect):
    uploads = []
    for stoker in (False, True):
        connection = connect(":memory:", "SET threads = 1", make_lake().attach_sql(), stoker=stoker)
        s3.reset()
        connection.execute("CREATE TABLE lake.t AS SELECT hash(range) AS h FROM range(6_500_000)")
        uploads.append([(request.method, request.uploaded_bytes) for request in s3.requests()])
    assert sum(size for _, size in uploads[0]) > 50e6
    assert uploads[0] == uploads[1]


def test_lake_maintenance_removes_files_through_the_cache(make_lake, s3, connect):
    connection = connect(":memory:", make_lake().attach_sql(), "CREATE TABLE lake.t AS SELECT 1 AS i")
    connection.execute("INSERT INTO lake.t VALUES (2); CALL ducklake_merge_adjacent_files('lake')")
    connection.execute("CALL ducklake_expire_snapshots('lake', older_than => now())")
    connection.execute("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")
    assert len(s3.objects()) == 1
    assert value(connection, "SELECT sum(i) FROM lake.t") == 3


def test_many_readers_and_a_warm_up_in_a_cache_of_four_blocks(cached):
    cached.write(
        "CREATE TABLE lake.small (h UBIGINT)", *["INSERT INTO lake.small SELECT hash(random()) FROM range(999)"] * 8
    )
    cap = 4 * BLOCK_BYTES
    connection = cached.connect(f"ALTER COMPUTE GROUP default SET CACHE_SIZE = {cap}")
    small = "SELECT bit_xor(h) FROM lake.small"
    expected = rows(cached.stock(), small)

    def read(cursor):
        with cursor:
            return all(rows(cursor, DIGEST) == cached.digest and rows(cursor, small) == expected for _ in range(3))

    sizes = []
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        readers = [pool.submit(read, connection.cursor()) for _ in range(4)]
        connection.execute("WARM UP COMPUTE GROUP default WITH TABLE lake.small FORCE")
        while concurrent.futures.wait(readers, timeout=0.005).not_done:
            # A listing during which files came or went could count both a victim and its successor.
            before = cached.stamps()
            size = cached.disk_bytes()
            if before and cached.stamps() == before:
                sizes.append(size)
    assert [reader.result() for reader in readers] == [True] * 4
    assert 0 < max([*sizes, cached.disk_bytes()]) <= cap


def test_warm_up_select_fetches_only_its_columns_and_row_groups(cached):
    cached.write("DELETE FROM lake.events WHERE id % 1000 = 0")
    query = "SELECT a FROM lake.events WHERE id < 61440"
    expected, _, _ = stock_traffic(cached, query)
    # What DuckDB has read before must not hide from the warm-up what it needs.
    connection = cached.connect(query, "SYSTEM DROP CACHE")
    counters = rows(connection, counter_sql("hit_bytes, miss_bytes"))
    cached.store.reset()

    [(row_count, scanned, already_cached, fetched, stored)] = rows(connection, f"WARM UP {query}")
    assert (row_count, already_cached) == (len(expected), 0)
    assert fetched == stored == cached.store.downloaded_bytes()
    assert 8 * 61440 < scanned <= fetched < sum(cached.store.objects().values()) / 5
    [(_, scanned, *others)] = rows(connection, f"WARM UP {query}")
    assert others == [scanned, 0, 0]
    assert rows(connection, counter_sql("hit_bytes, miss_bytes")) == counters
    connection.close()

    with cached.store.down():
        assert cached.node().rows(query) == expected


def test_tpch_gives_the_same_rows_cold_and_warm(make_lake, s3, connect):
    lake = make_lake()
    load = ["LOAD tpch", "CALL dbgen(sf = 0.01)", lake.attach_sql(), "COPY FROM DATABASE memory TO lake", "USE lake"]
    with connect(":memory:", *load, stoker=False) as stock:
        expected = {query: rows(stock, query) for (query,) in rows(stock, "SELECT query FROM tpch_queries()")}
    assert len(expected) == 22
    connection = connect(":memory:", lake.attach_sql(), "USE lake")
    for query in expected:
        connection.execute("SYSTEM DROP CACHE")
        assert rows(connection, query) == expected[query]
    connection.execute("WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*'); WAIT WARM UP JOB")
    s3.reset()
    assert {query: rows(connection, query) for query in expected} == expected
    assert s3.requests() == []


def test_odd_names_stay_out_of_cache_paths(cached):
    table = '"a b/c\'d%é"'
    cached.write(f"CREATE TABLE lake.{table} AS {EVENTS} LIMIT 10")
    group = '"../up\nward"'
    connection = cached.connect(f"CREATE COMPUTE GROUP {group}", f"USE @{group}")
    connection.execute(f"WARM UP COMPUTE GROUP {group} WITH TABLE lake.{table}; WAIT WARM UP JOB")
    with cached.store.down():
        assert value(connection, f"SELECT sum(id) FROM lake.{table}") == 45
    assert os.listdir(cached.root / "groups") == ["%2E%2E%2Fup%0Award"]
    connection.execute(f"USE @default; DROP COMPUTE GROUP {group}")
    assert os.listdir(cached.root / "groups") == []


def test_no_credential_in_a_url_is_stored(cached, tmp_path):
    url = put_parquet(cached.store, tmp_path, "FROM range(10)")
    connection = cached.connect()
    assert value(connection, f"SELECT sum(range) FROM read_parquet('{url}?s3_secret_access_key={SECRET}')") == 45
    [copy] = cached.copies()
    assert SECRET.encode() not in copy.read_bytes()
    assert copy.stat().st_mode & 0o077 == copy.parent.stat().st_mode & 0o077 == 0
