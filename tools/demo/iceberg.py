"""Has pyiceberg load a table, and shows the load being warmed and reaching a view."""

import sys
import time
from contextlib import closing

from tools.demo.stage import heading, measure, slow_store
from tools.servers.clients import Node
from tools.servers.formats import IcebergCatalog, IcebergTable, sales
from tools.servers.iceberg_catalog import IcebergServer
from tools.servers.processes import wait_until

LOAD_ROWS = 20_000
LOADS = 20
TOTALS = "SELECT shop, count(*) AS n, sum(amount) AS total FROM ice.shop.sales GROUP BY shop"
DETAIL = "SELECT count(DISTINCT amount), max(id) FROM ice.shop.sales"
SETUP = [
    "WARM UP JOB loads COMPUTE GROUP default ON TABLES (INCLUDE 'ice.shop.*')\n"
    "    PROPERTIES ('sync_mode' = 'event_driven')",
    f"CREATE MATERIALIZED VIEW totals REFRESH ON COMMIT AS\n    {TOTALS}",
    "WAIT WARM UP JOB",
]


def main() -> None:
    with (
        slow_store() as (store, directory),
        closing(IcebergServer(store.minio)) as server,
        closing(IcebergCatalog(server, store)) as catalog,
    ):
        heading(f"pyiceberg has made {LOADS} loads. Stoker follows the table")
        table = IcebergTable(catalog)
        for number in range(LOADS):
            table.append(sales(number * LOAD_ROWS, LOAD_ROWS))
        with Node(directory / "demo.duckdb", table.attach_sql()) as stoker:
            for statement in SETUP:
                print(f"{statement};", flush=True)
                stoker.rows(statement)

            heading("pyiceberg loads again, and tells nobody")
            table.append(sales(LOADS * LOAD_ROWS, LOAD_ROWS))
            committed = time.perf_counter()
            wait_until(lambda: stoker.value("SELECT sum(n) FROM totals") == (LOADS + 1) * LOAD_ROWS, "the view")
            [(method, read_rows)] = stoker.rows("SELECT last_method, read_rows FROM system.view_refreshes")
            print(f"The view has it after {time.perf_counter() - committed:.1f} s: {method}, {read_rows:,} rows read.")
            stoker.rows("WAIT WARM UP JOB")

            heading("A query that no view answers")
            warm = measure("Stoker, warmed", stoker, DETAIL, store)
            with Node(":memory:", table.attach_sql(), stoker=False) as stock:
                if measure("Stock DuckDB", stock, DETAIL, store) != warm:
                    sys.exit("The answers differ.")


if __name__ == "__main__":
    main()
