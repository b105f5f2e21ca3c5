"""The table and the probes of the lookup benchmarks."""

from duckdb import DuckDBPyConnection

from tools.bench.harness import seconds
from tools.servers.clients import rows

PROBES = 48_000


def random_key(bound: int) -> str:
    return f"floor(random() * {bound})::INTEGER"


def orders(count: int, key: str) -> str:
    """A query for rows with that key, which may read `range`."""
    return f"""
        SELECT {key} AS order_id, right(hex(hash(random()) | {2**63}::UBIGINT), 10) AS product,
               right(hex(hash(random()) | {2**63}::UBIGINT), 5) AS shop, {random_key(10)} AS quantity,
               {random_key(1000)} AS price, epoch_ms({random_key(10**9)}) AS ordered_at,
               {random_key(10**6)} AS customer_id
        FROM range({count})"""


def join(table: str) -> str:
    """Reads every column of the rows that match."""
    return (
        "SELECT count(*), max(product), max(shop), sum(quantity), sum(price), max(ordered_at), sum(customer_id) "
        f"FROM probes p JOIN {table} o ON p.order_id = o.order_id"
    )


def lookup_join(table: str, hint: str = "") -> str:
    return join(f"{table} {hint} FOR SYSTEM_TIME AS OF proctime() AS")


def probe_ms(connection: DuckDBPyConnection, query: str, key_bound: int) -> float:
    """The whole statement, from parsing to its result. The probes are new each time, and made beforehand."""
    connection.execute(
        f"CREATE OR REPLACE TEMP TABLE probes AS SELECT {random_key(key_bound)} AS order_id FROM range({PROBES})"
    )
    return seconds(lambda: rows(connection, query)) * 1000
