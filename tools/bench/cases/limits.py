"""Time and memory with ten times as many views over a table, parts in a matched plan, or files in a glob."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.bench.harness import Bench, peak_memory_bytes, seconds
from tools.servers.clients import Node

TABLE = "CREATE TABLE t AS SELECT range AS k, range % 7 AS amount FROM range(10000)"

# Each prepares a process, and gives the statements to time.
Prepare = Callable[[Node, Path, int], str]


def views_over_a_table(node: Node, _directory: Path, count: int) -> str:
    for number in range(count):
        query = f"SELECT sum(amount) AS total FROM t WHERE k = {number}"
        node.rows(f"CREATE MATERIALIZED VIEW v{number} REFRESH ON COMMIT AS {query}")
    return "INSERT INTO t VALUES (1, 1); SYSTEM WAIT VIEWS; SELECT sum(amount) FROM t WHERE k = 1"


def parts_of_a_plan(node: Node, _directory: Path, count: int) -> str:
    node.rows("CREATE MATERIALIZED VIEW v AS SELECT sum(amount) AS total FROM t")
    return " UNION ALL ".join(f"SELECT sum(amount) + {number} FROM t" for number in range(count))


def files_in_a_glob(node: Node, directory: Path, count: int) -> str:
    first = directory / "0.parquet"
    node.rows(f"COPY (FROM t LIMIT 10) TO '{first}'")
    for number in range(1, count):
        first.with_stem(str(number)).hardlink_to(first)
    query = f"SELECT sum(amount) AS total FROM read_parquet('{directory}/*.parquet')"
    node.rows(f"CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS {query}")
    return "SYSTEM WAIT VIEW v; REFRESH MATERIALIZED VIEW v"


def compare(bench: Bench, things: str, prepare: Prepare, count: int) -> None:
    times_ms, growth_mib = {}, {}
    for each in (count, count // 10):
        label = f"{each:,} {things}"
        directory = bench.directory / label
        directory.mkdir()
        with Node(":memory:", TABLE) as node:
            before = peak_memory_bytes(node.process.pid)
            work = partial(node.rows, prepare(node, directory, each))
            work()
            times_ms[label] = [seconds(work) * 1e3 for _ in range(5)]
            growth_mib[label] = [(peak_memory_bytes(node.process.pid) - before) / 2**20]
    many, few = times_ms
    bench.ratio("Time", times_ms, many, few, "ms", at_most=10)
    bench.ratio("Growth of peak memory", growth_mib, many, few, "MiB", at_most=10)


def run(bench: Bench) -> None:
    bench.note("The work is ten times as much, so each may grow tenfold.")
    bench.note("Views: a commit, the refresh of all, and a query. Files: a poll, and a refresh that is skipped.")
    compare(bench, "views over a table", views_over_a_table, bench.size(1_000, 50))
    compare(bench, "parts of a plan", parts_of_a_plan, 100)
    compare(bench, "files in a glob", files_in_a_glob, bench.size(10_000, 100))
