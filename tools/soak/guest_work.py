"""Ordinary DuckDB and DuckLake work, at random. `{bucket}` and `{folder}` stand for what differs between two sides."""

from collections.abc import Callable
from random import Random

from tools.soak.model.queries import LAKE_TABLES
from tools.soak.model.statements import Statements

NATIVE_TABLES = ("home.a", "side.a")
ATTACH_SIDE = "ATTACH '{folder}/side.duckdb' AS side"
# What a call says about the whole lake is compared for the user's tables only: the views' tables are there too.
USERS_TABLES = "WHERE table_name IN ('a', 'b')"
NEWEST_SNAPSHOT = "(SELECT max(snapshot_id) FROM lake.snapshots())"
# Each side of the limit for inlining, a part of a file, and whole files.
DELETE_SIZES = [1, 10, 11, 30, 400]


class GuestWork:
    """Each kind of work is a list of statements. Those that do not start with CALL give equal rows on both sides."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.statements = Statements(self.random)
        self._files_made = 0

    def opening(self) -> list[str]:
        return [self.statements.create_table(table) for table in LAKE_TABLES + NATIVE_TABLES]

    def round(self) -> list[str]:
        """Every kind of work once, in a random order."""
        kinds: list[Callable[[str], list[str]]] = [
            *[self._write] * 3,
            *[self._read] * 2,
            self._delete_each_size,
            self._transaction,
            self._prepared,
            self._register_file,
            self._plain_files,
            self._flush,
            self._compact,
            self._expire,
            self._checkpoint,
            self._history,
            self._alter,
            self._native,
            self._attach_again,
            self._mistakes,
        ]
        self.random.shuffle(kinds)
        return [sql for kind in kinds for sql in kind(self.random.choice(LAKE_TABLES))]

    def _write(self, table: str) -> list[str]:
        return [self.statements.write(table), self.statements.insert(table), f"FROM {table}"]

    def _read(self, table: str) -> list[str]:
        ids = [self.random.randrange(self.statements.next_id) for _ in range(8)]
        return [
            f"FROM {table} WHERE id = {ids[0]}",
            f"SELECT id, s FROM {table} WHERE id IN {tuple(ids)}",
            f"SELECT p.id, t.v FROM unnest({ids}) p(id) LEFT JOIN {table} t USING (id)",
            f"SELECT k, count(*), sum(v) FROM {table} GROUP BY k",
            f"DESCRIBE {table}",
        ]

    def _delete_each_size(self, table: str) -> list[str]:
        fill, refill = (self.statements.insert(table, 300) for _ in range(2))
        sizes = self.random.sample(DELETE_SIZES, len(DELETE_SIZES))
        deletes = [
            f"DELETE FROM {table} WHERE id IN (SELECT id FROM {table} ORDER BY id DESC LIMIT {n})" for n in sizes
        ]
        cut = self.random.randrange(1, len(deletes))
        return [fill, *deletes[:cut], "CHECKPOINT lake", f"FROM {table}", refill, *deletes[cut:], f"FROM {table}"]

    def _transaction(self, table: str) -> list[str]:
        writes = [self.statements.write(table), *self._read(table), self.statements.write(table)]
        return ["BEGIN", *writes, self.random.choice(["COMMIT", "COMMIT", "ROLLBACK"]), f"FROM {table}"]

    def _prepared(self, table: str) -> list[str]:
        work = [
            f"PREPARE find AS FROM {table} WHERE id = $1",
            f"PREPARE put AS INSERT INTO {table} (id, k, v) VALUES ($1, 1, $2)",
            f"PREPARE bump AS UPDATE {table} SET v = v + 1 WHERE id = $1",
            f"PREPARE erase AS DELETE FROM {table} WHERE id = $1",
            f"PREPARE total AS SELECT count(*), sum(v) FROM {table}",
        ]
        for between in ("CALL ducklake_flush_inlined_data('lake')", self._alter(table)[0]):
            key = self.statements.take_ids(1).start
            find = f"EXECUTE find({key})"
            work += [f"EXECUTE put({key}, 5)", find, "EXECUTE total", between, f"EXECUTE bump({key})", find]
            work += [f"EXECUTE erase({key - 1})", "EXECUTE total"]
        return work

    def _register_file(self, table: str) -> list[str]:
        self._files_made += 1
        path = f"{{bucket}}/registered/{self._files_made}.parquet"
        register = f"CALL ducklake_add_data_files('lake', '{table[-1]}', '{path}', allow_missing => true)"
        copy = f"COPY ({self.statements.new_rows(60)}) TO '{path}'"
        return [copy, register, *self._read(table), self.statements.delete(table), f"FROM {table}"]

    def _plain_files(self, table: str) -> list[str]:
        """The same names are written again and again."""
        work = []
        for suffix in ("parquet", "csv"):
            path = f"{{bucket}}/exports/{self.random.choice(['ducklake-export', 'rows'])}.{suffix}"
            for added in (0, 1):
                work += [f"COPY (SELECT id, k + {added} AS k FROM {table} ORDER BY id) TO '{path}'", f"FROM '{path}'"]
            work.append(f"SELECT count(*) FROM '{{bucket}}/exports/*.{suffix}'")
        return work

    def _flush(self, table: str) -> list[str]:
        arguments = self.random.choice(["", f", table_name => '{table[-1]}'"])
        flush = f"FROM ducklake_flush_inlined_data('lake'{arguments}) {USERS_TABLES}"
        return [self.statements.insert(table, 3), self.statements.delete(table), flush, f"FROM {table}"]

    def _compact(self, table: str) -> list[str]:
        arguments = self.random.choice(["", f", '{table[-1]}'"])
        calls = [
            f"FROM ducklake_merge_adjacent_files('lake'{arguments}) {USERS_TABLES}",
            f"FROM ducklake_rewrite_data_files('lake'{arguments}, delete_threshold => 0.01) {USERS_TABLES}",
        ]
        files = f"SELECT count(data_file), count(delete_file) FROM ducklake_list_files('lake', '{table[-1]}')"
        return [sql for call in calls for sql in (self.statements.write(table), call, files, f"FROM {table}")]

    def _expire(self, table: str) -> list[str]:
        calls = [
            "CALL ducklake_expire_snapshots('lake', older_than => now(), dry_run => true)",
            "CALL ducklake_expire_snapshots('lake', older_than => now())",
            "CALL ducklake_cleanup_old_files('lake', cleanup_all => true)",
            "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)",
        ]
        return [*(sql for call in calls for sql in (self.statements.write(table), call)), f"FROM {table}"]

    def _checkpoint(self, table: str) -> list[str]:
        return [self.statements.write(table), "CHECKPOINT lake", f"FROM {table}"]

    def _history(self, table: str) -> list[str]:
        """Snapshot ids differ between the sides, so each keeps its own in variables."""
        since = "getvariable('earlier') + 1"
        return [
            self.statements.write(table),
            f"SET VARIABLE earlier = {NEWEST_SNAPSHOT}",
            self.statements.delete(table),
            self.statements.write(table),
            f"SET VARIABLE later = {NEWEST_SNAPSHOT}",
            f"FROM {table} AT (VERSION => getvariable('earlier'))",
            f"FROM {table} AT (VERSION => getvariable('later'))",
            f"SELECT change_type, id, v FROM lake.table_changes('{table[-1]}', {since}, getvariable('later'))",
        ]

    def _alter(self, table: str) -> list[str]:
        changes = [
            "ADD COLUMN extra INTEGER DEFAULT 7",
            "DROP COLUMN extra",
            "ALTER COLUMN v TYPE BIGINT",
            "SET SORTED BY (v)",
        ]
        return [f"ALTER TABLE {table} {self.random.choice(changes)}", self.statements.write(table), f"FROM {table}"]

    def _native(self, _: str) -> list[str]:
        work = []
        for table in NATIVE_TABLES:
            work += [self.statements.write(table), f"CHECKPOINT {table.partition('.')[0]}", f"FROM {table}"]
        return work

    def _attach_again(self, table: str) -> list[str]:
        side = [self.statements.insert("side.a"), "DETACH side", ATTACH_SIDE, "FROM side.a"]
        return [*side, self.statements.insert(table), "DETACH lake", "{attach_lake}", f"FROM {table}"]

    def _mistakes(self, table: str) -> list[str]:
        return [
            f"INSERT INTO {table} (id) VALUES ('no number')",
            f"UPDATE {table} SET v = error('on purpose')",
            f"SELECT missing FROM {table}",
            f"SELECT * FORM {table}",
            f"CREATE TABLE {table} (i INTEGER)",
            f"FROM {table} AT (VERSION => 1000000)",
            "FROM '{bucket}/exports/missing.parquet'",
            f"CALL ducklake_add_data_files('lake', '{table[-1]}', '{{bucket}}/registered/missing.parquet')",
            "COPY (SELECT 1) TO '{bucket}/exports/text.bin' (FORMAT csv)",
            "FROM read_parquet('{bucket}/exports/text.bin')",
            *["BEGIN", self.statements.insert(table), self.statements.insert("home.a"), "ROLLBACK"],
            "COMMIT",
        ]
