"""A lookup join gives the rows of the plain SQL that defines it, whatever happens to its table."""

import random
from collections import Counter

import pytest

from tools.servers.clients import rows, value

KEYS = 300
# Each is the key's columns, as functions of an integer.
KEY_SHAPES = {
    "integer": {"k": "({})::INTEGER"},
    "composite": {"k": "({} % 7)::BIGINT", "s": "'a key too long to inline ' || ({} // 7)"},
}
VALUES = {
    "INTEGER": "(hash({}) % 100)::INTEGER",
    "VARCHAR": "nullif(repeat('x', (hash({}) % 30)::INTEGER), '')",
    "INTEGER[]": "range((hash({}) % 4)::INTEGER)::INTEGER[]",
}


class Model:
    def __init__(self, seed, open_database, key, options):
        self.random = random.Random(seed)
        self.open_database = open_database
        self.database = open_database()
        self.key = key
        self.columns = {"v0": "VARCHAR"}
        self.names_given = 0
        self.probes = 0
        self.replace_table()
        self.run(f"CREATE LOOKUP INDEX ON lake.dim ({', '.join(key)}) {options}")

    def run(self, sql):
        print(f"{sql};")
        return rows(self.database, sql)

    def key_of(self, number):
        return ", ".join(f"{sql.format(number)} AS {name}" for name, sql in self.key.items())

    def new_rows(self, distinct=False):
        """Up to ten rows are inlined."""
        count = self.random.choice([1, 4, 40, 250])
        numbers = self.random.sample(range(KEYS), count) if distinct else self.random.choices(range(KEYS), k=count)
        salted = f"i, {self.random.randrange(10**6)}"
        others = "".join(f", {VALUES[kind].format(salted)} AS {name}" for name, kind in self.columns.items())
        numbers = ", ".join(map(str, numbers + ([] if distinct else ["NULL"])))
        return (
            f"SELECT (hash({salted}) % 50)::INTEGER AS amount, {self.key_of('n')}{others} "
            f"FROM unnest([{numbers}]) WITH ORDINALITY t(n, i)"
        )

    def some_rows(self):
        return f"amount % {self.random.choice([3, 17, 50])} = {self.random.randrange(3)}"

    def new_name(self):
        self.names_given += 1
        return f"v{self.names_given}"

    def insert(self):
        self.run(f"INSERT INTO lake.dim BY NAME {self.new_rows()}")

    def update(self):
        self.run(f"UPDATE lake.dim SET amount = amount + 1 WHERE {self.some_rows()}")

    def update_key(self):
        self.run(f"UPDATE lake.dim SET k = k + 1 WHERE {self.some_rows()}")

    def delete(self):
        self.run(f"DELETE FROM lake.dim WHERE {self.some_rows()}")

    def merge(self):
        self.run(
            f"MERGE INTO lake.dim USING ({self.new_rows(distinct=True)}) n USING ({', '.join(self.key)}) "
            "WHEN MATCHED THEN UPDATE SET amount = n.amount WHEN NOT MATCHED THEN INSERT BY NAME"
        )

    def compact(self):
        calls = ["flush_inlined_data('lake')", "merge_adjacent_files('lake')"]
        self.run("CALL ducklake_" + self.random.choice([*calls, "rewrite_data_files('lake', delete_threshold => 0)"]))

    def expire(self):
        self.run("CALL ducklake_expire_snapshots('lake', older_than => now())")
        self.run("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")

    def add_column(self):
        name, kind = self.new_name(), self.random.choice(list(VALUES))
        self.columns[name] = kind
        self.run(f"ALTER TABLE lake.dim ADD COLUMN {name} {kind} {'DEFAULT 7' if kind == 'INTEGER' else ''}")

    def drop_or_rename_column(self):
        if not self.columns:
            return
        name = self.random.choice(list(self.columns))
        kind = self.columns.pop(name)
        if self.random.random() < 0.5:
            self.run(f"ALTER TABLE lake.dim DROP COLUMN {name}")
        else:
            self.columns[renamed := self.new_name()] = kind
            self.run(f"ALTER TABLE lake.dim RENAME {name} TO {renamed}")

    def replace_table(self):
        self.run(f"CREATE OR REPLACE TABLE lake.dim AS {self.new_rows()}")

    def restart(self):
        self.database.close()
        self.database = self.open_database()

    def hold_or_release_pool(self):
        self.run(f"ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = {self.random.randrange(2)}")

    def steps(self):
        """Every kind of change, in a random order."""
        often = [self.insert, self.update, self.delete, self.merge, self.compact]
        seldom = [self.update_key, self.expire, self.add_column, self.drop_or_rename_column, self.hold_or_release_pool]
        steps = often * 4 + seldom * 2 + [self.replace_table, self.restart]
        self.random.shuffle(steps)
        return steps

    def check(self):
        hint = ""
        if self.random.random() < 0.3:
            hint = "/*+ OPTIONS('lookup.refresh.async' = 'true', 'lookup.refresh.max-staleness' = '0 seconds') */"
        equalities = [f"e.{name} = d.{name}" for name in self.key]
        extra = self.random.choice(["true", "d.amount > 10", "d.amount + e.k > 40"])
        query = (
            f"SELECT * FROM (SELECT {self.key_of('nullif(range, 5)')} FROM range({KEYS + 20})) e "
            f"{self.random.choice(['', 'LEFT'])} JOIN {{}} AS d ON {' AND '.join([*equalities, extra])}"
        )
        newest = (
            f"(FROM lake.dim QUALIFY row_number() OVER (PARTITION BY {', '.join(self.key)} ORDER BY rowid DESC) = 1)"
        )
        probes = value(self.database, "SELECT probes FROM system.lookup_indexes")
        actual = self.run(query.format(f"lake.dim {hint} FOR SYSTEM_TIME AS OF proctime()"))
        assert Counter(map(repr, actual)) == Counter(map(repr, rows(self.database, query.format(newest))))
        assert value(self.database, "SELECT probes FROM system.lookup_indexes") == probes + KEYS + 20


@pytest.mark.parametrize(
    ("seed", "catalog", "key", "options"),
    [
        (1, "duckdb", "integer", ""),
        (2, "duckdb", "composite", "WITH ('lookup.cache' = 'FULL')"),
        (3, "postgres", "composite", ""),
        (4, "sqlite", "integer", ""),
    ],
)
def test_lookup_equals_plain_sql(connect, make_lake, tmp_path, seed, catalog, key, options):
    lake = make_lake(catalog, remote=False)
    model = Model(
        seed, lambda: connect(tmp_path / "model.duckdb", lake.attach_sql(inlining=True)), KEY_SHAPES[key], options
    )
    for step in model.steps():
        step()
        model.check()
