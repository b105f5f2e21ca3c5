"""What Iceberg, Delta and Parquet folders have in common."""

import random

import duckdb
import pytest

from tools.servers.formats import DeltaTable, sales
from tools.servers.processes import wait_until
from tools.soak.formats import FollowedSource
from tools.soak.rewriting import answer

OFTEN = "SET stoker_remote_poll_interval = '50 ms'"
NEVER = "SET stoker_remote_poll_interval = '1 day'"
EVENTS = "PROPERTIES ('sync_mode' = 'event_driven')"


def data_requests(s3):
    """The kernel's own client reads a Delta log, and a glob must be listed."""
    return [r for r in s3.requests() if "_delta_log" not in r.path and "list-type" not in r.query]


def test_a_view_follows_commits_by_itself(source, open_reader):
    reader = open_reader(source, OFTEN)
    reader.create_view("ON COMMIT")
    source.append(sales(600, 50))
    wait_until(lambda: reader.run("SELECT sum(n) FROM v") == [(650,)], "the append")
    source.delete_below(100)
    wait_until(lambda: reader.run("SELECT sum(n) FROM v") == [(550,)], "the delete")
    assert reader.is_right()
    wait_until(lambda: reader.status("lag_ms") == (0,), "no lag")


def test_explain_analyze_shows_the_group_and_the_caches_part(source, open_reader):
    reader = open_reader(source)
    [(_, cold)], [(_, warm)] = (reader.run(f"EXPLAIN (ANALYZE, FORMAT json) {reader.query}") for _ in range(2))
    assert '"Compute Group": "default"' in cold
    assert '"Cache Hits": "0 bytes"' in cold
    assert '"Cache Misses": "0 bytes"' not in cold
    assert '"Cache Misses": "0 bytes"' in warm
    assert '"Cache Hits": "0 bytes"' not in warm


def test_a_wait_polls_at_once(source, open_reader):
    reader = open_reader(source, NEVER)
    reader.create_view("ON COMMIT")
    source.append(sales(600, 50))
    reader.run("SYSTEM WAIT VIEW v")
    assert reader.is_right()


@pytest.mark.parametrize("in_lake", [False, True])
def test_a_refresh_skips_appends_or_starts_over(in_lake, source, open_reader, make_lake):
    attach = [make_lake("sqlite", remote=False).attach_sql(inlining=True)] * in_lake
    name = "lake.v" if in_lake else "v"
    reader = open_reader(source, *attach)
    reader.create_view("MANUAL" if isinstance(source, DeltaTable) else "INCREMENTAL MANUAL", name)
    assert reader.refresh(name) == "skipped"
    for first in (600, 650):
        source.append(sales(first, 50))
        if isinstance(source, DeltaTable):
            assert reader.refresh(name) not in ("skipped", "incremental")
        else:
            assert reader.refresh(name) == "incremental"
            assert reader.status("read_rows")[0] < 100
    source.delete_below(100)
    assert reader.refresh(name) not in ("skipped", "incremental")
    reader.connection.close()
    reader = open_reader(source, *attach)
    assert reader.refresh(name) == "skipped" or not in_lake


def test_an_append_view_appends_once_for_each_load(source, open_reader):
    reader = open_reader(source, NEVER)
    reader.run(f"CREATE MATERIALIZED VIEW v REFRESH ON COMMIT APPEND AS SELECT count(*) AS n FROM {source.name}")
    source.append(sales(600, 50))
    reader.run("SYSTEM WAIT VIEW v")
    reader.connection.close()
    reader = open_reader(source, NEVER)
    reader.run("SYSTEM WAIT VIEW v")
    assert reader.run("FROM v ORDER BY n") == [(600,), (650,)]


@pytest.mark.parametrize("kind", ["iceberg", "folder"])
def test_queries_use_views_over_appends(kind, request, open_reader):
    source = request.getfixturevalue(kind)
    reader = open_reader(source)
    query = f"SELECT count(*), sum(amount) FROM {source.name}"
    reader.run(
        "CREATE MATERIALIZED VIEW v REFRESH MANUAL AS "
        f"SELECT shop, count(*) n, sum(amount) s FROM {source.name} GROUP BY ALL"
    )
    for change, hits in [
        (lambda: None, 1),
        (lambda: source.append(sales(600, 5)), 2),
        (lambda: source.delete_below(9), 2),
    ]:
        change()
        assert answer(reader.connection, query) == reader.expected(query)
        assert reader.status("rewrite_hits") == (hits,), reader.run(f"EXPLAIN REWRITE {query}")


@pytest.mark.parametrize("properties", ["", "PROPERTIES ('sync_mode' = 'periodic')", EVENTS])
def test_a_new_process_reads_a_warmed_table_from_its_cache(properties, source, open_reader, s3):
    reader = open_reader(source, NEVER)
    reader.run(f"WARM UP COMPUTE GROUP default WITH {source.job_clause} {properties}; WAIT WARM UP JOB")
    if properties:
        source.append(sales(600, 50))
        source.delete_below(100)
        reader.run("WAIT WARM UP JOB; CANCEL WARM UP JOB WHERE id = 1")
    [(total, cached)] = reader.run("SELECT total_bytes, cached_bytes FROM system.cached_tables")
    assert total == cached > 0
    reader.connection.close()
    reader = open_reader(source)
    expected = reader.expected()
    s3.reset()
    assert answer(reader.connection, reader.query) == expected
    assert data_requests(s3) == []


def test_only_what_is_followed_is_polled(source, open_reader, s3):
    servers = [s3, getattr(source, "catalog", s3)]
    reader = open_reader(source, "SET stoker_remote_poll_interval = '1 ms'")
    reader.create_view("MANUAL")
    reader.run(f"WARM UP COMPUTE GROUP default WITH {source.job_clause}; WAIT WARM UP JOB")
    for server in servers:
        server.reset()
    reader.run(
        "CREATE TABLE t AS SELECT 1; CREATE MATERIALIZED VIEW w REFRESH ON COMMIT AS FROM t; FROM system.view_refreshes"
    )
    assert [server.requests() for server in servers] == [[] for _ in servers]
    reader.run("ALTER MATERIALIZED VIEW v MODIFY REFRESH ON COMMIT")
    wait_until(lambda: len(servers[-1].requests()) > 30, "polls")


def test_a_source_that_is_down_shows_and_work_resumes(source, open_reader, s3):
    reader = open_reader(source, "SET GLOBAL http_retries = 0", OFTEN)
    reader.create_view("ON COMMIT")
    reader.run(f"WARM UP COMPUTE GROUP default WITH {source.job_clause} {EVENTS}; WAIT WARM UP JOB")
    with getattr(source, "catalog", s3).fail(403):
        wait_until(lambda: reader.status("exception")[0], "the view's failure")
        assert reader.status("lag_ms") == (None,)
        wait_until(lambda: reader.run("SELECT err_msg FROM system.warm_up_jobs")[0][0], "the job's failure")
        with pytest.raises(duckdb.Error, match="cannot be read"):
            reader.run("WAIT WARM UP JOB")
        source.append(sales(600, 50))
        assert reader.run("SELECT sum(n) FROM v") == [(600,)]
    wait_until(lambda: reader.run("SELECT sum(n) FROM v") == [(650,)], "the append")
    wait_until(lambda: reader.run("SELECT err_msg FROM system.warm_up_jobs") == [(None,)], "the job")


def test_a_cold_scan_reads_ahead_across_files(source, open_reader, s3):
    for first in range(600, 1000, 20):
        source.append(sales(first, 20))
    reader = open_reader(source, "SET threads = 1")
    expected = reader.expected()
    s3.set_delay(150)
    s3.reset()
    assert answer(reader.connection, reader.query) == expected
    assert s3.most_at_once(".parquet") >= 4
    assert not hasattr(source, "catalog") or s3.most_at_once("-m0.avro") >= 4


def test_random_changes_under_random_views(source, tmp_path):
    with FollowedSource(tmp_path, source, random.Random(1)) as model:
        model.run(views=4, rounds=6)
        assert model.outcomes["incremental"] >= 4 or isinstance(source, DeltaTable)
