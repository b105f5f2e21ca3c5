"""A copy of a lake is another lake. One that was moved, renamed or restored is the same."""

import shutil
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.postgres import Postgres
from tools.servers.processes import wait_until

DEFINITIONS = """
CREATE TABLE prod.t AS SELECT range AS i FROM range(20);
CREATE MATERIALIZED VIEW prod.v REFRESH ON COMMIT AS SELECT count(*) AS n FROM prod.t;
CREATE TABLE prod.report (n BIGINT);
CREATE LOOKUP INDEX ON prod.t (i);
SYSTEM WAIT VIEW prod.v;
"""


class Lakes:
    """Lakes by name, of one kind of catalog, which can be copied and renamed while nobody has them attached."""

    def __init__(self, kind, folder, postgres):
        self.kind, self.folder, self.postgres = kind, folder, postgres
        if postgres:
            self.home = postgres.create_database()
            self.prefix = value(duckdb, f"SELECT regexp_extract('{self.home}', 'dbname=(\\w+)', 1)")

    def attach(self, name, alias=None):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        catalog = f"{self.folder}/{name}/catalog"
        options = f"DATA_PATH '{self.folder}/{name}/data/', OVERRIDE_DATA_PATH true"
        if self.postgres:
            catalog = f"postgres:{self.home.replace(self.prefix, f'{self.prefix}_{name}')}"
        elif self.kind == "sqlite":
            catalog, options = f"sqlite:{catalog}", f"{options}, META_JOURNAL_MODE 'WAL'"
        return f"ATTACH 'ducklake:{catalog}' AS {alias or name} ({options})"

    def create(self, name):
        self._administer(f"CREATE DATABASE {{0}}_{name}")

    def copy(self, old, new):
        shutil.copytree(self.folder / old, self.folder / new)
        self._administer(f"CREATE DATABASE {{0}}_{new} TEMPLATE {{0}}_{old}")

    def move(self, old, new):
        (self.folder / old).rename(self.folder / new)
        self._administer(f"ALTER DATABASE {{0}}_{old} RENAME TO {{0}}_{new}")

    def _administer(self, statement):
        if self.postgres:
            self.postgres.query(statement.format(self.prefix), self.home)


@pytest.fixture
def lakes(request, tmp_path, connect):
    """`prod`, with definitions in the store `store.db`. The test's parameter is the kind of catalog."""
    kind = getattr(request, "param", "duckdb")
    made = Lakes(kind, tmp_path / "project", request.getfixturevalue("postgres") if kind == "postgres" else None)
    made.create("prod")
    made.open = lambda *setup, **options: connect(made.folder / "store.db", *setup, **options)
    made.open(made.attach("prod"), DEFINITIONS).close()
    return made


every_catalog = pytest.mark.parametrize("lakes", ["duckdb", "sqlite", "postgres"], indirect=True)


def lake_ids(connection):
    return dict(rows(connection, "SELECT database, lake_id FROM system.lakes"))


def follows(connection, alias):
    """Whether the lake has the store's definitions, and its view keeps up."""
    if alias not in lake_ids(connection) or not rows(
        connection, f"FROM system.lookup_indexes WHERE database = '{alias}'"
    ):
        return False
    connection.execute(f"INSERT INTO {alias}.t SELECT max(i) + 1 FROM {alias}.t; SYSTEM WAIT VIEW {alias}.v")
    return value(connection, f"FROM {alias}.v") == value(connection, f"SELECT count(*) FROM {alias}.t")


@every_catalog
@pytest.mark.parametrize("order", [("prod", "dev"), ("dev", "prod")], ids="-".join)
def test_statements_on_a_copy_change_only_the_copy(lakes, order):
    lakes.copy("prod", "dev")
    connection = lakes.open(lakes.attach(order[0]), "FROM system.lakes", lakes.attach(order[1]))
    assert len(set(lake_ids(connection).values())) == 2

    connection.execute("DROP MATERIALIZED VIEW dev.v; INSERT INTO dev.t VALUES (-1), (-2)")
    assert rows(connection, "SELECT database FROM system.lake_tables WHERE table_name = 'v'") == [("prod",)]
    connection.execute("CREATE MATERIALIZED VIEW mv REFRESH ON COMMIT TO dev.report AS SELECT count(*) AS n FROM dev.t")
    connection.execute("SYSTEM WAIT VIEW mv")
    assert (rows(connection, "FROM dev.report"), rows(connection, "FROM prod.report")) == ([(22,)], [])

    connection.execute("CREATE LOOKUP INDEX ON dev.t (i)")
    join = "SELECT count(*) FROM (SELECT -1 AS i) p JOIN {}.t FOR SYSTEM_TIME AS OF proctime() AS t ON p.i = t.i"
    assert [value(connection, join.format(alias)) for alias in ("dev", "prod")] == [1, 0]
    connection.execute("DROP LOOKUP INDEX ON dev.t")
    assert follows(connection, "prod")


def test_a_copys_view_does_not_hide_the_status_of_the_original(lakes):
    lakes.copy("prod", "dev")
    connection = lakes.open(lakes.attach("prod"), "FROM system.lakes", lakes.attach("dev"))
    connection.execute("INSERT INTO prod.t VALUES (-1); SYSTEM WAIT VIEW prod.v")
    statuses = "SELECT database, status, refreshes FROM system.view_refreshes ORDER BY ALL"
    assert rows(connection, statuses) == [("dev", "Unscheduled", 1), ("prod", "Scheduled", 2)]


def test_warming_a_copy_reads_the_copys_files(make_lake, connect, tmp_path):
    prod = make_lake()
    connect(":memory:", prod.attach_sql("prod"), "CREATE TABLE prod.t AS FROM range(20)", stoker=False).close()
    shutil.copy(prod.catalog, tmp_path / "copy")
    connection = connect(":memory:", prod.attach_sql("prod"), f"ATTACH 'ducklake:{tmp_path}/copy' AS dev")
    connection.execute("CREATE OR REPLACE TABLE dev.t AS FROM range(5000)")
    connection.execute('WARM UP COMPUTE GROUP "default" WITH TABLE dev.t; WAIT WARM UP JOB')
    cached = "SELECT database, cached_bytes FROM system.cached_tables WHERE cached_bytes > 0"
    assert rows(connection, cached) == rows(connection, "SELECT database, size_bytes FROM system.lake_files LIMIT 1")


@every_catalog
def test_a_moved_lake_keeps_its_definitions_and_a_copy_in_its_old_place_does_not_get_them(lakes):
    lakes.move("prod", "moved")
    with lakes.open(lakes.attach("moved")) as connection:
        assert follows(connection, "moved")
    lakes.copy("moved", "prod")
    connection = lakes.open(lakes.attach("prod", "copy"), lakes.attach("moved"))
    assert follows(connection, "moved") and not follows(connection, "copy")


def test_a_lake_that_is_moved_after_a_kill_keeps_its_definitions(tmp_path, connect, start_node):
    lakes = Lakes("duckdb", tmp_path, None)
    start_node(tmp_path / "store.db", lakes.attach("prod"), DEFINITIONS).kill()
    lakes.move("prod", "moved")
    assert follows(connect(tmp_path / "store.db", lakes.attach("moved")), "moved")


def test_a_lake_that_was_moved_aside_for_a_new_one_keeps_its_definitions(lakes):
    lakes.move("prod", "old")
    connection = lakes.open(lakes.attach("old"), "FROM system.lakes", lakes.attach("prod", "new"), "FROM system.lakes")
    assert follows(connection, "old")


def test_a_known_copy_does_not_pass_for_a_lake_that_is_missing(lakes):
    lakes.copy("prod", "dev")
    lakes.open(lakes.attach("prod"), lakes.attach("dev"), "FROM system.lakes").close()
    lakes.move("prod", "unmounted")
    assert not follows(lakes.open(lakes.attach("dev")), "dev")


def test_a_copied_project_goes_on_with_its_own_lake(lakes, tmp_path):
    original = lakes.attach("prod", "original")
    lakes.folder = Path(shutil.copytree(lakes.folder, tmp_path / "copied"))
    connection = lakes.open(original, lakes.attach("prod"))
    assert follows(connection, "prod")
    assert value(connection, "FROM original.v") == 20 and not follows(connection, "original")


def test_a_read_only_store_follows_a_moved_lake(lakes):
    with lakes.open(lakes.attach("prod")) as connection:
        before = lake_ids(connection)["prod"]
    lakes.move("prod", "moved")
    assert lake_ids(lakes.open(lakes.attach("moved"), read_only=True)) == {"moved": before}


def test_views_go_on_when_the_schema_main_has_been_dropped_and_expired(make_lake, connect, tmp_path):
    attach = make_lake(remote=False).attach_sql(inlining=True)
    with connect(tmp_path / "store.db", attach, "FROM system.lakes") as connection:
        connection.execute("CREATE SCHEMA lake.s; CREATE TABLE lake.s.t AS FROM range(3)")
        connection.execute("CREATE MATERIALIZED VIEW lake.s.v REFRESH ON COMMIT AS SELECT count(*) AS n FROM lake.s.t")
    expire = "INSERT INTO lake.s.t VALUES (3); CALL ducklake_expire_snapshots('lake', older_than => now())"
    connect(":memory:", attach, "DROP SCHEMA lake.main", expire, stoker=False).close()
    assert value(connect(tmp_path / "store.db", attach, "SYSTEM WAIT VIEW lake.s.v"), "FROM lake.s.v") == 4


@pytest.mark.parametrize("paths", [("one", "one"), ("one", "two")], ids=["one_data_path", "overridden"])
def test_lakes_that_secrets_place_in_one_database_are_told_apart(postgres, connect, tmp_path, paths):
    database = postgres.create_database()

    def attach(schema, path):
        return (
            f"CREATE SECRET {schema} (TYPE ducklake, METADATA_PATH 'postgres:{database}', METADATA_SCHEMA '{schema}');"
            f"ATTACH 'ducklake:{schema}' AS {schema} (DATA_PATH '{tmp_path}/{path}/', OVERRIDE_DATA_PATH true);"
        )

    for schema, path in zip("ab", paths, strict=True):
        connect(":memory:", attach(schema, path), f"CREATE TABLE {schema}.of_{schema} (i INT)", stoker=False).close()
    connection = connect(":memory:", attach("a", paths[1]), attach("b", paths[0]))
    assert rows(connection, "SELECT database, table_name FROM system.lake_tables") == [("a", "of_a"), ("b", "of_b")]
    connection.execute("CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT count(*) AS n FROM b.of_b")
    assert value(connection, "INSERT INTO b.of_b VALUES (1); SYSTEM WAIT VIEW v; FROM v") == 1


def test_a_renamed_metadata_schema_is_the_same_lake_and_a_copied_one_is_not(postgres, connect, tmp_path):
    database = postgres.create_database()

    def attach(schema):
        return f"ATTACH 'ducklake:postgres:{database}' AS {schema} (METADATA_SCHEMA {schema}, DATA_PATH '{tmp_path}/')"

    connect(tmp_path / "store.db", attach("prod"), DEFINITIONS).close()
    copy = "format('CREATE TABLE dev.%1$I AS TABLE moved.%1$I', t.tablename)"
    postgres.query(
        "ALTER SCHEMA prod RENAME TO moved; CREATE SCHEMA dev; DO $$DECLARE t record; BEGIN "
        f"FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'moved' LOOP EXECUTE {copy}; END LOOP; END$$",
        database,
    )
    connect(tmp_path / "store.db", attach("moved"), "SYSTEM WAIT VIEW moved.v").close()
    connection = connect(tmp_path / "store.db", attach("dev"), "FROM system.lakes", attach("moved"))
    assert follows(connection, "moved") and not follows(connection, "dev")


COUNTING = (
    "CREATE MATERIALIZED VIEW prod.w REFRESH ON COMMIT AS SELECT count(*) AS n FROM prod.t; SYSTEM WAIT VIEW prod.w"
)
WORKER = "SET stoker_role = 'worker'"


def shared_store(postgres):
    return f"ATTACH '{postgres.create_database()}' AS shared (TYPE postgres); SET stoker_store = 'shared'"


def assert_fails_until_production_has_a_worker(client, on_copy, reason):
    wait_until(lambda: on_copy.value("SELECT count(*) FROM system.compute_nodes WHERE alive AND role = 'worker'"))
    for statement in ("SYSTEM WAIT VIEW prod.w", "REFRESH MATERIALIZED VIEW prod.w"):
        with pytest.raises(duckdb.Error, match=reason):
            client.execute(statement)
    on_copy.close()
    client.execute(f"{WORKER}; SYSTEM WAIT VIEW prod.w")
    assert value(client, "FROM prod.w") == 21


@pytest.mark.parametrize("lakes", ["duckdb", "postgres"], indirect=True)
def test_a_worker_on_a_copy_fails_productions_waits(lakes, postgres, connect, start_node):
    store = shared_store(postgres)
    connect(":memory:", lakes.attach("prod"), store, WORKER, COUNTING).close()
    lakes.copy("prod", "dev")
    on_copy = start_node(":memory:", lakes.attach("dev", "prod"), store, WORKER)
    client = connect(":memory:", lakes.attach("prod"), store, "INSERT INTO prod.t VALUES (-1)")
    assert on_copy.value("SELECT lake_id FROM system.lakes") != lake_ids(client)["prod"]
    assert_fails_until_production_has_a_worker(client, on_copy, "not attached")


def test_a_worker_on_a_clone_of_the_server_fails_productions_waits(postgres, connect, start_node, cleanup, tmp_path):
    """A clone looks like the server after a failover, so it has the lake's id. Only its commits give it away."""

    def attach(server, alias="prod"):
        return f"ATTACH 'ducklake:postgres:{server.dsn()}' AS {alias} (DATA_PATH '{tmp_path}/data/')"

    store = shared_store(postgres)
    original = cleanup.servers.enter_context(closing(Postgres()))
    connect(":memory:", attach(original), store, WORKER, "CREATE TABLE prod.t AS FROM range(20)", COUNTING).close()
    clone = cleanup.servers.enter_context(closing(Postgres(original)))
    on_copy = start_node(":memory:", attach(clone), store, WORKER, "INSERT INTO prod.t VALUES (-2), (-3)")
    client = connect(":memory:", attach(original), store, "INSERT INTO prod.t VALUES (-1)")
    known = lake_ids(client)["prod"]
    assert on_copy.value("SELECT lake_id FROM system.lakes") == known
    assert_fails_until_production_has_a_worker(client, on_copy, "another copy")
    client.close()

    both = connect(":memory:", attach(clone, "dev"), store, "FROM system.lakes", attach(original))
    assert lake_ids(both)["prod"] == known != lake_ids(both)["dev"]


@pytest.mark.parametrize("order", [("lake", "dev"), ("dev", "lake")], ids="-".join)
def test_a_format_1_store_keeps_to_the_lake_whose_alias_it_knows(connect, tmp_path, monkeypatch, order):
    shutil.unpack_archive(Path(__file__).parents[2] / "stored/format-1/files.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    shutil.copy("lake.ducklake", "dev.ducklake")
    indexed = "SELECT database FROM system.lookup_indexes"
    with connect("store.duckdb", *[f"ATTACH 'ducklake:{name}.ducklake' AS {name}" for name in order]) as connection:
        assert value(connection, indexed) == "lake"
        known = lake_ids(connection)["lake"]
    # By now the store has recorded the place, which counts for more than an alias.
    swapped = connect("store.duckdb", "ATTACH 'ducklake:dev.ducklake' AS lake; ATTACH 'ducklake:lake.ducklake' AS real")
    assert lake_ids(swapped)["real"] == known
