"""A result can change by other ways than a planned write to a table that its query names. No view misses one."""

import shutil

import pytest

from tools.servers.clients import EXTENSION, rows, value
from tools.servers.processes import wait_until

SNAPSHOT = "SELECT max(snapshot_id) FROM lake.snapshots()"
TOTAL = "SELECT sum(n)::BIGINT AS total FROM {}"


def refresh(connection, view):
    return rows(connection, f"REFRESH MATERIALIZED VIEW {view}")[0][0]


def create_totals(table):
    return f"""CREATE MATERIALIZED VIEW asked AS {TOTAL.format(table)};
               CREATE MATERIALIZED VIEW follows REFRESH ON COMMIT AS {TOTAL.format(table)};
               CREATE MATERIALIZED VIEW log REFRESH ON COMMIT APPEND AS {TOTAL.format(table)}"""


def check_totals(connection, history):
    assert refresh(connection, "asked") == "success"
    connection.execute("SYSTEM WAIT VIEWS")
    assert rows(connection, "FROM asked, follows") == [(history[-1], history[-1])]
    assert value(connection, "SELECT list(total ORDER BY rowid) FROM log") == history
    assert refresh(connection, "asked") == "skipped"


@pytest.mark.parametrize("stoker_is", ["stopped", "detached"])
def test_a_restored_lake_reaches_the_same_snapshot_with_other_rows(
    connect, make_lake, tmp_path, catalog_kind, stoker_is
):
    lake = make_lake(catalog_kind, remote=False)
    home, attach = tmp_path / "home.duckdb", lake.attach_sql(inlining=True)
    connect(":memory:", attach, "CREATE TABLE lake.t AS SELECT 1 AS n", stoker=False).close()
    backup = lake.copy(tmp_path / "backup")
    connection = connect(home, attach, "INSERT INTO lake.t VALUES (10)", create_totals("lake.t"))
    last_seen = value(connection, SNAPSHOT)
    connection.close() if stoker_is == "stopped" else connection.execute("DETACH lake")

    lake.restore(backup)
    with connect(":memory:", attach, "INSERT INTO lake.t VALUES (20)", stoker=False) as outsider:
        assert value(outsider, SNAPSHOT) == last_seen
    check_totals(connect(home, attach) if stoker_is == "stopped" else connection.execute(attach), [11, 21])


def test_a_lake_is_restored_under_a_running_process(start_node, connect, make_lake, tmp_path):
    """The views in the lake go back with it, run state and all."""
    lake = make_lake("postgres", remote=False)
    arguments = (tmp_path / "home.duckdb", lake.attach_sql(inlining=True))
    create = f"CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS {TOTAL.format('lake.t')}"
    start_node(*arguments, "CREATE TABLE lake.t AS SELECT 1 AS n", create, create_totals("lake.t")).close()
    backup = lake.copy(tmp_path / "backup")
    node = start_node(*arguments, "INSERT INTO lake.t VALUES (10); SYSTEM WAIT VIEWS; REFRESH MATERIALIZED VIEW asked")
    last_seen = node.value(SNAPSHOT)
    with node.frozen():
        lake.restore(backup)
        with connect(":memory:", arguments[1], "INSERT INTO lake.t VALUES (20)", stoker=False) as outsider:
            while value(outsider, SNAPSHOT) < last_seen:
                outsider.execute("CREATE OR REPLACE TABLE lake.padding (n INTEGER)")
    node.rows("SYSTEM WAIT VIEWS; REFRESH MATERIALIZED VIEW asked")
    assert node.rows("FROM lake.v, asked, follows") == [(21, 21, 21)]
    assert node.rows("FROM log ORDER BY total") == [(1,), (11,), (21,)]


def test_a_restored_store_leaves_the_lakes_views_whole(connect, make_lake, tmp_path):
    home, saved, attach = (
        tmp_path / "home.duckdb",
        tmp_path / "saved",
        make_lake(remote=False).attach_sql(inlining=True),
    )
    create = f"CREATE MATERIALIZED VIEW lake.{{}} REFRESH ON COMMIT APPEND AS {TOTAL.format('lake.t')}"
    connect(home, attach, "CREATE TABLE lake.t AS SELECT 1 AS n", create.format("old"), create_totals("lake.t")).close()
    shutil.copy(home, saved)
    connect(home, attach, create.format("new"), "INSERT INTO lake.t VALUES (10); SYSTEM WAIT VIEWS").close()
    shutil.copy(saved, home)

    connection = connect(home, attach)
    check_totals(connection, [1, 11])
    assert value(connection, "SELECT status FROM system.view_refreshes WHERE view = 'new'") == "Unscheduled"
    connection.execute("SYSTEM START VIEWS; SYSTEM WAIT VIEWS")
    assert [rows(connection, f"FROM lake.{view} ORDER BY total") for view in ("old", "new")] == [[(1,), (11,)]] * 2


def test_a_function_of_the_host_is_replaced(connect, tmp_path):
    def define(connection, factor):
        connection.create_function("scaled", lambda n: n * factor, ["BIGINT"], "BIGINT")

    def check(connection, expected):
        assert refresh(connection, "asked") == "success"
        connection.execute("SYSTEM WAIT VIEWS")
        assert rows(connection, "FROM asked, follows") == [(expected, expected)]

    connection = connect(tmp_path / "home.duckdb", "CREATE TABLE t AS SELECT 1 AS n")
    define(connection, 2)
    connection.execute("CREATE MATERIALIZED VIEW asked AS SELECT scaled(n) FROM t")
    connection.execute("CREATE MATERIALIZED VIEW follows REFRESH ON COMMIT AS SELECT scaled(n) FROM t")
    assert refresh(connection, "asked") == "skipped"
    connection.remove_function("scaled")
    define(connection, 3)
    check(connection, 3)
    connection.close()

    connection = connect(tmp_path / "home.duckdb")
    define(connection, 4)
    check(connection, 4)


SPOILING = [
    "UPDATE {0} SET n = -1 WHERE n = 0",
    "UPDATE {0} SET n = -n",
    "DELETE FROM {0} WHERE n = 1",
    "INSERT INTO {0} VALUES (-1)",
    "CREATE OR REPLACE TABLE {0} AS SELECT -n AS n FROM {0}",
    "ALTER TABLE {0} RENAME COLUMN n TO m",
]


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_a_process_without_stoker_writes_to_a_lake_view(connect, start_node, make_lake, kind):
    """An ON COMMIT view mends itself, with no wait to prompt it."""
    attach = make_lake(kind, remote=False).attach_sql(inlining=True)
    connection = connect(":memory:", attach, "CREATE TABLE lake.t AS FROM range(20) r(n)")
    connection.execute("CREATE MATERIALIZED VIEW lake.asked AS FROM lake.t")
    connection.execute("CREATE MATERIALIZED VIEW lake.follows REFRESH ON COMMIT AS FROM lake.t")
    outsider = start_node(":memory:", attach, stoker=False)
    right = [({"n": n},) for n in range(20)]
    for sql in SPOILING:
        outsider.rows(f"BEGIN; {sql.format('lake.asked')}; {sql.format('lake.follows')}; COMMIT")
        wait_until(lambda: rows(connection, "SELECT v FROM lake.follows v ORDER BY v") == right, f"{sql} to be undone")
        assert refresh(connection, "lake.asked") == "success", sql
        assert rows(connection, "SELECT v FROM lake.asked v ORDER BY v") == right
        connection.execute("SYSTEM WAIT VIEWS")


def test_a_process_without_stoker_writes_to_a_closed_database(connect, tmp_path):
    home = tmp_path / "home.duckdb"
    connect(home, "CREATE TABLE t AS SELECT 1 AS n", create_totals("t")).close()
    connect(home, "UPDATE t SET n = 2", stoker=False).close()
    with connect(home) as connection:
        check_totals(connection, [1, 2])
    connect(home, "UPDATE asked SET total = 9; UPDATE follows SET total = 9", stoker=False).close()
    check_totals(connect(home), [1, 2])


UNUSUAL_WRITES = {
    "a relation": lambda writer, _: writer.sql("SELECT 10").insert_into("t"),
    "a relation's update": lambda writer, _: writer.table("t").update({"n": 11}),
    "COPY": lambda writer, file: writer.execute(f"COPY (SELECT 10 AS n) TO '{file}'; COPY t FROM '{file}'"),
    "COPY FROM DATABASE": lambda writer, _: writer.execute(
        "ATTACH ':memory:' AS o; CREATE TABLE o.t AS SELECT 10 AS n; COPY FROM DATABASE o TO memory (DATA)"
    ),
    "EXPLAIN ANALYZE": lambda writer, _: writer.execute("EXPLAIN ANALYZE UPDATE t SET n = 11"),
    "no optimizer": lambda writer, _: writer.execute("PRAGMA disable_optimizer; UPDATE t SET n = 11"),
    "no extension's optimizer": lambda writer, _: writer.execute(
        "SET disabled_optimizers = 'extension'; UPDATE t SET n = 11"
    ),
    "a type change": lambda writer, _: writer.execute("ALTER TABLE t ALTER n TYPE INTEGER USING n + 10"),
    "prepared before the load": lambda writer, _: writer.execute("EXECUTE early"),
}


@pytest.mark.parametrize("write", UNUSUAL_WRITES)
def test_an_unusual_write_from_a_connection_that_is_older_than_stoker(connect, tmp_path, write):
    connection = connect(":memory:", "CREATE TABLE t AS SELECT 1 AS n", stoker=False)
    with connection.cursor() as writer:
        writer.execute("PREPARE early AS UPDATE t SET n = 11")
        connection.execute(f"LOAD '{EXTENSION}'")
        connection.execute(create_totals("t"))
        UNUSUAL_WRITES[write](writer, tmp_path / "rows.csv")
    check_totals(connection, [1, 11])


@pytest.mark.parametrize("began_before", ["the load", "the view"])
def test_a_write_that_was_open_when_the_view_was_created(connect, began_before):
    connection = connect(":memory:", "CREATE TABLE t AS SELECT 1 AS n", stoker=began_before == "the view")
    with connection.cursor() as writer:
        writer.execute("BEGIN; UPDATE t SET n = 11")
        connection.execute(f"LOAD '{EXTENSION}'")
        connection.execute(create_totals("t"))
        writer.execute("COMMIT")
    check_totals(connection, [1, 11])


def test_a_file_is_added_to_a_lake_table(connect, make_lake, tmp_path):
    connection = connect(":memory:", make_lake(remote=False).attach_sql(inlining=True))
    connection.execute(f"CREATE TABLE lake.t AS SELECT 1 AS n; {create_totals('lake.t')}")
    file = tmp_path / "rows.parquet"
    connection.execute(f"COPY (SELECT 10 AS n) TO '{file}'; CALL ducklake_add_data_files('lake', 't', '{file}')")
    check_totals(connection, [1, 11])


def test_a_worker_computes_under_the_creators_settings_and_not_its_own(connect, make_lake, postgres):
    attach = make_lake("postgres", remote=False).attach_sql(inlining=True)
    share = f"ATTACH '{postgres.create_database()}' AS shared (TYPE postgres); SET stoker_store = 'shared'"
    worker = ["SET GLOBAL default_collation = 'nocase'", "SET stoker_role = 'worker'"]
    connect(":memory:", attach, *worker, share, "SHOW MATERIALIZED VIEWS")
    client = connect(":memory:", attach, share, "CREATE TABLE lake.t AS SELECT 7 AS n, 'A' AS s")
    client.execute("SET SESSION integer_division = true")
    client.execute("CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS SELECT n / 2, s = 'a' FROM lake.t")
    assert rows(client, "FROM lake.v") == [(3, False)]
    client.execute("RESET SESSION integer_division; UPDATE lake.t SET n = 9; SYSTEM WAIT VIEW lake.v")
    assert rows(client, "FROM lake.v") == [(4, False)]


def test_a_refresh_reads_one_version_of_a_sqlite_database(connect, start_node, tmp_path):
    attach = f"ATTACH '{tmp_path}/shop.sqlite' AS shop (TYPE sqlite, JOURNAL_MODE 'WAL')"
    other = start_node(":memory:", attach, "CREATE TABLE shop.t AS FROM range(100) r(n)", stoker=False)
    connection = connect(":memory:", "SET threads = 2", attach)
    move_a_row = "BEGIN; INSERT INTO shop.t VALUES (50); DELETE FROM shop.t WHERE rowid = 51; COMMIT"
    connection.create_function("move", lambda: len(other.rows(move_a_row)), [], "BIGINT", side_effects=True)
    connection.execute("CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS total FROM shop.t WHERE n >= (SELECT move())")
    assert value(connection, "FROM v") == other.value("SELECT sum(n) FROM shop.t") == 4950
    assert other.value("SELECT max(rowid) FROM shop.t") == 101
