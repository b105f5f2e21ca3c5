"""A new process's first TPC-H query on a remote lake, warmed and not."""

import shutil
from contextlib import closing
from functools import partial
from typing import NamedTuple

from tools.bench.harness import Bench, seconds
from tools.servers.clients import Node, connect, rows
from tools.servers.lake import Lake
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore

DELAY_MS = 30
QUERIES = [1, 3, 6, 9]


class Run(NamedTuple):
    seconds: float
    requests: int
    megabytes: float


class Tpch:
    """One lake, whose files are both on the local disk and in the store."""

    def __init__(self, bench: Bench, scale: float) -> None:
        self.directory = bench.directory
        self.store = bench.enter(closing(ObjectStore(bench.enter(closing(Minio())), DELAY_MS)))
        self.local = Lake.create("duckdb", self.directory / "lake")
        load = ["LOAD tpch", f"CALL dbgen(sf = {scale})", self.local.attach_sql(), "COPY FROM DATABASE memory TO lake"]
        with connect(":memory:", *load, stoker=False) as loader:
            self.queries: dict[int, str] = dict(rows(loader, "FROM tpch_queries()"))
        data = self.directory / "lake" / "data"
        for path in data.rglob("*.parquet"):
            self.store.put(str(path.relative_to(data)), path.read_bytes())
        self.remote = Lake(self.local.catalog, f"{self.store.url}/", self.store)

    def start(self, lake: Lake, cache: str | None) -> Node:
        """Without a cache, it is stock DuckDB."""
        setup = [f"SET stoker_cache_directory = '{self.directory / cache}'"] if cache else []
        attach = lake.attach_sql(options="READ_ONLY, OVERRIDE_DATA_PATH true")
        return Node(":memory:", "LOAD httpfs", *setup, attach, "USE lake", stoker=cache is not None)

    def first_query(self, number: int, lake: Lake, cache: str | None = None) -> Run:
        shutil.rmtree(self.directory / "empty", ignore_errors=True)
        with self.start(lake, cache) as node:
            self.store.reset()
            elapsed = seconds(partial(node.rows, self.queries[number]))
        return Run(elapsed, len(self.store.requests()), self.store.downloaded_bytes() / 1e6)


def column(runs: dict[str, list[Run]], name: str) -> dict[str, list[float]]:
    return {side: [getattr(run, name) for run in side_runs] for side, side_runs in runs.items()}


def run(bench: Bench) -> None:
    scale = bench.size(1, 0.02)
    bench.note(f"TPC-H at scale {scale} in DuckLake, on MinIO behind a proxy that adds {DELAY_MS} ms to each request.")
    bench.note("Each run is a new process of the official Python package, with default settings, timed after ATTACH.")
    tpch = Tpch(bench, scale)
    with tpch.start(tpch.remote, "warm") as warmer:
        warmer.rows("WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*'); WAIT WARM UP JOB")

    for number in QUERIES:
        query = partial(tpch.first_query, number)
        warmed = partial(query, tpch.remote, "warm")
        near = bench.interleave({"warmed": warmed, "local": partial(query, tpch.local)}, rounds=bench.size(7, 1))
        far = bench.interleave(
            {"warmed": warmed, "cold": partial(query, tpch.remote, "empty"), "stock": partial(query, tpch.remote)},
            rounds=bench.size(3, 1),
        )
        name = f"Q{number}"
        bench.ratio(name, column(near, "seconds"), "warmed", "local", at_most=1.1)
        bench.ratio(name, column(far, "seconds"), "stock", "warmed", at_least=10)
        bench.figure(f"{name}, requests when warmed", max(column(near, "requests")["warmed"]), at_most=0)
        bench.ratio(name, column(far, "seconds"), "stock", "cold", at_least=2)
        bench.ratio(f"{name} bytes", column(far, "megabytes"), "cold", "stock", "MB", at_most=1.5)
