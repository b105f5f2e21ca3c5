"""What idle nodes cost the PostgreSQL server that holds their store and their lake's catalog."""

import os
import time
from contextlib import closing
from pathlib import Path

from tools.bench.harness import Bench
from tools.servers.clients import Node
from tools.servers.lake import Lake
from tools.servers.postgres import Postgres

WORKERS = 2


def backend_cpu_s(pids: list[str]) -> float:
    ticks = 0
    for pid in pids:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def counters(postgres: Postgres, database: str) -> dict[str, float]:
    where = f"WHERE datname = '{database}'"
    totals = (
        f"SELECT xact_commit + xact_rollback, tup_inserted + tup_updated + tup_deleted FROM pg_stat_database {where}"
    )
    transactions, writes = postgres.query(totals).split("|")
    cpu_ms = 1000 * backend_cpu_s(backends(postgres, database))
    return {"transactions": float(transactions), "rows written": float(writes), "server CPU milliseconds": cpu_ms}


def backends(postgres: Postgres, database: str) -> list[str]:
    clients = f"SELECT pid FROM pg_stat_activity WHERE datname = '{database}' AND backend_type = 'client backend'"
    return postgres.query(clients).split()


def run(bench: Bench) -> None:
    count, duration_s = bench.size(20, 3), bench.size(30, 3)
    bench.note(f"{count} idle nodes, {WORKERS} of them workers, with a view and a warm-up job, for {duration_s} s.")
    postgres = bench.enter(closing(Postgres()))
    store = postgres.create_database()
    lake = Lake.create("postgres", bench.directory, postgres=postgres)
    share = f"{lake.attach_sql()}; ATTACH '{store}' AS shared (TYPE postgres); SET stoker_store = 'shared'"
    define = """CREATE TABLE IF NOT EXISTS lake.sales AS FROM range(1000);
        CREATE OR REPLACE COMPUTE GROUP readers;
        CREATE OR REPLACE MATERIALIZED VIEW lake.total REFRESH ON COMMIT AS SELECT count(*) AS n FROM lake.sales;
        WARM UP IF NOT EXISTS COMPUTE GROUP readers ON TABLES (INCLUDE '*.*') PROPERTIES ('sync_mode' = 'event_driven');
        USE @readers"""
    for number in range(count):
        role = "worker" if number < WORKERS else "client"
        settings = f"SET stoker_role = '{role}'; SET stoker_cache_directory = '{bench.directory}/cache{number}'"
        bench.enter(Node(":memory:", settings, share, define))

    databases = {"store": store.rpartition("=")[2], "lake catalog": lake.catalog.rpartition("=")[2]}
    time.sleep(bench.size(5, 1))
    start, before = time.monotonic(), {label: counters(postgres, name) for label, name in databases.items()}
    time.sleep(duration_s)
    elapsed_s = time.monotonic() - start
    for label, name in databases.items():
        for counter, after in counters(postgres, name).items():
            rate = (after - before[label][counter]) / elapsed_s / count
            bench.figure(f"The {label}: {counter} a second, for each node", rate)
        bench.figure(f"The {label}: connections, for each node", len(backends(postgres, name)) / count)
