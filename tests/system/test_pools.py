"""Schedules against ClickHouse's calendar, and pools with real refreshes on the real clock."""

import csv

import duckdb
import pytest

from tools.servers.clients import REPOSITORY, rows, value
from tools.servers.processes import wait_until

ENDLESS = "SELECT sum(hash(range)) AS total FROM range(1_000_000_000_000_000)"


def test_schedules_give_the_times_observed_on_clickhouse(connect):
    connection = connect()

    def next_refresh(clause, last):
        time = "2026-01-01" if last == "-" else last
        try:
            return value(connection, f"SELECT stoker_next_refresh('{clause}', TIMESTAMP '{time}')::VARCHAR")
        except duckdb.InvalidInputException:
            return "ERROR"

    with (REPOSITORY / "tests/cases/schedules.tsv").open() as file:
        _, *cases = csv.reader(file, delimiter="\t")
    assert len(cases) == 635
    assert [[clause, last, next_refresh(clause, last)] for clause, last, _ in cases] == cases


def test_a_timeout_interrupts_a_refresh_and_shows_in_its_status(connect):
    connection = connect(
        ":memory:",
        "CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1, TIMEOUT = '200 ms'",
        f"CREATE MATERIALIZED VIEW v REFRESH WITH EXECUTION POOL p SETTINGS refresh_retries = 0 EMPTY AS {ENDLESS}",
    )
    with pytest.raises(duckdb.Error, match='TIMEOUT of execution pool "p"'):
        connection.execute("REFRESH MATERIALIZED VIEW v")
    assert "TIMEOUT" in value(connection, "SELECT exception FROM system.view_refreshes")
    assert rows(connection, "SELECT outcome FROM system.execution_history WHERE pool = 'p'") == [("failed",)]


def test_the_limit_and_the_cap_hold_real_refreshes_back(connect):
    connection = connect(":memory:", "SET stoker_max_background_tasks = 1")
    connection.execute("CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 2")
    for name in "abc":
        connection.execute(f"CREATE MATERIALIZED VIEW {name} REFRESH WITH EXECUTION POOL p EMPTY AS {ENDLESS}")
    for name in "abc":
        connection.execute(f"SYSTEM REFRESH VIEW {name}")

    def await_load(running, queued):
        load = "SELECT running, queued FROM system.execution_pools WHERE name = 'p'"
        wait_until(lambda: rows(connection, load) == [(running, queued)], f"{running} running and {queued} queued")

    await_load(1, 2)
    connection.execute("SET stoker_max_background_tasks = 16")
    await_load(2, 1)
    connection.execute("ALTER EXECUTION POOL p SET MAX_CONCURRENCY = 3")
    await_load(3, 0)
    connection.execute("SYSTEM STOP VIEWS")
    await_load(0, 0)
    assert rows(connection, "SELECT outcome FROM system.execution_history WHERE pool = 'p'") == [("cancelled",)] * 3


def test_a_client_sees_the_queue_and_history_of_a_worker(postgres, make_lake, start_node):
    setup = [
        make_lake("postgres", remote=False).attach_sql(),
        f"ATTACH '{postgres.create_database()}' AS shared (TYPE postgres); SET stoker_store = 'shared'",
    ]
    worker = start_node(":memory:", *setup, "SET stoker_role = 'worker'")
    worker.rows("CREATE MATERIALIZED VIEW lake.v AS SELECT 1 AS one")
    worker.rows("ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 0; SYSTEM REFRESH VIEW lake.v")
    node = worker.value("SELECT DISTINCT node FROM system.compute_nodes WHERE is_local")

    client = start_node(":memory:", *setup)
    # The worker's last report may still show the view's first refresh.
    wait_until(lambda: client.rows("SELECT node, state FROM system.execution_queue") == [(node, "queued")], "the task")
    assert client.value("SELECT queued FROM system.execution_pools WHERE name = 'default'") == 1
    client.rows("ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 1")
    skipped = "SELECT node, target FROM system.execution_history WHERE outcome = 'skipped'"
    assert wait_until(lambda: client.rows(skipped)) == [(node, "lake.main.v")]
    wait_until(lambda: not client.rows("FROM system.execution_queue"), "the queue to empty")
