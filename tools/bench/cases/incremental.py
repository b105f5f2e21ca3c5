"""Incremental refreshes beside full ones: TPC-H, a growing join, and a deduplicated trickle of events.

STOKER_BENCH_SCALE sets TPC-H's scale, and the sizes of the other tables in proportion. It is 5 by default.
"""

import math
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from tools.bench import tpch_changes
from tools.bench.harness import Bench
from tools.bench.view_engines import ClickHouse
from tools.servers.clients import connect, rows, value
from tools.servers.lake import Lake

# TPC-H uses 8 of each 32 keys.
KEYS_OF_1500_ORDERS = 6000
AUTO_QUERIES = (1, 3, 6, 10, 13, 18)
APPENDED_ROWS = 5000
JOIN = "SELECT region, count(*) AS n, sum(amount) AS total FROM sales JOIN shops USING (shop) GROUP BY region"


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float


def cost_of(work: Callable[[], object]) -> Cost:
    cpu_s, wall_s = time.process_time(), time.perf_counter()
    work()
    return Cost(time.process_time() - cpu_s, time.perf_counter() - wall_s)


def refresh(connection: DuckDBPyConnection, view: str, method: str | None = None) -> Cost:
    cost = cost_of(lambda: rows(connection, f"REFRESH MATERIALIZED VIEW {view}"))
    [(taken, reason)] = rows(
        connection, f"SELECT last_method, last_method_reason FROM system.view_refreshes WHERE view = '{view}'"
    )
    if method and taken != method:
        raise RuntimeError(f"the refresh of {view} was {taken}: {reason}")
    return cost


def open_lake(directory: Path) -> DuckDBPyConnection:
    return connect(":memory:", Lake.create("duckdb", directory).attach_sql(inlining=True), "USE lake")


def open_tpch(directory: Path, scale: float) -> DuckDBPyConnection:
    """Loads it a part at a time, so that it need not fit in memory."""
    connection = open_lake(directory)
    parts = math.ceil(scale)
    rows(connection, "LOAD tpch")
    for part in range(parts):
        rows(connection, "ATTACH ':memory:' AS part")
        rows(connection, f"CALL dbgen(sf = {scale}, catalog = 'part', children = {parts}, step = {part})")
        for (table,) in rows(connection, "SHOW TABLES FROM part"):
            rows(
                connection,
                f"{'INSERT INTO' if part else 'CREATE TABLE'} {table} {'' if part else 'AS'} FROM part.{table}",
            )
        rows(connection, "DETACH part")
    return connection


def create_pair(connection: DuckDBPyConnection, name: str, method: str, query: str) -> None:
    rows(connection, f"CREATE MATERIALIZED VIEW {name} REFRESH {method} MANUAL AS {query}")
    rows(connection, f"CREATE MATERIALIZED VIEW {name}_full REFRESH FULL MANUAL EMPTY AS {query}")


def require_same_rows(connection: DuckDBPyConnection, name: str) -> None:
    if sorted(rows(connection, f"FROM {name}"), key=repr) != sorted(rows(connection, f"FROM {name}_full"), key=repr):
        raise RuntimeError(f"{name} has the wrong rows")


def insert_orders(connection: DuckDBPyConnection) -> None:
    last_key = value(connection, "SELECT max(o_orderkey) FROM orders")
    rows(connection, tpch_changes.copy_orders(last_key - KEYS_OF_1500_ORDERS + 1, last_key, KEYS_OF_1500_ORDERS))


def report(bench: Bench, name: str, costs: dict[str, list[Cost]], **target: float) -> None:
    top, bottom = costs
    for kind, field in [("CPU", "cpu_s"), ("wall time", "wall_s")]:
        samples = {label: [getattr(cost, field) for cost in side] for label, side in costs.items()}
        bench.ratio(f"{name}, {kind}", samples, top, bottom, **target)  # type: ignore[arg-type]


def small_change(bench: Bench, scale: float) -> None:
    bench.note(
        f"TPC-H at scale {scale:g}: 1,500 orders with their lines are inserted, and 1,500 adjacent ones deleted."
    )
    with open_tpch(bench.directory / "small", scale) as connection:
        queries = tpch_changes.queries(connection)
        for number, query in queries.items():
            create_pair(connection, f"q{number}", "INCREMENTAL", query)
        touched = [number for number, query in queries.items() if "lineitem" in query or "orders" in query]
        costs: dict[int, dict[str, list[Cost]]] = {number: {"full": [], "incremental": []} for number in touched}
        for turn in range(2):
            insert_orders(connection)
            first = (turn + 1) * int(scale * 1_000_000)
            rows(connection, tpch_changes.delete_orders(f"BETWEEN {first} AND {first + KEYS_OF_1500_ORDERS - 1}"))
            for number in touched:
                costs[number]["incremental"].append(refresh(connection, f"q{number}", "incremental"))
                costs[number]["full"].append(refresh(connection, f"q{number}_full", "full"))
                require_same_rows(connection, f"q{number}")
    for number, sides in costs.items():
        report(bench, f"Q{number}", sides, **({"at_least": 15} if number == 1 else {}))
    for kind, field in [("CPU", "cpu_s"), ("wall time", "wall_s")]:
        gains = [
            getattr(full, field) / getattr(incremental, field)
            for sides in costs.values()
            for full, incremental in zip(sides["full"], sides["incremental"], strict=True)
        ]
        name = f"Geometric mean of {len(costs)} queries, {kind}, full / incremental"
        bench.figure(name, statistics.geometric_mean(gains), "times", at_least=6)


def awkward_changes(bench: Bench, scale: float) -> None:
    bench.note(f"AUTO: the sum over queries {AUTO_QUERIES} at scale {scale:g}, after two refreshes of the same kind.")
    with open_tpch(bench.directory / "awkward", scale) as connection:
        queries = tpch_changes.queries(connection)
        names = [f"q{number}" for number in AUTO_QUERIES]
        for number in AUTO_QUERIES:
            create_pair(connection, f"q{number}", "AUTO", queries[number])

        def scatter(turn: int) -> None:
            insert_orders(connection)
            rows(connection, tpch_changes.delete_orders(f"% {round(scale * 1000) | 1} = {turn}"))

        def change_half(turn: int) -> None:
            rows(connection, f"UPDATE lineitem SET l_tax = {turn} / 100 WHERE l_orderkey % 2 = 0")
            rows(connection, f"UPDATE orders SET o_shippriority = {turn} WHERE o_orderkey % 2 = 0")

        def total(suffix: str) -> Cost:
            each = [refresh(connection, name + suffix) for name in names]
            return Cost(sum(cost.cpu_s for cost in each), sum(cost.wall_s for cost in each))

        for label, change in [("Scattered deletes", scatter), ("Half the table changed", change_half)]:
            costs: dict[str, list[Cost]] = {"AUTO": [], "full": []}
            for turn in range(4):
                change(turn)
                costs["AUTO"].append(total(""))
                costs["full"].append(total("_full"))
            for name in names:
                require_same_rows(connection, name)
            report(bench, label, {side: each[2:] for side, each in costs.items()}, at_most=1.2)


def sales(number: str, source: str) -> str:
    return f"SELECT {number} * 7919 % 10000 AS shop, {number} % 1000 AS amount FROM {source}"


def stoker_appender(bench: Bench, size: int) -> Callable[[], Cost]:
    connection = bench.enter(open_lake(bench.directory / f"sales{size}"))
    rows(connection, "CREATE TABLE shops AS SELECT range AS shop, range % 50 AS region FROM range(10000)")
    rows(connection, f"CREATE TABLE sales AS {sales('range', f'range({size})')}")
    rows(connection, f"CREATE MATERIALIZED VIEW totals REFRESH INCREMENTAL MANUAL AS {JOIN}")

    def append() -> Cost:
        rows(connection, f"INSERT INTO sales {sales('range', f'range({APPENDED_ROWS})')}")
        return refresh(connection, "totals", "incremental")

    return append


def clickhouse_appender(bench: Bench, size: int) -> Callable[[], Cost]:
    (directory := bench.directory / "clickhouse").mkdir()
    engine = ClickHouse(directory, 16)
    table = "ENGINE = MergeTree ORDER BY tuple() AS"
    engine.run(f"CREATE TABLE shops {table} SELECT number AS shop, number % 50 AS region FROM numbers(10000)")
    engine.run(f"CREATE TABLE sales {table} {sales('number', f'numbers({size})')}")
    engine.run(f"CREATE MATERIALIZED VIEW totals ENGINE = SummingMergeTree ORDER BY region POPULATE AS {JOIN}")
    engine.run("OPTIMIZE TABLE sales FINAL")
    return partial(cost_of, lambda: engine.run(f"INSERT INTO sales {sales('number', f'numbers({APPENDED_ROWS})')}"))


def growing_join(bench: Bench, size: int) -> None:
    bench.note(f"{APPENDED_ROWS:,} rows are appended under a join and an aggregate. The view is INCREMENTAL.")
    bench.note("ClickHouse: the whole INSERT, with an insert-triggered SummingMergeTree view, which misses deletes.")
    small, large = f"{size:,} rows", f"{10 * size:,} rows"
    costs = bench.interleave({large: stoker_appender(bench, 10 * size), small: stoker_appender(bench, size)}, 7, 1)
    report(bench, "A refresh", costs, at_most=1.5)
    peer = bench.interleave({"ClickHouse": clickhouse_appender(bench, 10 * size)}, 7, 1)
    report(bench, f"At {large}", {"Stoker": costs[large], **peer})


def trickle(bench: Bench, size: int, commits: int) -> None:
    bench.note(f"{size:,} events, then {commits} commits of 500, of which 5% repeat any earlier key. The view is AUTO.")
    directory = bench.directory / "events"
    connection = bench.enter(open_lake(directory))
    event = "SELECT {key} AS id, range AS sequence, md5(range::VARCHAR)[:16] AS payload, hash(range) % 1000 AS amount"
    rows(connection, f"CREATE TABLE events AS {event.format(key='range')} FROM range({size})")
    newest = "FROM events QUALIFY row_number() OVER (PARTITION BY id ORDER BY sequence DESC) = 1"
    rows(connection, f"CREATE MATERIALIZED VIEW newest REFRESH MANUAL AS {newest}")

    def stored_bytes() -> int:
        return sum(path.stat().st_size for path in (directory / "data").rglob("*") if path.is_file())

    landed = written = 0
    for first in range(size, size + 500 * commits, 500):
        key = f"CASE WHEN range % 20 = 0 THEN (hash(range) % {first})::BIGINT ELSE range END"
        before = stored_bytes()
        rows(connection, f"INSERT INTO events {event.format(key=key)} FROM range({first}, {first + 500})")
        loaded = stored_bytes()
        refresh(connection, "newest")
        landed, written = landed + loaded - before, written + stored_bytes() - loaded
    rows(connection, "SET stoker_rewrite = false")
    if value(connection, f"SELECT count(*) FROM (FROM newest EXCEPT ALL ({newest}))") != 0:
        raise RuntimeError("the view has the wrong rows")
    bench.figure("Bytes of files written for each byte that landed", written / landed, at_most=5)


def run(bench: Bench) -> None:
    scale = float(os.environ.get("STOKER_BENCH_SCALE", bench.size(5, 0.1)))
    bench.note("A local lake with a DuckDB catalog. A cost is that of the whole REFRESH statement, commit included.")
    small_change(bench, scale)
    awkward_changes(bench, max(scale / 5, 0.1))
    trickle(bench, 300_000, bench.size(100, 20))
    growing_join(bench, int(scale * 1_000_000))
