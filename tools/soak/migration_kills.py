"""Kills the first processes that open what format 1 stored, at seeded moments, and checks what a last one finds."""

import contextlib
import random
import shutil
import time
from pathlib import Path

from tools.servers.clients import EXTENSION, REPOSITORY, Node, Rows, connect, rows

STORED = REPOSITORY / "tests/stored/format-1"
STORE = "store.duckdb"
SETUP = "SET TimeZone = 'UTC'; ATTACH 'ducklake:lake.ducklake' AS lake"
MIGRATE = f"LOAD '{EXTENSION}'; {SETUP}"
WAIT = "SYSTEM WAIT VIEW grand_total"
KILLS_OF_ONE_COPY = 2


def view_rows() -> list[Rows]:
    with connect(STORE, SETUP, stoker=False) as plain:
        return [rows(plain, f"FROM {view} ORDER BY ALL") for view in ("lake.revenue", "lake.history", "grand_total")]


def migrate(kill_after_s: float | None) -> float:
    """Gives the time that it ran for."""
    node = Node(STORE, stoker=False)
    start = time.monotonic()
    try:
        node.send(MIGRATE)
        node.send(WAIT)
        if kill_after_s is None:
            node.receive()
            node.receive()
        else:
            time.sleep(kill_after_s)
        return time.monotonic() - start
    finally:
        node.kill()


def run(directory: Path, kills: int, seed: int) -> None:
    chance = random.Random(seed)
    duration_s = None
    # The first copy is migrated undisturbed, to time that.
    for number in range(kills // KILLS_OF_ONE_COPY + 1):
        copy = directory / f"format-1-copy-{number}"
        shutil.unpack_archive(STORED / "files.tar.xz", copy, filter="data")
        with contextlib.chdir(copy):
            before = view_rows()
            for _ in range(KILLS_OF_ONE_COPY if duration_s else 0):
                migrate(chance.random() * (duration_s or 0))
                assert view_rows() == before, f"a kill has changed the views of copy {number}"
            duration_s = duration_s or migrate(None)
            with connect(STORE, SETUP, WAIT) as stored:
                script = "".join(f"{statement}\n" for (statement,) in rows(stored, "SHOW CREATE ALL"))
            assert script == (STORED / "definitions.sql").read_text(), f"copy {number} has other definitions"
            assert view_rows() == before, f"the migration has changed the views of copy {number}"
        shutil.rmtree(copy)
    print(f"{kills} kills in a migration", flush=True)
