"""DuckDB reclaims deleted rows only in a checkpoint that no transaction overlaps. Background work must leave it one."""

import threading

import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

# More than a row group, since DuckDB frees whole ones.
ROWS = 130_000
LOADS = 8
RELOAD = f"BEGIN; DELETE FROM t; INSERT INTO t FROM range({ROWS}); COMMIT"
MANUAL = "REFRESH EVERY 1000 YEAR"
ONE_TRY = f"{MANUAL} SETTINGS refresh_retries = 0"
SMALL_LOG = "SET checkpoint_threshold = '256 KiB'"
TABLES = f"""CREATE TABLE t AS FROM range({ROWS}) r(i);
    CREATE MATERIALIZED VIEW copied {MANUAL} AS SELECT i, random() AS r FROM t"""


class Gates:
    """`gate(name)` in a query stays there until the test opens that gate."""

    def __init__(self, connection):
        self.changed = threading.Condition()
        self.inside = set()
        self.are_removed = False
        self.answer = "1"
        connection.create_function("gate", self._pass, ["VARCHAR"], "VARCHAR", side_effects=True)

    def _pass(self, name):
        with self.changed:
            self.inside.add(name)
            self.changed.wait_for(lambda: self.are_removed or name not in self.inside)
        return self.answer

    def open(self, name):
        with self.changed:
            self.inside.discard(name)
            self.changed.notify_all()

    def remove(self):
        with self.changed:
            self.are_removed = True
            self.changed.notify_all()


def stored_rows(connection, table):
    """With the deleted ones."""
    return value(connection, f"SELECT sum(count) FROM pragma_storage_info('{table}') WHERE column_path = '[0]'")


def start_slow_view(connection, gates, name):
    connection.execute(f"CREATE MATERIALIZED VIEW {name} {ONE_TRY} EMPTY AS SELECT gate('{name}')::INTEGER AS one")
    connection.execute(f"SYSTEM REFRESH VIEW {name}")
    wait_until(lambda: name in gates.inside, "the refresh to begin")


@pytest.fixture(params=["file", "memory"])
def database(request, tmp_path):
    return tmp_path / "db.duckdb" if request.param == "file" else ":memory:"


@pytest.fixture
def connection(connect, database):
    return connect(database, SMALL_LOG, TABLES, "ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 4")


@pytest.fixture
def gates(connection):
    gates = Gates(connection)
    yield gates
    gates.remove()


def pile_up(connection):
    for _ in range(LOADS):
        connection.execute(f"{RELOAD}; REFRESH MATERIALIZED VIEW copied")
    assert stored_rows(connection, "t") > LOADS * ROWS


def assert_is_reclaimed(connection):
    assert (stored_rows(connection, "t"), stored_rows(connection, "copied")) == (ROWS, ROWS)
    for table in ("t", "copied"):
        assert rows(connection, f"SELECT count(*), sum(i) FROM {table}") == [(ROWS, sum(range(ROWS)))]


def test_rows_that_a_refresh_kept_are_reclaimed_with_no_further_commit(connection, gates):
    start_slow_view(connection, gates, "slow")
    pile_up(connection)
    # It fails, and so makes no commit that could checkpoint alone.
    gates.answer = "no number"
    gates.remove()
    wait_until(lambda: stored_rows(connection, "t") == ROWS, "the vacuum")
    assert_is_reclaimed(connection)


def test_refreshes_that_always_overlap_are_made_to_leave_a_gap(connection, gates):
    names = ["left_view", "right_view"]
    for name in names:
        start_slow_view(connection, gates, name)
    pile_up(connection)
    reasons = set()

    def relay():
        """One ends and begins again while the other is open. If it is held back instead, the other ends too."""
        names.reverse()
        name = names[0]
        gates.open(name)

        def has_begun_or_is_held():
            connection.execute(f"SYSTEM REFRESH VIEW {name}")
            reason = value(connection, f"SELECT waiting_for FROM system.view_refreshes WHERE view = '{name}'")
            reasons.add(reason)
            return name in gates.inside or "checkpoint" in (reason or "")

        wait_until(has_begun_or_is_held)
        return stored_rows(connection, "t") == ROWS

    wait_until(lambda: any(relay() for _ in range(20)), "the vacuum")
    assert "a checkpoint that reclaims deleted rows goes first" in reasons
    assert rows(connection, "FROM system.execution_history WHERE outcome IN ('failed', 'cancelled')") == []
    assert_is_reclaimed(connection)


def await_a_vacuum_elsewhere(connection):
    """It shows that there was time for one here, since databases have their turns in the order of their names."""
    other, reader = connection.cursor(), connection.cursor()
    other.execute(f"ATTACH ':memory:' AS zz; USE zz; {TABLES}")
    rows(reader, "USE zz; BEGIN; FROM t LIMIT 1")
    pile_up(other)
    reader.execute("COMMIT")
    wait_until(lambda: stored_rows(other, "t") == ROWS, "the other vacuum")


def test_a_users_old_transaction_keeps_its_rows(connection):
    reader, summary = connection.cursor(), "SELECT count(*), min(r), max(rowid) FROM copied"
    before = rows(reader, f"BEGIN; {summary}")
    pile_up(connection)
    await_a_vacuum_elsewhere(connection)
    assert rows(reader, summary) == before
    reader.execute("COMMIT")
    wait_until(lambda: stored_rows(connection, "t") == ROWS, "the vacuum")
    assert_is_reclaimed(connection)


def test_a_file_stands_still_after_a_users_checkpoint(connect, tmp_path):
    """As it must for a backup."""
    path = tmp_path / "db.duckdb"
    connection = connect(path, f"CREATE MATERIALIZED VIEW v {MANUAL} AS SELECT random() AS r")
    for _ in range(LOADS):
        connection.execute("REFRESH MATERIALIZED VIEW v; CHECKPOINT")
    connection.execute(f"{SMALL_LOG}; CHECKPOINT")
    content = path.read_bytes()
    await_a_vacuum_elsewhere(connection)
    assert path.read_bytes() == content
