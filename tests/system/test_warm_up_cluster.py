"""Warm-up jobs across processes that share a store in PostgreSQL and a lake in MinIO."""

import json

import duckdb
import pytest

from tools.servers.processes import wait_until

FOLLOW = "WARM UP COMPUTE GROUP reader WITH COMPUTE GROUP writer PROPERTIES ('sync_mode' = 'event_driven')"
LOAD = "INSERT INTO lake.t FROM range(1000)"
TOTAL = "SELECT sum(k) FROM lake.t"


@pytest.fixture
def lake(make_lake):
    return make_lake("postgres")


@pytest.fixture
def join(postgres, lake, start_node, tmp_path):
    """Starts a process in a group. Processes on one `host` share their cache directories."""
    dsn = postgres.create_database()

    def start(group, host, *setup, attach=True):
        share = (
            f"SET stoker_cache_directory = '{tmp_path / host}'; ATTACH '{dsn}' AS shared (TYPE postgres); "
            "SET stoker_store = 'shared'"
        )
        enter = f"SET GLOBAL stoker_compute_group = '{group}'"
        return start_node(":memory:", share, lake.attach_sql() if attach else "SELECT 1", *setup, enter)

    return start


@pytest.fixture
def writer(join):
    groups = "CREATE COMPUTE GROUP writer; CREATE COMPUTE GROUP reader"
    return join("writer", "etl", groups, "CREATE TABLE lake.t (k BIGINT)")


def job(node, column):
    return node.value(f"SELECT {column} FROM system.warm_up_jobs ORDER BY job_id DESC LIMIT 1")


def is_warm(node, group="reader"):
    return node.value(
        f"SELECT bool_and(cached_bytes = total_bytes) FROM system.cached_tables WHERE compute_group = '{group}'"
    )


def test_waits_and_statuses_add_up_all_nodes(writer, join, s3):
    readers = [join("reader", "first"), join("reader", "second")]
    s3.set_delay(100)
    writer.rows(f"{LOAD}; {FOLLOW}; {LOAD}; DELETE FROM lake.t WHERE k = 1; WAIT WARM UP JOB")
    assert all(is_warm(reader) for reader in readers)
    stats = json.loads(writer.rows("SHOW WARM UP JOB WHERE id = 1")[0][-1])
    assert (stats["seg_num"]["finish_5m"], stats["idx_num"]["finish_5m"], stats["trigger_gap_ms"]) == (4, 4, 0)
    assert job(writer, "warm_through_snapshot") == writer.value("FROM lake.current_snapshot()")

    # A process that shares a directory does not count it again.
    join("reader", "first")
    size = sum(s3.objects().values())
    counters = "SELECT cached_bytes, warmed_bytes FROM system.compute_groups WHERE name = 'reader'"
    wait_until(lambda: writer.rows(counters) == [(2 * size, 2 * size)], "both caches to be counted once")


def test_a_job_is_as_far_as_its_slowest_node(writer, join, s3):
    quick, slow = join("reader", "first"), join("reader", "second")
    writer.rows(f"{FOLLOW}; WAIT WARM UP JOB")
    before = job(writer, "warm_through_snapshot")
    slow.rows(s3.secret_sql(secret="expired"))
    writer.rows(LOAD)
    slow_id = slow.value("SELECT node FROM system.compute_nodes WHERE is_local")
    with pytest.raises(duckdb.Error, match=f"on node {slow_id}: .*403"):
        writer.rows("WAIT WARM UP JOB")
    wait_until(lambda: is_warm(quick), "the other node to go on")
    assert job(quick, "warm_through_snapshot") == before
    assert job(quick, "trigger_gap_ms") > 0
    slow.rows(s3.secret_sql())
    writer.rows("WAIT WARM UP JOB")
    assert is_warm(slow)


def test_a_target_with_no_live_node_shows_a_growing_gap(writer, join):
    writer.rows(f"{FOLLOW}; {LOAD}")
    with pytest.raises(duckdb.Error, match='compute group "reader" has no live node'):
        writer.rows("WAIT WARM UP JOB")
    assert (job(writer, "status"), job(writer, "warm_through_snapshot")) == ("PENDING", None)

    reader = join("reader", "first")
    writer.rows("WAIT WARM UP JOB")
    assert (job(writer, "status"), job(writer, "trigger_gap_ms"), is_warm(reader)) == ("RUNNING", 0, True)

    # The gap opens before anyone knows that the node is dead, and the wait ends when they do.
    reader.kill()
    writer.rows(LOAD)
    gap = wait_until(lambda: job(writer, "trigger_gap_ms"), "the gap to open")
    with pytest.raises(duckdb.Error, match="has no live node"):
        writer.rows("WAIT WARM UP JOB")
    assert job(writer, "trigger_gap_ms") > gap
    assert "has no live node" in job(writer, "err_msg")


def test_a_node_without_the_lake_says_so(writer, join, lake):
    reader = join("reader", "first", attach=False)
    writer.rows(f"{LOAD}; WARM UP COMPUTE GROUP reader WITH TABLE lake.t")
    with pytest.raises(duckdb.Error, match='lake "lake" is not attached'):
        writer.rows("WAIT WARM UP JOB WHERE id = 1")
    reader.rows(lake.attach_sql("mirror", options="READ_ONLY"))
    wait_until(lambda: job(writer, "status") == "FINISHED", "the job to finish")
    assert (job(writer, "finish_batch"), is_warm(reader)) == (1, True)


def test_one_process_warms_a_host_and_another_takes_over(writer, join, s3):
    owner = join("reader", "web")
    writer.rows(f"{FOLLOW}; {LOAD}; WAIT WARM UP JOB")
    guest, last = join("reader", "web"), join("default", "web")
    writer.rows(f"{LOAD}; WAIT WARM UP JOB")
    assert guest.value(TOTAL) == 2 * sum(range(1000))
    assert s3.downloaded_bytes() == sum(s3.objects().values())

    owner.close()
    writer.rows(LOAD)
    wait_until(lambda: is_warm(guest), "the guest to take over from an owner that has exited")
    last.rows("SET GLOBAL stoker_compute_group = 'reader'")
    guest.rows("SET GLOBAL stoker_compute_group = 'default'")
    writer.rows(LOAD)
    wait_until(lambda: is_warm(last), "a takeover from an owner that has left the group")
    assert s3.downloaded_bytes() == sum(s3.objects().values())


def test_hot_files_are_copied_from_another_machine(writer, join):
    reader = join("reader", "first")
    writer.rows(f"{LOAD}; CREATE TABLE lake.unread AS FROM range(1000); {TOTAL}")
    writer.rows("WARM UP COMPUTE GROUP reader WITH COMPUTE GROUP writer; WAIT WARM UP JOB WHERE id = 1")
    assert job(writer, "status") == "FINISHED"
    assert reader.rows("SELECT table_name FROM system.cached_tables WHERE cached_bytes = total_bytes") == [("t",)]


def test_a_standby_on_another_machine_is_warm_when_it_takes_over(writer, join, s3):
    writer.rows("CREATE COMPUTE GROUP spare; CREATE VIRTUAL COMPUTE GROUP v WITH ACTIVE = reader, STANDBY = spare")
    active, standby = join("reader", "first"), join("spare", "second")
    writer.rows(f"{FOLLOW}; {LOAD}")
    active.rows(LOAD)
    writer.rows("WAIT WARM UP JOB; ALTER VIRTUAL COMPUTE GROUP v SWITCH")
    with s3.down():
        assert standby.value(f"USE @v; {TOTAL}") == 2 * sum(range(1000))


def test_work_resumes_after_postgres_has_been_down(writer, join, postgres):
    reader = join("reader", "first")
    writer.rows(f"{FOLLOW}; {LOAD}; WAIT WARM UP JOB")
    postgres.stop()
    assert 'lake "lake" cannot be read' in wait_until(lambda: job(reader, "err_msg"), "the outage to show")
    assert job(reader, "trigger_gap_ms") > 0
    with pytest.raises(duckdb.Error, match="cannot be reached"):
        reader.rows("WAIT WARM UP JOB")
    postgres.start()
    wait_until(
        lambda: all(job(node, "err_msg") is None for node in (reader, writer)), "the nodes to find each other again"
    )
    writer.rows(f"{LOAD}; WAIT WARM UP JOB")
    assert (is_warm(reader), job(writer, "trigger_gap_ms")) == (True, 0)
