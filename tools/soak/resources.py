"""Runs the workload for a long time, beside its writes alone in plain DuckDB, and checks that nothing keeps growing."""

import os
import statistics
import time
from pathlib import Path

from tools.servers.clients import Node
from tools.servers.lake import Lake
from tools.soak import workload
from tools.soak.workload import Workload

MIB = 1 << 20
PAUSE_SECONDS = 0.4
STORE_ROWS = f"SELECT count(*) FROM {workload.DATABASE}.stoker.definitions"
# Stoker makes its tables with its first definition.
FIRST_DEFINITION = "CREATE EXECUTION POOL first WITH MAX_CONCURRENCY = 1"
# Until a checkpoint, DuckDB keeps deleted rows in memory and the file's size says nothing.
CHECKPOINT_OFTEN = "SET checkpoint_threshold = '256 KiB'"
# What each may grow by, beyond plain DuckDB's growth, from the run's second quarter to its last.
ALLOWED_GROWTH = {"memory_mib": 16, "descriptors": 8, "threads": 4, "database_mib": 2, "store_rows": 40}

Sample = dict[str, float]


def sample(node: Node, database: Path) -> Sample:
    process = Path(f"/proc/{node.process.pid}")
    return {
        "memory_mib": int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / MIB,
        "descriptors": len(os.listdir(process / "fd")),
        "threads": len(os.listdir(process / "task")),
        "database_mib": database.stat().st_size / MIB,
    }


def early_and_late(samples: list[Sample], resource: str) -> tuple[float, float]:
    """The first quarter is left out, since caches fill in it."""
    values = [one[resource] for one in samples]
    quarter = len(values) // 4
    return statistics.median(values[quarter : 2 * quarter]), statistics.median(values[-quarter:])


def run(directory: Path, lake: Lake, plain_lake: Lake, seed: int, seconds: float) -> None:
    database = directory / f"{workload.DATABASE}.duckdb"
    plain_database = directory / "plain-database" / database.name
    plain_database.parent.mkdir()
    steps = Workload(seed)
    samples: list[Sample] = []
    plain_samples: list[Sample] = []
    with (
        Node(database, lake.attach_sql(), CHECKPOINT_OFTEN, workload.CREATE_TABLES, FIRST_DEFINITION) as node,
        Node(plain_database, plain_lake.attach_sql(), CHECKPOINT_OFTEN, workload.CREATE_TABLES, stoker=False) as plain,
    ):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline or len(samples) < 4:
            step = steps.next_step(node.rows)
            found = node.rows(step.sql)
            steps.facts = step.after(steps.facts)
            if not step.needs_stoker:
                plain.rows(step.sql)
            elif step.plain_sql:
                plain.rows(step.plain_sql)
            elif step.sql == workload.LOOKUP_JOIN:
                assert sorted(found) == sorted(plain.rows(workload.PLAIN_JOIN))
            samples.append(sample(node, database) | {"store_rows": node.value(STORE_ROWS)})
            plain_samples.append(sample(plain, plain_database) | {"store_rows": 0})
            time.sleep(PAUSE_SECONDS)

    print(f"{len(samples)} statements. Medians of the second quarter and of the last:")
    growing = []
    for resource, allowed in ALLOWED_GROWTH.items():
        early, late = early_and_late(samples, resource)
        plain_early, plain_late = early_and_late(plain_samples, resource)
        print(
            f"{resource:14} Stoker {early:7.1f} -> {late:7.1f}    plain DuckDB {plain_early:7.1f} -> {plain_late:7.1f}"
        )
        if late - early > max(0, plain_late - plain_early) + allowed:
            growing.append(resource)
    assert not growing, f"still growing: {', '.join(growing)}"
