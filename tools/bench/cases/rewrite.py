"""Dashboard queries on TPC-H's tables, answered from three views, beside the same queries with stoker_rewrite off.

STOKER_BENCH_SCALE sets TPC-H's scale. It is 5 by default.
"""

import os
import statistics
from functools import partial

from duckdb import DuckDBPyConnection

from tools.bench import tpch_changes
from tools.bench.cases.incremental import open_tpch
from tools.bench.cases.unused import select_one_us
from tools.bench.harness import Bench, seconds
from tools.servers.clients import rows, value

REVENUE = "l_extendedprice * (1 - l_discount)"
SOLD = "lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey"
VIEWS = {
    "shipping": f"""SELECT l_shipdate, l_returnflag, l_linestatus, l_shipmode, count(*) AS lines,
        sum(l_quantity) AS quantity, count(l_quantity) AS quantities, sum({REVENUE}) AS revenue
        FROM lineitem GROUP BY ALL""",
    "ordering": """SELECT o_orderdate, o_orderpriority, o_orderstatus, count(*) AS placed, sum(o_totalprice) AS price,
        count(o_totalprice) AS prices, max(o_totalprice) AS dearest FROM orders GROUP BY ALL""",
    "markets": f"""SELECT date_trunc('month', o_orderdate) AS month, c_nationkey, c_mktsegment, count(*) AS lines,
        sum({REVENUE}) AS revenue FROM {SOLD} GROUP BY ALL""",
}
DASHBOARD = [
    f"""SELECT l_returnflag, l_linestatus, sum(l_quantity), avg(l_quantity), sum({REVENUE}), count(*) FROM lineitem
        WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY ALL""",
    f"SELECT date_trunc('month', l_shipdate), sum({REVENUE}) FROM lineitem GROUP BY ALL ORDER BY ALL",
    "SELECT l_shipmode, count(*) FROM lineitem WHERE year(l_shipdate) = 1997 GROUP BY ALL ORDER BY ALL",
    f"SELECT sum({REVENUE}) FILTER (l_returnflag = 'R') / sum({REVENUE}) FROM lineitem",
    "SELECT o_orderpriority, count(*), avg(o_totalprice) FROM orders GROUP BY ALL ORDER BY ALL",
    "SELECT year(o_orderdate), o_orderstatus, sum(o_totalprice) FROM orders GROUP BY ALL ORDER BY ALL",
    "SELECT o_orderdate, max(o_totalprice) FROM orders WHERE o_orderdate >= '1998-01-01' GROUP BY ALL ORDER BY ALL",
    f"SELECT c_mktsegment, sum({REVENUE}) FROM {SOLD} GROUP BY ALL ORDER BY ALL",
    f"""SELECT n_name, sum({REVENUE}) AS r FROM {SOLD} JOIN nation ON c_nationkey = n_nationkey
        GROUP BY ALL ORDER BY r DESC LIMIT 10""",
    f"""SELECT r_name, year(o_orderdate), sum({REVENUE}) FROM region, nation, customer, orders, lineitem
        WHERE l_orderkey = o_orderkey AND o_custkey = c_custkey AND c_nationkey = n_nationkey
        AND n_regionkey = r_regionkey GROUP BY ALL ORDER BY ALL""",
    f"""SELECT date_trunc('quarter', o_orderdate), count(*) FROM {SOLD}
        WHERE c_mktsegment = 'BUILDING' AND o_orderdate >= DATE '1996-01-01' GROUP BY ALL ORDER BY ALL""",
    f"""WITH yearly AS (SELECT year(o_orderdate) AS y, sum({REVENUE}) AS r FROM {SOLD} GROUP BY ALL)
        SELECT y, r / lag(r) OVER (ORDER BY y) FROM yearly ORDER BY y""",
]


def sessions(connection: DuckDBPyConnection) -> dict[str, DuckDBPyConnection]:
    both = {label: connection.cursor().execute("USE lake") for label in ("off", "on")}
    both["off"].execute("SET stoker_rewrite = false")
    return both


def hits(connection: DuckDBPyConnection) -> int:
    return int(value(connection, "SELECT sum(rewrite_hits) FROM system.view_refreshes"))


def time_query(bench: Bench, sides: dict[str, DuckDBPyConnection], query: str) -> dict[str, list[float]]:
    if rows(sides["on"], query) != rows(sides["off"], query):
        raise RuntimeError(f"the answers differ: {query}")
    return bench.interleave({label: partial(seconds, partial(rows, side, query)) for label, side in sides.items()}, 3)


def dashboard(bench: Bench, connection: DuckDBPyConnection, name: str, target: float) -> None:
    sides, gains, before = sessions(connection), [], hits(connection)
    for number, query in enumerate(DASHBOARD, 1):
        times = time_query(bench, sides, query)
        bench.ratio(f"{name}, query {number}", times, "off", "on", at_least=1 / 1.2)
        gains.append(statistics.median(times["off"]) / statistics.median(times["on"]))
    bench.figure(f"{name}, queries answered from a view", (hits(connection) - before) / 4)
    bench.figure(f"{name}, geometric mean, off / on", statistics.geometric_mean(gains), "times", at_least=target)


def unmatched(bench: Bench, count: int) -> None:
    scale = bench.size(1, 0.1)
    bench.note(f"TPC-H at scale {scale} beside {count:,} views of lineitem and orders, each with its own filter.")
    connection = bench.enter(open_tpch(bench.directory / "unmatched", scale))
    for number in range(count):
        table, prefix = [("lineitem", "l"), ("orders", "o")][number % 2]
        query = f"SELECT {prefix}_comment, count(*) AS n FROM {table} WHERE {prefix}_orderkey = {number} GROUP BY ALL"
        rows(connection, f"CREATE MATERIALIZED VIEW memory.v{number} REFRESH FULL MANUAL AS {query}")
    sides, queries = sessions(connection), list(tpch_changes.queries(connection).values())
    first = seconds(lambda: [rows(sides["on"], query) for query in queries * 2])
    bench.figure("The first two passes, which outline the views", first, "s")
    times = [time_query(bench, sides, query) for query in queries * 2]
    totals = {label: [sum(each) for each in zip(*(query[label] for query in times), strict=True)] for label in sides}
    bench.ratio("All 22 queries", totals, "on", "off", at_most=1.02)
    calls = {label: partial(select_one_us, side) for label, side in sides.items()}
    bench.ratio("SELECT 1", bench.interleave(calls, rounds=20, warm_up=1), "on", "off", "µs", at_most=1.02)


def run(bench: Bench) -> None:
    scale = float(os.environ.get("STOKER_BENCH_SCALE", bench.size(5, 0.1)))
    bench.note(f"TPC-H at scale {scale:g} in a local lake with a DuckDB catalog. The views are MANUAL.")
    with open_tpch(bench.directory / "dashboard", scale) as connection:
        for name, query in VIEWS.items():
            rows(connection, f"CREATE MATERIALIZED VIEW {name} REFRESH MANUAL AS {query}")
        dashboard(bench, connection, "Fresh", 20)
        last_key = value(connection, "SELECT max(o_orderkey) FROM orders")
        keys = last_key // 1000
        rows(connection, tpch_changes.copy_orders(last_key - keys + 1, last_key, keys))
        dashboard(bench, connection, "0.1% behind", 5)
    unmatched(bench, bench.size(1000, 50))
