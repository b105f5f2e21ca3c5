"""Fixtures for the system tests. A server starts when a test first needs it; each test has its own bucket and lakes."""

import itertools
from contextlib import ExitStack, closing

import pytest

from tools.servers import clients
from tools.servers.lake import CATALOG_KINDS, Lake
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore
from tools.servers.postgres import Postgres


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps tests away from the user's own secrets, history and cache."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))


@pytest.fixture(scope="session")
def minio():
    with closing(Minio()) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """Running, even if the last test left it stopped."""
    postgres_server.start()
    return postgres_server


@pytest.fixture
def s3(minio, cleanup):
    """An empty bucket, behind a proxy that has counted nothing yet."""
    store = cleanup.servers.enter_context(closing(ObjectStore(minio)))
    yield store
    store.heal()


class Cleanup:
    def __init__(self):
        self.servers = ExitStack()
        self.clients = ExitStack()


@pytest.fixture
def cleanup():
    """Closes clients before the proxy that they use, in whatever order a test names its fixtures."""
    stacks = Cleanup()
    with stacks.servers, stacks.clients:
        yield stacks


@pytest.fixture(params=CATALOG_KINDS)
def catalog_kind(request):
    """Repeats a test for each kind of DuckLake catalog."""
    return request.param


@pytest.fixture
def make_lake(request, tmp_path):
    """`make_lake(kind, remote=True)` gives a new Lake, whose files are in `s3` or else on the local disk."""
    numbers = itertools.count(1)

    def make(kind="duckdb", *, remote=True):
        store = request.getfixturevalue("s3") if remote else None
        server = request.getfixturevalue("postgres") if kind == "postgres" else None
        return Lake.create(kind, tmp_path / f"lake{next(numbers)}", store, server)

    return make


@pytest.fixture
def connect(cleanup):
    """`clients.connect`, with the connection closed after the test."""
    return lambda *arguments, **options: cleanup.clients.enter_context(clients.connect(*arguments, **options))


@pytest.fixture
def start_node(cleanup):
    """`clients.Node`, with the process ended after the test."""
    return lambda *arguments, **options: cleanup.clients.enter_context(clients.Node(*arguments, **options))
