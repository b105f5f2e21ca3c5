"""Start-up, one statement and one commit, with ten times as many views, jobs or cached files."""

import itertools
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from tools.bench.definitions import CACHE_LOCAL_FILES, LAKE_TABLES, job_sql, numbered_job_sql, view_sql
from tools.bench.harness import Bench, seconds
from tools.servers.clients import connect, rows
from tools.servers.lake import Lake

# File systems limit the links to one file.
LINKS_PER_FILE = 10_000


def many_views(_directory: Path, count: int) -> Iterable[str]:
    return map(view_sql, range(count))


def many_jobs(_directory: Path, count: int) -> Iterable[str]:
    return map(numbered_job_sql, range(count))


def many_files(directory: Path, count: int) -> Iterable[str]:
    yield f"CREATE TABLE lake.files (k BIGINT); {job_sql('main.files')}"
    for first in range(0, count, LINKS_PER_FILE):
        original = directory / f"{first}-0.parquet"
        yield f"COPY (FROM range(10) r(k)) TO '{original}'"
        for number in range(1, min(LINKS_PER_FILE, count - first)):
            os.link(original, directory / f"{first}-{number}.parquet")
        yield f"CALL ducklake_add_data_files('lake', 'files', '{directory}/{first}-*.parquet')"


class Database:
    """Has many of something, and apart from those a table `probe` with one view and job 1."""

    def __init__(self, directory: Path, fill: Callable[[Path, int], Iterable[str]], count: int) -> None:
        attach = Lake.create("duckdb", directory).attach_sql()
        self.open = partial(connect, directory / "home.duckdb", CACHE_LOCAL_FILES, attach)
        probe = [
            "CREATE TABLE lake.probe (k INTEGER)",
            "CREATE MATERIALIZED VIEW probe_view REFRESH ON COMMIT AS SELECT count(*) AS n FROM lake.probe",
            job_sql("main.probe"),
        ]
        with self.open(*LAKE_TABLES, *probe) as connection:
            for sql in itertools.chain(fill(directory, count), ["SYSTEM WAIT VIEWS", "WAIT WARM UP JOB"]):
                connection.execute(sql)

    def start_up_ms(self) -> float:
        opened: list[DuckDBPyConnection] = []
        elapsed_s = seconds(lambda: opened.append(self.open("SYSTEM WAIT VIEWS", "WAIT WARM UP JOB")))
        opened[0].close()
        return elapsed_s * 1e3


def elapsed_ms(connection: DuckDBPyConnection, sql: str) -> float:
    return seconds(partial(rows, connection, sql)) * 1e3


def define_view_ms(connection: DuckDBPyConnection) -> float:
    create = "CREATE MATERIALIZED VIEW extra REFRESH ON COMMIT AS FROM lake.probe LIMIT 1"
    return elapsed_ms(connection, f"{create}; DROP MATERIALIZED VIEW extra")


def define_job_ms(connection: DuckDBPyConnection) -> float:
    def define() -> None:
        [(job,)] = rows(connection, job_sql("main.extra"))
        rows(connection, f"CANCEL WARM UP JOB WHERE id = {job}")

    return seconds(define) * 1e3


def commit_ms(connection: DuckDBPyConnection) -> float:
    waits = "SYSTEM WAIT VIEW probe_view; WAIT WARM UP JOB WHERE id = 1"
    return elapsed_ms(connection, f"INSERT INTO lake.probe VALUES (1); {waits}")


def compare(bench: Bench, things: str, fill: Callable[[Path, int], Iterable[str]], count: int) -> None:
    databases = {
        f"{each:,} {things}": Database(bench.directory / f"{things}{each}", fill, each) for each in (count, count // 10)
    }
    many, few = databases
    starts = bench.interleave({label: database.start_up_ms for label, database in databases.items()}, rounds=3)
    bench.ratio("Start-up", starts, many, few, "ms", at_most=10)
    settle = ("SYSTEM WAIT VIEWS", "WAIT WARM UP JOB")
    with databases[many].open(*settle) as large, databases[few].open(*settle) as small:
        for name, work in (("A view", define_view_ms), ("A job", define_job_ms), ("A commit", commit_ms)):
            sides = {many: partial(work, large), few: partial(work, small)}
            bench.ratio(name, bench.interleave(sides, rounds=15, warm_up=1), many, few, "ms", at_most=1.5)


def run(bench: Bench) -> None:
    bench.note("Start-up lasts until every view is fresh and every job warm, so it may grow tenfold.")
    bench.note("A view or job is created and removed. A commit lasts until its one view is fresh and its file warm.")
    compare(bench, "views", many_views, bench.size(10_000, 200))
    compare(bench, "jobs", many_jobs, bench.size(1_000, 100))
    compare(bench, "files", many_files, bench.size(100_000, 1_000))
