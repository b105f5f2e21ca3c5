"""What processes tell each other through a shared store."""

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

TOPICS = [
    "view/request",
    "hot_files/request",
    "view_parent",
    "view",
    "pool_load",
    "pool_history",
    "warm_up_node",
    "warm_up_job",
]


@pytest.fixture
def dsn(postgres):
    return postgres.create_database()


@pytest.fixture
def join(connect, make_lake, dsn):
    lake = make_lake("postgres", remote=False).attach_sql(inlining=True)
    store = f"ATTACH '{dsn}' AS store (TYPE postgres)"
    return lambda role: connect(":memory:", lake, store, f"SET stoker_role = '{role}'; SET stoker_store = 'store'")


@pytest.fixture
def client(join):
    join("worker").execute(
        "CREATE TABLE lake.t AS SELECT 1 AS i; CREATE MATERIALIZED VIEW lake.v REFRESH MANUAL AS FROM lake.t"
    )
    return join("client")


def test_an_unreadable_report_hides_no_other(client, postgres, dsn):
    client.execute("CALL enable_logging('Stoker')")
    postgres.query(
        f"""INSERT INTO stoker.nodes VALUES ('odd', 'default', false, now(), now() + INTERVAL '1 hour');
            INSERT INTO stoker.reports SELECT topic, key, 'odd', body, now()
            FROM unnest(ARRAY{TOPICS}) topic, (VALUES ('1', '{{'), ('2', '[7]'), ('default', '"text"')) v(key, body)""",
        dsn,
    )
    assert rows(client, "REFRESH MATERIALIZED VIEW lake.v FORCE")[0][:2] == ("success", 1)
    wait_until(lambda: value(client, "SELECT count(*) FROM system.execution_history") == 2, "the worker's history")
    assert value(client, "SELECT count(*) FROM system.execution_pools") == 3
    assert value(client, "SELECT view FROM system.view_refreshes") == "v"
    assert rows(client, "FROM system.execution_queue") == rows(client, "FROM system.warm_up_jobs") == []
    assert rows(client, "SELECT error FROM system.compute_nodes WHERE error NOT NULL") == []
    assert rows(client, "FROM duckdb_logs WHERE type = 'Stoker' AND message LIKE '%unreadable report of node odd%'")


def test_a_request_leaves_the_store_with_its_statement(client, postgres, dsn):
    for _ in range(3):
        client.execute("REFRESH MATERIALIZED VIEW lake.v")
    count = "SELECT count(*) FROM stoker.reports WHERE topic = 'view/{}'"
    assert postgres.query(count.format("answer"), dsn) == "3"
    wait_until(lambda: postgres.query(count.format("request"), dsn) == "0", "the requests to be withdrawn")


@pytest.mark.parametrize("view", ["unlogged.v AS FROM lake.t", "lake.w AS FROM unlogged.t"])
def test_a_shared_view_of_a_sqlite_lake_needs_a_write_ahead_log(join, tmp_path, view):
    worker = join("worker")
    attach = f"ATTACH 'ducklake:sqlite:{tmp_path}/catalog.sqlite' AS unlogged (DATA_PATH '{tmp_path}/files'{{}})"
    worker.execute(f"{attach.format('')}; CREATE TABLE lake.t (i INT); CREATE TABLE unlogged.t (i INT)")
    create = "CREATE MATERIALIZED VIEW " + view.replace(" AS ", " REFRESH ON COMMIT AS ")
    with pytest.raises(duckdb.BinderException, match="META_JOURNAL_MODE 'WAL'"):
        worker.execute(create)
    assert rows(worker, "FROM system.view_refreshes") == []
    worker.execute("DETACH unlogged; " + attach.format(", META_JOURNAL_MODE 'WAL'"))
    worker.execute(create)
