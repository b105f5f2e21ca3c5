"""The workload on a DuckLake, with Stoker or without."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tools.bench.harness import cpu_seconds
from tools.bench.live import reader, workload
from tools.servers.clients import Node, connect, rows
from tools.servers.lake import Lake
from tools.servers.object_store import ObjectStore
from tools.servers.postgres import Postgres

FILE_ROWS = 2_000_000
UPKEEP = "CALL ducklake_merge_adjacent_files('lake', 'events', max_file_size => 8_000_000)"
UPKEEP_INTERVAL_S = 60
HISTORY = """SELECT target, epoch(started_at), epoch(finished_at), method FROM system.execution_history
    WHERE kind = 'refresh' AND outcome IN ('success', 'skipped')"""

Refresh = tuple[str, float, float, str | None]


@dataclass
class LakeRun:
    lives: list[reader.ReaderLife]
    commit_times: list[float]
    refreshes: set[Refresh] = field(default_factory=set)
    worker_cores: float = 0

    def lags_s(self, view: str) -> list[float]:
        """From each commit to the end of the first refresh that began after it."""
        runs = sorted((start, end) for target, start, end, _ in self.refreshes if target.endswith(f".{view}"))
        return [
            next((end for start, end in runs if start >= at), max(runs[-1][1], at)) - at for at in self.commit_times
        ]


class LiveLake:
    def __init__(self, directory: Path, store: ObjectStore, postgres: Postgres, loaded_rows: int) -> None:
        self.directory, self.postgres, self.loaded_rows = directory, postgres, loaded_rows
        self.lake = Lake.create("postgres", directory, store, postgres)
        self.attach = self.lake.attach_sql(inlining=True)
        self.next_row = 0
        with connect(":memory:", self.lake.attach_sql(inlining=True, direct=True), stoker=False) as loader:
            loader.execute(f"CREATE TABLE lake.events AS {self._next_events(0)}")
            while (left := loaded_rows - self.next_row) > 0:
                loader.execute(f"INSERT INTO lake.events {self._next_events(min(left, FILE_ROWS))}")

    def run_stock(self, duration_s: float) -> LakeRun:
        """The writer does the upkeep here, since there is no task."""
        with ThreadPoolExecutor() as threads:
            writing = threads.submit(self._write, duration_s, has_upkeep=True)
            return LakeRun(self._read([self.attach], False, duration_s), writing.result())

    def run_stoker(self, duration_s: float) -> LakeRun:
        shared = f"ATTACH '{self.postgres.create_database()}' AS shared (TYPE postgres); SET stoker_store = 'shared'"

        def setup(name: str) -> list[str]:
            return [f"SET stoker_cache_directory = '{self.directory / name}'", self.attach, shared]

        reading = [*setup("reader"), "SET GLOBAL stoker_compute_group = 'readers'"]
        with closing(Node(":memory:", "SET stoker_role = 'worker'", *setup("worker"), "USE lake")) as worker:
            self._define(worker)
            worker.rows("SYSTEM WAIT LOOKUP INDEX ON events; SYSTEM WAIT LOOKUP INDEX ON newest")
            Node(":memory:", *reading, "WAIT WARM UP JOB", "SYSTEM WAIT LOOKUP INDEX ON lake.events").close()
            with ThreadPoolExecutor() as threads:
                cpu_s, start = cpu_seconds(worker.process.pid), time.monotonic()
                writing = threads.submit(self._write, duration_s, has_upkeep=False)
                lives = threads.submit(self._read, reading, True, duration_s)
                refreshes = self._gather_refreshes(worker, writing)
                cores = (cpu_seconds(worker.process.pid) - cpu_s) / (time.monotonic() - start)
                run = LakeRun(lives.result(), writing.result(), refreshes, cores)
            worker.rows("SYSTEM WAIT VIEWS")
            run.refreshes.update(worker.rows(HISTORY))
        return run

    def check(self, run: LakeRun) -> int:
        """Raises unless each sampled answer is plain DuckDB's at its snapshot. Gives their number."""
        samples = [sample for life in run.lives for sample in life.samples]
        with connect(":memory:", self.lake.attach_sql(inlining=True, direct=True), stoker=False) as plain:
            for sample in samples:
                then = sample.query.replace("FROM events", f"FROM lake.events AT (VERSION => {sample.snapshot})")
                if rows(plain, then) != sample.rows:
                    raise RuntimeError(f"a wrong answer at snapshot {sample.snapshot}: {sample.query}")
        return len(samples)

    def _define(self, worker: Node) -> None:
        worker.rows(f"""
            CREATE COMPUTE GROUP readers;
            CREATE EXECUTION POOL layer WITH MAX_CONCURRENCY = 1;
            WARM UP COMPUTE GROUP readers ON TABLES (INCLUDE '*.*', EXCLUDE '*.newest')
                PROPERTIES ('sync_mode' = 'event_driven');
            WARM UP COMPUTE GROUP default ON TABLES (INCLUDE '*.*') PROPERTIES ('sync_mode' = 'event_driven');
            CREATE LOOKUP INDEX ON events (id) WITH ('lookup.cache' = 'FULL');
            CREATE MATERIALIZED VIEW newest REFRESH ON COMMIT WITH EXECUTION POOL layer AS {workload.NEWEST};
            CREATE LOOKUP INDEX ON newest (id) WITH ('lookup.cache' = 'FULL', 'compute_group' = 'default')""")
        for name, keys in workload.AGGREGATES.items():
            query = f"SELECT {keys}, sum(amount) AS total, count(*) AS n FROM events GROUP BY ALL"
            worker.rows(f"CREATE MATERIALIZED VIEW {name} REFRESH ON COMMIT AS {query}")
        worker.rows(f"CREATE TASK upkeep EVERY {UPKEEP_INTERVAL_S} SECONDS AS {UPKEEP}")

    @staticmethod
    def _gather_refreshes(worker: Node, writing: Future[list[float]]) -> set[Refresh]:
        """The history keeps only a pool's latest runs."""
        refreshes: set[Refresh] = set()
        while not writing.done():
            wait([writing], timeout=30)
            refreshes.update(worker.rows(HISTORY))
        return refreshes

    def _read(self, setup: list[str], stoker: bool, duration_s: float) -> list[reader.ReaderLife]:
        return [reader.in_new_process(setup, stoker, self.loaded_rows, duration_s / 2) for _ in range(2)]

    def _write(self, duration_s: float, has_upkeep: bool) -> list[float]:
        commit_times = []
        with Node(":memory:", self.attach, stoker=False) as writer:
            for number in workload.paced(workload.COMMIT_INTERVAL_S, duration_s):
                writer.rows(f"INSERT INTO lake.events {self._next_events(workload.COMMIT_ROWS)}")
                commit_times.append(time.time())
                if has_upkeep and (number + 1) % UPKEEP_INTERVAL_S == 0:
                    writer.rows(UPKEEP)
        return commit_times

    def _next_events(self, count: int) -> str:
        first, self.next_row = self.next_row, self.next_row + count
        return workload.events_sql(f"SELECT range AS seq FROM range({first}, {self.next_row})", self.loaded_rows)
