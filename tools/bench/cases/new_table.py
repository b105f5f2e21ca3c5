"""From another process's CREATE TABLE to its match, on a PostgreSQL lake of many tables."""

import random
import time
from contextlib import closing
from functools import partial

from tools.bench.definitions import CACHE_LOCAL_FILES, job_sql
from tools.bench.harness import Bench, seconds
from tools.servers.clients import Node, connect, rows, value
from tools.servers.lake import Lake
from tools.servers.postgres import Postgres

# It does not make the feed read the lake, so looking at it hurries nothing.
WARMED_BYTES = "SELECT warmed_bytes FROM system.compute_groups"
# In the metadata, because DuckLake takes minutes to create so many.
CLONE_TABLE = """
    INSERT INTO ducklake_table
    SELECT n, gen_random_uuid(), begin_snapshot, NULL, schema_id, 'old_' || n, 'old_' || n || '/', true
    FROM ducklake_table, generate_series(2, {last_id}) n;
    INSERT INTO ducklake_column
    SELECT (jsonb_populate_record(c, jsonb_build_object('table_id', n))).*
    FROM ducklake_column c, generate_series(2, {last_id}) n;
    UPDATE ducklake_snapshot SET next_catalog_id = {last_id} + 1 WHERE snapshot_id = 1;
    ANALYZE
"""


def run(bench: Bench) -> None:
    tables, rounds = bench.size((20_000, 5), (200, 3))
    bench.note(f"{tables:,} tables, and the default poll interval. Times start when the writer's commit returns.")
    postgres = bench.enter(closing(Postgres()))
    lake = Lake.create("postgres", bench.directory, postgres=postgres)
    attach = lake.attach_sql()
    connect(":memory:", attach, "CREATE TABLE lake.old (k INTEGER)", stoker=False).close()
    postgres.query(CLONE_TABLE.format(last_id=tables), lake.catalog.removeprefix("postgres:"))
    writer = bench.enter(Node(":memory:", attach, stoker=False))
    follower = bench.enter(connect(":memory:", CACHE_LOCAL_FILES, attach))
    bench.figure("The first reading of the lake", seconds(partial(rows, follower, "FROM system.lakes")) * 1e3, "ms")
    follower.execute(job_sql("main.new_*"))

    def create(name: str) -> None:
        time.sleep(random.uniform(0, 0.1))  # Anywhere in the poll interval.
        writer.rows(f"CREATE TABLE lake.{name} AS SELECT 1 AS k")

    def until_warmed_beyond(warmed_bytes: int) -> None:
        while value(follower, WARMED_BYTES) == warmed_bytes:
            time.sleep(0.002)

    asked_ms, unasked_ms = [], []
    for number in range(rounds):
        create(f"new_asked_{number}")
        start = time.perf_counter()
        while f"new_asked_{number}" not in str(value(follower, "SELECT matched_tables FROM system.warm_up_jobs")):
            time.sleep(0.002)
        asked_ms.append((time.perf_counter() - start) * 1e3)

        follower.execute("WAIT WARM UP JOB")
        wait = partial(until_warmed_beyond, value(follower, WARMED_BYTES))
        create(f"new_unasked_{number}")
        unasked_ms.append(seconds(wait) * 1e3)
    bench.figure("Until a statement shows it in MatchedTables", asked_ms, "ms")
    bench.figure("Until it is matched and its file is warm, with no statement asking", unasked_ms, "ms")
    bench.figure(
        "For DuckLake itself to find it", seconds(partial(rows, follower, "FROM lake.new_asked_0")) * 1e3, "ms"
    )
