"""An idle process that follows a lake, with many views and jobs."""

import time
from contextlib import closing

from tools.bench.definitions import CACHE_LOCAL_FILES, LAKE_TABLES, numbered_job_sql, view_sql
from tools.bench.harness import Bench, cpu_seconds
from tools.servers.clients import Node
from tools.servers.lake import CATALOG_KINDS, Lake
from tools.servers.postgres import Postgres


def percent_of_a_core(node: Node, span_s: float) -> float:
    before = cpu_seconds(node.process.pid)
    time.sleep(span_s)
    return (cpu_seconds(node.process.pid) - before) / span_s * 100


def run(bench: Bench) -> None:
    views, jobs, span_s = bench.size((1_000, 100, 5), (50, 5, 1))
    bench.note(f"{views:,} views and {jobs} event-driven jobs, at the default poll interval.")
    bench.note(f"The process's user and kernel time over {span_s} s, three times. PostgreSQL's own is not counted.")
    postgres = bench.enter(closing(Postgres()))
    for kind in CATALOG_KINDS:
        attach = Lake.create(kind, bench.directory / kind, postgres=postgres).attach_sql()
        definitions = [*map(view_sql, range(views)), *map(numbered_job_sql, range(jobs))]
        with Node(
            bench.directory / f"{kind}_home.duckdb", CACHE_LOCAL_FILES, attach, *LAKE_TABLES, *definitions
        ) as node:
            node.rows("SYSTEM WAIT VIEWS; WAIT WARM UP JOB")
            time.sleep(span_s)
            samples = [percent_of_a_core(node, span_s) for _ in range(3)]
        bench.figure(f"Idle on a {kind} catalog", samples, "% of a core", at_most=3)
