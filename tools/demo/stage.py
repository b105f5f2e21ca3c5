"""What the demos share: a slow object store, headings and timed queries."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tools.servers.clients import REPOSITORY, Node, Rows
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore

DELAY_MS = 30
EXAMPLES = REPOSITORY / "examples"


def heading(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m\n" if sys.stdout.isatty() else f"\n== {text}\n", flush=True)


@contextmanager
def slow_store() -> Iterator[tuple[ObjectStore, Path]]:
    """Gives a bucket and a directory, and removes both afterwards."""
    with (
        tempfile.TemporaryDirectory(prefix="stoker-demo-") as directory,
        closing(Minio()) as minio,
        closing(ObjectStore(minio, DELAY_MS)) as store,
    ):
        yield store, Path(directory)


def measure(label: str, node: Node, query: str, store: ObjectStore) -> Rows:
    """Prints what the query cost."""
    store.reset()
    start = time.perf_counter()
    result = node.rows(query)
    elapsed_ms = (time.perf_counter() - start) * 1000
    print(f"{label:<24}{elapsed_ms:7.0f} ms{len(store.requests()):6} requests", flush=True)
    return result
