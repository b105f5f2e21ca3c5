"""The tables of the model, and the queries that its views are made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

# In every table `id` is unique, `k` is below 6, and all but `id` are sometimes NULL. A column `extra` comes and goes.
COLUMNS = "id BIGINT, k INTEGER, v INTEGER, s VARCHAR"
LAKE_TABLES = ("lake.a", "lake.b")
# `side` is an alias that names one of two files.
NATIVE_TABLES = ("home.a", "home.b", "side.a")


@dataclass(frozen=True)
class Query:
    text: str
    # What goes between REFRESH and the trigger.
    method: str = ""


# It is given the tables that may be read. Its query must give one bag of rows however it is run.
QueryGenerator = Callable[[Random, Sequence[str]], Query]


def simple_query(random: Random, tables: Sequence[str]) -> Query:
    one, other = random.choice(tables), random.choice(tables)
    texts = [
        f"SELECT * FROM {one}",
        f"SELECT id, v, s FROM {one} WHERE k < 3",
        f"SELECT count(*) AS n, sum(v) AS total FROM {one}",
        f"SELECT k, count(v) AS n, min(v) AS least, max(id) AS newest FROM {one} GROUP BY k",
        f"SELECT x.k, count(*) AS n, sum(y.v) AS total FROM {one} x JOIN {other} y ON x.k = y.k GROUP BY x.k",
        f"SELECT id, v FROM {one} UNION ALL SELECT id, -v FROM {other}",
    ]
    # By default, tables as small as these are refreshed in full.
    return Query(random.choice(texts), random.choice(["", "INCREMENTAL", "INCREMENTAL"]))


def indirect_query(random: Random, tables: Sequence[str]) -> Query:
    """Its result depends on a plain view, a macro or a setting too."""
    table = random.choice(tables)
    database = "home" if "home.a" in tables and random.random() < 0.5 else "lake"
    texts = [
        f"SELECT k, count(*) AS n FROM {database}.chosen GROUP BY k",
        f"SELECT sum({database}.scaled(v)) AS total FROM {table}",
        f"SELECT count(*) AS n, sum(v) AS total FROM {database}.picked()",
        f"SELECT count(*) FILTER (s = 'a') AS n, count(DISTINCT s) AS kinds FROM {table}",
        f"SELECT k, sum(v / 2)::DOUBLE AS halves FROM {table} GROUP BY k",
        f"SELECT id, v FROM {table} ORDER BY v, id LIMIT 5",
    ]
    return Query(random.choice(texts))


def digest_query(table: str) -> str:
    """One row, which changes whenever the table's rows do."""
    text = "string_agg(concat(id, ',', k, ',', v, ',', s), ';' ORDER BY id)"
    return f"SELECT count(*) AS n, md5(coalesce({text}, '')) AS digest FROM {table}"
