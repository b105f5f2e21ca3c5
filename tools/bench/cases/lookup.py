"""Key lookups, beside DuckDB's scans, hash join and ART index."""

import random
import shutil
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from tools.bench.harness import Bench, seconds
from tools.bench.orders import PROBES, join, lookup_join, orders, probe_ms, random_key
from tools.servers.clients import Node, connect, rows, value
from tools.servers.lake import Lake

# A prime, so multiplying by it shuffles the keys.
SHUFFLE = 2_654_435_761


def compare_single_lookups(
    bench: Bench, database: DuckDBPyConnection, stock: DuckDBPyConnection, row_count: int
) -> None:
    stock.execute("CREATE TABLE copied AS FROM lake.orders; CREATE INDEX art ON copied (order_id)")

    def timed(connection: DuckDBPyConnection, table: str, count: int, repeats: int = 20) -> Callable[[], float]:
        """With a count of 0 it asks for a key that the table's statistics rule out."""

        def once() -> float:
            keys = random.sample(range(row_count), count) or [-1]
            condition = f"IN ({', '.join(map(str, keys))})" if count > 1 else f"= {keys[0]}"
            found: list[object] = []
            elapsed = seconds(lambda: found.extend(rows(connection, f"FROM {table} WHERE order_id {condition}")))
            assert len(found) == count
            return elapsed * 1000

        return lambda: statistics.median(once() for _ in range(repeats))

    for name, count in ("WHERE id = ?", 1), ("IN of five", 5):
        sides = {
            "lookup": timed(database, "lake.orders", count),
            "scan": timed(stock, "lake.orders", count, repeats=3),
            "no file": timed(stock, "lake.orders", 0),
            "ART": timed(stock, "copied", count),
        }
        results = bench.interleave(sides, rounds=11, warm_up=1)
        bench.ratio(name, results, "scan", "lookup", "ms", at_least=20)
        bench.ratio(name, results, "lookup", "no file", "ms", at_most=1.5 if count == 1 else None)
        bench.ratio(name, results, "lookup", "ART", "ms")
    assert value(database, "SELECT fallback_scans FROM system.lookup_indexes") == 0


def compare_starts(bench: Bench, path: Path, attach: str) -> None:
    query = (
        "SELECT o.* FROM (VALUES (7)) p(order_id) JOIN lake.orders FOR SYSTEM_TIME AS OF now() AS o USING (order_id)"
    )

    def start(keeps_files: bool) -> float:
        if not keeps_files:
            shutil.rmtree(f"{path}.stoker")
        began = time.perf_counter()
        with Node(path, attach) as node:
            assert len(node.rows(query)) == 1
            elapsed = time.perf_counter() - began
            node.rows("SYSTEM WAIT LOOKUP INDEX ON lake.orders")
            builds = node.value("SELECT blocking_builds + background_builds FROM system.lookup_indexes")
            assert (builds == 0) == keeps_files
        return elapsed

    def start_stock() -> float:
        began = time.perf_counter()
        with Node(path, attach, stoker=False) as node:
            node.rows("FROM lake.orders WHERE order_id = -1")
            return time.perf_counter() - began

    sides = {"files kept": lambda: start(True), "files removed": lambda: start(False), "stock": start_stock}
    results = bench.interleave(sides, rounds=3)
    bench.figure("From a new process of stock DuckDB to an answer that reads no file", results["stock"], "s")
    bench.ratio("From a new process to its first answer", results, "files kept", "files removed", at_most=0.1)
    floor = statistics.median(results.pop("stock"))
    beyond = {side: [elapsed - floor for elapsed in times] for side, times in results.items()}
    bench.ratio("The same, less the start of stock DuckDB", beyond, "files kept", "files removed")


def index(database: DuckDBPyConnection, table: str) -> None:
    database.execute(f"CREATE LOOKUP INDEX ON {table} (order_id); SYSTEM WAIT LOOKUP INDEX ON {table}")


def run(bench: Bench) -> None:
    row_count, commits = bench.size((10_000_000, 1000), (200_000, 20))
    bench.note(f"{row_count:,} rows with unsorted keys in a local lake. The other sides run without Stoker.")
    bench.note(f"A batch is {PROBES:,} random probes, half of which hit.")
    path, attach = bench.directory / "bench.duckdb", Lake.create("duckdb", bench.directory).attach_sql()
    database = bench.enter(connect(path, attach))
    database.execute(f"CREATE TABLE lake.orders AS {orders(row_count, f'(range * {SHUFFLE} % {row_count})::INTEGER')}")
    stock = bench.enter(
        connect(":memory:", Lake.create("duckdb", bench.directory / "stock").attach_sql(), stoker=False)
    )
    stock.execute(f"CREATE TABLE lake.orders AS FROM '{bench.directory}/data/main/orders/*.parquet'")

    def timed(connection: DuckDBPyConnection, query: str) -> Callable[[], float]:
        return partial(probe_ms, connection, query, 2 * row_count)

    lookup = timed(database, lookup_join("lake.orders"))
    bench.figure("Indexing the keys", seconds(partial(index, database, "lake.orders")), "s")
    bench.figure("The first join, which builds the lookup files", lookup() / 1000, "s")
    bench.figure("On disk", value(database, "SELECT disk_bytes FROM system.lookup_indexes") / 1e6, "MB")
    for connection in database, stock:
        connection.execute(
            "CREATE OR REPLACE TEMP TABLE probes AS SELECT range::INTEGER * 7 AS order_id FROM range(99)"
        )
    expected = rows(stock, join("lake.orders"))
    assert rows(database, lookup_join("lake.orders")) == rows(database, join("lake.orders")) == expected

    compare_single_lookups(bench, database, stock, row_count)
    sides = {"lookup": lookup, "plain join": timed(database, join("lake.orders"))}
    results = bench.interleave(sides | {"hash join": timed(stock, join("lake.orders"))}, rounds=21, warm_up=2)
    bench.ratio("One batch", results, "hash join", "lookup", "ms", at_least=20)
    bench.ratio("One batch", results, "hash join", "plain join", "ms")
    stock.close()
    database.close()
    compare_starts(bench, path, attach)

    database = bench.enter(connect(path, attach))
    database.execute("CREATE TABLE lake.upserted AS FROM lake.orders")
    index(database, "lake.upserted")
    for _ in range(commits):
        database.execute(f"INSERT INTO lake.upserted {orders(1000, random_key(row_count))}")
    database.execute("SYSTEM WAIT LOOKUP INDEX ON lake.upserted")
    sides = {
        "after": timed(database, lookup_join("lake.upserted")),
        "before": timed(database, lookup_join("lake.orders")),
    }
    results = bench.interleave(sides, rounds=21, warm_up=8)
    bench.ratio(f"{commits:,} uncompacted commits of 1,000 random keys", results, "after", "before", "ms", at_most=3)
