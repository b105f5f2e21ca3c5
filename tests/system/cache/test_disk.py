"""What the cache leaves on the disk, and what it leaves free."""

import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.system.cache.cached_lake import DIGEST, EVENTS, counter_sql, register_sql, warm_sql, write_version
from tools.servers.clients import EXTENSION, rows
from tools.servers.processes import wait_until

CLEAN_UP = [
    "CALL ducklake_expire_snapshots('lake', older_than => now())",
    "CALL ducklake_cleanup_old_files('lake', cleanup_all => true)",
]
DISK_BYTES = 25 << 20


def copies_in(tmp_path):
    return list((tmp_path / "cache/groups/default").glob("?" * 32))


@pytest.fixture
def four_tables(s3, tmp_path):
    """Statements that cache the tables `kept`, `dropped`, and two whose registered files have one base name."""
    setup = [f"CREATE TABLE lake.{name} AS FROM range(100)" for name in ("kept", "dropped")]
    for name in ("kept_registered", "dropped_registered"):
        s3.put(f"{name}/f.parquet", write_version(tmp_path / "f.parquet", 1))
        setup.append(register_sql(name, f"{s3.url}/{name}/f.parquet"))
    return [*setup, "WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*')", "WAIT WARM UP JOB"]


DROP = ["DROP TABLE lake.dropped", "DROP TABLE lake.dropped_registered", *CLEAN_UP]
COLD_TABLES = "SELECT table_name FROM system.cached_tables WHERE cached_bytes < total_bytes"


def test_a_cleanup_takes_the_copies_with_it(make_lake, connect, keep_cache, four_tables, tmp_path):
    connection = connect(":memory:", keep_cache, make_lake().attach_sql(), *four_tables)
    assert len(copies_in(tmp_path)) == 4
    connection.execute("; ".join(DROP))
    assert len(copies_in(tmp_path)) == 2
    assert rows(connection, COLD_TABLES) == []


def test_files_that_another_process_deleted_leave_the_disk(
    make_lake, catalog_kind, connect, start_node, keep_cache, four_tables, tmp_path
):
    """Stoker runs during the cleanup only with PostgreSQL. With SQLite queries made the copies, and else a job."""
    attach = make_lake(catalog_kind).attach_sql()
    scans = ["SYSTEM DROP CACHE", *(f"FROM lake.{a}{b}" for a in ("kept", "dropped") for b in ("", "_registered"))]
    connect(":memory:", keep_cache, attach, *four_tables, *(scans if catalog_kind == "sqlite" else [])).close()
    assert len(copies_in(tmp_path)) == 4
    running = start_node(":memory:", keep_cache, attach, COLD_TABLES) if catalog_kind == "postgres" else None
    connect(":memory:", attach, *DROP, stoker=False).close()
    node = running or start_node(":memory:", keep_cache, attach, COLD_TABLES)
    wait_until(lambda: len(copies_in(tmp_path)) == 2, "two copies to go")
    assert node.rows(COLD_TABLES) == []


def test_a_later_process_removes_the_folder_of_a_killed_host(cached, start_node, tmp_path, monkeypatch):
    parent = tmp_path / "tmp"
    parent.mkdir()
    monkeypatch.setenv("TMPDIR", str(parent))
    setup = [cached.lake.attach_sql(options="READ_ONLY"), *warm_sql()]
    alive = start_node(":memory:", *setup)
    folders = list(parent.iterdir())
    killed = start_node(":memory:", *setup)
    killed.kill()
    assert len(list(parent.iterdir())) == 2

    start_node(":memory:", "FROM system.compute_groups").close()
    assert list(parent.iterdir()) == folders
    with cached.store.down():
        assert alive.rows(DIGEST) == cached.digest


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    """A directory in which each later node sees a file system of DISK_BYTES. It is mounted for that process alone."""
    disk, python = tmp_path / "disk", tmp_path / "python"
    disk.mkdir()
    mount = f'mount -t tmpfs -o size={DISK_BYTES},mode=700 small "{disk}" && exec "$0" "$@"'
    python.write_text(f"#!/bin/sh\nexec unshare -Urm sh -c '{mount}' '{sys.executable}' \"$@\"\n")
    python.chmod(0o700)
    if subprocess.run([python, "-c", ""], check=False).returncode != 0:
        pytest.skip("this machine allows no mount namespace")
    monkeypatch.setattr(sys, "executable", str(python))
    return disk


def test_the_cache_leaves_a_small_disk_to_the_database(cached, small_disk, start_node):
    cached.write(*[f"INSERT INTO lake.events {EVENTS}"] * 5)
    assert sum(cached.store.objects().values()) > DISK_BYTES
    node = start_node(small_disk / "home.duckdb", cached.lake.attach_sql(), "CREATE TABLE t (h UBIGINT)")
    small_disk = Path(f"/proc/{node.process.pid}/root{small_disk}")
    assert node.rows(DIGEST) == cached.digest
    assert node.value(counter_sql("cached_bytes")) > DISK_BYTES / 2

    for _ in range(16):
        wait_until(lambda: shutil.disk_usage(small_disk).free >= DISK_BYTES / 10, "a tenth of the disk to be free")
        node.rows("INSERT INTO t SELECT hash(random()) FROM range(122880); CHECKPOINT")
    assert (small_disk / "home.duckdb").stat().st_size > DISK_BYTES / 2
    assert node.rows(DIGEST) == cached.digest


def test_many_files_are_warmed_and_read_within_a_small_limit_of_descriptors(cached, start_node):
    cached.write(
        "CREATE TABLE lake.parts (k INTEGER, v INTEGER); ALTER TABLE lake.parts SET PARTITIONED BY (k)",
        "INSERT INTO lake.parts SELECT range, range FROM range(150)",
    )
    node = start_node(":memory:", "SET threads = 2", stoker=False)
    resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, (64, 64))
    for sql in (f"LOAD '{EXTENSION}'", *cached.setup(), "SET http_retries = 0"):
        node.rows(sql)
    # Each request lasts long enough for all that may start beside it to do so.
    cached.store.set_delay(20)
    total = "SELECT sum(v) FROM lake.parts"
    assert node.value(total) == sum(range(150))
    node.rows("; ".join(["SYSTEM DROP CACHE", *warm_sql("parts")]))
    assert node.value("SELECT count(*) FROM system.execution_history WHERE outcome = 'failed'") == 0
    with cached.store.down():
        assert node.value(total) == sum(range(150))
