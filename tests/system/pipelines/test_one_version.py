"""On random graphs of views, each row that is ever published was true at some version of the tables."""

import random
from functools import partial

import pytest

from tools.servers.clients import rows

TABLES = ["a", "b"]
# Each view has the least and the greatest count of each table that reached it, by any way.
BOUNDS = ", ".join(f"min({table}_low) AS {table}_low, max({table}_high) AS {table}_high" for table in TABLES)


def bounds_of(source):
    if source not in TABLES:
        return f"FROM {source}"
    count = {table: "count(*)" if table == source else "NULL::BIGINT" for table in TABLES}
    return f"SELECT {', '.join(f'{count[t]} AS {t}_low, {count[t]} AS {t}_high' for t in TABLES)} FROM {source}"


def random_graph(chance):
    """Gives each view's refresh clause and query, parents first."""
    views = {}
    for number in range(7):
        sources = chance.sample([*TABLES, *views], 1 if number < 2 else chance.randint(2, 3))
        delay = chance.choice([1, 1, 1_000_000])
        inputs = " UNION ALL ".join(f"({bounds_of(source)})" for source in sources)
        trigger = chance.choice(["ON COMMIT"] * 3 + ["TARGET_LAG 1 SECOND"])
        views[f"v{number}"] = (
            f"{trigger} WITH EXECUTION POOL p{number % 2}",
            f"SELECT {BOUNDS} FROM ({inputs}) WHERE (SELECT max(hash(range)) FROM range({delay})) >= 0",
        )
    return views


def check_graph(seed, run, plain, is_lake):
    chance = random.Random(seed)
    views = random_graph(chance)
    for table in TABLES:
        for side in (run, plain):
            side(f"CREATE TABLE {table} AS SELECT 0 AS n")
    for pool in ("p0", "p1"):
        run(f"CREATE EXECUTION POOL {pool} WITH MAX_CONCURRENCY = 2")
    for name, (clause, query) in views.items():
        run(f"CREATE MATERIALIZED VIEW {name} REFRESH {clause} AS {query}")
        plain(f"CREATE VIEW {name} AS {query}")

    seen, reasons = set(), set()
    for step in range(1, 400):
        table = chance.choice(TABLES)
        delete = f"DELETE FROM {table} WHERE n = {chance.randrange(1, step + 1)}"
        write = delete if chance.random() < 0.2 else f"INSERT INTO {table} VALUES ({step})"
        run(write)
        plain(write)
        if not is_lake:
            seen |= set(run(" UNION ALL ".join(f"FROM {name}" for name in views)))
        reasons |= {reason for (reason,) in run("SELECT last_method_reason FROM system.view_refreshes")}
        if step >= (25 if is_lake else 150) and any("computed a parent" in reason for reason in reasons if reason):
            break
    else:
        pytest.fail("no refresh met a parent that was behind")

    run("SYSTEM WAIT VIEWS")
    for name in views:
        assert run(f"FROM {name}") == plain(f"FROM {name}")
        if is_lake:
            [(last,)] = run("SELECT max(snapshot_id) FROM lake.snapshots()")
            seen |= set(run(f"FROM ducklake_table_insertions('lake', 'main', '{name}', 0, {last})"))
    assert len(seen) > len(views)
    assert [row for row in seen if row[0] != row[1] or row[2] != row[3]] == []


@pytest.fixture
def plain(connect):
    return partial(rows, connect(stoker=False))


@pytest.mark.parametrize("seed", [1, 2])
def test_in_a_duckdb_database(connect, plain, seed):
    check_graph(seed, partial(rows, connect()), plain, is_lake=False)


@pytest.mark.parametrize("kind", ["duckdb", "sqlite"])
def test_in_a_lake(connect, make_lake, plain, kind):
    connection = connect(":memory:", make_lake(kind, remote=False).attach_sql(inlining=True), "USE lake")
    check_graph(3, partial(rows, connection), plain, is_lake=True)


def test_on_two_workers(start_node, make_lake, postgres, plain):
    store = f"ATTACH '{postgres.create_database()}' AS store (TYPE postgres)"
    setup = [store, make_lake("postgres", remote=False).attach_sql(inlining=True), "SET stoker_role = 'worker'"]
    first, _ = (start_node(":memory:", *setup, "SET stoker_store = 'store'", "USE lake") for _ in range(2))
    check_graph(4, first.rows, plain, is_lake=True)
