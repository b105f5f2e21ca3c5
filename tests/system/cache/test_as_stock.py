"""What works without Stoker's file system works with it."""

import duckdb
import pytest

from tests.system.cache.cached_lake import register_sql, versions_sql, write_version
from tools.servers.clients import rows


@pytest.mark.parametrize("flush", ["CHECKPOINT lake", "CALL ducklake_flush_inlined_data('lake')"])
def test_inlined_deletes_are_flushed_into_a_delete_file_of_unknown_size(make_lake, connect, flush):
    connection = connect(
        ":memory:",
        make_lake().attach_sql(inlining=True),
        "CREATE TABLE lake.t AS SELECT range AS i FROM range(100)",
        "DELETE FROM lake.t WHERE i >= 70",
        "DELETE FROM lake.t WHERE i = 1",
        flush,
    )
    assert rows(connection, "SELECT count(*), sum(i) FROM lake.t") == [(69, sum(range(70)) - 1)]


def avro_long(number):
    """Of two bytes."""
    assert 64 <= number < 8192
    return bytes([2 * number & 0x7F | 0x80, 2 * number >> 7])


@pytest.mark.parametrize("error_bytes", [0, -20, 20])
def test_an_iceberg_manifest_is_read_whole_whatever_its_stated_length(s3, connect, start_node, keep_cache, error_bytes):
    setup = ["LOAD avro; LOAD iceberg", s3.secret_sql()]
    connect(":memory:", *setup, f"COPY (FROM range(1000) t(i)) TO '{s3.url}/ice' (FORMAT iceberg)", stoker=False)
    [(manifest, size)] = [(key, size) for key, size in s3.objects().items() if key.endswith("-m0.avro")]
    [manifest_list] = s3.objects("ice/metadata/snap-")
    entry, content = manifest.encode() + avro_long(size), s3.get(manifest_list)
    assert content.count(entry) == 1
    s3.put(manifest_list, content.replace(entry, manifest.encode() + avro_long(size + error_bytes)))

    for stoker, is_warm in [(False, False), (True, False), (True, True)]:
        s3.reset()
        with start_node(":memory:", *([keep_cache] if stoker else []), *setup, stoker=stoker) as reader:
            assert reader.value(f"SELECT sum(i) FROM iceberg_scan('{s3.url}/ice')") == 499500
        assert [bool(s3.requests(path=part)) for part in (manifest, "/data/")] == [not is_warm] * 2


def outcome(connection, sql):
    try:
        return rows(connection, sql)
    except duckdb.Error as error:
        return type(error), str(error)


@pytest.mark.parametrize(
    ("table", "harm"), [("lake.t", "gone"), ("lake.t", "zeroed"), ("'{}'", "gone"), ("'{}'", "empty"), ("'{}'", "cut")]
)
def test_a_file_that_is_missing_or_spoilt_gives_the_same_error(make_lake, s3, connect, tmp_path, table, harm):
    url, lake = f"{s3.url}/f.parquet", make_lake()
    content = write_version(tmp_path / "f.parquet", 1)
    s3.put("f.parquet", content)
    connect(":memory:", lake.attach_sql(), register_sql("t", url), stoker=False).close()
    if harm == "gone":
        s3.delete("f.parquet")
    else:
        s3.put("f.parquet", {"zeroed": bytes(len(content)), "empty": b"", "cut": content[:-9]}[harm])
    query = f"SELECT sum(a) FROM {table.format(url)}"
    attach = lake.attach_sql(options="READ_ONLY")
    stock, ours = (
        outcome(connect(":memory:", attach, "SET http_retries = 0", stoker=stoker), query) for stoker in (False, True)
    )
    assert issubclass(stock[0], duckdb.Error)
    assert ours == stock


@pytest.mark.parametrize(
    "setting", ["force_download = true", "unsafe_disable_etag_checks = true", "enable_http_metadata_cache = true"]
)
def test_settings_of_httpfs_leave_no_wrong_copy_behind(s3, connect, keep_cache, tmp_path, setting):
    query = versions_sql(f"'{s3.url}/f.parquet'")
    s3.put("f.parquet", write_version(tmp_path / "f.parquet", 1))
    with connect(":memory:", keep_cache, s3.secret_sql(), f"SET {setting}") as connection:
        connection.execute(f"SELECT max(hash(a)) FROM '{s3.url}/f.parquet'")
        s3.put("f.parquet", write_version(tmp_path / "f.parquet", 2))
        outcome(connection, query)
    for version in (1, 2):
        s3.put("f.parquet", write_version(tmp_path / "f.parquet", version))
        with connect(":memory:", keep_cache, s3.secret_sql()) as connection:
            assert rows(connection, query) == [(version, version)]
