"""Stoker and ClickHouse behind one interface, each in a process of its own so that its memory can be measured."""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

from tools.bench.figures import percentile
from tools.bench.harness import peak_memory_bytes, seconds
from tools.servers.processes import end, spawn_python

SMALL_QUERY = "SELECT sum(v) FROM small WHERE v % 7 = 1"
PAUSE_BETWEEN_QUERIES_S = 0.05
# Half of the cores, as one would give a background pool on a machine that also serves queries.
BUDGETS = f"MAX_THREADS = {max((os.cpu_count() or 2) // 2, 1)}, MAX_MEMORY = 256 MiB, YIELD_FOR = 1 SECOND"


class Engine(Protocol):
    def run(self, sql: str) -> list[Any]:
        """Returns the first column."""

    def create_table(self, name: str, rows: int, groups: int) -> None: ...

    def create_view(self, name: str, trigger: str, query: str) -> None: ...

    def start_views(self) -> None:
        """Until this is called, none refreshes."""

    def refreshes(self) -> int:
        """All that have written their rows so far."""


class Stoker:
    def __init__(self, directory: Path, slots: int) -> None:
        from tools.servers.clients import connect

        self.slots = slots
        self.connection = connect(directory / "bench.duckdb", "ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 0")

    def run(self, sql: str) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql).fetchall()]

    def create_table(self, name: str, rows: int, groups: int) -> None:
        columns = f"'customer-' || range * 7919 % {groups} AS k, range % 1000 AS v"
        self.run(f"CREATE TABLE {name} AS SELECT {columns} FROM range({rows})")
        self.run("CHECKPOINT")

    def create_view(self, name: str, trigger: str, query: str) -> None:
        self.run(f"CREATE MATERIALIZED VIEW {name} REFRESH {trigger} EMPTY AS {query}")

    def start_views(self) -> None:
        self.run(f"ALTER EXECUTION POOL default SET MAX_CONCURRENCY = {self.slots}")

    def refreshes(self) -> int:
        return int(self.run("SELECT coalesce(sum(refreshes), 0) FROM system.view_refreshes")[0])


class BudgetedStoker(Stoker):
    def __init__(self, directory: Path, slots: int) -> None:
        super().__init__(directory, slots)
        self.run(f"ALTER EXECUTION POOL default SET {BUDGETS}")


class ClickHouse:
    def __init__(self, directory: Path, slots: int) -> None:
        setting = f"<background_schedule_pool_size>{slots}</background_schedule_pool_size>"
        config = directory / "config.xml"
        config.write_text(f"<clickhouse>{setting}</clickhouse>")
        self.session = importlib.import_module("chdb.session").Session(f"{directory}/data?config-file={config}")
        in_force = self.run("SELECT value FROM system.server_settings WHERE name = 'background_schedule_pool_size'")
        if in_force != [str(slots)]:
            raise RuntimeError(f"ClickHouse has a background pool of {in_force}, not {slots}")
        self.run("CREATE DATABASE bench ENGINE = Atomic")
        self.run("USE bench")

    def run(self, sql: str) -> list[Any]:
        lines = self.session.query(sql, "JSONCompactEachRow").data().splitlines()
        return [json.loads(line)[0] for line in lines]

    def create_table(self, name: str, rows: int, groups: int) -> None:
        columns = f"concat('customer-', toString(number * 7919 % {groups})) AS k, toInt64(number % 1000) AS v"
        self.run(f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY tuple() AS SELECT {columns} FROM numbers({rows})")
        self.run(f"OPTIMIZE TABLE {name} FINAL")

    def create_view(self, name: str, trigger: str, query: str) -> None:
        storage = "ENGINE = MergeTree ORDER BY tuple()"
        self.run(f"CREATE MATERIALIZED VIEW {name} REFRESH {trigger} {storage} EMPTY AS {query}")
        self.run(f"SYSTEM STOP VIEW {name}")

    def start_views(self) -> None:
        self.run("SYSTEM START VIEWS")

    def refreshes(self) -> int:
        return int(self.run("SELECT sum(value) FROM system.events WHERE event = 'RefreshableViewRefreshSuccess'")[0])


def refresh_rate(engine: Engine, views: int, duration_s: float) -> dict[str, float]:
    for number in range(views):
        engine.create_view(f"v{number}", "EVERY 1 SECOND", f"SELECT {number} AS number, now() AS time")
    engine.start_views()
    # The first refreshes of a new table are unlike the rest.
    while engine.refreshes() < 2 * views:
        time.sleep(0.5)
    first, start = engine.refreshes(), time.perf_counter()
    time.sleep(duration_s)
    return {"rate": (engine.refreshes() - first) / (time.perf_counter() - start)}


def small_queries(engine: Engine, count: int) -> list[float]:
    times_s = []
    for _ in range(count):
        times_s.append(seconds(lambda: engine.run(SMALL_QUERY)))
        time.sleep(PAUSE_BETWEEN_QUERIES_S)
    return times_s


def heavy_views(engine: Engine, views: int, rows: int) -> dict[str, float]:
    engine.create_table("big", rows, rows // 10)
    engine.create_table("small", 500_000, 1000)
    for number in range(views):
        query = f"SELECT k, count(*) AS n, max(v) + {number} AS most FROM big GROUP BY k"
        engine.create_view(f"v{number}", "EVERY 1 YEAR", query)
    engine.start_views()
    idle_s = small_queries(engine, 60)
    # Forgets the peak that loading the tables left.
    Path("/proc/self/clear_refs").write_text("5")
    start = time.perf_counter()
    for number in range(views):
        engine.run(f"SYSTEM REFRESH VIEW v{number}")
    busy_s = []
    while engine.refreshes() < views:
        busy_s += small_queries(engine, 5)
    measured = {
        "total_s": time.perf_counter() - start,
        "peak_mib": peak_memory_bytes(os.getpid()) / 2**20,
        "p95_ms": percentile(busy_s or idle_s, 95) * 1e3,
        "idle_ms": percentile(idle_s, 95) * 1e3,
    }
    if int(engine.run(f"SELECT sum(n) FROM v{views - 1}")[0]) != rows:
        raise RuntimeError("a view has the wrong rows")
    return measured


def measure(
    workload: Callable[..., dict[str, float]], engine: type, slots: int, directory: Path, *arguments: float
) -> dict[str, float]:
    """Runs the workload in a new process, on a new database under `directory`."""
    process, pipe = spawn_python(__name__)
    try:
        pipe.send((workload, engine, slots, directory / str(process.pid), arguments))
        result: dict[str, float] = pipe.recv()
        return result
    finally:
        end(process)


def main() -> None:
    pipe = Connection(int(sys.argv[1]))
    workload, engine_type, slots, directory, arguments = pipe.recv()
    directory.mkdir()
    engine = engine_type(directory, slots)
    pipe.send(workload(engine, *arguments))
    pipe.recv()
