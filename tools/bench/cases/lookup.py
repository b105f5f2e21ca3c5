"""A lookup join, beside DuckDB's hash join and Paimon's LocalTableQuery."""

import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from tools.bench.harness import Bench, seconds
from tools.bench.orders import PROBES, join, lookup_join, orders, probe_ms, random_key
from tools.servers.clients import connect, rows, value
from tools.servers.lake import Lake

PAIMON = Path(__file__).parents[1] / "paimon"
DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"


def start_paimon(bench: Bench, maven: Path, row_count: int) -> Callable[[], float]:
    """Gives a function that has Paimon probe one batch, and returns the milliseconds."""
    # The JDK that came with Maven, and not the one that runs ANTLR: Hadoop 3.3 does not start on the newest.
    environment = {"PATH": f"{maven.parent}:/usr/bin:/bin"}
    jars = bench.directory / "classpath"
    goal = [f"{DEPENDENCY_PLUGIN}:build-classpath", f"-Dmdep.outputFile={jars}"]
    subprocess.run([maven, "-q", "-B", "-f", PAIMON / "pom.xml", *goal], env=environment, check=True)
    command = ["java", "-cp", jars.read_text(), PAIMON / "PaimonLookup.java", bench.directory, row_count, PROBES]
    process = bench.enter(
        subprocess.Popen(
            list(map(str, command)), env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
    )

    def probe() -> float:
        assert process.stdin and process.stdout
        print(file=process.stdin, flush=True)
        elapsed, hits = process.stdout.readline().split()
        assert 0.45 < int(hits) / PROBES < 0.55
        return float(elapsed) * 1000

    return probe


def compare_with_paimon(
    bench: Bench, database: DuckDBPyConnection, lookup: Callable[[], float], row_count: int
) -> None:
    maven = shutil.which("mvn")
    if not maven:
        bench.note("Paimon is left out: it needs Maven and a JDK.")
        return
    bench.note("Paimon 2.0.0 has one bucket and its default options. Only its calls of lookup() are timed.")
    paimon = start_paimon(bench, Path(maven), row_count)
    bench.figure("Paimon's first batch, which builds its lookup files", paimon(), "ms")
    database.execute("SET threads = 1")
    results = bench.interleave({"Stoker": lookup, "Paimon": paimon}, rounds=11, warm_up=5)
    database.execute("RESET threads")
    rates = {name: [PROBES / ms * 1000 for ms in times] for name, times in results.items()}
    bench.ratio("One thread", rates, "Stoker", "Paimon", "probes/s", at_least=25)


def run(bench: Bench) -> None:
    row_count, commits = bench.size((10_000_000, 1000), (200_000, 20))
    bench.note(f"{PROBES:,} random probes, half of which hit, on {row_count:,} rows in a local lake.")
    database = bench.enter(
        connect(bench.directory / "bench.duckdb", Lake.create("duckdb", bench.directory).attach_sql())
    )
    database.execute(f"CREATE TABLE lake.orders AS {orders(row_count, 'range::INTEGER')}")

    def timed(query: str) -> Callable[[], float]:
        return partial(probe_ms, database, query, 2 * row_count)

    def index(table: str) -> None:
        database.execute(f"CREATE LOOKUP INDEX ON {table} (order_id); SYSTEM WAIT LOOKUP INDEX ON {table}")

    lookup = timed(lookup_join("lake.orders"))
    bench.figure("Indexing the keys", seconds(partial(index, "lake.orders")), "s")
    bench.figure("The first join, which builds the lookup files", lookup() / 1000, "s")
    bench.figure("On disk", value(database, "SELECT disk_bytes FROM system.lookup_indexes") / 1e6, "MB")
    assert rows(database, lookup_join("lake.orders")) == rows(database, join("lake.orders"))

    results = bench.interleave({"lookup": lookup, "hash join": timed(join("lake.orders"))}, rounds=21, warm_up=2)
    bench.ratio("One batch", results, "hash join", "lookup", "ms", at_least=20)
    compare_with_paimon(bench, database, lookup, row_count)

    database.execute("CREATE TABLE lake.upserted AS FROM lake.orders")
    index("lake.upserted")
    for _ in range(commits):
        database.execute(f"INSERT INTO lake.upserted {orders(1000, random_key(row_count))}")
    database.execute("SYSTEM WAIT LOOKUP INDEX ON lake.upserted")
    results = bench.interleave({"after": timed(lookup_join("lake.upserted")), "before": lookup}, rounds=21, warm_up=8)
    bench.ratio(f"{commits:,} uncompacted commits of 1,000 random keys", results, "after", "before", "ms", at_most=3)
