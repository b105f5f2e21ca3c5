"""Random statements that plain DuckDB can run too."""

from collections.abc import Sequence
from random import Random

from tools.soak.model.queries import COLUMNS

# Around DuckLake's limit of 10 rows, up to which an insert or a delete is inlined.
SIZES = [1, 1, 2, 9, 10, 11, 40, 150]
# Each changes results, and has this value when it is not at its default.
SETTINGS = {"default_collation": "'nocase'", "integer_division": "true", "default_null_order": "'nulls_first'"}
MAINTENANCE = [
    "CHECKPOINT lake",
    "CALL ducklake_flush_inlined_data('lake')",
    "CALL ducklake_merge_adjacent_files('lake')",
    "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)",
    "CALL ducklake_expire_snapshots('lake', older_than => now())",
    "CALL ducklake_cleanup_old_files('lake', cleanup_all => true)",
    "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)",
]


class Statements:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.next_id = 0

    def take_ids(self, count: int) -> range:
        self.next_id += count
        return range(self.next_id - count, self.next_id)

    def new_rows(self, count: int = 0) -> str:
        """A query whose ids were never used before. Without a count, it has one of SIZES."""
        salt = self.random.randrange(1000)
        ids = self.take_ids(count or self.random.choice(SIZES))
        return (
            f"SELECT id, nullif(hash(id, {salt}) % 7, 6)::INTEGER AS k, "
            f"nullif(hash({salt}, id) % 20, 0)::INTEGER AS v, "
            f"['a', 'A', 'b', 'B', NULL][1 + id % 5] AS s FROM range({ids.start}, {ids.stop}) t(id)"
        )

    def create_table(self, table: str) -> str:
        return f"BEGIN; CREATE OR REPLACE TABLE {table} ({COLUMNS}); {self.insert(table)}; COMMIT"

    def insert(self, table: str, count: int = 0) -> str:
        return f"INSERT INTO {table} BY NAME {self.new_rows(count)}"

    def delete(self, table: str) -> str:
        return f"DELETE FROM {table} WHERE {self._some_rows(table)}"

    def update(self, table: str) -> str:
        """It changes every row that it touches, so that an APPEND view has no doubt about it."""
        moved = self.random.choice(["", ", k = (k + 1) % 6", ", s = upper(s)"])
        return f"UPDATE {table} SET v = coalesce(v, 0) + 1{moved} WHERE {self._some_rows(table)}"

    def merge(self, table: str) -> str:
        old_rows = f"SELECT id, k, v, s FROM {table} WHERE {self._some_rows(table)}"
        return (
            f"MERGE INTO {table} t USING ({old_rows} UNION ALL {self.new_rows()}) n ON t.id = n.id "
            "WHEN MATCHED THEN UPDATE SET v = coalesce(n.v, 0) + 1 "
            "WHEN NOT MATCHED THEN INSERT (id, k, v, s) VALUES (n.id, n.k, n.v, n.s)"
        )

    def write(self, table: str) -> str:
        """One statement."""
        return self.random.choice([self.insert, self.insert, self.delete, self.delete, self.update, self.merge])(table)

    def transaction(self, tables: Sequence[str]) -> str:
        """The insert comes last, so that the transaction cannot undo itself."""
        first, second = self.random.choice(tables), self.random.choice(tables)
        ending = self.random.choice(["COMMIT", "COMMIT", "ROLLBACK"])
        return f"BEGIN; {self.write(first)}; {self.insert(second)}; {ending}"

    def definitions(self, database: str, tables: Sequence[str]) -> list[str]:
        """A plain view, a macro and a table macro, each with one of several meanings."""
        choose, least = self.random.choice, self.random.choice([0, 5, 9])
        return [
            f"CREATE OR REPLACE VIEW {database}.chosen AS SELECT id, k FROM {choose(tables)} WHERE v > {least}",
            f"CREATE OR REPLACE MACRO {database}.scaled(x) AS x * {choose([1, 2, 3])}",
            f"CREATE OR REPLACE MACRO {database}.picked() AS TABLE SELECT id, v FROM {choose(tables)}",
        ]

    def _some_rows(self, table: str) -> str:
        order = self.random.choice(["id", "id DESC", f"hash(id, {self.random.randrange(1000)})"])
        return f"id IN (SELECT id FROM {table} ORDER BY {order} LIMIT {self.random.choice(SIZES[:-1])})"
