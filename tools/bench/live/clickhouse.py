"""The workload in ClickHouse's own tables, on the local disk."""

import importlib
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.bench.live import workload


def run(directory: Path, loaded_rows: int, duration_s: float) -> tuple[workload.Reading, list[float]]:
    """Gives the reader's times, and each insert's, which includes its views."""
    session_type = importlib.import_module("chdb.session").Session
    writer, dashboards, lookups = sessions = [session_type(str(directory)) for _ in range(3)]

    def insert(first: int, count: int) -> float:
        start = time.perf_counter()
        numbers = f"SELECT toInt64(number) AS seq FROM numbers({first}, {count})"
        writer.query(f"INSERT INTO events {workload.events_sql(numbers, loaded_rows)}")
        return time.perf_counter() - start

    def write() -> list[float]:
        commits = workload.paced(workload.COMMIT_INTERVAL_S, duration_s)
        return [insert(loaded_rows + number * workload.COMMIT_ROWS, workload.COMMIT_ROWS) for number in commits]

    try:
        writer.query("CREATE DATABASE live")
        for session in sessions:
            session.query("USE live")
        columns = "id Int64, seq Int64, day Int32, shop Int32, product Int32, region Int32, amount Int32"
        writer.query(f"CREATE TABLE events ({columns}) ENGINE = MergeTree ORDER BY id")
        writer.query(
            "CREATE MATERIALIZED VIEW newest ENGINE = ReplacingMergeTree(seq) ORDER BY id AS SELECT * FROM events"
        )
        for name, keys in workload.AGGREGATES.items():
            query = f"SELECT {keys}, sum(amount) AS total, count() AS n FROM events GROUP BY {keys}"
            writer.query(f"CREATE MATERIALIZED VIEW {name} ENGINE = SummingMergeTree ORDER BY ({keys}) AS {query}")
        insert(0, loaded_rows)
        for table in ["events", "newest"]:
            writer.query(f"OPTIMIZE TABLE {table} FINAL")
        queries = [query.format(table=view, total="sum(total)", count="sum(n)") for view, query in workload.DASHBOARDS]
        with ThreadPoolExecutor() as threads:
            writing = threads.submit(write)
            return workload.read(dashboards.query, lookups.query, queries, loaded_rows, duration_s), writing.result()
    finally:
        for session in sessions:
            session.close()
