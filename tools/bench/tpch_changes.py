"""TPC-H's queries, and changes to its orders with their lines."""

from duckdb import DuckDBPyConnection

from tools.servers.clients import rows

KEYS = {"orders": "o_orderkey", "lineitem": "l_orderkey"}


def queries(connection: DuckDBPyConnection) -> dict[int, str]:
    """By number. The connection must have loaded the extension `tpch`."""
    return {number: text.strip().rstrip(";") for number, text in rows(connection, "FROM tpch_queries()")}


def copy_orders(first_key: int, last_key: int, shift: int) -> str:
    """Inserts those orders again, under keys that are greater by `shift`."""
    return "; ".join(
        f"INSERT INTO {table} SELECT * REPLACE ({key} + {shift} AS {key}) FROM {table} "
        f"WHERE {key} BETWEEN {first_key} AND {last_key}"
        for table, key in KEYS.items()
    )


def delete_orders(test_of_key: str) -> str:
    return "; ".join(f"DELETE FROM {table} WHERE {key} {test_of_key}" for table, key in KEYS.items())
