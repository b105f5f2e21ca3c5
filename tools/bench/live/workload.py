"""The rows, views and queries, in SQL that DuckDB and ClickHouse both take, and the pace at which they come."""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

COMMIT_ROWS = 5000
COMMIT_INTERVAL_S = 1.0
DASHBOARD_INTERVAL_S = 0.25
LOOKUP_INTERVAL_S = 0.02
DAYS = 90
# A prime, so that the keys are distinct and unsorted.
KEY_MODULUS = 4_294_967_311
KEY_FACTOR = 48_271_013

NEWEST = "FROM events QUALIFY row_number() OVER (PARTITION BY id ORDER BY seq DESC) = 1"
AGGREGATES = {"by_day": "day, region", "by_shop": "shop, region", "by_product": "product"}
# Each names the aggregate that can answer it, for ClickHouse, whose queries have to.
DASHBOARDS = [
    ("by_day", "SELECT {total}, {count} FROM {table}"),
    ("by_day", "SELECT day, {total} FROM {table} GROUP BY day ORDER BY day"),
    ("by_day", "SELECT region, {count} FROM {table} GROUP BY region ORDER BY region"),
    ("by_day", "SELECT region, {total} FROM {table} WHERE day >= 83 GROUP BY region ORDER BY region"),
    ("by_day", "SELECT day, {count} FROM {table} WHERE region = 3 GROUP BY day ORDER BY day"),
    ("by_day", "SELECT day % 7 AS weekday, {total} FROM {table} GROUP BY weekday ORDER BY weekday"),
    ("by_shop", "SELECT shop, {total} AS revenue FROM {table} GROUP BY shop ORDER BY revenue DESC, shop LIMIT 10"),
    ("by_shop", "SELECT region, {total}, {count} FROM {table} WHERE shop = 17 GROUP BY region ORDER BY region"),
    ("by_shop", "SELECT shop, {count} FROM {table} WHERE region IN (1, 2) GROUP BY shop ORDER BY shop"),
    (
        "by_product",
        "SELECT product, {total} AS sold FROM {table} GROUP BY product ORDER BY sold DESC, product LIMIT 20",
    ),
    ("by_product", "SELECT {total} FROM {table} WHERE product BETWEEN 100 AND 199"),
    ("by_product", "SELECT product % 10 AS kind, {count} FROM {table} GROUP BY kind ORDER BY kind"),
]
BASE_DASHBOARDS = [query.format(table="events", total="sum(amount)", count="count(*)") for _, query in DASHBOARDS]
LOOKUP = "SELECT seq, day, amount FROM events WHERE id = {} ORDER BY seq"


def events_sql(numbers: str, loaded_rows: int) -> str:
    """`numbers` gives the column seq. One row in 50 updates an earlier key, and one in 20 is up to a week late."""
    origin = "CASE WHEN seq % 50 = 0 THEN seq * 7919 % 1000003 ELSE seq END"
    day = f"floor(seq * {DAYS} / {loaded_rows}) - CASE WHEN seq % 20 = 1 THEN seq % 7 ELSE 0 END"
    keyed = f"SELECT seq, CAST({origin} * {KEY_FACTOR} % {KEY_MODULUS} AS BIGINT) AS id FROM ({numbers})"
    values = {"day": day, "shop": "id % 199", "product": "id % 1009", "region": "id % 8", "amount": "(id + seq) % 997"}
    columns = ", ".join(f"CAST({value} AS INTEGER) AS {name}" for name, value in values.items())
    return f"SELECT id, seq, {columns} FROM ({keyed})"


def paced(interval_s: float, duration_s: float) -> Iterator[int]:
    """Counts, at most once in each interval. A side that is too slow for that pace does less, and builds no backlog."""
    end, number = time.monotonic() + duration_s, 0
    while (start := time.monotonic()) < end:
        yield number
        number += 1
        time.sleep(max(start + interval_s - time.monotonic(), 0))


@dataclass
class Reading:
    dashboards_s: list[float] = field(default_factory=list)
    lookups_s: list[float] = field(default_factory=list)


Run = Callable[[str], Any]


def read(dashboard: Run, lookup: Run, queries: list[str], loaded_rows: int, duration_s: float) -> Reading:
    """Runs the dashboards in turn on one thread, and lookups of random keys on another."""
    chance = random.Random(1)

    def times(run: Run, interval_s: float, query_of: Callable[[int], str]) -> list[float]:
        times_s = []
        for number in paced(interval_s, duration_s):
            start = time.perf_counter()
            run(query_of(number))
            times_s.append(time.perf_counter() - start)
        return times_s

    def random_lookup(_: int) -> str:
        return LOOKUP.format(chance.randrange(loaded_rows) * KEY_FACTOR % KEY_MODULUS)

    with ThreadPoolExecutor() as threads:
        lookups = threads.submit(times, lookup, LOOKUP_INTERVAL_S, random_lookup)
        return Reading(times(dashboard, DASHBOARD_INTERVAL_S, lambda n: queries[n % len(queries)]), lookups.result())
