"""One side of the comparison: its databases, and the processes that have them open."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from tools.servers.clients import Node, Rows, connect, rows
from tools.servers.lake import Lake
from tools.servers.postgres import Postgres

# What a process without Stoker must set, to flush safely while others commit.
OUTSIDER_SETTING = "SET ducklake_max_retry_count = 0; SET threads = 1"
OUTSIDER_TRIES = 20
DIAGNOSTICS = [
    "SELECT view, status, waiting_for, exception FROM system.view_refreshes",
    "SELECT error FROM system.compute_nodes WHERE is_local",
]


@dataclass(frozen=True)
class Backup:
    lake: Lake
    databases: Path


class Side:
    """Plain DuckDB, in this process."""

    def __init__(self, directory: Path, kind: str, postgres: Postgres | None) -> None:
        self.directory = directory
        self.lake = Lake.create(kind, directory / "lake", postgres=postgres)
        self.databases = directory / "databases"
        self.databases.mkdir()
        self.home = self.databases / "home.duckdb"
        # What a start runs beside attaching the lake, by topic.
        self.setup = {"side": self.attach_side_sql(0)}
        self._connection: duckdb.DuckDBPyConnection | None = None

    def attach_side_sql(self, number: int) -> str:
        return f"ATTACH OR REPLACE '{self.databases}/side{number}.duckdb' AS side"

    def attach_lake_sql(self) -> str:
        return self.lake.attach_sql(inlining=True)

    def start(self, *first: str) -> None:
        self._connection = connect(self.home, *first, *self.setup.values(), self.attach_lake_sql(), stoker=False)

    def stop(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def rows(self, sql: str) -> Rows:
        assert self._connection
        return rows(self._connection, sql)

    def back_up(self, name: str) -> Backup:
        """The side must be stopped, here and in the next two."""
        directory = self.directory / name
        shutil.rmtree(directory, ignore_errors=True)
        return Backup(self.lake.copy(directory / "lake"), shutil.copytree(self.databases, directory / "databases"))

    def restore(self, backup: Backup) -> None:
        self.lake.restore(backup.lake)
        shutil.rmtree(self.databases)
        shutil.copytree(backup.databases, self.databases)

    @contextlib.contextmanager
    def opened_without_stoker(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with connect(self.home, self.setup["side"], self.attach_lake_sql(), stoker=False) as connection:
            yield connection


class StokerSide(Side):
    """Stoker, in a process that can be killed. With a shared store that is a client, and a worker runs beside it."""

    def __init__(self, directory: Path, kind: str, postgres: Postgres | None, shared_store: str | None) -> None:
        super().__init__(directory, kind, postgres)
        self.shared_store = shared_store
        self._node: Node | None = None
        self._worker: Node | None = None

    @property
    def node(self) -> Node:
        assert self._node
        return self._node

    def start(self, *first: str) -> None:
        setup = [*first, *self.setup.values(), self.attach_lake_sql()]
        if self.shared_store:
            share = f"ATTACH '{self.shared_store}' AS shared (TYPE postgres); SET stoker_store = 'shared'"
            setup.append(share)
            if not self._worker:
                role = "SET stoker_role = 'worker'"
                self._worker = Node(":memory:", self.attach_lake_sql(), role, share, "SHOW MATERIALIZED VIEWS")
        self._node = Node(self.home, *setup)

    def stop(self) -> None:
        nodes, self._node, self._worker = [self._node, self._worker], None, None
        with contextlib.ExitStack() as closing:
            for node in filter(None, nodes):
                closing.enter_context(node)

    def kill(self) -> None:
        """A worker is spared, since its leases would take long to run out."""
        self.node.kill()
        self._node = None

    def rows(self, sql: str) -> Rows:
        return self.node.rows(sql)

    def describe(self) -> Iterator[str]:
        """What each running process says of itself, for the report of a failure."""
        for node in filter(None, [self._node, self._worker]):
            for sql in DIAGNOSTICS:
                try:
                    yield from (f"-- {row}" for row in node.rows(sql))
                except (duckdb.Error, RuntimeError, OSError) as error:
                    yield f"-- {sql} failed: {error}"

    def run_beside(self, sql: str) -> None:
        """Runs one commit in a process without Stoker, while Stoker runs. It tries again if it loses a race."""
        for tries_left in reversed(range(OUTSIDER_TRIES)):
            outsider = None
            try:
                outsider = Node(":memory:", self.attach_lake_sql(), OUTSIDER_SETTING, stoker=False)
                outsider.rows(sql)
                return
            except duckdb.Error as error:
                if not tries_left or not any(
                    sign in str(error) for sign in ("retry count", "is locked", "onflict", "serialize")
                ):
                    raise
            finally:
                # After a failed commit, plain DuckLake may never close.
                if outsider:
                    outsider.kill()
