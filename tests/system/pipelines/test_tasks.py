"""Tasks in several processes, beside views, and through a kill."""

import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

WORKER = "SET stoker_role = 'worker'"


def test_a_task_runs_on_one_worker_and_moves_to_the_next(start_node, make_lake, postgres):
    store = f"ATTACH '{postgres.create_database()}' AS store (TYPE postgres)"
    attach = make_lake("postgres").attach_sql(inlining=True)

    def join(*setup):
        return start_node(":memory:", store, attach, *setup, "SET stoker_store = 'store'", "USE lake")

    client = join()
    client.rows("CREATE TABLE log (n INTEGER); CREATE TASK note EVERY 1000 YEAR AS INSERT INTO log VALUES (1)")
    assert client.value("SELECT status FROM system.tasks") == "WaitingForWorker"
    with pytest.raises(duckdb.Error, match="no live worker"):
        client.rows("EXECUTE TASK note")

    workers = [join(WORKER), join(WORKER)]
    wait_until(lambda: client.value("SELECT runs FROM system.tasks") == 1, "the request that was left")
    assert client.rows("EXECUTE TASK note")[0][0] == "success"
    assert client.value("SELECT count(*) FROM log") == 2

    ran_on = client.value("SELECT node FROM system.tasks")
    own_node = "SELECT any_value(node) FROM system.compute_nodes WHERE is_local"
    next(worker for worker in workers if worker.value(own_node) == ran_on).kill()
    client.rows("EXECUTE TASK note")
    assert client.rows(f"SELECT runs, node <> '{ran_on}' FROM system.tasks") == [(3, True)]
    assert client.value("SELECT count(*) FROM log") == 3


def test_upkeep_keeps_a_busy_lake_right(connect, make_lake, catalog_kind):
    plain = connect(stoker=False)
    lake = connect(":memory:", make_lake(catalog_kind).attach_sql(inlining=True), "USE lake")
    for side in (plain, lake):
        side.execute("CREATE TABLE t (n INTEGER)")
    lake.execute("CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT sum(n) AS total FROM t")
    lake.execute("CREATE TASK upkeep EVERY 1000 YEAR AS CHECKPOINT lake")
    for number in range(3):
        for side in (plain, lake):
            side.execute(f"INSERT INTO t FROM range({number * 40}, {number * 40 + 40}); INSERT INTO t VALUES (-1)")
            side.execute(f"DELETE FROM t WHERE n % 7 = {number}")
        lake.execute("EXECUTE TASK upkeep")
    lake.execute("SYSTEM WAIT VIEW v")
    assert rows(lake, "FROM t ORDER BY n") == rows(plain, "FROM t ORDER BY n")
    assert value(lake, "FROM v") == value(plain, "SELECT sum(n) FROM t")
    # A row that was inlined is in a file only if the task flushed it.
    assert value(lake, "SELECT bool_and(filename LIKE '%.parquet') FROM t")


def test_stopping_a_task_cancels_its_run(connect):
    endless = "SELECT max(hash(range)) FROM range(1e15::BIGINT)"
    connection = connect(":memory:", f"CREATE TASK endless EVERY 1000 YEAR AS {endless}")
    errors = []

    def execute():
        try:
            connection.cursor().execute("EXECUTE TASK endless")
        except duckdb.Error as error:
            errors.append(str(error))

    asker = threading.Thread(target=execute)
    asker.start()
    wait_until(lambda: value(connection, "SELECT status FROM system.tasks") == "Running")
    connection.execute("SYSTEM STOP TASK endless")
    asker.join()
    assert len(errors) == 1
    assert "task endless failed: cancelled" in errors[0]


@pytest.mark.parametrize("upkeep", ["CHECKPOINT lake", "CALL lake.merge_adjacent_files()"])
def test_upkeep_does_not_fail_a_delete(connect, make_lake, catalog_kind, upkeep):
    loads = "; ".join(f"INSERT INTO lake.t FROM range({first}, {first + 100})" for first in (0, 100, 200))
    attach = make_lake(catalog_kind).attach_sql(inlining=True)
    lake = connect(":memory:", attach, "CREATE TABLE lake.t (n INTEGER)", loads)
    lake.execute(f"CREATE TASK upkeep EVERY 1000 YEAR AS {upkeep}")
    deleter = lake.cursor()
    deleter.execute("BEGIN; DELETE FROM lake.t WHERE n < 50")
    asker = threading.Thread(target=lambda: lake.cursor().execute("EXECUTE TASK upkeep"))
    asker.start()
    wait_until(lambda: value(lake, "SELECT runs > 0 OR waiting_for LIKE '%lake' FROM system.tasks"))
    deleter.execute("COMMIT")
    asker.join()
    assert rows(lake, "SELECT runs, exception FROM system.tasks") == [(1, None)]
    assert rows(lake, "SELECT count(*), count(DISTINCT filename) < 3 FROM lake.t") == [(250, True)]


def test_two_tasks_keep_one_lake_up_in_turn(connect, make_lake):
    lake = connect(":memory:", make_lake().attach_sql(inlining=True), "CREATE TABLE lake.t AS FROM range(100) r(n)")
    lake.execute("CREATE EXECUTION POOL wide WITH MAX_CONCURRENCY = 2")
    for name in ("one", "other"):
        lake.execute(f"CREATE TASK {name} EVERY 1000 YEAR WITH EXECUTION POOL wide AS CHECKPOINT lake")
    lake.execute("DELETE FROM lake.t WHERE n = 1; INSERT INTO lake.t VALUES (-1)")
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda name: lake.cursor().execute(f"EXECUTE TASK {name}"), ("one", "other")))
    assert rows(lake, "SELECT count(*), sum(n) FROM lake.t") == [(100, 4948)]


def test_readers_and_lone_inserts_leave_upkeep_running(connect, make_lake, s3):
    loads = "; ".join(f"INSERT INTO lake.t FROM range({first}, {first + 100})" for first in (0, 100))
    lake = connect(":memory:", make_lake().attach_sql(inlining=True), "CREATE TABLE lake.t (n INTEGER)", loads)
    lake.execute("CREATE TASK upkeep EVERY 1000 YEAR AS CALL lake.merge_adjacent_files()")
    s3.reset()
    with ThreadPoolExecutor() as threads, s3.stall(method="PUT"):
        threads.submit(lake.cursor().execute, "EXECUTE TASK upkeep")
        wait_until(lambda: s3.requests("PUT"), "the merged file")
        for sql in ("BEGIN; FROM lake.t; COMMIT", "CREATE TABLE copy AS FROM lake.t", "INSERT INTO lake.t VALUES (1)"):
            rows(lake, sql)
    assert (value(lake, "SELECT runs FROM system.tasks"), len(s3.requests("PUT"))) == (1, 1)


def test_a_run_that_gave_way_to_a_detach_does_not_go_on_in_another_lake(connect, make_lake):
    own, other = (make_lake(remote=False).attach_sql(inlining=True) for _ in range(2))
    table = "CREATE TABLE lake.log (n BIGINT)"
    connection = connect(":memory:", other, table, "DETACH lake", own, table)
    sizes = [10**15]
    connection.create_function("size", lambda: sizes.pop() if sizes else 5, [], "BIGINT", side_effects=True)
    statement = "INSERT INTO lake.log SELECT count(*) FROM (SELECT size() AS last), range(last)"
    connection.execute(f"CREATE TASK note AFTER 1 SECOND AS {statement}")
    wait_until(lambda: not sizes, "the run to begin")
    connection.execute(f"DETACH lake; {other}")
    wait_until(lambda: value(connection, "SELECT status FROM system.tasks") == "WaitingForDatabase")
    assert rows(connection, "FROM lake.log") == []
    assert rows(connection, "SELECT runs, exception FROM system.tasks") == [(0, None)]
    connection.execute(f"DETACH lake; {own}")
    wait_until(lambda: (5,) in rows(connection, "FROM lake.log"), "the run in its own lake")


def test_a_commit_that_failed_keeps_no_upkeep_out(connect, make_lake):
    lake = connect(":memory:", make_lake().attach_sql(inlining=True), "CREATE TABLE lake.t AS FROM range(100) r(n)")
    lake.execute("CREATE TASK upkeep EVERY 1000 YEAR AS CHECKPOINT lake")
    loser = lake.cursor()
    loser.execute("BEGIN; DELETE FROM lake.t WHERE n < 50")
    lake.execute("DELETE FROM lake.t WHERE n < 60")
    with pytest.raises(duckdb.TransactionException):
        loser.execute("COMMIT")
    assert rows(loser, "EXECUTE TASK upkeep")[0][0] == "success"
