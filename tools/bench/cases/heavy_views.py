"""Heavy views that are all due at once, and a small query that runs meanwhile, beside ClickHouse."""

from functools import partial

from tools.bench.harness import Bench
from tools.bench.view_engines import BUDGETS, BudgetedStoker, ClickHouse, Stoker, heavy_views, measure

BUDGETED, UNBUDGETED, PEER, PEER_BY_DEFAULT = "Stoker", "Stoker, no budget", "ClickHouse", "ClickHouse, pool of 512"


def run(bench: Bench) -> None:
    views, rows = bench.size((12, 10_000_000), (4, 1_000_000))
    bench.note(f"{views} views each group {rows:,} rows by {rows // 10:,} strings. A small query runs every 50 ms.")
    bench.note(f"Stoker: a DuckDB file, and a pool of 2 with {BUDGETS}.")
    bench.note("ClickHouse: unsorted MergeTree, and background_schedule_pool_size 2. A server's default is 512.")
    engines = {
        BUDGETED: (BudgetedStoker, 2),
        UNBUDGETED: (Stoker, 2),
        PEER: (ClickHouse, 2),
        PEER_BY_DEFAULT: (ClickHouse, 512),
    }
    sides = {
        label: partial(measure, heavy_views, engine, slots, bench.directory, views, rows)
        for label, (engine, slots) in engines.items()
    }
    results = bench.interleave(sides, rounds=1)
    for label, rounds in results.items():
        p95_ms = {"busy": [each["p95_ms"] for each in rounds], "idle": [each["idle_ms"] for each in rounds]}
        target = 1.5 if label == BUDGETED else None
        bench.ratio(f"{label}: the small query's p95", p95_ms, "busy", "idle", "ms", at_most=target)
    for key, name, unit in [("peak_mib", "Peak memory", "MiB"), ("total_s", "Time until all are fresh", "s")]:
        samples = {label: [each[key] for each in rounds] for label, rounds in results.items()}
        bench.ratio(name, samples, BUDGETED, PEER, unit, at_most=1 if key == "peak_mib" else None)
        bench.ratio(name, samples, UNBUDGETED, PEER_BY_DEFAULT, unit)
