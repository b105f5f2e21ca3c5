"""A writer, a worker and a reader on one lake at once, beside stock DuckDB and ClickHouse.

STOKER_BENCH_SECONDS sets how long each side runs. It is 300 by default.
"""

import os
import statistics
from contextlib import closing

from tools.bench.figures import percentile
from tools.bench.harness import Bench
from tools.bench.live import clickhouse, workload
from tools.bench.live.lake import LakeRun, LiveLake
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore
from tools.servers.postgres import Postgres

DELAY_MS = 30
DASHBOARD, LOOKUP, LAG = "A dashboard query's p95", "A key lookup's p95", "From a commit to the last view, p95"

Figures = dict[str, float]


def p95_ms(readings: list[workload.Reading]) -> Figures:
    return {
        DASHBOARD: percentile([each for reading in readings for each in reading.dashboards_s], 95) * 1e3,
        LOOKUP: percentile([each for reading in readings for each in reading.lookups_s], 95) * 1e3,
    }


def report_lake(bench: Bench, side: str, run: LakeRun, duration_s: float) -> Figures:
    readings = [life.reading for life in run.lives]
    bench.figure(f"{side}, commits", len(run.commit_times) / duration_s, "a second")
    bench.figure(f"{side}, lookups", sum(len(each.lookups_s) for each in readings) / duration_s, "a second")
    for name, times_s in [("dashboard query", readings[0].dashboards_s), ("lookup", readings[0].lookups_s)]:
        bench.figure(f"{side}, the median {name} before the restart", statistics.median(times_s) * 1e3, "ms")
    return p95_ms(readings)


def report_stoker(bench: Bench, side: str, lake: LiveLake, duration_s: float) -> Figures:
    run = lake.run_stoker(duration_s)
    figures = report_lake(bench, side, run, duration_s)
    bench.figure(f"{side}, sampled answers, all equal to plain DuckDB's", lake.check(run))
    queries = sum(len(life.reading.dashboards_s) for life in run.lives)
    bench.figure(f"{side}, dashboard queries answered from a view", sum(x.rewrite_hits for x in run.lives) / queries)
    lookups = sum(len(life.reading.lookups_s) for life in run.lives)
    bench.figure(f"{side}, lookups that scanned", sum(life.fallback_scans for life in run.lives) / lookups)
    first = statistics.mean(run.lives[1].reading.dashboards_s[: len(workload.DASHBOARDS)]) * 1e3
    restart = {"first twelve": [first], "steady p95": [figures[DASHBOARD]]}
    bench.ratio(f"{side}, after the restart", restart, "first twelve", "steady p95", "ms", at_most=2)
    lags_s = {view: run.lags_s(view) for view in ["newest", *workload.AGGREGATES]}
    for view, of_view in lags_s.items():
        methods = [method for target, *_, method in run.refreshes if method and target.endswith(f".{view}")]
        name = f"{view}, in {methods.count('incremental')} incremental and {methods.count('full')} full refreshes"
        bench.figure(f"{side}, p95 lag of {name}", percentile(of_view, 95), "s")
    figures[LAG] = percentile([max(of_commit) for of_commit in zip(*lags_s.values(), strict=True)], 95) * 1e3
    bench.figure(f"{side}: {LAG}", figures[LAG], "ms", at_most=2e3 * workload.COMMIT_INTERVAL_S)
    bench.figure(f"{side}, the worker's CPU", run.worker_cores, "cores")
    return figures


def run(bench: Bench) -> None:
    loaded_rows = bench.size(30_000_000, 1_000_000)
    duration_s = float(os.environ.get("STOKER_BENCH_SECONDS", bench.size(300, 10)))
    bench.note(f"{loaded_rows:,} rows on MinIO at {DELAY_MS} ms a request, with a PostgreSQL catalog.")
    bench.note(f"Each side runs for {duration_s:.0f} s, in turn. A lake's reader restarts halfway.")
    bench.note("ClickHouse: local tables sorted by the key, insert-triggered views, and queries that name those views.")
    postgres = bench.enter(closing(Postgres()))
    store = bench.enter(closing(ObjectStore(bench.enter(closing(Minio())), DELAY_MS)))
    lake = LiveLake(bench.directory / "whole", store, postgres, loaded_rows)
    sides = {"Stoker": report_stoker(bench, "Stoker", lake, duration_s)}
    sides["stock"] = report_lake(bench, "Stock", lake.run_stock(duration_s), duration_s)
    small = LiveLake(bench.directory / "tenth", store, postgres, loaded_rows // 10)
    sides["a tenth"] = report_stoker(bench, "At a tenth", small, duration_s)
    reading, inserts_s = clickhouse.run(bench.directory / "clickhouse", loaded_rows, duration_s)
    sides["ClickHouse"] = p95_ms([reading]) | {LAG: percentile(inserts_s, 95) * 1e3}
    for name in (DASHBOARD, LOOKUP, LAG):
        results = {side: [figures[name]] for side, figures in sides.items() if name in figures}
        if "stock" in results:
            bench.ratio(name, results, "stock", "Stoker", "ms", at_least=20)
        bench.ratio(name, results, "Stoker", "a tenth", "ms", at_most=1.5)
        bench.ratio(name, results, "Stoker", "ClickHouse", "ms")
