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
CACHE = "cache"
# What each may grow by, beyond plain DuckDB's growth, from the run's second quarter to its last.
ALLOWED_GROWTH = {
    "anonymous_mib": 16,
    "connections": 8,
    "descriptors": 8,
    "threads": 4,
    "database_mib": 2,
    "store_rows": 40,
    "view_files": 20,
    "hidden_rows": 2 * workload.BATCH_ROWS * workload.KEPT_BATCHES,
    "inlined_rows": 100,
    # The cache holds the files of the last few minutes, whose number swings by hundreds. A leak would add thousands.
    "local_files": 500,
}
# The workload's own views come and go. These last, so that whatever their refreshes leave behind adds up.
LASTING = "; ".join(
    f"CREATE MATERIALIZED VIEW lake.lasting_{kind} {workload.VIEWS[kind]}" for kind in workload.FOLLOWERS
)
# As the manual advises. The workload's own task comes and goes too.
UPKEEP = "CREATE TASK lasting EVERY 20 SECOND AS CHECKPOINT lake"
METADATA = "__ducklake_metadata_lake"
LIVE_FILES = f"""FROM {METADATA}.ducklake_data_file f JOIN {METADATA}.ducklake_table t USING (table_id)
    WHERE f.end_snapshot IS NULL AND t.end_snapshot IS NULL AND t.table_name ~ """
STOKERS_OWN = {
    "store_rows": STORE_ROWS,
    "view_files": f"SELECT count(*) {LIVE_FILES} '(lasting|view|state)_.*'",
    # With those that are deleted, and still in a file.
    "hidden_rows": f"SELECT coalesce(sum(record_count), 0) {LIVE_FILES} '(lasting|view|state)_.*'",
}

Sample = dict[str, float]


def sample(node: Node, database: Path) -> Sample:
    process = Path(f"/proc/{node.process.pid}")
    # Without the pages of files, such as code. The kernel takes those back at will, which would hide a growth.
    resident, of_files = (int(pages) for pages in (process / "statm").read_text().split()[1:3])
    return {
        "anonymous_mib": (resident - of_files) * os.sysconf("SC_PAGE_SIZE") / MIB,
        "connections": node.value("FROM duckdb_connection_count()"),
        "descriptors": len(os.listdir(process / "fd")),
        "threads": len(os.listdir(process / "task")),
        "database_mib": database.stat().st_size / MIB,
    }


def sample_stoker(node: Node, database: Path) -> Sample:
    node.rows("BEGIN")
    counts: Sample = {name: node.value(sql) for name, sql in STOKERS_OWN.items()}
    tables = node.rows(f"SELECT table_name FROM {METADATA}.ducklake_inlined_data_tables")
    inlined = " + ".join(["SELECT 0", *(f"(SELECT count(*) FROM {METADATA}.{table})" for (table,) in tables)])
    counts["inlined_rows"] = node.value(inlined)
    node.rows("COMMIT")
    local_files = sum(len(files) for _, _, files in os.walk(database.with_name(CACHE)))
    return sample(node, database) | counts | {"local_files": local_files}


def early_and_late(samples: list[Sample], resource: str) -> tuple[float, float]:
    """The first quarter is left out, since caches fill in it."""
    values = [one.get(resource, 0) for one in samples]
    quarter = len(values) // 4
    return statistics.median(values[quarter : 2 * quarter]), statistics.median(values[-quarter:])


def run(directory: Path, lake: Lake, plain_lake: Lake, seed: int, seconds: float) -> None:
    database = directory / f"{workload.DATABASE}.duckdb"
    plain_database = directory / "plain-database" / database.name
    plain_database.parent.mkdir()
    # Dropping the cache would hide one that grows.
    steps = Workload(seed, drops_cache=False)
    samples: list[Sample] = []
    plain_samples: list[Sample] = []
    cache = f"SET stoker_cache_directory = '{database.with_name(CACHE)}'"
    setup = [workload.CHECKPOINT_OFTEN, workload.CREATE_TABLES, workload.SHORT_HISTORY]
    with (
        Node(database, cache, lake.attach_sql(inlining=True), *setup, LASTING, UPKEEP) as node,
        Node(plain_database, plain_lake.attach_sql(inlining=True), *setup, stoker=False) as plain,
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
            samples.append(sample_stoker(node, database))
            plain_samples.append(sample(plain, plain_database))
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
