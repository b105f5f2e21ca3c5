"""What each released format stored opens whole, and goes on working."""

import json
import shutil
import time
from pathlib import Path

import duckdb
import pytest

from tools.servers.clients import EXTENSION, rows, value

STORED = Path(__file__).parents[1] / "stored"
ATTACH = "ATTACH 'ducklake:lake.ducklake' AS lake"
UTC = "SET TimeZone = 'UTC'"
STORE = "store.duckdb"
each_format = pytest.mark.parametrize("folder", sorted(path.name for path in STORED.glob("format-[0-9]")))


@pytest.fixture
def folder():
    return "format-1"


@pytest.fixture(autouse=True)
def unpacked(folder, tmp_path, monkeypatch):
    shutil.unpack_archive(STORED / folder / "files.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def check_definitions(connection, folder):
    script = "".join(f"{statement}\n" for (statement,) in rows(connection, "SHOW CREATE ALL"))
    assert script == (STORED / folder / "definitions.sql").read_text()


def check_rows(connection):
    assert rows(connection, "FROM lake.revenue ORDER BY region") == [(0, 60), (1, 40)]
    assert rows(connection, "FROM lake.history") == [(5,)]
    assert rows(connection, "FROM grand_total") == [(100,)]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@each_format
def test_every_definition_and_row_is_there(connect, folder):
    for _ in range(2):
        with connect(STORE, UTC, ATTACH, "SYSTEM WAIT VIEW grand_total") as stored:
            check_definitions(stored, folder)
            check_rows(stored)
            assert value(stored, "SELECT status FROM system.warm_up_jobs WHERE job_id = 5") == "CANCELLED"
            assert value(stored, "SELECT status FROM system.view_refreshes WHERE view = 'history'") == "Disabled"
            assert rows(stored, "REFRESH MATERIALIZED VIEW lake.revenue")[0][0] == "skipped"
            assert value(stored, "SELECT refreshes FROM system.view_refreshes WHERE view = 'revenue'") <= 2


@each_format
def test_the_work_goes_on(connect, folder):
    stored = connect(STORE, ATTACH)
    assert rows(stored, "WARM UP COMPUTE GROUP readers WITH TABLE lake.customers") == [(6,)]
    stored.execute("INSERT INTO lake.sales VALUES (5, 1, 900); SYSTEM WAIT VIEW grand_total")
    assert rows(stored, "SELECT amount FROM grand_total") == [(1000,)]
    join = "SELECT name FROM lake.sales s JOIN lake.customers FOR SYSTEM_TIME AS OF proctime() AS c ON s.id = c.id"
    assert rows(stored, join) == [("one",)]


@each_format
def test_it_opens_read_only(connect, folder):
    before = files()
    with connect(STORE, UTC, f"{ATTACH} (READ_ONLY)", read_only=True) as stored:
        check_definitions(stored, folder)
        check_rows(stored)
        assert value(stored, "SELECT count(last_success_time) FROM system.view_refreshes") == 3
        with pytest.raises(duckdb.Error, match="read-only"):
            stored.execute("REFRESH MATERIALIZED VIEW lake.revenue FORCE")
    assert {path: content for path, content in files().items() if path in before} == before


def redefine(plain, name, trigger=None, **fields):
    """Gives a view of format 1 another kind, in the fields that that format has for it."""
    [(key, body)] = rows(plain, f"""SELECT key, body FROM stoker.definitions WHERE key LIKE '%."{name}"'""")
    body = {field: each for field, each in (json.loads(body) | fields).items() if each is not None}
    plain.execute("UPDATE stoker.definitions SET body = ? WHERE key = ?", [json.dumps(body), key])
    for table in state_tables(plain) if trigger else []:
        for (state,) in rows(plain, f"SELECT state FROM {table} WHERE view_id = {body['id']}"):
            state = json.dumps(json.loads(state) | {"trigger": trigger})
            plain.execute(f"UPDATE {table} SET state = ? WHERE view_id = {body['id']}", [state])


def state_tables(plain):
    tables = "SELECT database_name, table_name FROM duckdb_tables() WHERE schema_name = 'stoker'"
    return [f"{database}.stoker.{name}" for database, name in rows(plain, tables) if name.startswith("view_")]


def make_appending(plain, trigger):
    """Starts `history`, and makes `grand_total` append too. Its parent may refresh in full, with the same rows."""
    none = {"months": 0, "seconds": 0}
    schedule = {"every": {"months": 12000, "seconds": 0}, "offset": none, "randomize": none}
    kind = {"schedule": None, "on_commit": True} if trigger == "ON COMMIT" else {"schedule": schedule}
    redefine(plain, "history", trigger, switch="started", **kind)
    redefine(plain, "grand_total", append=True)


@pytest.mark.parametrize("expired", [False, True])
@pytest.mark.parametrize("trigger", ["ON COMMIT", "EVERY 1000 YEAR"])
def test_migrating_appends_nothing(connect, trigger, expired):
    with connect(STORE, ATTACH, stoker=False) as plain:
        make_appending(plain, trigger)
        if expired:
            plain.execute("CALL ducklake_expire_snapshots('lake', older_than => now())")
    for _ in range(2):
        with connect(STORE, ATTACH, "SYSTEM WAIT VIEWS") as stored:
            check_rows(stored)
    stored = connect(STORE, ATTACH, "INSERT INTO lake.sales VALUES (5, 1, 900); SYSTEM WAIT VIEWS")
    assert rows(stored, "FROM lake.history ORDER BY ALL") == ([(5,), (6,)] if trigger == "ON COMMIT" else [(5,)])
    assert rows(stored, "FROM grand_total ORDER BY ALL") == [(100,), (1000,)]


def test_a_commit_that_format_1_had_not_served_is_appended_once(connect):
    with connect(STORE, ATTACH, "INSERT INTO lake.sales VALUES (5, 1, 900)", stoker=False) as plain:
        make_appending(plain, "ON COMMIT")
    for _ in range(2):
        with connect(STORE, ATTACH, "SYSTEM WAIT VIEWS") as stored:
            assert rows(stored, "FROM lake.history ORDER BY ALL") == [(5,), (6,)]
            assert rows(stored, "FROM grand_total ORDER BY ALL") == [(100,), (1000,)]


def test_a_migration_is_killed_again_and_again(connect, start_node):
    """Each process is killed as soon as it has changed the files once more than the one before it."""
    with connect(STORE, ATTACH, stoker=False) as plain:
        make_appending(plain, "ON COMMIT")
    migrate = f"{ATTACH}; SYSTEM WAIT VIEWS; COPY (SELECT 1) TO 'done.csv'"

    def sizes():
        return {path: path.stat().st_size for path in [*Path().glob("*.wal"), *Path().rglob("*.parquet")]}

    kills = 0
    while not Path("done.csv").exists():
        node = start_node(STORE, stoker=False)
        seen = [sizes()]
        node.send(f"LOAD '{EXTENSION}'")
        node.send(migrate)

        def has_gone_far_enough(seen=seen, kills=kills):
            seen.extend([now] if (now := sizes()) != seen[-1] else [])
            return len(seen) > kills + 1 or Path("done.csv").exists()

        # The whole migration can fit between two looks of wait_until.
        while not has_gone_far_enough():
            time.sleep(0.001)
        node.kill()
        kills += 1
        with connect(STORE, ATTACH, stoker=False) as plain:
            check_rows(plain)
    assert kills > 1
    stored = connect(STORE, ATTACH, "INSERT INTO lake.sales VALUES (5, 1, 900); SYSTEM WAIT VIEWS")
    assert rows(stored, "FROM lake.history ORDER BY ALL") == [(5,), (6,)]
    assert rows(stored, "FROM grand_total ORDER BY ALL") == [(100,), (1000,)]


def test_format_1_finds_the_numbers_by_which_it_refuses_what_is_migrated(connect):
    """Before all else it reads the store's `format`, and that of each run state. It stops if one exceeds 1."""
    connect(STORE, ATTACH, "SYSTEM START VIEWS; REFRESH MATERIALIZED VIEW lake.history; SYSTEM WAIT VIEWS").close()
    plain = connect(STORE, ATTACH, stoker=False)
    [(store_format, _)] = rows(plain, "SELECT format, version FROM stoker.store_version")
    states = [json.loads(value(plain, f"SELECT state FROM {table}")) for table in state_tables(plain)]
    assert [store_format] + [state["format"] for state in states] == [2] * 4


def test_migrating_gives_a_lake_its_views_definitions(connect):
    connect(STORE, ATTACH, "SYSTEM WAIT VIEW grand_total").close()
    listed = rows(connect(":memory:", ATTACH), "SELECT view, status FROM system.view_refreshes ORDER BY view")
    assert listed == [("history", "Unscheduled"), ("revenue", "Unscheduled")]


def test_a_host_with_no_store_takes_over_an_append_view_of_format_1(connect):
    create = "CREATE OR REPLACE MATERIALIZED VIEW lake.history REFRESH ON COMMIT APPEND"
    query = "SELECT count(*) AS sales FROM lake.sales"
    for _ in range(2):
        with connect(":memory:", ATTACH, f"{create} AS {query}; SYSTEM WAIT VIEW lake.history") as host:
            assert rows(host, "FROM lake.history") == [(5,)]


def test_what_is_refused_today_keeps_its_stored_meaning(connect):
    """These are a column list that binds by name, and TO with no REFRESH clause."""
    with connect(STORE, ATTACH, "CREATE TABLE report AS FROM grand_total", stoker=False) as plain:
        redefine(plain, "revenue", columns=[{"name": name, "type": ""} for name in ("total", "region")])
        target = {"database": "store", "database_id": "home", "schema": "main", "name": "report"}
        redefine(plain, "grand_total", target=target, on_commit=False)
        plain.execute("DROP TABLE grand_total; CREATE VIEW grand_total AS FROM report")
    stored = connect(STORE, ATTACH, "INSERT INTO lake.sales VALUES (5, 1, 900); SYSTEM WAIT VIEW grand_total")
    for _ in range(2):
        assert rows(stored, "FROM lake.revenue ORDER BY region") == [(60, 0), (940, 1)]
        assert value(stored, "SELECT trigger FROM system.view_refreshes WHERE view = 'grand_total'") == "MANUAL"
        stored.execute("".join(statement for (statement,) in rows(stored, "SHOW CREATE ALL")))
    assert value(stored, "FROM report") == 100
    stored.execute("REFRESH MATERIALIZED VIEW grand_total")
    assert value(stored, "FROM report") == 1000
