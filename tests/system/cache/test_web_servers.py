"""Parquet from web servers, which may be less orderly than an object store, and from Azure."""

import duckdb
import pytest

from tests.system.cache.cached_lake import (
    DIGEST,
    EVENTS,
    counter_sql,
    moved_lake,
    register_sql,
    versions_sql,
    warm_sql,
    write_version,
)
from tools.servers import clients
from tools.servers.clients import rows, value


@pytest.fixture
def events(web):
    """A query of a file on the server, and its answer."""
    path = web.root / "events.parquet"
    digest = "SELECT bit_xor(hash(id, a, b, c)) FROM '{}'"
    with clients.connect(":memory:", f"COPY ({EVENTS}) TO '{path}' (ROW_GROUP_SIZE 20480)", stoker=False) as writer:
        return digest.format(f"{web.url}/events.parquet"), rows(writer, digest.format(path))


@pytest.mark.parametrize(("habit", "is_cached"), [("ignores ranges", True), ("gives no tag", False)])
def test_rows_are_right(web, events, connect, habit, is_cached):
    web.habit = habit
    query, expected = events
    connection = connect()
    assert rows(connection, query) == expected
    assert value(connection, counter_sql("cached_bytes > 0")) == is_cached


def test_a_short_answer_that_states_no_length_is_not_kept(web, events, connect):
    web.habit = "breaks off"
    query, expected = events
    connection = connect()
    with pytest.raises(duckdb.IOException, match="Short read"):
        connection.execute(query)
    web.habit = None
    assert rows(connection, query) == expected


def test_a_weak_tag_is_not_trusted(web, connect, keep_cache):
    web.habit = "gives a weak tag"
    for version in (1, 2):
        write_version(web.root / "f.parquet", version)
        with connect(":memory:", keep_cache) as connection:
            assert rows(connection, versions_sql(f"'{web.url}/f.parquet'")) == [(version, version)]


@pytest.mark.parametrize("mode", ["once", "event_driven"])
def test_a_job_that_can_cache_nothing_says_why(web, make_lake, connect, mode):
    web.habit = "gives a weak tag"
    write_version(web.root / "f.parquet", 1)
    connection = connect(":memory:", make_lake(remote=False).attach_sql(), register_sql("t", f"{web.url}/f.parquet"))
    connection.execute(f"WARM UP COMPUTE GROUP default WITH TABLE lake.t PROPERTIES ('sync_mode' = '{mode}')")
    reason = '"f.parquet" cannot be cached: its store gives no strong ETag'
    with pytest.raises(duckdb.Error, match=reason):
        connection.execute("WAIT WARM UP JOB WHERE id = 1")
    [(status, message)] = rows(connection, "SELECT status, err_msg FROM system.warm_up_jobs")
    assert status == ("FAILED" if mode == "once" else "RUNNING")
    assert reason in message
    assert rows(connection, versions_sql("lake.t")) == [(1, 1)]


@pytest.mark.parametrize("signature", ["X-Amz-Date={0}&X-Amz-Signature=hush{0}", "sv=1&se={0}&sig=hush{0}"])
def test_signed_urls_share_one_copy_that_holds_no_signature(web, connect, keep_cache, tmp_path, signature):
    write_version(web.root / "f.parquet", 1)
    connection = connect(":memory:", keep_cache)
    for grant in range(3):
        web.methods.clear()
        url = f"{web.url}/f.parquet?{signature.format(grant)}"
        assert rows(connection, versions_sql(f"read_parquet('{url}')")) == [(1, 1)]
        assert "HEAD" in web.methods, "the store must accept each signature"
        assert ("GET" in web.methods) == (grant == 0)
    [copy] = (tmp_path / "cache/groups/default").glob("?" * 32)
    assert b"hush" not in copy.read_bytes()


@pytest.mark.parametrize("scheme", ["az", "abfs", "abfss"])
def test_a_lake_on_azure_is_warmed(web, connect, keep_cache, tmp_path, scheme):
    attach, digest = moved_lake(tmp_path / "catalog", web.root / "box/lake", f"{scheme}://box/lake/")
    setup = [keep_cache, web.azure_sql(), attach]
    connect(":memory:", *setup, *warm_sql()).close()
    assert "GET" in web.methods
    web.methods.clear()
    assert rows(connect(":memory:", *setup), DIGEST) == digest
    assert web.methods == []


@pytest.mark.parametrize("scheme", ["az", "abfs"])
def test_plain_parquet_on_azure_is_cached_until_it_changes(web, connect, keep_cache, scheme):
    for version in (1, 2):
        write_version(web.root / "box/f.parquet", version)
        for is_cold in (True, False):
            web.methods.clear()
            with connect(":memory:", keep_cache, web.azure_sql()) as connection:
                assert rows(connection, versions_sql(f"'{scheme}://box/f.parquet'")) == [(version, version)]
            assert ("GET" in web.methods) == is_cold
