"""A lookup join on one thread, beside Paimon's LocalTableQuery."""

import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.bench.harness import Bench
from tools.bench.orders import PROBES, lookup_join, orders, probe_ms
from tools.servers.clients import connect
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


def run(bench: Bench) -> None:
    maven = shutil.which("mvn", path=os.defpath)
    if not maven:
        bench.note("Paimon is left out: it needs Maven and a JDK.")
        return
    row_count = bench.size(10_000_000, 200_000)
    attach = Lake.create("duckdb", bench.directory).attach_sql()
    database = bench.enter(connect(bench.directory / "bench.duckdb", attach))
    database.execute(f"CREATE TABLE lake.orders AS {orders(row_count, 'range::INTEGER')}")
    database.execute("CREATE LOOKUP INDEX ON lake.orders (order_id)")
    lookup: Callable[[], float] = partial(probe_ms, database, lookup_join("lake.orders"), 2 * row_count)
    lookup()
    bench.note("Paimon 2.0.0 has one bucket and its default options. Only its calls of lookup() are timed.")
    paimon = start_paimon(bench, Path(maven), row_count)
    bench.figure("Paimon's first batch, which builds its lookup files", paimon(), "ms")
    database.execute("SET threads = 1")
    results = bench.interleave({"Stoker": lookup, "Paimon": paimon}, rounds=11, warm_up=5)
    rates = {name: [PROBES / ms * 1000 for ms in times] for name, times in results.items()}
    bench.ratio("One thread", rates, "Stoker", "Paimon", "probes/s", at_least=25)
