"""Five layers of lake views under ten commits a second: the last one's lag, and what the writer pays."""

import statistics
import time
from functools import partial

from tools.bench.figures import percentile
from tools.bench.harness import Bench, seconds
from tools.servers.clients import connect, rows
from tools.servers.lake import Lake

LAYERS = 5
INTERVAL_S = 0.1
EVERY_ROW = "FROM ducklake_table_insertions('lake', 'main', 'v{}', 0, {}) SELECT newest, snapshot_id"


def write(bench: Bench, layers: int, commits: int) -> dict[str, float]:
    lake = Lake.create("duckdb", bench.directory / str(time.monotonic_ns()))
    with connect(":memory:", lake.attach_sql(inlining=True), "USE lake") as connection:
        connection.execute("CREATE TABLE v0 AS SELECT 0 AS newest")
        for layer in range(1, layers + 1):
            query = f"SELECT max(newest) AS newest FROM v{layer - 1}"
            connection.execute(f"CREATE MATERIALIZED VIEW v{layer} REFRESH ON COMMIT AS {query}")
        latencies_s, start = [], time.perf_counter()
        for number in range(1, commits + 1):
            time.sleep(max(start + number * INTERVAL_S - time.perf_counter(), 0))
            latencies_s.append(seconds(partial(connection.execute, f"INSERT INTO v0 VALUES ({number})")))
        measured = {"p99_ms": percentile(latencies_s, 99) * 1e3, "median_ms": statistics.median(latencies_s) * 1e3}
        if layers == 0:
            return measured
        connection.execute("SYSTEM WAIT VIEWS")
        times_ms: dict[int, int] = dict(
            rows(connection, "SELECT snapshot_id, epoch_ms(snapshot_time) FROM lake.snapshots()")
        )
        written, shown = (sorted(rows(connection, EVERY_ROW.format(layer, max(times_ms)))) for layer in (0, layers))
        lags_ms = [
            next(times_ms[seen_at] for seen, seen_at in shown if seen >= number) - times_ms[snapshot]
            for number, snapshot in written[1:]
        ]
        mean_times = "SELECT avg(epoch_ms(finished_at) - epoch_ms(started_at)), count(*) FROM system.execution_history"
        refreshes = rows(connection, f"{mean_times} WHERE kind = 'refresh' GROUP BY target ORDER BY target")
        return measured | {
            "lag_ms": percentile(lags_ms, 95),
            "refreshes_ms": sum(mean for mean, _ in refreshes),
            "last_to_first": refreshes[-1][1] / refreshes[0][1],
        }


def run(bench: Bench) -> None:
    commits = bench.size(150, 30)
    bench.note(f"{commits} commits of one row to a local lake, from the process that refreshes. All at its defaults.")
    sides = {"five views": partial(write, bench, LAYERS, commits), "no view": partial(write, bench, 0, commits)}
    results = bench.interleave(sides, rounds=bench.size(2, 1))
    piped = results["five views"]
    lag = {"p95 lag": [each["lag_ms"] for each in piped], "refresh times": [each["refreshes_ms"] for each in piped]}
    bench.ratio("The last view", lag, "p95 lag", "refresh times", "ms", at_most=2)
    bench.figure("Refreshes of the last view for each of the first", [each["last_to_first"] for each in piped])
    for key, name, target in [("median_ms", "median", None), ("p99_ms", "p99", 2)]:
        samples = {label: [each[key] for each in rounds] for label, rounds in results.items()}
        bench.ratio(f"The writer's {name}", samples, "five views", "no view", "ms", at_most=target)
