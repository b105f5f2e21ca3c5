"""Lag with no worker, a writer that never pauses, and the reasons for a wait."""

import threading
import time

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until


def test_lag_and_staleness_grow_with_no_worker_alive(start_node, make_lake, postgres):
    store = f"ATTACH '{postgres.create_database()}' AS store (TYPE postgres)"
    setup = [store, make_lake("postgres", remote=False).attach_sql(inlining=True)]
    client = start_node(":memory:", *setup, "SET stoker_store = 'store'", "USE lake")
    with start_node(":memory:", *setup, "SET stoker_role = 'worker'", "SET stoker_store = 'store'") as worker:
        client.rows("CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE other (n INTEGER)")
        worker.rows("CREATE MATERIALIZED VIEW lake.a REFRESH ON COMMIT AS FROM lake.t")
        client.rows("CREATE MATERIALIZED VIEW b REFRESH ON COMMIT AS FROM a")
    client.rows("INSERT INTO other VALUES (1)")
    lags = "SELECT status, lag_ms, staleness_ms FROM system.view_refreshes ORDER BY view"
    assert client.rows(lags) == [("WaitingForWorker", 0, 0)] * 2

    client.rows("INSERT INTO t VALUES (2)")
    age = "SELECT epoch_ms(now()) - epoch_ms(max(snapshot_time)) FROM lake.snapshots()"
    wait_until(lambda: client.value(age) > 300)
    least = client.value(age)
    found = client.rows(lags)
    most = client.value(age)
    for _, lag, staleness in found:
        assert least - 1 <= lag == staleness <= most + 1

    # A process that has only the lake says the same.
    alone = start_node(":memory:", setup[1])
    assert [(status, lag >= most - 1) for status, lag, _ in alone.rows(lags)] == [("Unscheduled", True)] * 2


def test_a_view_keeps_up_with_a_writer_that_never_pauses(connect, make_lake, catalog_kind):
    lake = make_lake(catalog_kind, remote=False)
    writer = connect(":memory:", lake.attach_sql(inlining=True), "CREATE TABLE lake.t (n INTEGER)")
    writer.execute("CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS SELECT count(*) AS n FROM lake.t")
    # On SQLite a refresh gives way for a second before it insists.
    least_commits, wanted = (300, 2) if catalog_kind == "sqlite" else (150, 5)
    commits, earliest_end = 0, time.monotonic() + 6
    while commits < least_commits or time.monotonic() < earliest_end:
        writer.execute("INSERT INTO lake.t VALUES (1)")
        commits += 1
    assert value(writer, "SELECT refreshes FROM system.view_refreshes") > wanted
    writer.execute("SYSTEM WAIT VIEW lake.v")
    assert rows(writer, "FROM lake.v") == [(commits,)]


def test_a_queued_view_says_what_it_waits_for(connect):
    entered, released = threading.Event(), threading.Event()

    def hold(number):
        entered.set()
        released.wait(60)
        return number

    connection = connect(":memory:", "CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1")
    connection.create_function("hold", hold, ["INTEGER"], "INTEGER", side_effects=True)
    for name in ("first", "second"):
        connection.execute(f"CREATE MATERIALIZED VIEW {name} REFRESH WITH EXECUTION POOL p EMPTY AS SELECT hold(1) n")
        connection.execute(f"SYSTEM REFRESH VIEW {name}")
    assert entered.wait(60)
    reason = "SELECT waiting_for FROM system.view_refreshes WHERE view = 'second'"
    try:
        assert value(connection, reason) == 'execution pool "p" has no free slot'
        connection.execute("ALTER EXECUTION POOL p SET MAX_THREADS = 1, MAX_CONCURRENCY = 2")
        assert value(connection, reason) == 'execution pool "p" is using its MAX_THREADS'
        connection.execute("ALTER EXECUTION POOL p SET MAX_MEMORY = 1 GB, MAX_THREADS = NONE")
        assert value(connection, reason) == 'the next task of execution pool "p" may not fit in its MAX_MEMORY'
    finally:
        released.set()
    connection.execute("SYSTEM WAIT VIEWS")
