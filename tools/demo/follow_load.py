"""Has a large view follow a small load, and shows what that cost beside a full refresh."""

import sys
import tempfile
from pathlib import Path

from tools.demo.stage import heading
from tools.servers.clients import connect, rows, value
from tools.servers.lake import Lake

EVENTS = 3_000_000
QUERY = "FROM events QUALIFY row_number() OVER (PARTITION BY id ORDER BY version DESC) = 1"
COSTS = "SELECT last_method, last_success_duration_ms, read_rows, written_rows FROM system.view_refreshes"


def events(first: int, end: int, version: int) -> str:
    return (
        f"SELECT range AS id, {version} AS version, hash(range, {version}) % 1000 AS amount FROM range({first}, {end})"
    )


def main() -> None:
    heading(f"A view keeps the newest row of each of {EVENTS:,} keys")
    with (
        tempfile.TemporaryDirectory(prefix="stoker-demo-") as directory,
        connect(":memory:", Lake.create("duckdb", Path(directory)).attach_sql(inlining=True), "USE lake") as lake,
    ):

        def show(sql: str) -> None:
            print(f"{sql};")
            rows(lake, f"{sql}; SYSTEM WAIT VIEWS")
            [(method, duration_ms, read_rows, written_rows)] = rows(lake, COSTS)
            print(
                f"    {method:<12}{duration_ms:6,} ms{read_rows:12,} rows read{written_rows:12,} written\n", flush=True
            )

        rows(lake, f"CREATE TABLE events AS {events(0, EVENTS, 1)}")
        show(f"CREATE MATERIALIZED VIEW newest REFRESH ON COMMIT AS\n    {QUERY}")
        show(f"INSERT INTO events {events(EVENTS - 100, EVENTS + 900, 2)}")
        digest = "SELECT (count(*), sum(hash(id, version, amount))) FROM newest"
        followed = value(lake, digest)
        show("REFRESH MATERIALIZED VIEW newest FORCE")
        if value(lake, digest) != followed:
            sys.exit("The two methods gave different rows.")
        print("Both methods gave the same rows.")


if __name__ == "__main__":
    main()
