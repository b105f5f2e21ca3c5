"""Processes that share a store in PostgreSQL: definitions, membership, leases and outages."""

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.postgres import PASSWORD
from tools.servers.processes import wait_until

POOLS = "SELECT name FROM system.execution_pools WHERE name NOT IN ('default', 'warm_up', 'lookup') ORDER BY name"


@pytest.fixture
def dsn(postgres):
    return postgres.create_database()


@pytest.fixture
def join(dsn, start_node):
    def start(*setup, role="client"):
        share = f"ATTACH '{dsn}' AS shared (TYPE postgres); SET stoker_role = '{role}'; SET stoker_store = 'shared'"
        return start_node(":memory:", share, *setup)

    return start


def node_id(node):
    return node.value("SELECT DISTINCT node FROM system.compute_nodes WHERE is_local")


def outcome(node):
    try:
        return node.receive()
    except duckdb.Error as error:
        return str(error)


def test_a_statement_sees_what_another_process_has_just_defined(join):
    first, second = join(), join()
    name = 'odd \\ \' "" \n name'
    first.rows(f'CREATE EXECUTION POOL "{name}" WITH MAX_CONCURRENCY = 1')
    second.rows(f'ALTER EXECUTION POOL "{name}" SET MAX_CONCURRENCY = 7')
    assert first.rows("SELECT name FROM system.execution_pools WHERE max_concurrency = 7") == [
        (name.replace('""', '"'),)
    ]
    first.rows(f'DROP EXECUTION POOL "{name}"')
    assert second.rows(POOLS) == []


def test_racing_processes_lose_no_definition(join):
    nodes = [join() for _ in range(3)]
    for number, node in enumerate(nodes):
        node.send(";".join(f"CREATE EXECUTION POOL p{number}_{each} WITH MAX_CONCURRENCY = 1" for each in range(10)))
    for node in nodes:
        node.receive()
    assert [len(node.rows(POOLS)) for node in [*nodes, join()]] == [30] * 4


def test_a_race_to_create_conflicting_jobs_gives_one_job_and_one_error(join, make_lake):
    attach = make_lake("postgres", remote=False).attach_sql()
    first = join(attach, "CREATE TABLE lake.sales (n INTEGER); CREATE COMPUTE GROUP source")
    second = join(attach)
    for number in range(1, 6):
        first.rows(f"CREATE COMPUTE GROUP target{number}")
        job = f"WARM UP COMPUTE GROUP target{number} WITH COMPUTE GROUP source"
        on_load = "PROPERTIES ('sync_mode' = 'event_driven')"
        first.send(f"{job} {on_load}")
        second.send(f"{job} ON TABLES (INCLUDE 'main.sales') {on_load}")
        winner, loser = sorted([outcome(first), outcome(second)], key=lambda result: isinstance(result, str))
        assert winner == [(number,)]
        assert "conflict" in loser
        assert f"job {number}" in loser
    assert second.value("SELECT count(*) FROM system.warm_up_jobs") == 5


def test_a_process_that_leaves_or_dies_shows_as_not_alive(join):
    watcher, leaving, dying = join(), join(), join()
    ids = [node_id(node) for node in (watcher, leaving, dying)]

    def alive():
        found = dict(watcher.rows("SELECT node, alive FROM system.compute_nodes"))
        return [found[each] for each in ids]

    assert alive() == [True, True, True]
    dying.kill()
    leaving.close()
    assert alive()[:2] == [True, False]
    wait_until(lambda: alive() == [True, False, False], "the killed process to show as dead")


def test_a_change_of_role_leaves_no_dead_node_behind(join):
    node = join("SET stoker_role = 'worker'")
    assert node.rows("SELECT role, alive FROM system.compute_nodes") == [("worker", True)]


def test_pools_spread_over_the_workers_that_may_hold_them(join, postgres, dsn):
    client = join("CREATE COMPUTE GROUP etl")
    for name in "abc":
        client.rows(f"CREATE EXECUTION POOL {name} WITH MAX_CONCURRENCY = 1")
    client.rows("CREATE EXECUTION POOL pinned WITH MAX_CONCURRENCY = 1, COMPUTE_GROUP = etl")
    plain, in_etl = join(role="worker"), join("USE @etl", role="worker")
    plain_id, etl_id = node_id(plain), node_id(in_etl)

    def holders():
        leases = postgres.query("SELECT pool, node FROM stoker.leases WHERE pool NOT IN ('warm_up', 'lookup')", dsn)
        return dict(line.split("|") for line in leases.splitlines())

    def loads():
        return sorted(list(holders().values()).count(worker) for worker in (plain_id, etl_id))

    wait_until(lambda: loads() == [2, 3], "the five pools to spread")
    assert holders()["pinned"] == etl_id
    in_etl.close()
    wait_until(lambda: holders() == dict.fromkeys(["a", "b", "c", "default"], plain_id), "the pools to move")


def test_an_outage_shows_in_the_status_and_ends_by_itself(join, postgres):
    node, other = join("CREATE EXECUTION POOL before WITH MAX_CONCURRENCY = 1", role="worker"), join()
    status = "SELECT error FROM system.compute_nodes WHERE is_local"
    postgres.stop()

    error = wait_until(lambda: node.value(status), "the outage to show")
    assert "connect" in error.lower()
    assert PASSWORD not in error
    assert node.rows(POOLS) == [("before",)]
    with pytest.raises(duckdb.Error) as refusal:
        node.rows("CREATE EXECUTION POOL during WITH MAX_CONCURRENCY = 1")
    assert PASSWORD not in str(refusal.value)

    postgres.start()
    wait_until(lambda: node.value(status) is None, "the error to clear")
    other.rows("CREATE EXECUTION POOL after WITH MAX_CONCURRENCY = 1")
    assert node.rows(POOLS) == [("after",), ("before",)]


def test_a_process_far_behind_or_ahead_of_the_store_reads_it_all_again(join, postgres, dsn):
    node = join("CREATE EXECUTION POOL a WITH MAX_CONCURRENCY = 1; CREATE EXECUTION POOL b WITH MAX_CONCURRENCY = 1")
    # As after a restore from a backup that was taken before `b`.
    postgres.query("DELETE FROM stoker.definitions WHERE key = 'b'; UPDATE stoker.store_version SET version = 1", dsn)
    assert node.rows(POOLS) == [("a",)]
    # As after so many changes that the record of a drop has been purged.
    postgres.query("DELETE FROM stoker.definitions; UPDATE stoker.store_version SET version = 5000", dsn)
    assert node.rows(POOLS) == []


def test_a_shared_store_of_a_newer_format_is_refused_untouched(join, postgres, dsn):
    join("CREATE EXECUTION POOL kept WITH MAX_CONCURRENCY = 1").close()
    postgres.query("UPDATE stoker.store_version SET format = 3", dsn)
    contents = ";".join(f"TABLE stoker.{table}" for table in ("store_version", "definitions", "nodes", "leases"))
    before = postgres.query(contents, dsn)

    node = join(role="worker")
    with pytest.raises(duckdb.Error, match=r"have format 3.*upgrade Stoker"):
        node.rows("CREATE EXECUTION POOL other WITH MAX_CONCURRENCY = 1")
    node.close()
    assert postgres.query(contents, dsn) == before


def test_a_process_with_read_access_follows_the_definitions(join, dsn, connect):
    join("CREATE COMPUTE GROUP readers; CREATE EXECUTION POOL kept WITH MAX_CONCURRENCY = 1")
    reader = connect(":memory:", f"ATTACH '{dsn}' AS shared (TYPE postgres, READ_ONLY); SET stoker_store = 'shared'")
    assert rows(reader, POOLS) == [("kept",)]
    reader.execute("USE @readers")
    assert "read-only" in value(reader, "SELECT error FROM system.compute_nodes WHERE is_local")
