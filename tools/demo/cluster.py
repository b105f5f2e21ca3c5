"""A writer and two readers share PostgreSQL and a slow object store. The reader that refreshes a view is killed."""

import time
from contextlib import ExitStack, closing

from duckdb import DuckDBPyConnection

from tools.demo.stage import DELAY_MS, EXAMPLES, heading, measure, slow_store
from tools.servers.clients import Node, connect, value
from tools.servers.lake import Lake
from tools.servers.object_store import ObjectStore
from tools.servers.postgres import Postgres
from tools.servers.processes import wait_until

LOAD = "INSERT INTO lake.sales SELECT range, range % 100 FROM range(500_000)"
QUERY = "SELECT count(DISTINCT id), sum(amount) FROM lake.sales"
NODES = "SELECT node, role, compute_group, alive FROM system.compute_nodes ORDER BY role, node"
VIEW = "SELECT totals.*, node AS refreshed_by FROM lake.totals, system.view_refreshes"


def load(writer: DuckDBPyConnection) -> None:
    start = time.monotonic()
    for statement in (LOAD, "SYSTEM WAIT VIEW lake.totals", "WAIT WARM UP JOB"):
        print(f"{statement};", flush=True)
        writer.execute(statement)
    print(f"The view was fresh and the caches were warm after {time.monotonic() - start:.1f} s.")
    writer.sql(VIEW).show()


def read(readers: dict[str, Node], store: ObjectStore) -> None:
    for name, reader in readers.items():
        measure(f"a scan on {name}", reader, QUERY, store)


def main() -> None:
    heading(f"Starting PostgreSQL, and MinIO at {DELAY_MS} ms a request")
    with slow_store() as (store, directory), closing(Postgres()) as postgres, ExitStack() as clients:
        lake = Lake.create("postgres", directory / "lake", store, postgres)
        attach = [lake.attach_sql(), f"ATTACH '{postgres.create_database()}' AS shared (TYPE postgres)"]
        connect(":memory:", *attach, "CREATE TABLE lake.sales (id BIGINT, amount BIGINT)", stoker=False).close()

        def on_own_disk(name: str) -> list[str]:
            return [*attach, f"SET stoker_cache_directory = '{directory / name}'"]

        heading("Starting two readers, which run examples/cluster.sql, and a writer")
        script = (EXAMPLES / "cluster.sql").read_text()
        print(script)
        readers = {
            name: clients.enter_context(Node(":memory:", *on_own_disk(name), script))
            for name in ("reader 1", "reader 2")
        }
        writer = clients.enter_context(connect(":memory:", *on_own_disk("writer"), "SET stoker_store = 'shared'"))
        writer.sql(NODES).show()

        heading("The writer loads, and each reader warms its own cache")
        load(writer)
        read(readers, store)

        own_id = "SELECT DISTINCT node FROM system.compute_nodes WHERE is_local"
        names = {reader.value(own_id): name for name, reader in readers.items()}
        # The pool has no holder while it moves from one reader to the other.
        victim = names[wait_until(lambda: value(writer, "SELECT node FROM system.view_refreshes"), "the pool's holder")]
        heading(f"kill -9 {victim}, which holds the pool. The writer loads again, and waits for its lease to lapse")
        readers.pop(victim).kill()
        load(writer)
        read(readers, store)
        writer.sql(NODES).show()


if __name__ == "__main__":
    main()
