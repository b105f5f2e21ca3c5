"""MAX_THREADS, MAX_MEMORY and YIELD_FOR, each by its effect on real refreshes."""

import threading
import time

import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

# One row of each row group calls the function.
SCAN = "SELECT sum(visit(n)) AS total FROM big WHERE n % 122880 = 0"


class Visits:
    """A SQL function that counts the threads inside it. It stays there for a moment, so that they can meet."""

    def __init__(self, connection):
        self.lock = threading.Lock()
        self.inside = self.most = self.count = 0
        self.on_visit = lambda: time.sleep(0.01)
        connection.create_function("visit", self.visit, ["BIGINT"], "BIGINT", side_effects=True)

    def visit(self, number):
        with self.lock:
            self.count += 1
            self.inside += 1
            self.most = max(self.most, self.inside)
        self.on_visit()
        with self.lock:
            self.inside -= 1
        return number


@pytest.fixture
def database(connect):
    return connect(":memory:", "SET threads = 6", "CREATE TABLE big AS SELECT range AS n FROM range(12 * 122880)")


def refresh_together(database, views):
    database.execute("ALTER EXECUTION POOL p SET MAX_CONCURRENCY = 0")
    for view in views:
        database.execute(f"SYSTEM REFRESH VIEW {view}")
    database.execute("ALTER EXECUTION POOL p SET MAX_CONCURRENCY = 4; SYSTEM WAIT VIEWS")


@pytest.mark.parametrize("query", [SCAN, f"{SCAN} UNION ALL {SCAN} UNION ALL {SCAN}"], ids=["scan", "union"])
def test_max_threads_holds_for_all_of_a_pools_tasks_together(database, query):
    visits = Visits(database)
    database.execute("CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 4")
    for view in "abc":
        database.execute(f"CREATE MATERIALIZED VIEW {view} REFRESH WITH EXECUTION POOL p EMPTY AS {query}")
    most = {}
    for limit in ("NONE", 2, 1):
        visits.most = 0
        database.execute(f"ALTER EXECUTION POOL p SET MAX_THREADS = {limit}")
        refresh_together(database, "abc")
        most[limit] = visits.most
        assert rows(database, "FROM a") == rows(database, query.replace("visit", ""))
    assert most["NONE"] > 2
    assert (most[2], most[1]) == (2, 1)


def test_a_budget_changes_no_result(connect, make_lake):
    setup = [make_lake(remote=False).attach_sql(inlining=True), "LOAD tpch", "CALL dbgen(sf = 0.01)"]
    paced = connect(":memory:", *setup, "ALTER EXECUTION POOL default SET MAX_THREADS = 1, YIELD_FOR = '1ms'")
    plain = connect(":memory:", *setup[1:], stoker=False)
    for number, query in rows(plain, "FROM tpch_queries()"):
        view = f"{'lake' if number % 4 == 0 else 'memory'}.q{number}"
        paced.execute(f"CREATE MATERIALIZED VIEW {view} REFRESH FULL AS {query}")
        assert sorted(rows(paced, f"FROM {view}")) == sorted(rows(plain, query)), number


def test_max_memory_lets_only_what_fits_run_together(database):
    Visits(database)
    database.execute("CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 4, MAX_MEMORY = 40 MB")
    large = "SELECT visit(count(*)) AS n FROM (SELECT DISTINCT n, md5(n::VARCHAR) FROM big)"
    for view, query in {"small1": SCAN, "small2": SCAN, "large1": large, "large2": large}.items():
        database.execute(f"CREATE MATERIALIZED VIEW {view} REFRESH WITH EXECUTION POOL p AS {query}")
    peak = "SELECT peak_memory_bytes FROM system.execution_history WHERE target = 'memory.main.{}'"
    assert value(database, peak.format("small2")) < 20e6 < 60e6 < value(database, peak.format("large1"))

    def overlaps(views):
        refresh_together(database, views)
        runs = "SELECT started_at, finished_at FROM system.execution_history ORDER BY finished_at DESC LIMIT 2"
        return value(database, f"SELECT max(started_at) < min(finished_at) FROM ({runs})")

    for _ in range(4):
        overlaps(["small1"])
    assert overlaps(["small1", "small2"])
    assert not overlaps(["large1", "large2"])
    assert not overlaps(["large1", "small1"])


def test_cpu_time_includes_duckdbs_threads(database):
    before = time.process_time()
    database.execute("CREATE MATERIALIZED VIEW v AS SELECT max(md5(md5(n::VARCHAR))) AS most FROM big")
    process_ms = (time.process_time() - before) * 1000
    assert 0.6 * process_ms < value(database, "SELECT cpu_ms FROM system.execution_history") <= process_ms + 1


class UserQuery:
    """A user's query that runs until it is ended."""

    def __init__(self, database):
        self.entered, self.released = threading.Event(), threading.Event()
        database.create_function("linger", self.linger, ["INTEGER"], "INTEGER", side_effects=True)
        self.thread = threading.Thread(target=database.cursor().execute, args=["SELECT linger(1)"])

    def linger(self, number):
        self.entered.set()
        self.released.wait(120)
        return number

    def start(self):
        if not self.entered.is_set():
            self.thread.start()
            assert self.entered.wait(60)

    def end(self):
        self.released.set()
        self.thread.join()


@pytest.mark.parametrize("when", ["before it starts", "while it runs"])
def test_work_yields_to_a_users_query_and_for_no_longer_than_it_may(database, when):
    visits, user = Visits(database), UserQuery(database)
    database.execute("CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1, MAX_THREADS = 1, YIELD_FOR = 1 HOUR")
    database.execute(f"CREATE MATERIALIZED VIEW v REFRESH WITH EXECUTION POOL p EMPTY AS {SCAN}")
    if when == "before it starts":
        user.start()
    visits.on_visit = user.start
    database.execute("SYSTEM REFRESH VIEW v")
    expected = [("Queued" if when == "before it starts" else "Running", True)]
    try:
        state = "SELECT status, waiting_for LIKE '%yields to them' FROM system.view_refreshes"
        wait_until(lambda: user.entered.is_set() and rows(database, state) == expected, "the refresh to yield")
        assert visits.count == (0 if when == "before it starts" else 1)

        # The next task has a short allowance, and ends though the query goes on.
        database.execute("SYSTEM STOP VIEW v; ALTER EXECUTION POOL p SET YIELD_FOR = '200ms'; SYSTEM START VIEW v")
        database.execute("REFRESH MATERIALIZED VIEW v")
        assert user.thread.is_alive()
    finally:
        user.end()
    assert value(database, "FROM v") == sum(range(12)) * 122880


def test_a_statement_that_waits_for_the_work_is_nothing_to_yield_to(database):
    database.execute("CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1, YIELD_FOR = 1 HOUR")
    unread = database.cursor().execute("FROM big")
    database.execute("CREATE MATERIALIZED VIEW v REFRESH WITH EXECUTION POOL p AS SELECT count(*) AS n FROM big")
    assert value(database, "FROM v") == 12 * 122880
    assert unread.fetchone() == (0,)
