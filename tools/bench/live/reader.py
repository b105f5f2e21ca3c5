"""The reader of the lake, in a process of its own so that it can restart."""

import sys
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from duckdb import DuckDBPyConnection

from tools.bench.live import workload
from tools.servers.clients import Rows, connect, rows, value
from tools.servers.processes import end, spawn_python

# Each has no factor in common with the number of dashboards.
SAMPLE_EVERY = {"dashboards": 23, "lookups": 499}


@dataclass
class Sample:
    query: str
    snapshot: int
    rows: Rows


@dataclass
class ReaderLife:
    reading: workload.Reading
    samples: list[Sample] = field(default_factory=list)
    rewrite_hits: int = 0
    fallback_scans: int = 0


def sampling(session: DuckDBPyConnection, every: int, samples: list[Sample]) -> workload.Run:
    count = 0

    def run(query: str) -> None:
        nonlocal count
        count += 1
        if count % every:
            rows(session, query)
            return
        session.execute("BEGIN")
        answer = rows(session, query)
        samples.append(Sample(query, value(session, "FROM lake.current_snapshot()"), answer))
        session.execute("COMMIT")

    return run


def live(setup: list[str], stoker: bool, loaded_rows: int, duration_s: float) -> ReaderLife:
    samples: list[Sample] = []
    with connect(":memory:", *setup, stoker=stoker) as connection:
        sessions = {name: connection.cursor().execute("USE lake") for name in SAMPLE_EVERY}
        dashboard, lookup = (sampling(sessions[name], every, samples) for name, every in SAMPLE_EVERY.items())
        life = ReaderLife(workload.read(dashboard, lookup, workload.BASE_DASHBOARDS, loaded_rows, duration_s), samples)
        if stoker:
            life.rewrite_hits = value(connection, "SELECT sum(rewrite_hits) FROM system.view_refreshes")
            life.fallback_scans = value(connection, "SELECT sum(fallback_scans) FROM system.lookup_indexes")
        for session in sessions.values():
            session.close()
    return life


def in_new_process(setup: list[str], stoker: bool, loaded_rows: int, duration_s: float) -> ReaderLife:
    process, pipe = spawn_python(__name__)
    try:
        pipe.send((setup, stoker, loaded_rows, duration_s))
        life: ReaderLife = pipe.recv()
        return life
    finally:
        end(process)


def main() -> None:
    pipe = Connection(int(sys.argv[1]))
    pipe.send(live(*pipe.recv()))
    pipe.recv()
