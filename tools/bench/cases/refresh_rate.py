"""One-row refreshes a second, with more views due than can be served, beside ClickHouse."""

from tools.bench.harness import Bench
from tools.bench.view_engines import ClickHouse, Stoker, measure, refresh_rate


def run(bench: Bench) -> None:
    views, duration_s = bench.size((1500, 10), (1000, 3))
    bench.note(f"{views:,} replacing views of one row, each due every second, counted over {duration_s} s.")
    bench.note("Stoker: a DuckDB file and a pool of 16. A refresh counts once it is synced to disk.")
    bench.note("ClickHouse: MergeTree, background_schedule_pool_size 16. By default it does not sync its inserts.")
    sides = {
        "Stoker": lambda: measure(refresh_rate, Stoker, 16, bench.directory, views, duration_s)["rate"],
        "ClickHouse": lambda: measure(refresh_rate, ClickHouse, 16, bench.directory, views, duration_s)["rate"],
    }
    rates = bench.interleave(sides, rounds=bench.size(2, 1))
    bench.ratio("Refreshes a second", rates, "Stoker", "ClickHouse", "a second", at_least=2)
