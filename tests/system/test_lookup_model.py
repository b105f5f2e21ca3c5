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


# {d} is the lookup table. Each puts the operator where one of DuckDB's optimizers has to work around it.
QUERY_SHAPES = [
    "SELECT count(*) FROM e JOIN {d} d ON d.k = 5",
    "SELECT d.s.a, d.s.b[1] FROM e JOIN {d} d USING (k) WHERE d.s.a > 3",
    "SELECT e.k, d.v FROM e LEFT JOIN {d} d USING (k) WHERE d.v IS NULL",
    "SELECT e.k FROM e LEFT JOIN {d} d USING (k) WHERE e.g = 1 OR d.v = 'v3'",
    "SELECT d.v FROM e JOIN {d} d USING (k) WHERE e.g IN (1, 2, 3, 5, 8, 13, 21) AND d.k IN (1, 3, 4, 6, 9, 11, 12)",
    "SELECT e.k FROM e JOIN {d} d USING (k) WHERE e.number::INTEGER > 3",
    "SELECT * FROM e JOIN {d} d USING (k) WHERE e.g < 0",
    "SELECT * FROM e JOIN {d} d USING (k) ORDER BY d.n DESC, e.k LIMIT 3",
    "SELECT d.v, sum(e.g), count(DISTINCT d.n) FROM e LEFT JOIN {d} d USING (k) GROUP BY ROLLUP (d.v)",
    "SELECT DISTINCT ON (d.v) e.k, d.n FROM e JOIN {d} d USING (k) ORDER BY d.v, e.k",
    "SELECT * FROM e JOIN {d} d USING (k) QUALIFY row_number() OVER (PARTITION BY d.v ORDER BY e.k) = 1",
    "SELECT a.k, c.g FROM e a JOIN e b ON a.g = b.k JOIN {d} d ON d.k = a.k + b.g JOIN e c ON c.k = d.n AND c.g = a.g",
    "SELECT a.k, d.v FROM e a, e b JOIN {d} d ON d.k = b.k WHERE a.k = d.n AND a.g <> b.g",
    "SELECT a.k, d.v FROM e a JOIN {d} d USING (k) FULL JOIN e b ON b.k = d.n + 20",
    "SELECT x.v, y.v FROM e LEFT JOIN {d} x USING (k) LEFT JOIN {d} y ON y.k = x.n AND y.v <> x.v WHERE e.g > 0",
    "SELECT k FROM e WHERE k IN (SELECT d.n FROM e JOIN {d} d USING (k))",
    "SELECT k FROM e o WHERE NOT EXISTS (FROM e JOIN {d} d USING (k) WHERE d.n = o.k AND e.g <> o.g)",
    "SELECT e.k, (SELECT count(*) FROM e i WHERE i.g = d.n) FROM e JOIN {d} d USING (k)",
    "SELECT o.k, l.v FROM e o, LATERAL (SELECT d.v FROM (SELECT o.k + 1 AS k) LEFT JOIN {d} d USING (k)) l",
    "SELECT d.v FROM e JOIN {d} d ON d.k = e.k + (SELECT 1) UNION ALL SELECT d.v FROM e JOIN {d} d USING (k)",
    "SELECT u, d.v FROM e JOIN {d} d USING (k), unnest(d.s.b) t(u)",
    "WITH j AS MATERIALIZED (FROM e JOIN {d} d USING (k)) SELECT a.v, b.n FROM j a JOIN j b ON a.k = b.n",
    "WITH j AS (FROM e LEFT JOIN {d} d ON d.k = e.k AND d.n > e.g) SELECT v FROM j WHERE g = 1",
    "WITH RECURSIVE r(k, i) AS (SELECT 1, 0 UNION ALL SELECT n, i + 1 FROM r JOIN {d} d USING (k) WHERE i < 5) FROM r",
    "SELECT v, n FROM (SELECT k FROM e ORDER BY k LIMIT 9) JOIN {d} d(key, v, n) ON k = key",
]


@pytest.mark.parametrize("limit", ["1 mb", "8 kb"], ids=["from lookup files", "from data files"])
def test_lookup_equals_plain_sql_in_any_query(connect, make_lake, limit):
    database = connect(
        ":memory:",
        make_lake(remote=False).attach_sql(),
        "CREATE TABLE lake.dim AS SELECT range % 20 AS k, 'v' || range % 6 AS v, range * 7 % 23 AS n, "
        "{a: range, b: [range, 1]} AS s FROM range(100)",
        "CREATE TABLE e AS SELECT range AS k, range % 4 AS g, if(k < 20, k::VARCHAR, 'none') AS number FROM range(30)",
        "CREATE TABLE newest AS FROM lake.dim QUALIFY row_number() OVER (PARTITION BY k ORDER BY rowid DESC) = 1",
        f"CREATE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache-max-disk-size' = '{limit}')",
    )
    for shape in QUERY_SHAPES:
        lookup = shape.format(d="lake.dim FOR SYSTEM_TIME AS OF proctime() AS")
        assert "LOOKUP_JOIN" in rows(database, f"EXPLAIN {lookup}")[0][1], shape
        expected = rows(database, shape.replace("e.number::INTEGER", "e.k").format(d="newest"))
        assert Counter(map(repr, rows(database, lookup))) == Counter(map(repr, expected)), shape
