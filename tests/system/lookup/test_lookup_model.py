"""A query that uses a lookup index gives the rows that DuckDB gives without Stoker, whatever happens to the table."""

import random

import duckdb
import pytest

from tests.system.lookup.lookups import DAMAGES, WAIT, load_rows_for, looked_up, lookup_files, rows, unordered, value

KEYS = 300
LOOKUP = "lake.dim FOR SYSTEM_TIME AS OF proctime()"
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
    """`open_database(number)` opens one of the processes, which share their lookup files in `directory`."""

    def __init__(self, seed, open_database, process_count, plain, directory, key, options):
        self.random = random.Random(seed)
        self.open_database = open_database
        self.databases = [open_database(number) for number in range(process_count)]
        self.plain = plain
        self.directory = directory
        self.key = key
        self.columns = {"v0": "VARCHAR"}
        self.names_given = 0
        self.is_pool_held = False
        self.has_sequence = "sequence.field" in options
        self.may_have_lost_order = False
        self.replace_table()
        self.run(f"CREATE LOOKUP INDEX ON lake.dim ({', '.join(key)}) {options}")
        self.run("CREATE LOOKUP INDEX by_amount ON lake.dim (amount)")

    def run(self, sql):
        print(f"{sql};")
        return rows(self.random.choice(self.databases), sql)

    def key_of(self, number):
        return ", ".join(f"{sql.format(number)} AS {name}" for name, sql in self.key.items())

    def new_rows(self, distinct=False, count=None):
        """Up to ten rows are inlined."""
        count = count or self.random.choice([1, 4, 40, 250])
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
        calls += ["rewrite_data_files('lake', delete_threshold => 0)"]
        query = f"SELECT * FROM ({self.probes()}) e JOIN {LOOKUP} AS d USING ({', '.join(self.key)})"
        before = self.join(self.databases[0], query)
        call = self.random.choice(calls)
        self.run(f"CALL ducklake_{call}")
        if call.startswith("flush") and len(self.databases) > 1:
            # Until its next DDL, DuckLake in the other process would look for inlined tables that the flush dropped.
            self.run("COMMENT ON TABLE lake.dim IS 'flushed'")
        self.may_have_lost_order |= call.startswith("merge") and not self.has_sequence
        after = self.join(self.databases[0], query)
        # Rows with equal sequence values are equally good.
        assert after in (before, None) or self.has_sequence

    def sort(self):
        self.run("ALTER TABLE lake.dim SET SORTED BY (amount DESC)")

    def expire(self):
        self.run("CALL ducklake_expire_snapshots('lake', older_than => now())")
        self.run("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")
        # An index that then loses its files cannot rule out a merge.
        self.may_have_lost_order = not self.has_sequence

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
        self.run(f"CREATE OR REPLACE TABLE lake.dim AS {self.new_rows(count=250)}")
        self.may_have_lost_order = False

    def restart(self):
        number = self.random.randrange(len(self.databases))
        self.databases[number].close()
        if self.random.random() < 0.5:
            self.damage_files()
        self.databases[number] = self.open_database(number)

    def damage_files(self):
        files = [path for path in lookup_files(self.directory) if path.suffix != ".draft"]
        for path in self.random.sample(files, min(3, len(files))):
            self.random.choice(DAMAGES)(path)

    def fall_behind(self):
        """Queries must be right while the pool does nothing, too."""
        self.run("ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0")
        self.is_pool_held = True
        for change in self.insert, self.delete:
            change()
            self.check()
        self.run("ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 2")
        self.is_pool_held = False

    def steps(self):
        """Every kind of change, in a random order."""
        often = [self.insert, self.update, self.delete, self.merge, self.compact]
        seldom = [self.update_key, self.add_column, self.drop_or_rename_column, self.restart, self.damage_files]
        steps = often * 3 + seldom * 2 + [self.compact, self.expire, self.sort, self.fall_behind, self.replace_table]
        self.random.shuffle(steps)
        return steps

    def probes(self):
        return f"SELECT {self.key_of('nullif(range, 5)')} FROM range({KEYS + 20})"

    def join(self, database, query):
        """None if compaction has lost the order of a key's rows."""
        print(f"{query};")
        try:
            return unordered(rows(database, query))
        except duckdb.InvalidInputException as error:
            if not self.may_have_lost_order or "sequence.field" not in str(error):
                raise
            return None

    def copy_to_plain(self, database):
        """A lake with a DuckDB catalog cannot be attached twice, so plain DuckDB gets the rows of a whole scan."""
        copy = self.directory / "copy.parquet"
        rows(database, f"COPY (SELECT *, rowid AS row_id FROM lake.dim) TO '{copy}'")
        order = "amount DESC, row_id DESC" if self.has_sequence else "row_id DESC"
        self.plain.execute(
            f"CREATE OR REPLACE TABLE copied AS FROM '{copy}'; "
            "CREATE OR REPLACE VIEW lake.dim AS SELECT * EXCLUDE (row_id) FROM memory.copied; "
            "CREATE OR REPLACE VIEW newest AS SELECT * EXCLUDE (row_id) FROM copied "
            f"QUALIFY row_number() OVER (PARTITION BY {', '.join(self.key)} ORDER BY {order}) = 1"
        )

    def check(self):
        database = self.random.choice(self.databases)
        self.copy_to_plain(database)
        checks = [self.check_join, self.check_plain_sql]
        for check in self.random.sample(checks, 2):
            check(database)
        # No process may be reading a file at the instant when a step cuts it short.
        for each in [] if self.is_pool_held else self.databases:
            rows(each, WAIT)

    def check_join(self, database):
        hint = ""
        if self.random.random() < 0.3:
            hint = "/*+ OPTIONS('lookup.refresh.async' = 'true', 'lookup.refresh.max-staleness' = '0 seconds') */"
        equalities = [f"e.{name} = d.{name}" for name in self.key]
        extra = self.random.choice(["true", "d.amount > 10", "d.amount + e.k > 40"])
        query = (
            f"SELECT * FROM ({self.probes()}) e "
            f"{self.random.choice(['', 'LEFT'])} JOIN {{}} AS d ON {' AND '.join([*equalities, extra])}"
        )
        count_probes = "SELECT probes FROM system.lookup_indexes WHERE name IS NULL"
        probes = value(database, count_probes)
        actual = self.join(database, query.format(f"lake.dim {hint} FOR SYSTEM_TIME AS OF proctime()"))
        if actual is None:
            self.delete_older_rows()
            self.copy_to_plain(database)
            actual = unordered(rows(database, query.format(LOOKUP)))
        assert actual == unordered(rows(self.plain, query.format("newest")))
        assert value(database, count_probes) >= probes + KEYS + 20

    def delete_older_rows(self):
        """As the error advises."""
        kept = f"SELECT max(rowid) FROM lake.dim GROUP BY {', '.join(self.key)}"
        self.run(f"DELETE FROM lake.dim WHERE rowid NOT IN ({kept})")

    def check_plain_sql(self, database):
        names = self.random.choice([list(self.key), ["amount"]])
        present = rows(self.plain, f"SELECT DISTINCT {', '.join(names)} FROM copied WHERE k NOT NULL ORDER BY ALL")
        keys = [[repr(part) for part in key] for key in self.random.sample(present, 3)]
        matches = [" AND ".join(f"{name} = {part}" for name, part in zip(names, key, strict=True)) for key in keys]
        lists = " AND ".join(f"{name} IN ({', '.join(parts)}, NULL)" for name, *parts in zip(names, *keys, strict=True))
        small = f"(VALUES {', '.join('(' + ', '.join(key) + ')' for key in [*keys, keys[0]])}) e({', '.join(names)})"
        using = f"USING ({', '.join(names)})"
        shapes = [
            f"FROM lake.dim WHERE {matches[0]}",
            f"FROM lake.dim WHERE {lists}",
            f"SELECT k, count(*) FROM lake.dim WHERE ({') OR ('.join(matches)}) GROUP BY k",
            f"FROM {small} JOIN lake.dim {using}",
            f"FROM {small} LEFT JOIN lake.dim {using}",
            f"FROM lake.dim SEMI JOIN {small} {using}",
        ]
        query = self.random.choice(shapes)
        print(f"{query};")
        expected = unordered(rows(self.plain, query))
        assert unordered(rows(database, query)) == expected
        if not self.is_pool_held:
            load_rows_for(database, query)
            assert unordered(looked_up(database, query)) == expected


@pytest.mark.parametrize(
    ("seed", "catalog", "key", "options"),
    [
        (1, "duckdb", "integer", ""),
        (2, "duckdb", "composite", "WITH ('lookup.cache' = 'FULL', 'sequence.field' = 'amount')"),
        (3, "postgres", "composite", ""),
        (4, "sqlite", "integer", ""),
    ],
)
def test_lookup_equals_plain_sql(request, connect, start_node, make_lake, tmp_path, seed, catalog, key, options):
    attach = make_lake(catalog, remote=False).attach_sql(inlining=True)
    if catalog == "postgres":
        dsn = request.getfixturevalue("postgres").create_database()
        share = f"ATTACH '{dsn}' AS shared (TYPE postgres); SET stoker_store = 'shared'"
        setup = [":memory:", f"SET stoker_cache_directory = '{tmp_path}/cache'", share, attach]
        openers = [lambda: connect(*setup), lambda: start_node(*setup)]
    else:
        openers = [lambda: connect(tmp_path / "model.duckdb", attach)]
    plain = connect(":memory:", "ATTACH ':memory:' AS lake", stoker=False)
    model = Model(seed, lambda number: openers[number](), len(openers), plain, tmp_path, KEY_SHAPES[key], options)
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
        assert unordered(rows(database, lookup)) == unordered(expected), shape
