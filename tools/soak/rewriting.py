"""Random views, and random queries near them. Each query must give plain DuckDB's rows, names and types.

python -m tools.soak.rewriting --seeds 100
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from tools.servers.clients import connect, rows, value
from tools.servers.lake import Lake
from tools.soak.incremental import LAKE_TABLES, MAINTENANCE, NATIVE_TABLE
from tools.soak.random_queries import COLUMNS, random_query, random_rows, random_write

# Each is one FROM clause, written in several ways.
SOURCES = [
    ["lake.a a", "(FROM lake.a) a"],
    [f"{NATIVE_TABLE} a"],
    ["lake.a a JOIN lake.b b ON a.k = b.k", "lake.b b JOIN lake.a a ON b.k = a.k"],
    ["lake.a a JOIN lake.a b ON a.k = b.k + 1", "lake.a b JOIN lake.a a ON b.k + 1 = a.k"],
    ["lake.b a LEFT JOIN lake.a b ON a.k = b.k", "lake.a b RIGHT JOIN lake.b a ON a.k = b.k"],
]
FURTHER_JOIN = " JOIN (VALUES (1, 'x'), (2, 'y'), (2, 'z'), (NULL, 'x')) n(k, name) ON a.k % 3 = n.k"
TIME = "(TIMESTAMP '1969-11-20' + to_hours(a.k * 301 + a.v::INTEGER))"
FILTERS = [
    *(f"a.k {test}" for test in ["> 2", ">= 3", "> 4", "<= 7", "= 5", "IN (3, 5)", "IN (3, 5, 8)", "<> 5", "IS NULL"]),
    *["a.k IS NOT NULL", "a.g = 'a'", "a.g <> 'b'", "(a.g = 'a' OR a.k > 4)", "a.v > 0", "a.f < 1", "a.k > 100"],
    *(
        f"{TIME} {test}"
        for test in [">= '1970-01-01'", "< '1970-01-05'", "<= '1970-01-01'", "> '1969-12-02 23:59:59.999999'"]
    ),
]
GROUPS = ["a.k", "a.k", "a.g", "a.g", "a.k % 3", "upper(a.g)", "a.f", "a.v"]
BUCKETS = [
    *(f"date_trunc('{unit}', {TIME})" for unit in ["hour", "day", "day", "week", "month", "year"]),
    *[f"{TIME}::DATE", f"year({TIME})", f"dayname({TIME})", f"time_bucket(INTERVAL 6 HOUR, {TIME})"],
]
STORED = ["count(*)", "count(a.v)", "sum(a.v)", "sum(a.k)", "count(a.k)", "sum(a.f)", "min(a.v)", "max(a.g)"]
OTHER_AGGREGATES = [
    *["avg(a.v)", "avg(a.k)", "count(a.g)", "count(DISTINCT a.g)", "median(a.k)", "max(a.k)", "sum(a.k * 2)"],
    *["sum(a.v) FILTER (a.g = 'a')", "count(*) FILTER (a.k > 3)", "sum(a.v) / count(*)", "bool_or(a.k > 4)"],
]


@dataclass(frozen=True)
class Select:
    source: list[str]
    filters: list[str]
    groups: list[str]
    aggregates: list[str]
    further_join: str = ""
    having: str = ""

    def sql(self, chance: random.Random) -> str:
        columns = [f"{column} AS c{place}" for place, column in enumerate(self.groups + self.aggregates)]
        text = f"SELECT {', '.join(columns)} FROM {chance.choice(self.source)}{self.further_join}"
        if self.filters:
            text += f" WHERE {' AND '.join(self.filters)}"
        return f"{text} GROUP BY ALL{self.having}" if self.aggregates else text


def some(chance: random.Random, items: list[str], least: int, most: int) -> list[str]:
    return chance.sample(items, min(chance.randint(least, most), len(items)))


def random_view(chance: random.Random) -> Select:
    source, filters = chance.choice(SOURCES), some(chance, FILTERS, 0, 1)
    if chance.random() < 0.15:
        return Select(source, filters, ["a.k", "a.g", "a.v", "a.f"], [])
    groups = some(chance, GROUPS, 0, 3) + some(chance, BUCKETS, 0, 1)
    aggregates = some(chance, STORED, 5, 8) + some(chance, OTHER_AGGREGATES, 0, 2)
    return Select(source, filters, groups, aggregates, having=" HAVING count(*) > 1" * (chance.random() < 0.1))


def query_near(chance: random.Random, view: Select) -> Select:
    """Each part is the view's more often than not."""
    query = replace(view, aggregates=some(chance, view.aggregates or STORED, 1, 2))
    changes: list[Callable[[], Select]] = [
        lambda: replace(query, groups=some(chance, view.groups, 0, 1)),
        lambda: replace(query, groups=some(chance, view.groups, 0, 1) + some(chance, GROUPS + BUCKETS, 1, 1)),
        lambda: replace(query, filters=view.filters + some(chance, FILTERS, 1, 1)),
        lambda: replace(query, filters=some(chance, FILTERS, 0, 1)),
        lambda: replace(query, aggregates=some(chance, STORED + OTHER_AGGREGATES, 1, 2)),
        lambda: replace(query, further_join=FURTHER_JOIN, groups=["n.name"]),
        lambda: replace(query, having=chance.choice(["", " HAVING count(*) > 2", " HAVING count(*) > 0"])),
    ]
    for change in chance.sample(changes, chance.randint(0, 2)):
        query = change()
    return query


def answer(connection: DuckDBPyConnection, sql: str) -> tuple[list[tuple[str, str]], Counter[str]]:
    result = connection.execute(sql)
    return [(name, str(kind)) for name, kind, *_ in result.description], Counter(map(repr, result.fetchall()))


class RandomRewrites:
    """One lake, one DuckDB file, and the same tables in a DuckDB that has neither Stoker nor DuckLake."""

    def __init__(self, directory: Path, lake: Lake, seed: int) -> None:
        self.chance = random.Random(seed)
        self.stoker = connect(directory / "home.duckdb", lake.attach_sql(inlining=True, direct=True))
        self.plain = connect(":memory:", "ATTACH ':memory:' AS lake; ATTACH ':memory:' AS home", stoker=False)
        self.views: dict[str, Select | str] = {}
        # Of the queries: "fresh" or "behind" where a view answered, and else "tables".
        self.outcomes: Counter[str] = Counter()
        for table in [*LAKE_TABLES, NATIVE_TABLE]:
            self.write(f"CREATE TABLE {table} ({COLUMNS})")
            self.write(f"INSERT INTO {table} {random_rows(self.chance, 150)}")

    def close(self) -> None:
        self.plain.close()
        self.stoker.close()

    def write(self, sql: str) -> None:
        self.plain.execute(sql)
        self.stoker.execute(sql)

    def add_view(self) -> None:
        """Of any shape at times, and then only the same query is near it."""
        view = random_query(self.chance, LAKE_TABLES, 1) if self.chance.random() < 0.25 else random_view(self.chance)
        name = f"{self.chance.choice(['lake', 'lake', 'home'])}.v{len(self.views)}"
        self.views[name] = view
        query = view if isinstance(view, str) else view.sql(self.chance)
        clause = self.chance.choice(["MANUAL", "MANUAL", "ON COMMIT", "INCREMENTAL MANUAL"])
        self.stoker.execute(f"CREATE MATERIALIZED VIEW {name} REFRESH {clause} AS {query}")

    def change_something(self) -> None:
        table = self.chance.choice([*LAKE_TABLES, NATIVE_TABLE])
        luck = self.chance.random()
        if luck < 0.35:
            self.write(f"INSERT INTO {table} {random_rows(self.chance, self.chance.choice([2, 12]))}")
        elif luck < 0.6:
            self.write(random_write(self.chance, table))
        elif luck < 0.7:
            self.stoker.execute(self.chance.choice(MAINTENANCE))
        else:
            for name in some(self.chance, list(self.views), 3, 8):
                self.stoker.execute(f"REFRESH MATERIALIZED VIEW {name}")

    def hits(self) -> int:
        return int(value(self.stoker, "SELECT sum(rewrite_hits) FROM system.view_refreshes"))

    def check_query(self) -> None:
        view = self.chance.choice(list(self.views.values()))
        if isinstance(view, str):
            query = f"FROM ({view}) WHERE {self.chance.choice(['true', 'k > 2'])}"
        else:
            query = query_near(self.chance, view).sql(self.chance)
        query = self.chance.choice(["{}", "{}", "WITH q AS ({}) FROM q", "FROM ({}) ORDER BY ALL LIMIT 9"]).format(
            query
        )
        before = self.hits()
        expected, given = answer(self.plain, query), answer(self.stoker, query)
        verdicts = rows(self.stoker, f"EXPLAIN REWRITE {query}")
        if expected != given:
            raise AssertionError(f"{query}\nexpected {expected}\ngiven {given}\n{verdicts}\n{self.views}")
        is_behind = any(used and "behind" in reason for _, used, reason in verdicts)
        self.outcomes["tables" if self.hits() == before else "behind" if is_behind else "fresh"] += 1

    def run(self, views: int, rounds: int, queries: int) -> None:
        for _ in range(views):
            self.add_view()
        for _ in range(rounds):
            for _ in range(queries):
                self.check_query()
            self.change_something()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        print(f"seed {seed}", flush=True)
        with tempfile.TemporaryDirectory(prefix="stoker-soak-") as name:
            directory = Path(name)
            with closing(RandomRewrites(directory, Lake.create("duckdb", directory / "lake"), seed)) as test:
                test.run(views=6, rounds=10, queries=10)
                outcomes += test.outcomes
    print(dict(outcomes))


if __name__ == "__main__":
    main()
