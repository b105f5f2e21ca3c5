"""Random queries from every operator that a view maintains, and random writes to the tables that they read.

Every table and every query has the same four columns, so that any operator can be put over any other. Each query has
just one right answer: its floats are quarters, whose sums are exact, and its orders break all ties.
"""

import random
from collections.abc import Callable, Sequence

from tools.soak.model.queries import Query, simple_query

COLUMNS = "k INTEGER, g VARCHAR, v DECIMAL(18, 2), f DOUBLE"

# In these, {a} and {b} are inputs.
ROW_BY_ROW = [
    "SELECT * FROM {a} WHERE {predicate}",
    "SELECT k % 5 AS k, upper(g) AS g, v + 1 AS v, -f AS f FROM {a}",
    "SELECT coalesce(k, 0) AS k, CASE WHEN v > 0 THEN g END AS g, v, f FROM {a} WHERE {predicate}",
    "SELECT unnest([k, k + 1]) AS k, g, v, f FROM {a}",
    "SELECT u.n AS k, g, v, f FROM {a} a, unnest([a.k, 3, NULL]) u(n)",
    "SELECT r.n AS k, g, v, f FROM {a} a, range(a.k % 3) r(n)",
    "SELECT a.k, n.g, a.v, a.f FROM {a} a JOIN (VALUES (1, 'x'), (2, 'y'), (2, NULL)) n(k, g) ON a.k % 3 = n.k",
]
SET_OPERATIONS = [
    f"(FROM {{a}}) {operation} (FROM {{b}})"
    for operation in ["UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL"]
]
JOINS = [
    "SELECT coalesce(a.k, b.k) AS k, b.g, a.v, b.f FROM {a} a {join} JOIN {b} b ON {condition}",
    "SELECT b.k, a.g, b.v, a.f FROM {a} a {join} JOIN {b} b ON {condition}",
    "SELECT a.k, c.g, b.v, c.f FROM {a} a, {table} c, {b} b WHERE a.k = b.k AND b.g = c.g AND c.k < 4",
    "SELECT a.* FROM {a} a SEMI JOIN {b} b ON {condition}",
    "SELECT a.* FROM {a} a ANTI JOIN {b} b ON {condition}",
    "SELECT a.k, a.g, b.v, a.f FROM {a} a ASOF {asof} JOIN (SELECT g, k, max(v) AS v FROM {b} GROUP BY ALL) b "
    "ON a.g = b.g AND a.k >= b.k",
    "SELECT a.k, a.g, b.v, a.f FROM {a} a ASOF {asof} JOIN (SELECT k, min(v) AS v FROM {b} GROUP BY k) b ON a.k < b.k",
]
GROUPINGS = [
    "SELECT k, {text} AS g, {number} AS v, {real} AS f FROM {a} GROUP BY k",
    "SELECT {count} AS k, g, {number} AS v, {real} AS f FROM {a} GROUP BY g HAVING count(*) > 1",
    "SELECT k % 3 AS k, g, {number} AS v, {real} AS f FROM {a} GROUP BY k % 3, g",
    "SELECT {count} AS k, {text} AS g, {number} AS v, {real} AS f FROM {a}",
    "SELECT k, 'x' AS g, count(DISTINCT g) AS v, 0 AS f FROM {a} GROUP BY k",
    "SELECT k, g, {number} AS v, grouping(k, g) AS f FROM {a} GROUP BY {sets}",
    "SELECT DISTINCT k, g, sign(v) AS v, 0 AS f FROM {a}",
    "SELECT DISTINCT ON (k) * FROM {a} ORDER BY k, g, v, f",
]
WINDOWS = [
    "SELECT * FROM {a} QUALIFY row_number() OVER (PARTITION BY {partition} ORDER BY v DESC, f, g, k) <= 1",
    "SELECT k, g, sum(v) OVER (PARTITION BY {partition} ORDER BY f) AS v, f FROM {a}",
    "SELECT rank() OVER (PARTITION BY g ORDER BY v) AS k, g, v, max(f) OVER (PARTITION BY g, k) AS f FROM {a}",
    "SELECT k, g, lag(v) OVER (PARTITION BY {partition} ORDER BY k, g, v, f) AS v, f FROM {a}",
    "SELECT dense_rank() OVER (ORDER BY k) AS k, g, v, f FROM {a}",
    "SELECT * FROM {a} ORDER BY v DESC, k, g, f LIMIT 7",
    "SELECT * FROM {a} ORDER BY ALL LIMIT 5 OFFSET 2",
]
SUBQUERIES = [
    "SELECT * FROM {a} a WHERE {negation} EXISTS (FROM {b} b WHERE {condition})",
    "SELECT * FROM {a} a WHERE k {negation} IN (SELECT k FROM {b} WHERE {predicate})",
    "SELECT * FROM {a} a WHERE k {negation} IN (SELECT k FROM {b} b WHERE a.g = b.g)",
    "SELECT * FROM {a} a WHERE v > ANY (SELECT v FROM {b} b WHERE a.k = b.k) OR k = 1",
    "SELECT k, (k IN (SELECT k FROM {b}))::VARCHAR AS g, v, f FROM {a} a",
    "SELECT k, (EXISTS (FROM {b} b WHERE {condition}))::VARCHAR AS g, v, f FROM {a} a",
    "SELECT k, g, (SELECT {number} FROM {b} b WHERE {condition}) AS v, f FROM {a} a",
    "SELECT (SELECT count(*) FROM {b} b WHERE a.k = b.k) AS k, g, v, f FROM {a} a",
    "SELECT * FROM {a} a WHERE v >= (SELECT avg(v) FROM {b})",
    "SELECT a.k, b.g, b.v, a.f FROM {a} a, LATERAL (FROM {b} b WHERE a.k = b.k ORDER BY ALL LIMIT 2) b",
    "WITH c AS (FROM {a}) SELECT x.k, y.g, x.v, y.f FROM c x JOIN c y ON x.k = y.k + 1",
    "WITH c AS (SELECT k, g, sum(v) AS v, sum(f) AS f FROM {a} GROUP BY ALL) FROM c WHERE f = (SELECT max(f) FROM c)",
]
FAMILIES = [ROW_BY_ROW, SET_OPERATIONS, JOINS, JOINS, GROUPINGS, GROUPINGS, WINDOWS, SUBQUERIES, SUBQUERIES]

PARTS = {
    "predicate": ["k > 2", "g <> 'b'", "v IS NOT NULL", "f < 1 OR k IS NULL", "k IN (1, 2, 5)", "v BETWEEN -2 AND 2"],
    "join": ["INNER", "INNER", "LEFT", "RIGHT", "FULL"],
    "asof": ["", "LEFT"],
    "condition": [
        "a.k = b.k",
        "a.k = b.k",
        "a.k = b.k AND a.g = b.g",
        "a.k IS NOT DISTINCT FROM b.k",
        "a.k = b.k AND a.v < b.v",
        "a.k = b.k + 1 AND b.g <> 'a'",
        "a.k = b.k AND a.v + b.v > 0",
        "a.k > b.k + 7",
    ],
    "negation": ["", "NOT"],
    "partition": ["k", "g", "k, g", "k % 2"],
    "sets": ["ROLLUP (k, g)", "CUBE (k, g)", "GROUPING SETS ((k), (k, g))", "GROUPING SETS ((k), (g), ())"],
    "count": ["count(*)", "count(v)", "count(*) FILTER (k > 3)", "count(DISTINCT k)", "max(k)"],
    "text": ["min(g)", "max(g)", "'all'", "bool_or(v > 0)::VARCHAR", "left(string_agg(g, '' ORDER BY g), 3)"],
    "number": ["sum(v)", "sum(v)", "sum(k) FILTER (v > 0)", "min(v)", "avg(k)", "count(g)", "median(k)"],
    "real": ["sum(f)", "max(f)", "floor(avg(f) * 4) / 4", "count(f)", "sum(DISTINCT f)"],
}


class Choices(dict[str, str]):
    """Fills each blank of a template when it is first asked for."""

    def __init__(self, choose: Callable[[str], str]) -> None:
        super().__init__()
        self.choose = choose

    def __missing__(self, blank: str) -> str:
        return self.setdefault(blank, self.choose(blank))


def random_query(chance: random.Random, tables: Sequence[str], depth: int = 2) -> str:
    """A SELECT of at most `depth` layers over the tables, which must have COLUMNS. So does its result."""

    def choose(blank: str) -> str:
        if blank in PARTS:
            return chance.choice(PARTS[blank])
        if blank == "table" or depth == 1 or chance.random() < (0.2 if blank == "a" else 0.5):
            return chance.choice(tables)
        return f"({random_query(chance, tables, depth - 1)})"

    query = chance.choice(chance.choice(FAMILIES)).format_map(Choices(choose))
    # Adding 0 turns -0.0 into 0.0, of which a group may show either.
    return f"SELECT k::INTEGER AS k, g::VARCHAR AS g, v::DECIMAL(18, 2) AS v, f::DOUBLE + 0 AS f FROM ({query})"


def maintained_query(chance: random.Random, tables: Sequence[str]) -> Query:
    """An INCREMENTAL view for the model of `tools.soak.model`, whose tables have other columns."""
    columns = "k, chr(97 + id::INTEGER % 4) AS g, v::DECIMAL(18, 2) AS v, (id % 8)::DOUBLE * 0.25 AS f"
    query = random_query(chance, [f"(SELECT {columns} FROM {table})" for table in tables], depth=1)
    # The model may give a view a collation, under which these two are not maintained.
    if chance.random() < 0.3 or "EXCEPT" in query or "INTERSECT" in query:
        query = simple_query(chance, tables).text
    return Query(query, "INCREMENTAL")


def random_rows(chance: random.Random, count: int) -> str:
    """A VALUES list with few distinct values, so that keys meet and whole rows repeat, and with NULLs everywhere."""

    def cell(values: Sequence[object], kind: str) -> str:
        return f"({'NULL' if chance.random() < 0.1 else repr(chance.choice(values))})::{kind}"

    rows: list[str] = []
    while len(rows) < count:
        cells = [
            cell(range(10), "INTEGER"),
            cell("abcd", "VARCHAR"),
            cell([-5, -1.25, 0, 1, 2.5, 5], "DECIMAL(18, 2)"),
            cell([-2.0, 0.25, 0.5, 1.0, 3.75], "DOUBLE"),
        ]
        rows += [f"({', '.join(cells)})"] * chance.choice([1, 1, 1, 2])
    return f"VALUES {', '.join(rows)}"


def random_write(chance: random.Random, table: str) -> str:
    """One statement, of a size on either side of the limit up to which a lake inlines."""
    some = chance.choice(
        [f"k = {chance.randrange(10)}", "k IS NULL", f"k = {chance.randrange(10)} AND g = 'a'", "v = 5"]
    )
    return chance.choice(
        [
            f"INSERT INTO {table} {random_rows(chance, chance.choice([1, 3]))}",
            f"INSERT INTO {table} {random_rows(chance, chance.choice([5, 14]))}",
            f"DELETE FROM {table} WHERE {some}",
            f"UPDATE {table} SET {chance.choice(['v = -v', 'k = (k + 1) % 10', 'g = NULL', 'f = f + 1'])} WHERE {some}",
            f"MERGE INTO {table} t USING (SELECT DISTINCT ON (k) * FROM ({random_rows(chance, 2)}) n(k, g, v, f) "
            "ORDER BY ALL) n ON t.k = n.k WHEN MATCHED THEN UPDATE SET v = n.v WHEN NOT MATCHED THEN INSERT",
        ]
    )
