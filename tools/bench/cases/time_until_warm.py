"""From another process's commit of a 10 MB file until it is warm."""

import random
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from tools.bench import plain_download
from tools.bench.figures import percentile
from tools.bench.harness import Bench, seconds
from tools.servers.clients import Node, connect
from tools.servers.lake import Lake
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore
from tools.servers.postgres import Postgres

DELAY_MS = 30
POLL_INTERVAL_MS = 100
ROWS = 1_250_000
INSERT = f"INSERT INTO lake.t SELECT hash(range) FROM range({ROWS})"


def wait_for_copy(cache: Path, known: set[Path], size_bytes: int) -> None:
    """Watches the disk, since asking Stoker would make it look at the lake before its next poll."""
    deadline = time.monotonic() + 60
    while not any(path.stat().st_blocks * 512 >= size_bytes for path in set(cache.glob("?" * 32)) - known):
        if time.monotonic() > deadline:
            raise TimeoutError("the file did not become warm")
        time.sleep(0.002)


def run(bench: Bench) -> None:
    bench.note(f"A PostgreSQL catalog, polled every {POLL_INTERVAL_MS} ms. The writer is stock DuckDB.")
    bench.note(f"MinIO behind a proxy that adds {DELAY_MS} ms to each request. {plain_download.METHOD}")
    minio = bench.enter(closing(Minio()))
    store = bench.enter(closing(ObjectStore(minio, DELAY_MS)))
    plain_download.allow_unsigned_reads(minio, store)
    lake = Lake.create("postgres", bench.directory / "lake", store, bench.enter(closing(Postgres())))
    writer = bench.enter(
        connect(":memory:", lake.attach_sql(direct=True), "CREATE TABLE lake.t (h UBIGINT)", INSERT, stoker=False)
    )
    one_file = store.objects()
    [size_bytes] = one_file.values()
    job = "WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.t') PROPERTIES ('sync_mode' = 'event_driven')"
    root = bench.directory / "cache"
    bench.enter(Node(":memory:", f"SET stoker_cache_directory = '{root}'", lake.attach_sql(), job, "WAIT WARM UP JOB"))
    cache = root / "groups" / "default"
    phases = random.Random(1)

    def commit() -> float:
        known = set(cache.iterdir())
        writer.execute(f"BEGIN; {INSERT}")
        # So that commits fall anywhere between two polls.
        time.sleep(phases.uniform(0, POLL_INTERVAL_MS / 1000))
        writer.execute("COMMIT")
        return 1000 * seconds(partial(wait_for_copy, cache, known, size_bytes))

    def download() -> float:
        return 1000 * seconds(partial(plain_download.download, store, one_file, bench.directory / "download"))

    times = bench.interleave({"commit": commit, "download": download}, rounds=bench.size(60, 3), warm_up=1)
    bench.figure("Plain download of the file", times["download"], "ms")
    bench.figure("Time until warm", times["commit"], "ms")
    bound = POLL_INTERVAL_MS + 2 * percentile(times["download"], 50)
    bench.figure("Time until warm, p95", percentile(times["commit"], 95), "ms", at_most=bound)
