"""Heavy views that are all due at once, and a small query that runs meanwhile, beside ClickHouse."""

from functools import partial

from tools.bench.harness import Bench
from tools.bench.view_engines import ClickHouse, Stoker, heavy_views, measure

SMALL_POOL = "ClickHouse, pool of 2"
# What is measured, its unit, and the greatest share of ClickHouse's that Stoker's may be.
FIGURES = {
    "peak_mib": ("Peak memory", "MiB", 0.2),
    "p95_ms": ("The small query's p95", "ms", 0.1),
    "total_s": ("Time until all are fresh", "s", 1.0),
}


def run(bench: Bench) -> None:
    views, rows = bench.size((24, 10_000_000), (6, 1_000_000))
    bench.note(f"{views} views each group {rows:,} rows into {rows // 10:,}. A small query runs every 50 ms.")
    bench.note("Stoker: a DuckDB file and a pool of 1.")
    bench.note("ClickHouse: unsorted MergeTree, and background_schedule_pool_size 512, so that all start at once.")
    bench.note(f"{SMALL_POOL}: background_schedule_pool_size 2, which also limits its other background work.")
    engines = {"Stoker": (Stoker, 1), "ClickHouse": (ClickHouse, 512), SMALL_POOL: (ClickHouse, 2)}
    sides = {
        label: partial(measure, heavy_views, engine, slots, bench.directory, views, rows)
        for label, (engine, slots) in engines.items()
    }
    results = bench.interleave(sides, rounds=bench.size(2, 1))
    for label, rounds in results.items():
        bench.figure(f"The small query alone, {label}", [each["idle_ms"] for each in rounds], "ms")
    for key, (name, unit, target) in FIGURES.items():
        samples = {label: [each[key] for each in rounds] for label, rounds in results.items()}
        bench.ratio(name, samples, "Stoker", "ClickHouse", unit, at_most=target)
        bench.ratio(name, samples, "Stoker", SMALL_POOL, unit)
