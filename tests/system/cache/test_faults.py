"""The cache when the store, the disk or its owner fails, and under DuckDB's access settings."""

import os
import re
import resource

import duckdb
import pytest

from tests.system.cache.cached_lake import BLOCK_BYTES, DIGEST, counter_sql, warm_sql
from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

FOLLOW = "WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*') PROPERTIES ('sync_mode' = 'event_driven')"
JOB_ERROR = "SELECT err_msg FROM system.warm_up_jobs"
IMPATIENT = "SET GLOBAL http_retries = 0"

# For each, how to cause it and what the error says.
STORE_FAULTS = {
    "503": (lambda store: store.fail(503), "503"),
    "403": (lambda store: store.fail(403), "403"),
    "404": (lambda store: store.fail(404), "404"),
    "reset": (lambda store: store.down(), "."),
    "cut short": (lambda store: store.cut_short(), "."),
    "stall": (lambda store: store.stall(), "(?i)time"),
}


def timeout_sql(fault):
    return f"SET GLOBAL http_timeout = {1 if fault == 'stall' else 60}"


@pytest.mark.parametrize("fault", STORE_FAULTS)
def test_a_failing_store_fails_a_cold_query_and_leaves_nothing_behind(cached, fault):
    inject, message = STORE_FAULTS[fault]
    connection = cached.connect(IMPATIENT, timeout_sql(fault))
    with inject(cached.store), pytest.raises(duckdb.IOException, match=message):
        connection.execute(DIGEST)
    assert value(connection, counter_sql("cached_bytes")) == 0
    connection.execute(timeout_sql(None))
    assert rows(connection, DIGEST) == cached.digest


@pytest.mark.parametrize("fault", STORE_FAULTS)
def test_a_failed_warm_up_shows_and_heals(cached, fault):
    inject, message = STORE_FAULTS[fault]
    connection = cached.connect(timeout_sql(fault))
    with inject(cached.store):
        connection.execute(FOLLOW)
        assert re.search(message, wait_until(lambda: value(connection, JOB_ERROR), "the job to fail"))
        assert rows(connection, counter_sql("warmed_bytes, cached_bytes")) == [(0, 0)]
        connection.execute(timeout_sql(None))
    wait_until_warm(connection, cached)
    with cached.store.down():
        assert rows(connection, DIGEST) == cached.digest


def wait_until_warm(connection, cached):
    size = sum(cached.store.objects().values())
    wait_until(lambda: value(connection, counter_sql("cached_bytes")) == size, "the cache to fill")
    wait_until(lambda: not value(connection, JOB_ERROR), "the job's error to clear")


def test_a_query_outlasts_answers_that_break_off(cached):
    connection = cached.connect("SET http_retries = 8; SET http_retry_wait_ms = 1; SET http_retry_backoff = 1")
    connection.execute("SELECT max(hash(a)) FROM lake.events")
    cached.store.cut_short(times=4)
    assert rows(connection, DIGEST) == cached.digest
    connection.close()
    with cached.store.down():
        assert rows(cached.connect(), DIGEST) == cached.digest


def test_only_damaged_blocks_are_fetched_again(cached):
    cached.write("INSERT INTO lake.events SELECT id, a, b, c + 1 FROM lake.events LIMIT 10")
    cached.warm()
    small_size, size = sorted(cached.store.objects().values())
    small, large = sorted(cached.copies(), key=lambda path: path.stat().st_size)
    first_block = large.stat().st_size - size
    small.unlink()
    with large.open("r+b") as copy:
        copy.seek(first_block + 100 * BLOCK_BYTES)
        copy.write(bytes(BLOCK_BYTES))
    os.truncate(large, first_block + size - 1)

    reader = cached.node()
    assert reader.rows(DIGEST) == cached.digest
    assert cached.store.downloaded_bytes() == small_size + BLOCK_BYTES + size % BLOCK_BYTES
    assert reader.value(counter_sql("corrupt_blocks")) == 2


def test_a_cache_removed_while_in_use_fills_again(cached):
    connection = cached.connect(FOLLOW, "WAIT WARM UP JOB")
    # The directory goes in one step, since the job writes there meanwhile.
    for remove in (lambda: cached.copies()[0].unlink(), lambda: cached.root.rename(cached.root.with_name("wiped"))):
        scan = connection.cursor().execute("SELECT id FROM lake.events")
        remove()
        assert sum(number for (number,) in scan.fetchall()) == sum(range(204800))
        scan.close()
        connection.execute("WAIT WARM UP JOB")
        with cached.store.down():
            assert rows(connection, DIGEST) == cached.digest


def test_a_full_disk_fails_no_query_and_shows_until_it_heals(cached):
    node = cached.node()
    unlimited = resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (100_000, unlimited[1]))
    assert node.rows(DIGEST) == cached.digest
    node.rows(FOLLOW)
    assert "cannot write to the cache" in wait_until(lambda: node.value(JOB_ERROR), "the job to fail")
    assert "cannot write to the cache" in node.value(counter_sql("error"))

    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, unlimited)
    wait_until(lambda: not node.value(JOB_ERROR), "the job to recover")
    node.rows("WAIT WARM UP JOB")
    assert not node.value(counter_sql("error"))
    with cached.store.down():
        assert node.rows(DIGEST) == cached.digest


def test_a_directory_that_cannot_be_written_fails_no_query(cached):
    cached.root.write_text("a file is in the way")
    connection = cached.connect()
    assert rows(connection, DIGEST) == cached.digest
    assert "cannot write to the cache" in value(connection, counter_sql("error"))


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_others_read_what_the_owner_warmed_and_one_takes_over(cached, ending):
    cached.write("CREATE TABLE lake.other AS FROM range(100)")
    owner = cached.node(*warm_sql())
    guest = cached.node()
    with cached.store.down():
        assert guest.rows(DIGEST) == cached.digest
    assert guest.value(counter_sql("cached_bytes")) == owner.value(counter_sql("cached_bytes"))
    assert guest.value("SELECT sum(range) FROM lake.other") == 4950
    assert len(cached.copies()) == 1
    with cached.store.down():
        assert guest.value("SELECT sum(range) FROM lake.other") == 4950, "DuckDB's memory cache keeps a guest's misses"

    guest.rows(FOLLOW)
    getattr(owner, ending)()
    guest.rows("WAIT WARM UP JOB")
    with cached.store.down():
        assert cached.node().value("SELECT sum(range) FROM lake.other") == 4950


def test_an_owner_killed_in_the_middle_of_a_file_leaves_its_blocks(cached):
    owner = cached.node("SELECT max(hash(a)) FROM lake.events")
    kept = owner.value(counter_sql("cached_bytes"))
    cached.store.reset()
    with cached.store.stall():
        owner.rows(FOLLOW)
        wait_until(cached.store.requests, "the warm-up to begin")
        owner.kill()
    heir = cached.connect(*warm_sql())
    assert value(heir, counter_sql("warmed_bytes")) == sum(cached.store.objects().values()) - kept
    assert rows(heir, DIGEST) == cached.digest


@pytest.mark.parametrize("setting", ["disabled_filesystems = 'S3FileSystem'", "enable_external_access = false"])
def test_access_settings_bind_files_that_are_cached(cached, setting):
    cached.warm()
    connection = cached.connect(DIGEST, f"SET {setting}")
    with pytest.raises(duckdb.PermissionException):
        connection.execute(DIGEST)


def test_a_warm_up_fetches_nothing_from_a_disabled_file_system(cached):
    connection = cached.connect("SET disabled_filesystems = 'S3FileSystem'", FOLLOW)
    assert "disabled" in wait_until(lambda: value(connection, JOB_ERROR), "the job to fail")
    assert cached.store.requests() == []


def test_a_cache_directory_that_is_put_out_of_bounds_is_left_alone(cached):
    connection = cached.connect(
        f"SET allowed_directories = ['{cached.store.url}']", "SET enable_external_access = false"
    )
    assert rows(connection, DIGEST) == cached.digest
    connection.execute(FOLLOW)
    assert "access settings" in wait_until(lambda: value(connection, JOB_ERROR), "the job to fail")
    assert not cached.root.exists()


def test_a_drop_of_the_cache_under_a_job_fails_no_wait(cached):
    cached.write(*(f"CREATE TABLE lake.t{number} AS FROM range(1000)" for number in range(12)))
    connection = cached.connect()
    cached.store.reset()
    with cached.store.stall(method="GET"):
        connection.execute(FOLLOW)
        wait_until(lambda: len(cached.store.requests("GET")) > 12, "a request for each file")
        connection.execute("SYSTEM DROP CACHE")
    connection.execute("WAIT WARM UP JOB")
    with cached.store.down():
        assert rows(connection, DIGEST) == cached.digest
