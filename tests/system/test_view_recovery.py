"""Views after a crash or an outage, and on each kind of lake catalog."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

QUERY = "SELECT 'old' AS text"
CHANGES = {
    "create": "CREATE MATERIALIZED VIEW {db}.w REFRESH APPEND AS SELECT 'new' AS text",
    "replace": "CREATE OR REPLACE MATERIALIZED VIEW {db}.v AS SELECT 'new' AS text",
    "rename": "ALTER MATERIALIZED VIEW {db}.v RENAME TO w",
    "drop": "DROP MATERIALIZED VIEW {db}.v",
}
OUTCOMES = {"create": {"v": "old", "w": "new"}, "replace": {"v": "new"}, "rename": {"w": "old"}, "drop": {}}


def stored_views(connection):
    """By name: each definition's key and body."""
    stored = rows(connection, "SELECT key, body FROM stoker.definitions WHERE kind = 'view' AND body IS NOT NULL")
    return {json.loads(body)["table"]["name"]: (key, json.loads(body)) for key, body in stored}


def unfinished(change, before, after):
    """The definitions as they stand between a change's first write to the store and its last."""
    old_key, old = before["v"]
    if change == "drop":
        return {old_key: old | {"phase": "dropping"}}
    key, new = after["v" if change == "replace" else "w"]
    if change == "create":
        return {old_key: old, key: new | {"phase": "creating"}}
    return {key: new | {"phase": "renaming" if change == "rename" else "creating", "previous": old}}


@pytest.mark.parametrize("tables_followed", [False, True])
@pytest.mark.parametrize("database", ["home", "lake"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_that_a_crash_cut_short_is_finished(connect, make_lake, tmp_path, change, database, tables_followed):
    work, saved = tmp_path / "lake1", tmp_path / "saved"
    attach = make_lake(remote=False).attach_sql()
    home = work / "home.duckdb"
    with connect(home, attach, f"CREATE MATERIALIZED VIEW {database}.v AS {QUERY}") as connection:
        before = stored_views(connection)
    shutil.copytree(work, saved)
    with connect(home, attach, CHANGES[change].format(db=database)) as connection:
        after = stored_views(connection)
    if not tables_followed:
        shutil.rmtree(work)
        shutil.copytree(saved, work)
    with connect(home, "DELETE FROM stoker.definitions WHERE kind = 'view'", stoker=False) as plain:
        for key, body in unfinished(change, before, after).items():
            plain.execute("INSERT INTO stoker.definitions VALUES ('view', ?, 1, ?)", [key, json.dumps(body)])

    connection = connect(home, attach, "SYSTEM WAIT VIEWS")
    expected = OUTCOMES[change]
    assert {name: body["phase"] for name, (_, body) in stored_views(connection).items()} == dict.fromkeys(
        expected, "READY"
    )
    tables = rows(connection, "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'")
    assert {name: value(connection, f"FROM {database}.{name}") for (name,) in tables} == expected
    for name in expected:
        assert rows(connection, f"REFRESH MATERIALIZED VIEW {database}.{name} FORCE")[0][:2] == ("success", 1)


def test_a_view_whose_table_was_dropped_without_stoker_is_forgotten(connect, tmp_path):
    home = tmp_path / "home.duckdb"
    connect(home, f"CREATE MATERIALIZED VIEW v AS {QUERY}").close()
    connect(home, "DROP TABLE v", stoker=False).close()
    connection = connect(home)
    wait_until(lambda: not rows(connection, "SHOW MATERIALIZED VIEWS"), "the view to be forgotten")
    assert value(connection, "SELECT count(*) FROM stoker.view_runs") == 0


def test_a_drop_table_that_commits_after_a_rename_drops_the_view(connect, make_lake):
    connection = connect(":memory:", make_lake(remote=False).attach_sql())
    connection.execute(f"CREATE MATERIALIZED VIEW lake.v AS {QUERY}; BEGIN; DROP TABLE lake.v")
    with connection.cursor() as other:
        other.execute("ALTER MATERIALIZED VIEW lake.v RENAME TO w")
    connection.execute("COMMIT")
    assert rows(connection, "SHOW TABLES FROM lake.main") == []
    assert rows(connection, "SELECT view FROM system.view_refreshes") == []


def test_a_view_whose_table_is_dropped_while_a_replacement_fails_is_dropped(connect, make_lake, tmp_path):
    connection = connect(
        ":memory:", make_lake(remote=False).attach_sql(), f"CREATE MATERIALIZED VIEW lake.v AS {QUERY}"
    )
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    query = f"FROM read_csv('{pipe}', columns = {{'n': 'INTEGER'}}, auto_detect = false, header = false)"
    with ThreadPoolExecutor() as threads, connection.cursor() as other:
        replacing = threads.submit(rows, other, f"CREATE OR REPLACE MATERIALIZED VIEW lake.v AS {query}")
        with pipe.open("w") as source:
            connection.execute("DROP TABLE lake.v")
            source.write("not a number")
        with pytest.raises(duckdb.Error, match="was not created"):
            replacing.result()
    wait_until(lambda: rows(connection, "SELECT view FROM system.view_refreshes") == [])


def test_the_old_name_is_not_free_while_a_view_is_being_renamed(connect, make_lake, s3):
    connection = connect(":memory:", make_lake().attach_sql(), f"CREATE MATERIALIZED VIEW lake.v AS {QUERY}")
    s3.reset()
    with ThreadPoolExecutor() as threads, connection.cursor() as other:
        with s3.stall(method="PUT"):
            renaming = threads.submit(rows, other, "ALTER MATERIALIZED VIEW lake.v RENAME TO w")
            wait_until(lambda: s3.requests("PUT"))
            with pytest.raises(duckdb.Error, match="is being renamed"):
                connection.execute("CREATE OR REPLACE MATERIALIZED VIEW lake.v AS SELECT 'new' AS text")
        renaming.result()
    assert value(connection, "FROM lake.w") == "old"


def test_a_newer_run_state_is_refused_untouched(connect, tmp_path):
    home = tmp_path / "home.duckdb"
    connect(home, "CREATE MATERIALIZED VIEW v REFRESH APPEND AS SELECT 1").close()
    connect(home, """UPDATE stoker.view_runs SET state = '{"format": 3}'""", stoker=False).close()
    connection = connect(home)
    with pytest.raises(duckdb.Error, match="run state has format 3"):
        connection.execute("REFRESH MATERIALIZED VIEW v")
    assert rows(connection, "FROM v, (SELECT state FROM stoker.view_runs)") == [(1, '{"format": 3}')]


@pytest.mark.parametrize("inlining", ["", "DATA_INLINING_ROW_LIMIT 10"])
def test_views_follow_commits_on_each_catalog(connect, make_lake, catalog_kind, inlining):
    attach = make_lake(catalog_kind, remote=False).attach_sql(inlining=True, options=inlining)
    connection = connect(":memory:", attach, "USE lake", "CREATE TABLE t AS SELECT 1 AS k")
    connection.execute("CREATE MATERIALIZED VIEW total REFRESH ON COMMIT AS SELECT sum(k) AS total FROM t")
    connection.execute("CREATE MATERIALIZED VIEW log REFRESH ON COMMIT APPEND AS FROM total")
    for k in (2, 3):
        connection.execute(f"INSERT INTO t VALUES ({k}); SYSTEM WAIT VIEW log")
    assert rows(connection, "FROM log ORDER BY ALL") == [(1,), (3,), (6,)]
    connection.execute("ALTER MATERIALIZED VIEW log RENAME TO history; DROP MATERIALIZED VIEW total CASCADE")
    assert rows(connection, "SELECT table_name FROM system.lake_tables") == [("t",)]


def test_a_lake_that_requires_commit_messages_takes_views(connect, make_lake):
    connection = connect(":memory:", make_lake(remote=False).attach_sql())
    connection.execute("CALL lake.set_option('require_commit_message', true)")
    connection.execute(f"CREATE MATERIALIZED VIEW lake.v AS {QUERY}; REFRESH MATERIALIZED VIEW lake.v FORCE")
    assert value(connection, "FROM lake.v") == "old"
    connection.execute("DROP MATERIALIZED VIEW lake.v")


def test_a_thousand_refreshes_leak_nothing_into_the_lake(connect, make_lake, tmp_path):
    connection = connect(":memory:", make_lake(remote=False).attach_sql(inlining=True))
    connection.execute("CREATE MATERIALIZED VIEW lake.v AS SELECT random()")

    def footprint():
        connection.execute("CALL ducklake_expire_snapshots('lake', older_than => now())")
        connection.execute("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")
        return (
            value(connection, "SELECT max(schema_version) FROM lake.snapshots()"),
            rows(connection, "SELECT schema, table_name FROM system.lake_tables ORDER BY ALL"),
            len(list(tmp_path.glob("**/*.parquet"))),
        )

    before = footprint()
    for _ in range(1000):
        connection.execute("REFRESH MATERIALIZED VIEW lake.v")
    assert value(connection, "SELECT refreshes FROM system.view_refreshes") == 1001
    assert footprint() == before


def test_a_view_heals_after_the_object_store_fails(connect, make_lake, s3):
    connection = connect(
        ":memory:", make_lake().attach_sql(), "SET GLOBAL http_retries = 0", "CREATE TABLE t (k INTEGER)"
    )
    connection.execute(
        "CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT SETTINGS refresh_retry_max_backoff_ms = 200 "
        "AS SELECT count(*) FROM t"
    )
    with s3.fail(503, method="PUT"):
        connection.execute("INSERT INTO t VALUES (1)")
        wait_until(lambda: value(connection, "SELECT retry > 3 FROM system.view_refreshes"), "its retries to run out")
        with pytest.raises(duckdb.Error, match="503"):
            connection.execute("SYSTEM WAIT VIEW lake.v")
        assert value(connection, "FROM lake.v") == 0
    wait_until(lambda: value(connection, "FROM lake.v") == 1, "the view to heal")


def test_access_settings_bind_a_refresh(connect, tmp_path):
    source = tmp_path / "source.csv"
    source.write_text("k\n1\n")
    connection = connect(":memory:", f"CREATE MATERIALIZED VIEW v AS FROM '{source}'")
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    with pytest.raises(duckdb.Error, match="disabled by configuration"):
        connection.execute("REFRESH MATERIALIZED VIEW v")
    connection.execute("CREATE MATERIALIZED VIEW w AS FROM v")
    assert value(connection, "FROM w") == 1


def test_prepared_statements_and_appends_are_watched(connect):
    connection = connect(":memory:", "CREATE TABLE t (k INTEGER)")
    connection.execute("CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT count(*) FROM t")
    connection.executemany("INSERT INTO t VALUES (?)", [[k] for k in range(20)])
    connection.sql("SELECT 1").insert_into("t")
    connection.execute("SYSTEM WAIT VIEW v")
    assert value(connection, "FROM v") == 21
    with pytest.raises(duckdb.Error, match="is a materialized view"):
        connection.sql("SELECT 1").insert_into("v")
