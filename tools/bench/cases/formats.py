"""A new process's first query on Iceberg, Delta and a Parquet folder, warmed and not, and what following them costs."""

import shutil
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import deltalake
import pyarrow.parquet

from tools.bench.cases.first_query import DELAY_MS, Run, column
from tools.bench.harness import Bench, seconds
from tools.servers.clients import Node, connect, rows
from tools.servers.formats import DeltaTable, IcebergCatalog, IcebergTable, ParquetFolder, SourceTable, sales
from tools.servers.iceberg_catalog import IcebergServer
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore
from tools.servers.processes import wait_until

QUERY = "SELECT shop, count(*), sum(amount), max(id) FROM {} GROUP BY ALL"
EVENTS = "PROPERTIES ('sync_mode' = 'event_driven')"


def first_query(bench: Bench, store: ObjectStore, attach: str, name: str, cache: str | None = None) -> Run:
    """Without a cache, it is stock DuckDB."""
    shutil.rmtree(bench.directory / "empty", ignore_errors=True)
    setup = [f"SET stoker_cache_directory = '{bench.directory / cache}'"] if cache else []
    with Node(":memory:", "LOAD httpfs", *setup, attach, stoker=cache is not None) as node:
        store.reset()
        elapsed = seconds(partial(node.rows, QUERY.format(name)))
    return Run(elapsed, len(store.requests()), store.downloaded_bytes() / 1e6)


def compare(bench: Bench, label: str, store: ObjectStore, source: SourceTable, local: tuple[str, str]) -> None:
    with Node(":memory:", f"SET stoker_cache_directory = '{bench.directory / 'warm'}'", source.attach_sql()) as warmer:
        warmer.rows(f"WARM UP COMPUTE GROUP default WITH {source.job_clause}; WAIT WARM UP JOB")
    remote = partial(first_query, bench, store, source.attach_sql(), source.name)
    store.set_delay(DELAY_MS)
    far = bench.interleave({"warmed": partial(remote, "warm"), "cold": partial(remote, "empty"), "stock": remote}, 3)
    # With no delay, a listing or a log costs next to nothing.
    store.set_delay(0)
    near = bench.interleave({"warmed": partial(remote, "warm"), "local": partial(first_query, bench, store, *local)}, 7)
    for side, counts in column(far, "requests").items():
        bench.figure(f"{label}, requests to the store, {side}", counts)
    bench.ratio(label, column(far, "seconds"), "stock", "warmed")
    bench.ratio(label, column(far, "seconds"), "stock", "cold", at_least=2)
    target = None if isinstance(source, DeltaTable) else 1.2
    bench.ratio(f"{label}, with no delay", column(near, "seconds"), "warmed", "local", at_most=target)


def first_queries(bench: Bench, store: ObjectStore, catalog: IcebergCatalog) -> None:
    files, file_rows = bench.size((50, 200_000), (10, 1000))
    bench.note(f"{files} commits of one file of {file_rows:,} rows, on MinIO at {DELAY_MS} ms a request.")
    bench.note("Each run is a new process with default settings, timed after ATTACH. The catalog is not delayed.")
    iceberg, delta, folder = IcebergTable(catalog), DeltaTable(store), ParquetFolder(store)
    near = Path(bench.directory, "local")
    (near / "folder").mkdir(parents=True)
    for number in range(files):
        load = sales(number * file_rows, file_rows)
        for table in (iceberg, delta, folder):
            table.append(load)
        deltalake.write_deltalake(near / "delta", load, mode="append")
        pyarrow.parquet.write_table(load, near / f"folder/{number}.parquet")
    for key in store.objects("shop/sales/"):
        (near / key).parent.mkdir(parents=True, exist_ok=True)
        (near / key).write_bytes(store.get(key))
    version = Path(iceberg.table.metadata_location).name.removesuffix(".metadata.json")
    moved = f"iceberg_scan('{near}/shop/sales', version = '{version}', allow_moved_paths = true)"
    compare(bench, "Iceberg", store, iceberg, ("LOAD avro; LOAD iceberg", moved))
    compare(bench, "Delta", store, delta, (f"LOAD delta; ATTACH '{near}/delta' AS d (TYPE delta)", "d"))
    compare(bench, "A folder", store, folder, ("SELECT 1", f"'{near}/folder/*.parquet'"))


def following(bench: Bench, store: ObjectStore, catalog: IcebergCatalog) -> None:
    count, idle_s = bench.size((100, 130), (5, 10))
    bench.note(f"An event-driven job follows {count} Iceberg tables. The catalog too takes {DELAY_MS} ms a request.")
    tables = [IcebergTable(catalog, f"idle{number}") for number in range(count)]
    for server in (store, catalog):
        server.set_delay(DELAY_MS)
    with connect(":memory:", tables[0].attach_sql()) as stoker:

        def until_warm(table: IcebergTable) -> float:
            bytes_of = f"FROM system.cached_tables WHERE table_name = '{table.name.split('.')[-1]}'"
            table.append(sales(0, 1000))
            is_warm = f"SELECT 1 {bytes_of} AND cached_bytes = total_bytes"
            return seconds(lambda: wait_until(lambda: rows(stoker, is_warm)))

        rows(stoker, f"WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'ice.shop.idle*') {EVENTS}")
        began = time.monotonic()
        catalog.reset()
        store.reset()
        time.sleep(idle_s)
        minutes = (time.monotonic() - began) / 60
        bench.figure("Requests to the catalog while idle", len(catalog.requests()) / minutes, "a minute")
        bench.figure("Requests to the store while idle", len(store.requests()) / minutes, "a minute")
        bench.figure("From a commit until it is warm", [until_warm(table) for table in tables[:: count // 5]], "s")


def run(bench: Bench) -> None:
    minio = bench.enter(closing(Minio()))
    store = bench.enter(closing(ObjectStore(minio)))
    catalog = bench.enter(closing(IcebergCatalog(bench.enter(closing(IcebergServer(minio))), store)))
    first_queries(bench, store, catalog)
    following(bench, store, catalog)
