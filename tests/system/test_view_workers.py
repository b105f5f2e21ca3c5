"""Views that several processes share, on PostgreSQL."""

import shutil
import time

import duckdb
import pytest

from tools.servers.processes import wait_until

WORKER = "SET stoker_role = 'worker'"


@pytest.fixture
def join(start_node, make_lake, postgres):
    """Starts a process that has the shared store and the lake."""
    store = f"ATTACH '{postgres.create_database()}' AS store (TYPE postgres)"
    attach = make_lake("postgres").attach_sql()
    return lambda *setup: start_node(":memory:", store, attach, *setup, "SET stoker_store = 'store'", "USE lake")


def status(node, column, view="v"):
    return node.value(f"SELECT {column} FROM system.view_refreshes WHERE view = '{view}'")


def one_slot_now(view):
    """Gives a view one slot within two seconds, and no other for a day."""
    return f"ALTER MATERIALIZED VIEW {view} REFRESH EVERY 1 DAY OFFSET {(int(time.time()) + 2) % 86400} SECOND"


def await_upload(s3, count=1):
    wait_until(lambda: len(s3.requests("PUT", "/main/v/")) >= count, "a refresh to write its rows")


def test_a_clients_statements_run_on_a_worker(join):
    client = join()
    client.rows("CREATE TABLE t AS SELECT '1' AS text")
    create = "CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT sum(text::INTEGER) AS total FROM t"
    with pytest.raises(duckdb.Error, match="no live worker"):
        client.rows(create)
    assert client.rows("SHOW MATERIALIZED VIEWS") == []

    worker = join(WORKER)
    client.rows(create)
    assert client.value("FROM v") == 1
    assert client.rows("REFRESH MATERIALIZED VIEW v")[0][:2] == ("skipped", 0)
    assert client.rows("REFRESH MATERIALIZED VIEW v FORCE")[0][:2] == ("success", 1)
    client.rows("INSERT INTO t VALUES ('2'); SYSTEM WAIT VIEW v")
    assert client.value("FROM v") == 3
    wait_until(lambda: status(client, "refreshes") == 3, "the worker's report")
    assert status(client, "node") == status(worker, "node")
    assert client.rows("SELECT DISTINCT node FROM system.execution_history") == [(status(worker, "node"),)]

    with pytest.raises(duckdb.Error, match="is a materialized view"):
        client.rows("DELETE FROM v")
    with pytest.raises(duckdb.Error, match="cannot reach memory"):
        client.rows("CREATE MATERIALIZED VIEW memory.main.w AS FROM t")
    with pytest.raises(duckdb.Error, match=r"was not created: .*no luck"):
        client.rows("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT error('no luck') FROM t")
    with pytest.raises(duckdb.Error, match="is not fresh: Conversion Error"):
        client.rows("INSERT INTO t VALUES ('three'); SYSTEM WAIT VIEW v")
    client.rows("DELETE FROM t WHERE text = 'three'; ALTER MATERIALIZED VIEW v RENAME TO w; SYSTEM WAIT VIEW w")

    worker.close()
    with pytest.raises(duckdb.Error, match="no live worker"):
        client.rows("REFRESH MATERIALIZED VIEW w")
    assert status(client, "status", "w") == "WaitingForWorker"
    client.rows("DROP MATERIALIZED VIEW w")
    assert client.rows("SELECT table_name FROM system.lake_tables") == [("t",)]


def create_view_that_backs_off_for_an_hour(node):
    node.rows("CREATE TABLE t AS SELECT '1' AS text")
    node.rows(
        "CREATE MATERIALIZED VIEW v REFRESH ON COMMIT "
        "SETTINGS refresh_retry_initial_backoff_ms = 3600000, refresh_retry_max_backoff_ms = 3600000 "
        "AS SELECT sum(text::INTEGER) AS total FROM t"
    )
    node.rows("SYSTEM WAIT VIEW v")


@pytest.mark.parametrize(
    "mend",
    [
        "CREATE OR REPLACE TABLE t AS SELECT '1' AS text",
        "ALTER MATERIALIZED VIEW v MODIFY QUERY SELECT sum(TRY_CAST(text AS INTEGER)) AS total FROM t",
    ],
)
def test_a_view_that_is_mended_during_its_failing_refresh_does_not_back_off(join, s3, mend):
    worker = join(WORKER)
    client = join()
    create_view_that_backs_off_for_an_hour(client)
    with s3.stall(method="GET", path="/main/t/"):
        s3.reset()
        client.rows("INSERT INTO t VALUES ('two')")
        wait_until(lambda: s3.requests("GET", "/main/t/"), "a refresh to read the bad row")
        client.rows(mend)
        worker.rows("SHOW MATERIALIZED VIEWS")  # Any statement of ours reads the store.
    client.rows("SYSTEM WAIT VIEW v")
    assert client.value("FROM v") == 1


def test_a_rename_that_overtakes_a_workers_refresh_is_no_failure(join, s3):
    worker = join(WORKER)
    client = join()
    create_view_that_backs_off_for_an_hour(client)
    with s3.stall(method="PUT", path="/main/v/"):
        s3.reset()
        client.rows("INSERT INTO t VALUES ('2')")
        await_upload(s3)
        worker.freeze()
        client.rows("ALTER MATERIALIZED VIEW v RENAME TO w")
    worker.thaw()
    client.rows("SYSTEM WAIT VIEW w")
    assert client.value("FROM w") == 3
    assert worker.value("SELECT count(*) FROM system.execution_history WHERE outcome = 'failed'") == 0


def test_a_worker_does_not_repeat_a_rename_that_has_been_reversed(join, s3):
    worker = join(WORKER)
    client = join()
    client.rows("CREATE MATERIALIZED VIEW v AS SELECT 1")
    with s3.stall(method="PUT"):
        s3.reset()
        client.send("ALTER MATERIALIZED VIEW v RENAME TO w")
        wait_until(lambda: len(s3.requests("PUT")) == 2, "the worker to take up the slow rename too")
        worker.freeze()
    client.receive()
    client.rows("ALTER MATERIALIZED VIEW w RENAME TO v")
    worker.thaw()
    client.rows("REFRESH MATERIALIZED VIEW v FORCE")
    assert client.rows("SHOW TABLES") == [("v",)]
    assert client.value("FROM v") == 1


def test_a_worker_sees_a_new_query_that_came_with_the_end_of_a_rename(join, s3):
    worker = join(WORKER)
    client = join()
    create_view_that_backs_off_for_an_hour(client)
    with s3.stall(method="PUT"):
        s3.reset()
        client.send("ALTER MATERIALIZED VIEW v RENAME TO w")
        wait_until(lambda: s3.requests("PUT"), "the rename to write")
        worker.rows("SHOW MATERIALIZED VIEWS")
        worker.freeze()
    client.receive()
    client.rows("ALTER MATERIALIZED VIEW w MODIFY QUERY SELECT 7 * count(*) AS total FROM t")
    worker.thaw()
    client.rows("SYSTEM WAIT VIEW w")
    assert client.value("FROM w") == 7


def test_a_child_follows_a_parent_on_another_worker(join):
    client = join()
    for group in "ab":
        client.rows(f"CREATE COMPUTE GROUP {group}")
        client.rows(f"CREATE EXECUTION POOL {group} WITH MAX_CONCURRENCY = 1, COMPUTE_GROUP = {group}")
        join(WORKER).rows(f"SET GLOBAL stoker_compute_group = '{group}'")
    wait_until(
        lambda: client.value("SELECT count(*) FROM system.compute_nodes WHERE compute_group IN ('a', 'b')") == 2,
        "both workers",
    )
    client.rows("CREATE TABLE t AS SELECT 1 AS k")
    client.rows("CREATE MATERIALIZED VIEW v REFRESH ON COMMIT WITH EXECUTION POOL a AS SELECT sum(k) AS total FROM t")
    client.rows("CREATE MATERIALIZED VIEW log REFRESH DEPENDS ON v WITH EXECUTION POOL b APPEND AS FROM v")
    for k in (2, 3):
        client.rows(f"INSERT INTO t VALUES ({k}); SYSTEM WAIT VIEW log")
    assert client.rows("FROM log ORDER BY ALL") == [(1,), (3,), (6,)]
    assert status(client, "node") != status(client, "node", "log")


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_another_worker_takes_over_and_the_slot_is_appended_once(join, s3, fault):
    first = join(WORKER)
    first.rows("CREATE MATERIALIZED VIEW v REFRESH APPEND EMPTY AS FROM range(100); SYSTEM WAIT VIEW v")
    second = join(WORKER)
    with s3.stall(method="PUT", path="/main/v/"):
        second.rows(one_slot_now("v"))
        await_upload(s3)
        old_holder = status(first, "node")
        getattr(first, fault)()
    stopped_at = time.monotonic()
    wait_until(lambda: status(second, "node") not in (old_holder, None), "the takeover")
    assert time.monotonic() - stopped_at < 30
    second.rows("SYSTEM WAIT VIEW v")
    assert second.value("SELECT count(*) FROM v") == 100
    if fault == "freeze":
        first.thaw()
        ended = f"SELECT count(*) FROM system.execution_history WHERE node = '{old_holder}' AND kind = 'refresh'"
        wait_until(lambda: first.value(ended), "the stale refresh to end")
        first.rows("SYSTEM WAIT VIEW v")
        assert first.value(f"{ended} AND outcome = 'success'") == 0
        assert second.value("SELECT count(*) FROM v") == 100


def test_a_killed_process_appends_its_slot_once_when_it_is_back(start_node, make_lake, s3, tmp_path):
    arguments = (tmp_path / "home.duckdb", make_lake().attach_sql(), "USE lake")
    node = start_node(*arguments, "CREATE MATERIALIZED VIEW v REFRESH APPEND EMPTY AS FROM range(100)")
    with s3.stall(method="PUT", path="/main/v/"):
        node.rows(one_slot_now("v"))
        await_upload(s3)
        node.kill()
    for _ in range(2):
        node = start_node(*arguments, "SYSTEM WAIT VIEW v")
        assert node.value("SELECT count(*) FROM v") == 100
        node.kill()


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
@pytest.mark.parametrize("mode", ["EVERY 1000 YEAR", "APPEND"])
def test_two_processes_without_a_lease_write_an_empty_view_once(start_node, make_lake, s3, tmp_path, kind, mode):
    """Each has its own copy of the definition, so nothing but the run state's fence is between them."""
    setup = (make_lake(kind).attach_sql(), "USE lake")
    homes = [tmp_path / "a.duckdb", tmp_path / "b.duckdb"]
    create = f"CREATE MATERIALIZED VIEW v REFRESH {mode} EMPTY AS FROM range(100)"
    start_node(homes[0], *setup, create, "SYSTEM PAUSE VIEW v").close()
    shutil.copy(*homes)
    nodes = [start_node(home, *setup) for home in homes]
    alter = one_slot_now("v")
    with s3.stall(method="PUT", path="/main/v/"):
        for node in nodes:
            node.rows(f"{alter}; SYSTEM START VIEW v")
        await_upload(s3, 2)
    for node in nodes:
        node.rows("SYSTEM WAIT VIEW v")
    assert [node.value("SELECT count(*) FROM v") for node in nodes] == [100, 100]
    outcomes = [node.value("SELECT outcome FROM system.execution_history") for node in nodes]
    assert sorted(outcomes) == ["skipped", "success"]


def test_work_resumes_after_postgresql_is_back(join, postgres):
    worker = join(WORKER)
    worker.rows("CREATE MATERIALIZED VIEW v REFRESH EVERY 1 SECOND APPEND AS SELECT 1")
    worker.rows("USE memory")
    postgres.stop()
    wait_until(lambda: status(worker, "coalesce(waiting_for, exception) LIKE '%'"), "the outage to show")
    postgres.start()
    before = worker.value("SELECT count(*) FROM lake.v")
    wait_until(lambda: worker.value("SELECT count(*) FROM lake.v") > before + 1, "refreshes to resume")
