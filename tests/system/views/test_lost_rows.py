"""No start, kill, race or clean-up loses a view's rows, or writes them twice."""

from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import duckdb
import pytest

from tools.servers.clients import rows, run_shell, value
from tools.servers.processes import wait_until

EXPIRE = "CALL ducklake_expire_snapshots('lake', older_than => now())"
DELETE_ORPHANS = "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)"


def numbers(connection, table):
    return [n for (n,) in rows(connection, f"SELECT n FROM {table} ORDER BY n")]


def test_replaying_show_create_all_keeps_every_history(connect, make_lake):
    attach = make_lake(remote=False).attach_sql(inlining=True)
    first = connect(
        ":memory:",
        attach,
        """CREATE TABLE lake.t AS SELECT 1 AS n; CREATE TABLE lake.log (n INTEGER);
           SET SESSION integer_division = true;
           CREATE MATERIALIZED VIEW lake.slots REFRESH EVERY 1000 YEAR APPEND AS FROM lake.t;
           CREATE MATERIALIZED VIEW lake.recorder REFRESH EVERY 1000 YEAR APPEND TO lake.log AS FROM lake.t;
           CREATE MATERIALIZED VIEW lake.changes REFRESH ON COMMIT APPEND AS FROM lake.t;
           UPDATE lake.t SET n = 2;
           REFRESH MATERIALIZED VIEW lake.slots; REFRESH MATERIALIZED VIEW lake.recorder; SYSTEM WAIT VIEWS""",
    )
    script = rows(first, "SHOW CREATE ALL")
    schedule = "SELECT view, status, next_refresh_time::VARCHAR, refreshes FROM system.view_refreshes ORDER BY view"
    before = rows(first, schedule)
    first.close()

    connection = connect(":memory:", attach)
    for _ in range(2):
        connection.execute("".join(statement for (statement,) in script) + "SYSTEM WAIT VIEWS")
        assert [numbers(connection, f"lake.{table}") for table in ("slots", "log", "changes")] == [[1, 2]] * 3
        assert rows(connection, schedule) == before
        assert rows(connection, "SHOW CREATE ALL") == script


def test_a_lake_view_outlives_a_shell_with_no_database_file(make_lake):
    attach = make_lake(remote=False).attach_sql(inlining=True)

    def shell(script):
        return run_shell("--csv", stdin=f"{attach}; {script};").stdout.split()

    shell("CREATE TABLE lake.t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW lake.v AS SELECT sum(n) AS n FROM lake.t")
    printed = shell("INSERT INTO lake.t VALUES (2); REFRESH MATERIALIZED VIEW lake.v; FROM lake.v")
    assert printed[-2:] == ["n", "3"]
    assert shell("SELECT status FROM system.view_refreshes; DROP MATERIALIZED VIEW lake.v") == ["status", "Unscheduled"]
    assert shell("SHOW TABLES FROM lake") == ["name", "t"]


@pytest.mark.parametrize(
    "text",
    [
        "'host=db password=hunter2'",
        "'host=db password=a&hunter2'",
        """'host=db password="hunter2"'""",
        "'AccountName=me;AccountKey=hunter2'",
        "'https://127.0.0.1/?client_secret=hunter2&page=2'",
        "'key_file=id passphrase=hunter2'",
        "{api_key: 'hunter2'}.api_key",
        "struct_pack(passwd := 'hunter2').passwd",
        "{footer_key_value: 'hunter2'}.footer_key_value",
    ],
)
def test_a_lake_is_not_given_a_credential_in_a_query(connect, make_lake, tmp_path, text):
    attach = make_lake(remote=False).attach_sql(inlining=True)
    create = f"CREATE OR REPLACE MATERIALIZED VIEW lake.v AS SELECT length({text}) AS n"
    connect(":memory:", attach, create).close()
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []

    connection = connect(":memory:", attach)
    for sql in ("REFRESH MATERIALIZED VIEW lake.v FORCE", "SYSTEM START VIEW lake.v"):
        with pytest.raises(duckdb.Error, match="holds a credential"):
            connection.execute(sql)
    connection.execute(f"{create}; REFRESH MATERIALIZED VIEW lake.v FORCE")
    assert rows(connection, "FROM lake.v") == rows(connect(stoker=False), f"SELECT length({text})")


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_the_last_commit_to_a_duckdb_table_is_appended_once(start_node, make_lake, tmp_path, ending):
    """The first end comes before the refreshes, the second races with them, and the third follows them."""
    arguments = (tmp_path / "home.duckdb", make_lake(remote=False).attach_sql(inlining=True))
    node = start_node(*arguments, "CREATE TABLE t AS SELECT 0 AS n")
    for view in ("log", "lake.log"):
        node.rows(f"CREATE MATERIALIZED VIEW {view} REFRESH ON COMMIT APPEND AS SELECT max(n) AS n FROM t")
    for last, script in enumerate(["SYSTEM STOP VIEWS; {}", "{}", "{}; SYSTEM WAIT VIEWS"], start=1):
        node.rows(script.format(f"INSERT INTO t VALUES ({last})"))
        getattr(node, ending)()
        node = start_node(*arguments, "SYSTEM START VIEWS; SYSTEM WAIT VIEWS")
        for view in ("log", "lake.log"):
            assert node.rows(f"FROM {view} ORDER BY n") == [(n,) for n in range(last + 1)]


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
@pytest.mark.parametrize("append", ["", "APPEND"])
def test_two_processes_write_each_row_once_though_snapshots_expire(connect, make_lake, s3, kind, append):
    """Expiry takes away the snapshot by which DuckLake would see that the slower refresh has a conflict."""
    lake = make_lake(kind)
    slow = connect(":memory:", lake.attach_sql(inlining=True), "CREATE TABLE lake.t (n BIGINT)")
    create = f"CREATE OR REPLACE MATERIALIZED VIEW lake.v REFRESH ON COMMIT {append} AS FROM lake.t"
    slow.execute(create)
    fast = connect(":memory:", lake.attach_sql(inlining=True, direct=True), create, "SYSTEM STOP VIEW lake.v")
    with s3.stall(path="/main/t/"):
        fast.execute("INSERT INTO lake.t FROM range(20)")
        wait_until(lambda: s3.requests(path="/main/t/"), "the slow refresh to read its source")
        fast.execute("SYSTEM START VIEW lake.v; SYSTEM WAIT VIEW lake.v")
        fast.execute(f"CREATE TABLE lake.later (n BIGINT); {EXPIRE}")
    for connection in (slow, fast):
        connection.execute("SYSTEM WAIT VIEW lake.v")
        assert numbers(connection, "lake.v") == list(range(20))
    fast.execute("DELETE FROM lake.t; SYSTEM WAIT VIEW lake.v")
    assert numbers(fast, "lake.v") == (list(range(20)) if append else [])


@pytest.mark.parametrize("append", ["", "APPEND"])
@pytest.mark.parametrize("cleaner", ["this process", "another"])
def test_a_clean_up_of_orphans_during_a_refresh_leaves_the_view_readable(connect, make_lake, s3, cleaner, append):
    """The refresh is held once its rows are in a file, as it uploads its run state."""
    lake = make_lake("postgres")
    connection = connect(":memory:", lake.attach_sql(inlining=True), "CREATE TABLE lake.t (n BIGINT)")
    connection.execute(f"CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT {append} AS FROM lake.t")
    connection.execute("CALL lake.set_option('data_inlining_row_limit', 0, schema => 'stoker')")
    other = connect(":memory:", lake.attach_sql(inlining=True), stoker=False)
    s3.reset()
    with ThreadPoolExecutor() as threads:
        with s3.stall(method="PUT", path="/stoker/"):
            connection.execute("INSERT INTO lake.t FROM range(20)")
            wait_until(lambda: s3.requests("PUT", "/stoker/"), "the refresh to write its run state")
            cleaning = threads.submit(rows, other if cleaner == "another" else connection, DELETE_ORPHANS)
            if cleaner == "another":
                assert any("/main/v/" in path for (path,) in cleaning.result())
            # Here it should wait for the refresh. If it does not, this lets it do its harm.
            wait([cleaning], timeout=0.5)
        cleaning.result()
    connection.execute("SYSTEM WAIT VIEW lake.v")
    assert numbers(other, "lake.v") == list(range(20))


@pytest.mark.parametrize("folders", ["main/v", "stoker/*", "*/v*"], ids=["rows", "run state", "both"])
def test_a_view_whose_files_are_lost_is_rebuilt(connect, make_lake, tmp_path, folders):
    lake = make_lake(remote=False)
    arguments = (tmp_path / "home.duckdb", lake.attach_sql())
    connection = connect(*arguments, "CREATE TABLE lake.t AS SELECT 0 AS n")
    connection.execute("CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS FROM lake.t")
    occasions = [
        "REFRESH MATERIALIZED VIEW lake.v FORCE",
        "REFRESH MATERIALIZED VIEW lake.v",
        "SYSTEM WAIT VIEW lake.v",
        "INSERT INTO lake.t VALUES (1); SYSTEM WAIT VIEW lake.v",
        "restart",
    ]
    for occasion in occasions:
        connection.execute("REFRESH MATERIALIZED VIEW lake.v FORCE; SYSTEM WAIT VIEWS")
        files = list(Path(lake.data_path).glob(f"{folders}/*.parquet"))
        assert files
        for file in files:
            file.unlink()
        if occasion == "restart":
            connection.close()
            connection = connect(*arguments, "SYSTEM WAIT VIEW lake.v")
        else:
            connection.execute(occasion)
        assert numbers(connection, "lake.v") == numbers(connection, "lake.t"), occasion


@pytest.mark.parametrize("append", ["", "APPEND"])
def test_a_view_stays_readable_in_a_lake_that_insists_on_inlining(connect, make_lake, append):
    """DuckLake cannot read back a timestamp in a struct that it has inlined in PostgreSQL."""
    attach = make_lake("postgres", remote=False).attach_sql(inlining=True, options="DATA_INLINING_ROW_LIMIT 50")
    query = "SELECT n, {'at': TIMESTAMP '2026-01-02 03:04:05'} AS event FROM lake.t"
    connection = connect(":memory:", attach, "CREATE TABLE lake.t AS SELECT 1 AS n")
    connection.execute(f"CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT {append} AS {query}")
    connection.execute("UPDATE lake.t SET n = 2; SYSTEM WAIT VIEW lake.v")
    expected = [(n, "2026-01-02 03:04:05") for n in ([1, 2] if append else [2])]
    for reader in (connection, connect(":memory:", attach, stoker=False)):
        assert rows(reader, "SELECT n, event.at::VARCHAR FROM lake.v ORDER BY n") == expected
    assert value(connection, "SELECT count(*) FROM ducklake_list_files('lake', 't')") == 0


def test_a_drop_that_is_prepared_and_never_run_leaves_the_view(connect, make_lake):
    attach = make_lake(remote=False).attach_sql(inlining=True)
    connect(
        ":memory:", attach, "CREATE TABLE lake.t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW lake.v AS FROM lake.t"
    ).close()
    connection = connect(":memory:", attach, "BEGIN; INSERT INTO lake.t VALUES (2)")
    with pytest.raises(duckdb.InvalidInputException, match="non-empty list"):
        connection.executemany("DROP TABLE lake.v", [])
    connection.execute("COMMIT; REFRESH MATERIALIZED VIEW lake.v")
    assert numbers(connection, "lake.v") == [1, 2]


def test_a_table_that_takes_the_name_during_a_staged_first_refresh_is_left_alone(connect, make_lake, start_node):
    attach = make_lake("sqlite", remote=False).attach_sql(inlining=True)
    connection, other = connect(":memory:", attach), start_node(":memory:", attach, stoker=False)

    def take_the_name(n):
        other.rows("CREATE TABLE IF NOT EXISTS lake.v AS SELECT 7 AS n")
        return n

    connection.create_function("take_the_name", take_the_name, ["INT"], "INT", side_effects=True)
    with pytest.raises(duckdb.Error, match="was not created"):
        connection.execute("CREATE MATERIALIZED VIEW lake.v AS SELECT take_the_name(1) AS n")
    assert other.rows("FROM lake.v") == [(7,)]


def test_a_views_table_keeps_its_options_when_its_columns_change(connect, make_lake):
    connection = connect(
        ":memory:",
        make_lake(remote=False).attach_sql(inlining=True),
        """CREATE MATERIALIZED VIEW lake.v AS SELECT 1 AS n;
            CALL lake.set_option('parquet_compression', 'zstd', table_name => 'v');
            CREATE OR REPLACE MATERIALIZED VIEW lake.v AS SELECT 1 AS n, 2 AS m""",
    )
    options = "SELECT option_name, value FROM lake.options() WHERE scope_entry = 'main.v'"
    assert rows(connection, options) == [("parquet_compression", "zstd")]
