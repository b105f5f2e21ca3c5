"""Warming large and small files, beside a plain parallel download."""

import shutil
from contextlib import closing
from functools import partial

from tools.bench import plain_download
from tools.bench.harness import Bench, peak_memory_bytes, seconds
from tools.servers.clients import Node, connect
from tools.servers.lake import Lake
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore

DELAY_MS = 30


def measure(bench: Bench, lake: Lake, store: ObjectStore, table: str) -> None:
    sizes = store.objects(f"lake/main/{table}/")
    megabytes = sum(sizes.values()) / 1e6
    target = bench.directory / "target"
    peaks_mib = []

    def warm() -> float:
        shutil.rmtree(target, ignore_errors=True)
        with Node(":memory:", f"SET stoker_cache_directory = '{target}'", lake.attach_sql()) as node:
            statements = f"WARM UP COMPUTE GROUP default WITH TABLE lake.{table}; WAIT WARM UP JOB"
            elapsed = seconds(partial(node.rows, statements))
            if node.value("SELECT sum(warmed_bytes) FROM system.compute_groups") != sum(sizes.values()):
                raise RuntimeError("the warm-up did not fetch the whole table")
            peaks_mib.append(peak_memory_bytes(node.process.pid) / 2**20)
        return megabytes / elapsed

    def download() -> float:
        shutil.rmtree(target, ignore_errors=True)
        return megabytes / seconds(partial(plain_download.download, store, sizes, target))

    name = f"{megabytes:,.0f} MB in {len(sizes):,} files"
    rates = bench.interleave({"Stoker": warm, "download": download}, rounds=bench.size(5, 1))
    bench.ratio(name, rates, "Stoker", "download", "MB/s", at_least=0.9)
    bench.figure(f"{name}, peak memory of the whole process", max(peaks_mib), "MiB", at_most=256)


def run(bench: Bench) -> None:
    bench.note(f"MinIO behind a proxy that adds {DELAY_MS} ms to each request. {plain_download.METHOD}")
    bench.note("Stoker's time runs from WARM UP to the end of WAIT, in a new process, catalog reads included.")
    minio = bench.enter(closing(Minio()))
    store = bench.enter(closing(ObjectStore(minio, DELAY_MS)))
    plain_download.allow_unsigned_reads(minio, store)
    lake = Lake.create("duckdb", bench.directory / "lake", store)
    files = bench.size(2000, 50)
    with connect(":memory:", lake.attach_sql(direct=True), stoker=False) as loader:
        loader.execute("CREATE TABLE lake.large (h UBIGINT)")
        for _ in range(8):
            loader.execute(f"INSERT INTO lake.large SELECT hash(range) FROM range({bench.size(15_625_000, 500_000)})")
        loader.execute(
            "CREATE TABLE lake.small (part INTEGER, h UBIGINT); ALTER TABLE lake.small SET PARTITIONED BY (part)"
        )
        for first in range(0, files, 50):
            loader.execute(f"INSERT INTO lake.small SELECT {first} + range % 50, hash(range) FROM range(50 * 4000)")
    for table in ("large", "small"):
        measure(bench, lake, store, table)
