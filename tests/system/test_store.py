"""The store of definitions when it is restored, replaced, locked or of an older format, or its role has few rights."""

import http.client
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.postgres import USER
from tools.servers.processes import LOOPBACK, free_port, wait_until

POOLS = "SELECT name FROM system.execution_pools WHERE name NOT IN ('default', 'warm_up', 'lookup') ORDER BY name"
FORMAT = "SELECT format FROM stoker.store_version"
# Format 1 differs from format 2 in this table alone.
TO_FORMAT_1 = "ALTER TABLE stoker.store_version DROP COLUMN digest; UPDATE stoker.store_version SET format = 1"
NO_REPLICA_IDENTITY = """ALTER TABLE stoker.store_version REPLICA IDENTITY DEFAULT;
                         ALTER TABLE stoker.definitions REPLICA IDENTITY DEFAULT"""


def create_pools(*names):
    return ";".join(f"CREATE EXECUTION POOL {name} WITH MAX_CONCURRENCY = 1" for name in names)


def pools(connection):
    return "".join(name for (name,) in rows(connection, POOLS))


def share(dsn, options=""):
    return f"ATTACH '{dsn}' AS shared (TYPE postgres{options}); SET stoker_store = 'shared'"


@pytest.fixture
def dsn(postgres):
    return postgres.create_database()


@pytest.fixture
def role(postgres):
    name = f"r{uuid.uuid4().hex[:12]}"
    postgres.query(f"CREATE ROLE {name} LOGIN")
    return name


def as_role(dsn, role):
    return dsn.replace(f"user={USER}", f"user={role}")


@pytest.fixture
def format_1(postgres, dsn, connect):
    connect(":memory:", share(dsn), create_pools("a", "b", "c"), "DROP EXECUTION POOL b").close()
    postgres.query(f"{TO_FORMAT_1}; {NO_REPLICA_IDENTITY}", dsn)
    return dsn


@pytest.mark.parametrize("others", ["x", "xy", "xyz"], ids=["lower version", "same version", "higher version"])
def test_a_replaced_store_is_reloaded_and_not_merged(connect, tmp_path, others):
    first, second = tmp_path / "first.duckdb", tmp_path / "second.duckdb"
    connect(first, create_pools("a")).close()
    shutil.copy(first, second)
    connect(second, create_pools(*others)).close()

    connection = connect(":memory:", f"ATTACH '{first}' AS store; SET stoker_store = 'store'", create_pools("b", "c"))
    connection.execute(f"ATTACH OR REPLACE '{second}' AS store")
    assert pools(connection) == "a" + others
    connection.execute(create_pools("b"))
    connection.close()
    assert pools(connect(second)) == "ab" + others


@pytest.mark.parametrize("others", ["x", "xy", "xyz"], ids=["lower version", "same version", "higher version"])
def test_a_restored_shared_store_is_reloaded_and_not_merged(start_node, connect, postgres, dsn, others):
    node = start_node(":memory:", share(dsn), create_pools("a"))
    postgres.query("CREATE TABLE old_version AS TABLE stoker.store_version", dsn)
    node.rows(create_pools("b", "c"))
    with node.frozen():
        postgres.query(
            """DELETE FROM stoker.definitions WHERE key <> 'a'; DELETE FROM stoker.store_version;
               INSERT INTO stoker.store_version TABLE old_version""",
            dsn,
        )
        other = connect(":memory:", share(dsn), create_pools(*others))
    wait_until(lambda: node.value("SELECT error FROM system.compute_nodes WHERE is_local") is None, "a good read")
    assert node.rows(POOLS) == [(name,) for name in "a" + others]
    node.rows(create_pools("b"))
    assert pools(other) == "ab" + others


def test_a_change_is_read_without_reading_the_other_definitions(connect, postgres, dsn):
    reader, writer = connect(":memory:", share(dsn), create_pools("a", "b")), connect(":memory:", share(dsn))
    assert pools(writer) == "ab"
    postgres.query("UPDATE stoker.definitions SET body = 'unreadable' WHERE key = 'a'", dsn)
    writer.execute(f"{create_pools('c')}; ALTER EXECUTION POOL c SET PRIORITY = 1; DROP EXECUTION POOL b")
    reader.execute(create_pools("d"))
    assert pools(reader) == pools(writer) == "acd"


def test_processes_race_to_migrate_a_shared_store(format_1, postgres, start_node):
    nodes = [start_node(":memory:", f"ATTACH '{format_1}' AS shared (TYPE postgres)") for _ in range(3)]
    for node, name in zip(nodes, "xyz", strict=True):
        node.send(f"SET stoker_store = 'shared'; {create_pools(name)}")
    for node in nodes:
        node.receive()
    assert [node.rows(POOLS) for node in nodes] == [[(name,) for name in "acxyz"]] * 3
    assert postgres.query("SELECT format, version FROM stoker.store_version", format_1) == "2|7"


def test_a_shared_store_survives_a_kill_in_the_middle_of_its_migration(format_1, postgres, start_node, connect):
    """A trigger holds the migration in its last statement."""
    postgres.query(
        """CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NEW; END';
           CREATE TRIGGER hold AFTER UPDATE ON stoker.store_version FOR EACH ROW EXECUTE FUNCTION hold()""",
        format_1,
    )
    held = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    node = start_node(":memory:")
    node.send(f"{share(format_1)}; {POOLS}")
    backend = wait_until(lambda: postgres.query(held, format_1), "the migration to reach its last statement")
    node.kill()
    postgres.query(f"SELECT pg_terminate_backend({backend}); DROP TRIGGER hold ON stoker.store_version", format_1)
    assert postgres.query("TABLE stoker.store_version", format_1) == "1|4"
    assert pools(connect(":memory:", share(format_1))) == "ac"
    assert postgres.query(FORMAT, format_1) == "2"


@pytest.mark.parametrize("how", ["attached read-only", "a role that only reads", "a read-only server"])
def test_a_shared_store_of_format_1_is_followed_by_those_who_cannot_write(format_1, postgres, connect, role, how):
    postgres.query(
        f"GRANT USAGE ON SCHEMA stoker TO {role}; GRANT SELECT ON ALL TABLES IN SCHEMA stoker TO {role}", format_1
    )
    attach = {
        "attached read-only": share(format_1, ", READ_ONLY"),
        "a role that only reads": share(as_role(format_1, role)),
        "a read-only server": share(f"{format_1} options=-cdefault_transaction_read_only=on"),
    }
    reader = connect(":memory:", attach[how])
    assert pools(reader) == "ac"
    with pytest.raises(duckdb.Error, match=r"read-only|permission denied"):
        reader.execute(create_pools("d"))
    assert postgres.query(FORMAT, format_1) == "1"
    connect(":memory:", share(format_1), create_pools("d"))
    assert pools(reader) == "acd"


def test_a_role_that_writes_but_cannot_migrate_is_told_what_to_do(format_1, postgres, connect, role):
    postgres.query(
        f"GRANT USAGE ON SCHEMA stoker TO {role}; GRANT ALL ON ALL TABLES IN SCHEMA stoker TO {role}", format_1
    )
    writer = connect(":memory:", share(as_role(format_1, role)))
    with pytest.raises(duckdb.Error, match="The owner of Stoker's tables must open them once"):
        writer.execute(create_pools("d"))
    assert pools(connect(":memory:", share(format_1))) == "ac"
    writer.execute(create_pools("d"))
    assert pools(writer) == "acd"


def check_store_works(connect, dsn):
    connection = connect(":memory:", "SET stoker_role = 'worker'", share(dsn), create_pools("x", "y"))
    connection.execute("ALTER EXECUTION POOL x SET PRIORITY = 1; DROP EXECUTION POOL y")
    assert pools(connect(":memory:", share(dsn))).endswith("x")
    assert value(connection, "SELECT error FROM system.compute_nodes WHERE is_local") is None


def test_a_role_needs_only_to_own_the_schema(postgres, dsn, connect, role):
    postgres.query(f"CREATE SCHEMA stoker AUTHORIZATION {role}", dsn)
    assert postgres.query(f"SELECT has_database_privilege('{role}', current_database(), 'CREATE')", dsn) == "f"
    check_store_works(connect, as_role(dsn, role))
    assert postgres.query("SELECT count(*) FROM stoker.nodes", dsn) == "2"


@pytest.mark.parametrize("store", ["dsn", "format_1"])
def test_a_database_may_publish_all_its_tables(postgres, connect, request, store):
    dsn = request.getfixturevalue(store)
    postgres.query("SET client_min_messages = error; CREATE PUBLICATION everything FOR ALL TABLES", dsn)
    check_store_works(connect, dsn)


def store_up(port):
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=60)) as connection:
        connection.request("GET", "/metrics")
        return "\nstoker_store_up 1\n" in connection.getresponse().read().decode()


@pytest.fixture
def lock(connect):
    """Locks a table in a transaction of its own, until the connection that it returns commits."""

    def take(dsn, table, mode="ACCESS EXCLUSIVE"):
        sql = f"SET idle_in_transaction_session_timeout = 90000; LOCK TABLE stoker.{table} IN {mode} MODE"
        statement = f"CALL postgres_execute('db', '{sql}')"
        return connect(":memory:", f"ATTACH '{dsn}' AS db (TYPE postgres)", "BEGIN", statement, stoker=False)

    return take


def test_a_locked_table_holds_nothing_up_for_good(postgres, connect, lock):
    """The cases run side by side, since most take the whole 15 seconds."""

    def check(table, mode):
        dsn, port = postgres.create_database(), free_port()
        connection = connect(":memory:", share(dsn), create_pools("a"), f"SET stoker_http_address = '{port}'")
        assert store_up(port)
        with lock(dsn, table, mode):
            heartbeat = "SELECT max(last_seen) FROM stoker.nodes"
            if table in ("store_version", "definitions"):
                with pytest.raises(duckdb.Error, match="holds a lock on Stoker's own tables"):
                    connection.execute(create_pools("b"))
                last_seen = postgres.query(heartbeat, dsn)
                wait_until(lambda: postgres.query(heartbeat, dsn) != last_seen, "another heartbeat")
            if mode == "ACCESS EXCLUSIVE":
                wait_until(lambda: not store_up(port), f"the lock on {table} to show")
            assert pools(connection) == "a"
        wait_until(lambda: store_up(port), "the store to be back")
        connection.execute(create_pools("b"))

    cases = [(table, "ACCESS EXCLUSIVE") for table in ("store_version", "definitions", "nodes")]
    with ThreadPoolExecutor() as threads:
        for result in [threads.submit(check, *case) for case in [*cases, ("definitions", "SHARE")]]:
            result.result()


@pytest.mark.parametrize("mode", ["ACCESS EXCLUSIVE", "SHARE"])
def test_a_statement_outlasts_a_short_lock(postgres, dsn, start_node, lock, mode):
    node = start_node(":memory:", share(dsn), create_pools("a"))
    waits = set()

    def has_tried_again():
        waiting = (
            "SELECT query_start FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
        )
        waits.update(postgres.query(waiting, dsn).splitlines())
        return len(waits) >= 3

    with lock(dsn, "store_version", mode):
        node.send(create_pools("b"))
        wait_until(has_tried_again, "three waits for the lock")
    node.receive()
    assert node.rows(POOLS) == [("a",), ("b",)]
