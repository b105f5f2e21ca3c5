"""Runs examples/warm_lake.sql on a TPC-H lake in a slow object store, and times a first query cold and warmed."""

import argparse
import subprocess
import sys
from pathlib import Path

from tools.demo.stage import DELAY_MS, EXAMPLES, heading, measure, slow_store
from tools.servers.clients import SHELL, Node
from tools.servers.lake import Lake

QUERY = "PRAGMA tpch(5)"


def run_example(database: Path, attach: str) -> None:
    """Has the shell print each paragraph of the script, then run it."""
    commands = []
    introduction, *paragraphs = (EXAMPLES / "warm_lake.sql").read_text().strip().split("\n\n")
    for shown, sql in [(introduction, attach), *((f"\n{paragraph}", paragraph) for paragraph in paragraphs)]:
        commands += [".mode raw", f"SELECT $text${shown}$text$", ".mode line" if "SHOW" in sql else ".mode box", sql]
    subprocess.run([SHELL, database, *(f"--command={command}" for command in commands)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=0.1, help="TPC-H's scale factor (default: %(default)s)")
    scale = parser.parse_args().scale

    heading(f"Loading TPC-H at scale {scale:g} into a DuckLake on MinIO, which takes {DELAY_MS} ms a request")
    with slow_store() as (store, directory):
        lake = Lake.create("duckdb", directory / "lake", store)
        lake.load_tpch(scale)
        objects = store.objects()
        print(f"{len(objects)} files, {sum(objects.values()) / 1e6:.0f} MB")

        heading("Running examples/warm_lake.sql")
        database = directory / "demo.duckdb"
        run_example(database, lake.attach_sql())

        heading("TPC-H query 5, as the first query of a new process")
        setup = [lake.attach_sql(), "LOAD tpch", "USE lake"]
        with Node(":memory:", *setup, stoker=False) as node:
            expected = measure("cold, without Stoker", node, QUERY, store)
        # On opening, Stoker reads the view's state from the lake. That request is not the query's.
        with Node(database, *setup, "USE @dashboards", "SYSTEM WAIT VIEWS") as node:
            if measure("warmed", node, QUERY, store) != expected:
                sys.exit("The two gave different rows.")
        print("\nBoth gave the same rows.")


if __name__ == "__main__":
    main()
