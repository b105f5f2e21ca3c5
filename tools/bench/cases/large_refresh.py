"""A full refresh of a large view in a lake, beside plain DuckDB's CREATE OR REPLACE TABLE."""

import os
import sys
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from tools.bench.harness import Bench, peak_memory_bytes, seconds
from tools.servers.processes import end, spawn_python

PLAIN = "CREATE OR REPLACE TABLE"
QUERY = "SELECT id, id * 7919 % 1000003 AS k, amount * 2 AS doubled FROM lake.events"


def in_new_process(directory: Path, stoker: bool, *statements: str) -> tuple[float, float]:
    """The seconds that the statements take, and the process's peak memory in MiB."""
    process, pipe = spawn_python(__name__)
    try:
        pipe.send((directory, stoker, statements))
        result: tuple[float, float] = pipe.recv()
        return result
    finally:
        end(process)


def run(bench: Bench) -> None:
    rows = bench.size(20_000_000, 1_000_000)
    bench.note(f"{rows:,} rows of three numbers, from and to a local lake. Each run is a new process.")
    measure = partial(in_new_process, bench.directory)
    measure(
        True,
        f"CREATE TABLE lake.events AS SELECT range AS id, range % 1000 AS amount FROM range({rows})",
        f"CREATE MATERIALIZED VIEW lake.v AS {QUERY}",
    )
    sides = {
        "Stoker": lambda: measure(True, "REFRESH MATERIALIZED VIEW lake.v FORCE"),
        PLAIN: lambda: measure(False, f"{PLAIN} lake.copy AS {QUERY}"),
    }
    results = bench.interleave(sides, rounds=bench.size(7, 1), warm_up=1)
    for place, (name, unit) in enumerate([("Time", "s"), ("Peak memory", "MiB")]):
        samples = {label: [each[place] for each in rounds] for label, rounds in results.items()}
        bench.ratio(name, samples, "Stoker", PLAIN, unit, at_most=1.3)


def main() -> None:
    from tools.servers.clients import connect

    pipe = Connection(int(sys.argv[1]))
    directory, stoker, statements = pipe.recv()
    attach = f"ATTACH 'ducklake:{directory}/lake.ducklake' AS lake"
    # DuckLake loads its catalog on first use, which belongs to neither side's work.
    connection = connect(directory / "home.duckdb", attach, "SHOW ALL TABLES", stoker=stoker)
    took = sum(seconds(partial(connection.execute, statement)) for statement in statements)
    peak = peak_memory_bytes(os.getpid()) / 2**20
    connection.close()
    pipe.send((took, peak))
    pipe.recv()
