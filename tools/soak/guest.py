"""Runs ordinary work on MinIO with Stoker loaded and busy, and without it. The results and the errors must be equal."""

import argparse
import re
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import duckdb

from tools.servers.clients import Node, Rows
from tools.servers.lake import CATALOG_KINDS, Lake
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore
from tools.servers.postgres import Postgres
from tools.soak.guest_work import ATTACH_SIDE, GuestWork
from tools.soak.model.views import check_equal

VIEWS = {
    "lake.totals": "SELECT k, count(*) AS n, sum(v) AS total FROM lake.a GROUP BY k",
    "lake.pairs": "SELECT k, count(*) AS n FROM lake.a JOIN lake.b USING (k) GROUP BY k",
    "lake.mirror": "SELECT id, v FROM lake.b",
    "home.newest": "SELECT max(id) AS id FROM (SELECT id FROM lake.b UNION ALL SELECT id FROM home.a)",
    "side.size": "SELECT count(*) AS n FROM side.a",
}
BUSY = [
    *(f"CREATE MATERIALIZED VIEW {name} REFRESH ON COMMIT AS {query}" for name, query in VIEWS.items()),
    "WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*') PROPERTIES ('sync_mode' = 'event_driven')",
    "CREATE LOOKUP INDEX ON lake.a (id) WITH ('lookup.cache' = 'FULL')",
]
SIGNS_OF_WORK = [
    "SELECT min(refreshes) > 1 FROM system.view_refreshes",
    "SELECT warmed_bytes > 0 AND hit_bytes > 0 FROM system.compute_groups WHERE name = 'default'",
    "SELECT count(*) > 0 FROM system.execution_history WHERE pool = 'lookup' AND outcome = 'success'",
]
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Side:
    def __init__(self, folder: Path, lake: Lake, *, stoker: bool) -> None:
        assert lake.store
        store, attach_lake = lake.store, lake.attach_sql(inlining=True)
        self._places = {"attach_lake": attach_lake, "bucket": store.url, "folder": str(folder)}
        self._own_names = [store.bucket, store.endpoint, str(folder)]
        setup = (attach_lake, ATTACH_SIDE.format(**self._places))
        self.node = Node(folder / "home.duckdb", *setup, stoker=stoker)

    def send(self, sql: str) -> None:
        self.node.send(sql.format(**self._places))

    def receive(self) -> Rows | str:
        """The rows, or the error without the names that are this side's own."""
        try:
            return self.node.receive()
        except duckdb.Error as error:
            text = f"{type(error).__name__}: {error}"
            for name in self._own_names:
                text = text.replace(name, "*")
            # The position under a quoted statement depends on the length of those names.
            return UUID.sub("*", text).partition("\n\nLINE ")[0]


def compare(stoker: Side, plain: Side, sql: str) -> str:
    """Says whether it gave `rows` or an `error`."""
    for side in (stoker, plain):
        side.send(sql)
    found, expected = stoker.receive(), plain.receive()
    if isinstance(found, str) or isinstance(expected, str):
        assert found == expected, f"{sql}\nWith Stoker: {str(found)[:1000]}\nWithout: {str(expected)[:1000]}"
        return "error"
    if not sql.startswith("CALL"):
        check_equal(sql, found, expected)
    return "rows"


def run(directory: Path, kind: str, minio: Minio, postgres: Postgres | None, seed: int, rounds: int) -> Counter[str]:
    """Returns how many statements gave rows, and how many an error. A failure prints all that came before it."""
    work = GuestWork(seed)
    outcomes: Counter[str] = Counter()
    script = []
    with ExitStack() as stack:

        def open_side(folder: Path, *, stoker: bool) -> Side:
            store = stack.enter_context(closing(ObjectStore(minio)))
            side = Side(folder, Lake.create(kind, folder / "lake", store, postgres), stoker=stoker)
            stack.enter_context(side.node)
            return side

        stoker, plain = open_side(directory / "stoker", stoker=True), open_side(directory / "plain", stoker=False)
        try:
            for sql in work.opening():
                assert compare(stoker, plain, sql) == "rows"
            for sql in BUSY:
                stoker.node.rows(sql)
            for _ in range(rounds):
                for sql in work.round():
                    script.append(f"{sql};")
                    outcomes[compare(stoker, plain, sql)] += 1
                stoker.node.rows("SYSTEM WAIT VIEWS; WAIT WARM UP JOB; SYSTEM WAIT LOOKUP INDEX ON lake.a")
                for name, query in VIEWS.items():
                    check_equal(name, stoker.node.rows(f"FROM {name}"), plain.node.rows(query))
            for sql in SIGNS_OF_WORK:
                assert stoker.node.value(sql), f"Stoker was not busy: {sql}"
        except BaseException:
            print(f"-- Catalog {kind}, seed {seed}:", *script, sep="\n")
            for side in (stoker, plain):
                side.node.kill()
            raise
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.soak.guest", description=__doc__)
    parser.add_argument("--catalogs", nargs="+", choices=CATALOG_KINDS, default=CATALOG_KINDS)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root, closing(Minio()) as minio, closing(Postgres()) as postgres:
        postgres.start()
        for kind in arguments.catalogs if arguments.rounds > 0 else []:
            outcomes = run(Path(root, kind), kind, minio, postgres, arguments.seed, arguments.rounds)
            print(f"{kind}: {outcomes['rows']} equal results, {outcomes['error']} equal errors", flush=True)


if __name__ == "__main__":
    main()
