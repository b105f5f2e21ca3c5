"""A file whose name no format made may be overwritten. The cache gives the bytes of one version, the store's."""

import duckdb
import pytest

from tests.system.cache.cached_lake import DIGEST, counter_sql, register_sql, versions_sql, warm_sql, write_version
from tools.servers.clients import rows, value

VERSIONS = versions_sql("lake.t")
ONE_COLUMN = "SELECT max(hash(b)) FROM lake.t"


@pytest.fixture
def put(s3, tmp_path):
    return lambda version, name="f.parquet": s3.put(name, write_version(tmp_path / "draft.parquet", version))


@pytest.fixture
def open_lake(make_lake, connect, keep_cache):
    lake = make_lake()
    return lambda *setup: connect(":memory:", keep_cache, lake.attach_sql(), *setup)


@pytest.mark.parametrize("name", ["f.parquet", "ducklake-export.parquet"])
@pytest.mark.parametrize("caching", [VERSIONS, ONE_COLUMN, "; ".join(warm_sql("t"))], ids=["all", "column", "job"])
def test_a_new_process_sees_that_a_registered_file_was_overwritten(open_lake, put, s3, caching, name):
    put(1, name)
    with open_lake(register_sql("t", f"{s3.url}/{name}"), caching) as first:
        size = s3.objects()[name]
        assert value(first, counter_sql("cached_bytes")) == pytest.approx(size / (1 + (caching == ONE_COLUMN)), 0.1)
    put(2, name)
    assert s3.objects()[name] == size
    assert rows(open_lake(), VERSIONS) == [(2, 2)]


@pytest.mark.parametrize("caching", [VERSIONS, ONE_COLUMN], ids=["all", "column"])
def test_a_new_table_sees_it_too(open_lake, put, s3, caching):
    put(1)
    connection = open_lake(register_sql("t", f"{s3.url}/f.parquet"), caching)
    put(2)
    connection.execute(register_sql("u", f"{s3.url}/f.parquet"))
    assert rows(connection, versions_sql("lake.u")) == [(2, 2)]
    assert rows(connection, VERSIONS) == [(2, 2)]


def test_a_file_that_changes_under_a_running_process_is_not_mixed(open_lake, put, s3):
    put(1)
    connection = open_lake(register_sql("t", f"{s3.url}/f.parquet"), "SYSTEM DROP CACHE", ONE_COLUMN)
    put(2)
    with pytest.raises(duckdb.IOException, match="has changed since it was first read"):
        connection.execute(VERSIONS)
    assert rows(connection, VERSIONS) == [(2, 2)]


def test_the_process_that_overwrites_a_file_sees_it_at_once(open_lake, put, s3, tmp_path):
    put(1)
    connection = open_lake(register_sql("t", f"{s3.url}/f.parquet"), *warm_sql("t"), VERSIONS)
    write_version(tmp_path / "next.parquet", 2)
    connection.execute(f"COPY (FROM '{tmp_path}/next.parquet') TO '{s3.url}/f.parquet' (COMPRESSION uncompressed)")
    assert rows(connection, VERSIONS) == [(2, 2)]


def test_another_endpoint_has_other_files_under_the_same_path(open_lake, put, s3, web):
    put(1)
    connection = open_lake(register_sql("t", f"{s3.url}/f.parquet"), *warm_sql("t"), VERSIONS)
    (web.root / s3.bucket).mkdir()
    write_version(web.root / s3.bucket / "f.parquet", 2)
    connection.execute(s3.secret_sql().replace(s3.endpoint, web.url.removeprefix("http://")))
    assert rows(connection, VERSIONS) == [(2, 2)]
    connection.execute(s3.secret_sql())
    assert rows(connection, VERSIONS) == [(1, 1)]


def test_a_warm_registered_file_costs_each_process_one_question(open_lake, put, s3):
    put(1)
    with open_lake(register_sql("t", f"{s3.url}/f.parquet"), *warm_sql("t")) as warmer:
        s3.reset()
        assert rows(warmer, VERSIONS) == [(1, 1)]
        assert s3.requests() == []
    connection = open_lake()
    assert rows(connection, VERSIONS) == rows(connection, VERSIONS) == [(1, 1)]
    assert [request.method for request in s3.requests()] == ["HEAD"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_view_reads_the_new_rows_of_a_file_that_only_looks_like_a_lakes(s3, connect, suffix):
    url = f"{s3.url}/ducklake-export.{suffix}"
    writer = connect(":memory:", s3.secret_sql(), f"COPY (SELECT 1 AS i) TO '{url}'", stoker=False)
    view = f"CREATE MATERIALIZED VIEW v REFRESH EVERY 1 DAY AS FROM '{url}'"
    connection = connect(":memory:", s3.secret_sql(), view, "SYSTEM WAIT VIEW v")
    assert value(connection, "FROM v") == 1
    writer.execute(f"COPY (SELECT 2 AS i) TO '{url}'")
    connection.execute("REFRESH MATERIALIZED VIEW v FORCE")
    assert value(connection, "FROM v") == 2


def test_copies_of_the_first_format_are_never_read_and_are_warmed_again(cached, tmp_path, connect):
    """They may hold wrong bytes under valid checksums."""
    follow = "WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*') PROPERTIES ('sync_mode' = 'event_driven')"
    connect(tmp_path / "home.duckdb", *cached.setup(), follow, "WAIT WARM UP JOB").close()
    [copy] = cached.copies()
    with copy.open("r+b") as file:
        file.write(b"STOKBLK1")
    cached.store.reset()

    connection = connect(tmp_path / "home.duckdb", *cached.setup(), "WAIT WARM UP JOB")
    assert cached.store.downloaded_bytes() == sum(cached.store.objects().values())
    with cached.store.down():
        assert rows(connection, DIGEST) == cached.digest
    assert value(connection, counter_sql("corrupt_blocks")) == 0
