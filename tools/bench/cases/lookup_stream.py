"""Lookup joins beside a stream of upserts and compaction."""

import os
import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tools.bench.figures import percentile
from tools.bench.harness import Bench
from tools.bench.orders import PROBES, lookup_join, orders, probe_ms, random_key
from tools.servers.clients import Node, connect, value
from tools.servers.lake import Lake
from tools.servers.postgres import Postgres

UPSERTS = 50_000
KEY_BOUND = 100_000_000

Latencies = list[tuple[float, float]]


def ticks(count: int, period: float, jitter: float = 0) -> Iterator[float]:
    """Yields the time since the start, once in each period."""
    start = time.monotonic()
    for number in range(count):
        time.sleep(max(0, start + (number + random.uniform(0, jitter)) * period - time.monotonic()))
        yield time.monotonic() - start


def write(writer: Node, duration: int, compaction_period: int) -> float:
    """Returns how many upserts it committed in a second."""
    # It stands for a writer on another machine, so it should not take the cores from the joins.
    for thread in os.listdir(f"/proc/{writer.process.pid}/task"):
        os.setpriority(os.PRIO_PROCESS, int(thread), 19)
    start = time.monotonic()
    for number, _ in enumerate(ticks(duration, 1), 1):
        writer.rows(f"INSERT INTO lake.orders {orders(UPSERTS, random_key(KEY_BOUND))}")
        if number % compaction_period == 0:
            writer.rows("CALL ducklake_merge_adjacent_files('lake', max_file_size => 8_000_000)")
    return duration * UPSERTS / max(duration, time.monotonic() - start)


def run_side(bench: Bench, postgres: Postgres, name: str, is_async: bool) -> Latencies:
    row_count, duration, compaction_period = bench.size((10_000_000, 300, 30), (200_000, 8, 4))
    lake = Lake.create("postgres", bench.directory / name, postgres=postgres)
    with connect(bench.directory / name / "bench.duckdb", lake.attach_sql()) as database:
        database.execute(f"CREATE TABLE lake.orders AS {orders(row_count, random_key(KEY_BOUND))}")
        database.execute("CREATE LOOKUP INDEX ON lake.orders (order_id) WITH ('lookup.cache-max-disk-size' = '40 gb')")
        query = lookup_join("lake.orders", f"/*+ OPTIONS('lookup.refresh.async' = '{is_async}') */")
        probe_ms(database, query, 2 * KEY_BOUND)

        def probe(count: int, period: float) -> Latencies:
            # At any moment of the second, so that batches meet commits and refreshes as often as chance has it.
            return [(at, probe_ms(database, query, 2 * KEY_BOUND)) for at in ticks(count, period, jitter=1)]

        with Node(":memory:", lake.attach_sql(), stoker=False) as writer, ThreadPoolExecutor() as threads:
            upsert_rate = threads.submit(write, writer, duration, compaction_period)
            busy = probe(duration, 1)
            bench.figure(f"{name}, upserts", upsert_rate.result(), "a second")
        database.execute("SYSTEM WAIT LOOKUP INDEX ON lake.orders")
        builds = value(database, "SELECT blocking_builds - 1 FROM system.lookup_indexes")
        bench.figure(f"{name}, lookup files built while a join waited, after the first", builds)
        probe_ms(database, query, 2 * KEY_BOUND)
        times = {"busy": [ms for _, ms in busy], "quiet": [ms for _, ms in probe(duration, 0.1)]}
    for label, samples in times.items():
        bench.figure(f"{name}, {label}, median batch", statistics.median(samples), "ms")
    p99 = {label: [percentile(samples, 99)] for label, samples in times.items()}
    bench.ratio(f"{name}, p99 of a batch", p99, "busy", "quiet", "ms", at_most=2 if is_async else None)
    return busy


def run(bench: Bench) -> None:
    bench.note(
        f"Each second, a commit of {UPSERTS:,} upserts and a batch of {PROBES:,} probes. "
        "The writer is another process, at the lowest priority, and the catalog is in PostgreSQL. "
        "Quiet is as many batches on the table that the writer leaves."
    )
    postgres = bench.enter(closing(Postgres()))
    curves = {name: run_side(bench, postgres, name, name == "async on") for name in ("async off", "async on")}
    bench.plot("latency", curves, "seconds", "milliseconds for a batch", log_y=True)
