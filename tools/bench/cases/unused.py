"""Stoker loaded but unused, beside stock DuckDB."""

from functools import partial

from duckdb import DuckDBPyConnection

from tools.bench.harness import Bench, seconds
from tools.servers.clients import connect, rows


def select_one_us(connection: DuckDBPyConnection) -> float:
    repeats = 500
    return seconds(lambda: [rows(connection, "SELECT 1") for _ in range(repeats)]) / repeats * 1e6


def run(bench: Bench) -> None:
    scale = bench.size(0.5, 0.01)
    bench.note(f"TPC-H at scale {scale} in DuckDB tables. Both sides run the official Python package, on one file.")
    path = bench.directory / "tpch.duckdb"
    with connect(path, "LOAD tpch", f"CALL dbgen(sf = {scale})", stoker=False) as loader:
        queries = [query for (query,) in rows(loader, "SELECT query FROM tpch_queries()")]
    attach = f"ATTACH '{path}' AS tpch (READ_ONLY); USE tpch"
    sides = {name: bench.enter(connect(":memory:", attach, stoker=name == "Stoker")) for name in ("Stoker", "stock")}

    # The sides take turns at each query, and a round's total is compared.
    times = [
        bench.interleave(
            {name: partial(seconds, partial(rows, side, query)) for name, side in sides.items()},
            rounds=bench.size(10, 2),
            warm_up=1,
        )
        for query in queries
    ]
    totals = {name: [sum(each) for each in zip(*(query[name] for query in times), strict=True)] for name in sides}
    bench.ratio("All 22 queries", totals, "Stoker", "stock", at_most=1.02)

    calls = {name: partial(select_one_us, side) for name, side in sides.items()}
    results = bench.interleave(calls, rounds=bench.size(30, 4), warm_up=1)
    bench.ratio("SELECT 1", results, "Stoker", "stock", "µs", at_most=1.15)
