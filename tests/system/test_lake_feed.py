"""The lake feed beside DuckLake's own answers, on every kind of catalog."""

import random

import pytest

from tools.servers.clients import rows, value

NO_POLLING = "SET GLOBAL stoker_poll_interval = '1 hour'"
SCHEMAS = ["main", 'odd "s",x']
NAMES = ["a", "B", "c,dropped_table:1", "d'e.f", 'g"h', "i j"]
MERGE = "CALL ducklake_merge_adjacent_files('lake')"
REWRITE = "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)"
FLUSH = "CALL ducklake_flush_inlined_data('lake')"
EXPIRE = "CALL ducklake_expire_snapshots('lake', older_than => now() + INTERVAL 1 DAY)"


def quoted(*parts):
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(text):
    return "'" + text.replace("'", "''") + "'"


@pytest.fixture
def open_lake(make_lake, connect):
    """Gives a follower and a writer. The writer has not loaded Stoker, unless only one may attach the catalog."""

    def open_(kind, **options):
        attach = make_lake(kind, remote=False).attach_sql(**options)
        follower = connect(":memory:", NO_POLLING, attach)
        return follower, follower if kind == "duckdb" else connect(":memory:", attach, stoker=False)

    return open_


class Workload:
    """Random statements of every kind that changes a lake. Each method returns one."""

    def __init__(self, seed, writer, directory):
        self.random = random.Random(seed)
        self.writer = writer
        self.directory = directory
        self.tables = []
        self.partitioned = set()
        self.next_key = 0
        writer.execute(f"CREATE SCHEMA lake.{quoted(SCHEMAS[1])}")

    def step(self):
        changes = [self.insert] * 4 + [self.delete] * 3 + [self.update, self.upsert, self.register, self.partition]
        names = [self.create, self.rename, self.replace, self.drop, self.swap]
        choice = self.random.choice([*changes, *names, *[self.maintain] * 5] if len(self.tables) > 1 else [self.create])
        self.writer.execute(choice())

    def table(self):
        return quoted("lake", *self.random.choice(self.tables))

    def new_rows(self):
        """Few enough to be inlined, or not."""
        first, self.next_key = self.next_key, self.next_key + self.random.choice([3, 60, 60])
        return f"SELECT range AS k, range % 2 AS v FROM range({first}, {self.next_key})"

    def some_rows(self):
        return self.random.choice(["k % 50 = {}", "k % 3 = {}", "k % 7 <> {}", "k >= {}"]).format(
            self.random.randrange(3)
        )

    def free_name(self, schema):
        return self.random.choice([(schema, name) for name in NAMES if (schema, name) not in self.tables])

    def insert(self):
        return f"INSERT INTO {self.table()} {self.new_rows()}"

    def delete(self):
        return f"DELETE FROM {self.table()} WHERE {self.some_rows()}"

    def update(self):
        return f"UPDATE {self.table()} SET v = 1 - v WHERE {self.some_rows()}"

    def upsert(self):
        self.next_key -= 2
        return (
            f"MERGE INTO {self.table()} t USING ({self.new_rows()}) s ON t.k = s.k "
            "WHEN MATCHED THEN UPDATE SET v = s.v + 2 WHEN NOT MATCHED THEN INSERT"
        )

    def register(self):
        schema, name = self.random.choice(self.tables)
        if self.id_of(schema, name) in self.partitioned:
            return self.insert()
        path = self.directory / f"outside-{self.next_key}-{self.random.getrandbits(32)}.parquet"
        return (
            f"COPY ({self.new_rows()}) TO '{path}'; "
            f"CALL ducklake_add_data_files('lake', {literal(name)}, '{path}', schema => {literal(schema)})"
        )

    def partition(self):
        table = self.random.choice(self.tables)
        self.partitioned.add(self.id_of(*table))
        return f"ALTER TABLE {quoted('lake', *table)} SET PARTITIONED BY (v)"

    def create(self):
        if len(self.tables) >= 4:
            return self.insert()
        self.tables.append(self.free_name(self.random.choice(SCHEMAS)))
        return f"CREATE TABLE {quoted('lake', *self.tables[-1])} AS {self.new_rows()}"

    def rename(self):
        old = self.random.choice(self.tables)
        new = self.free_name(old[0])
        self.tables[self.tables.index(old)] = new
        return f"ALTER TABLE {quoted('lake', *old)} RENAME TO {quoted(new[1])}"

    def replace(self):
        return f"CREATE OR REPLACE TABLE {self.table()} AS {self.new_rows()}"

    def drop(self):
        return f"DROP TABLE {quoted('lake', *self.tables.pop(self.random.randrange(len(self.tables))))}"

    def swap(self):
        """As dbt does it."""
        schema, name = self.random.choice(self.tables)
        return (
            f"CREATE TABLE {quoted('lake', schema, 'tmp')} AS {self.new_rows()}; BEGIN; "
            f"ALTER TABLE {quoted('lake', schema, name)} RENAME TO backup; "
            f"ALTER TABLE {quoted('lake', schema, 'tmp')} RENAME TO {quoted(name)}; COMMIT; "
            f"DROP TABLE {quoted('lake', schema, 'backup')}"
        )

    def maintain(self):
        return self.random.choice([MERGE, MERGE, REWRITE, FLUSH, FLUSH, EXPIRE])

    def id_of(self, schema, name):
        return value(
            self.writer,
            "SELECT table_id FROM __ducklake_metadata_lake.ducklake_table t "
            "JOIN __ducklake_metadata_lake.ducklake_schema USING (schema_id) "
            f"WHERE schema_name = {literal(schema)} AND table_name = {literal(name)} AND t.end_snapshot IS NULL",
        )


def listed_files(writer, tables):
    files = set()
    for schema, name in tables:
        listing = rows(
            writer,
            "SELECT data_file, data_file_size_bytes, delete_file, delete_file_size_bytes "
            f"FROM ducklake_list_files('lake', {literal(name)}, schema => {literal(schema)})",
        )
        files |= {(schema, name, "data", path, size) for path, size, _, _ in listing}
        files |= {(schema, name, "delete", path, size) for _, _, path, size in listing if path}
    return sorted(files)


def followed_files(follower):
    return sorted(rows(follower, "SELECT schema, table_name, kind, path, size_bytes FROM system.lake_files"))


def changed_snapshot(follower):
    return value(follower, "SELECT changed_snapshot FROM system.lake_tables")


def newest_snapshot(writer):
    return value(writer, "FROM ducklake_current_snapshot('lake')")


@pytest.mark.parametrize(("kind", "seed"), [("duckdb", 1), ("sqlite", 2), ("postgres", 3)])
def test_names_and_files_agree_with_ducklake_under_a_random_workload(open_lake, tmp_path, kind, seed):
    follower, writer = open_lake(kind, inlining=True)
    workload = Workload(seed, writer, tmp_path)
    contents, last_snapshot = {}, -1
    for _ in range(30):
        for _ in range(workload.random.choice([1, 1, 2, 6])):
            workload.step()
        tables = rows(follower, "SELECT schema, table_name, changed_snapshot FROM system.lake_tables")
        assert sorted(table[:2] for table in tables) == sorted(workload.tables)
        assert followed_files(follower) == listed_files(writer, workload.tables)

        # A view would skip its refresh if a change went unnoticed.
        before, contents = contents, {}
        for schema, name, changed in tables:
            contents[schema, name] = rows(writer, f"FROM {quoted('lake', schema, name)} ORDER BY ALL")
            assert changed > last_snapshot or contents[schema, name] == before[schema, name]
        last_snapshot = value(follower, "SELECT snapshot FROM system.lakes")
        assert last_snapshot == newest_snapshot(writer)


def test_maintenance_is_no_change_and_its_files_are_known_as_such(open_lake, catalog_kind):
    follower, writer = open_lake(catalog_kind, inlining=True)
    writer.execute("CREATE TABLE lake.t AS FROM range(100) r(k); INSERT INTO lake.t FROM range(100, 200)")
    outputs = "SELECT DISTINCT is_compaction_output FROM system.lake_files"
    assert rows(follower, outputs) == [(False,)]
    for change, maintenance in [
        ("INSERT INTO lake.t FROM range(200, 300)", MERGE),
        ("DELETE FROM lake.t WHERE k < 50", REWRITE),
        ("INSERT INTO lake.t VALUES (1000)", FLUSH),
    ]:
        writer.execute(change)
        changed, files = newest_snapshot(writer), followed_files(follower)
        writer.execute(maintenance)
        assert followed_files(follower) == listed_files(writer, [("main", "t")]) != files
        assert changed_snapshot(follower) == changed
        assert rows(follower, outputs) == [(True,)]


def test_following_resumes_after_the_next_snapshots_have_expired(open_lake):
    follower, writer = open_lake("sqlite")
    writer.execute("CREATE TABLE lake.t AS SELECT 1 AS k; CREATE TABLE lake.gone AS SELECT 1 AS k")
    assert len(followed_files(follower)) == 2
    writer.execute("DROP TABLE lake.gone; DELETE FROM lake.t; INSERT INTO lake.t VALUES (2)")
    changed = newest_snapshot(writer)
    writer.execute(f"CREATE SCHEMA lake.unrelated; {EXPIRE}")
    assert changed_snapshot(follower) >= changed
    assert followed_files(follower) == listed_files(writer, [("main", "t")])
    assert rows(follower, "SELECT compute_group FROM system.lake_files") == [(None,)]

    writer.execute("INSERT INTO lake.t VALUES (3)")
    assert len(followed_files(follower)) == 2
    assert changed_snapshot(follower) == newest_snapshot(writer)


def test_an_encrypted_lake_on_an_object_store_is_followed_without_a_request(make_lake, connect, s3):
    lake = connect(":memory:", make_lake().attach_sql(options="ENCRYPTED"))
    lake.execute("CREATE TABLE lake.t AS FROM range(100) r(k); DELETE FROM lake.t WHERE k < 20")
    s3.reset()
    files = followed_files(lake)
    assert s3.requests() == []
    assert len(files) == 2
    assert files == listed_files(lake, [("main", "t")])


def test_two_lakes_in_one_catalog_are_told_apart(postgres, connect, tmp_path):
    dsn = postgres.create_database()
    lakes = connect(":memory:")
    for name in ("one", "two"):
        lakes.execute(
            f"CREATE SECRET {name} (TYPE ducklake, METADATA_PATH 'postgres:{dsn}', METADATA_SCHEMA '{name}', "
            f"DATA_PATH '{tmp_path}/{name}/'); ATTACH 'ducklake:{name}' AS {name}"
        )
        lakes.execute(f"CREATE TABLE {name}.in_{name} (k INT)")
    assert rows(lakes, "SELECT database, table_name FROM system.lake_tables") == [("one", "in_one"), ("two", "in_two")]
