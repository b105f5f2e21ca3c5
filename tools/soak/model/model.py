"""The two sides, the views that should exist, and the comparison."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

import duckdb

from tools.servers.clients import Rows
from tools.servers.postgres import Postgres
from tools.soak.model.queries import LAKE_TABLES, NATIVE_TABLES, QueryGenerator, simple_query
from tools.soak.model.side import Side, StokerSide
from tools.soak.model.statements import SETTINGS, Statements
from tools.soak.model.views import View, check_equal

# The three kinds of catalog with a private store, and a client and a worker that share a store in PostgreSQL.
LAYOUTS = ["duckdb", "sqlite", "postgres", "cluster"]


class Model:
    """Use it in a `with` block. `queries` makes the queries of the replacing views."""

    def __init__(
        self,
        directory: Path,
        layout: str,
        seed: int,
        postgres: Postgres | None = None,
        queries: QueryGenerator = simple_query,
    ) -> None:
        self.layout = layout
        self.seed = seed
        self.random = Random(seed)
        self.queries = queries
        self.statements = Statements(self.random)
        self.is_cluster = layout == "cluster"
        kind = "postgres" if self.is_cluster else layout
        store = postgres.create_database() if self.is_cluster and postgres else None
        self.stoker = StokerSide(directory / "stoker", kind, postgres, store)
        self.plain = Side(directory / "plain", kind, postgres)
        self.plain.setup["expected"] = "ATTACH ':memory:' AS expected"
        # Without Stoker, a rewrite can leave a lake with bounds for a column that its rows lie outside of.
        self.plain.setup["statistics"] = "SET disabled_optimizers = 'statistics_propagation'"
        self.sides = [self.stoker, self.plain]
        # A worker can reach nothing but the lake.
        self.tables = LAKE_TABLES if self.is_cluster else LAKE_TABLES + NATIVE_TABLES
        self.databases = ["lake"] if self.is_cluster else ["lake", "home"]
        # Parents come before their children.
        self.views: list[View] = []
        self.views_made = 0
        self.global_settings: set[str] = set()
        # All that Stoker's side did, to show after a failure.
        self.script: list[str] = []
        # How often each kind of step ran, and how many views were compared.
        self.counts: Counter[str] = Counter()

    def __enter__(self) -> "Model":
        self.start()
        try:
            self._create_tables()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error:
            print(f"-- Layout {self.layout}, seed {self.seed}:", *self.script, *self.stoker.describe(), sep="\n")
            with contextlib.suppress(AssertionError):
                self.stoker.kill()
        self.stop()

    def note(self, text: str) -> None:
        self.script.append(f"-- {text}")

    def start(self) -> None:
        self.note("start")
        for side in self.sides:
            side.start()

    def stop(self) -> None:
        self.note("stop")
        for side in reversed(self.sides):
            side.stop()

    def on_stoker(self, sql: str) -> Rows:
        self.script.append(f"{sql};")
        return self.stoker.rows(sql)

    def on_both(self, sql: str, *, in_doubt: bool = False) -> None:
        """What works without Stoker must work with it. What plain DuckDB refuses is not tried."""
        try:
            self.plain.rows(sql)
        except duckdb.Error as error:
            self.note(f"plain DuckDB refused {sql}: {error}")
            self.counts["refused"] += 1
            with contextlib.suppress(duckdb.TransactionException):
                self.plain.rows("ROLLBACK")
            return
        self.on_stoker(sql)
        self.observe(in_doubt=in_doubt)

    def observe(self, *, in_doubt: bool = False) -> None:
        for view in self.views:
            view.observe(self.plain.rows, in_doubt=in_doubt)

    def attach_side(self, number: int) -> None:
        self.note(f"ATTACH OR REPLACE 'side{number}.duckdb' AS side")
        for side in self.sides:
            side.setup["side"] = side.attach_side_sql(number)
            side.rows(side.setup["side"])
        self.observe(in_doubt=True)

    def compare(self, table: str) -> None:
        check_equal(table, self.stoker.rows(f"FROM {table}"), self.plain.rows(f"FROM {table}"))

    def check(self) -> None:
        """Waits, and compares every table and view."""
        self.on_stoker("SYSTEM WAIT VIEWS")
        for table in self.tables:
            self.compare(table)
        listed = self.stoker.rows("SELECT database || '.' || view FROM system.view_refreshes")
        check_equal("system.view_refreshes", listed, [(view.name,) for view in self.views])
        for view in self.views:
            if "MANUAL" in view.refresh:
                self.on_stoker(f"REFRESH MATERIALIZED VIEW {view.name}")
            with self._settings_of(view):
                view.check(self.stoker.rows(f"FROM {view.name}"), self.plain.rows)
            self.counts["comparisons"] += 1

    @contextlib.contextmanager
    def _settings_of(self, view: View) -> Iterator[None]:
        for name in view.settings:
            self.plain.rows(f"SET SESSION {name} = {SETTINGS[name]}")
        yield
        for name in view.settings:
            self.plain.rows(f"RESET SESSION {name}")

    def _create_tables(self) -> None:
        for table in self.tables:
            self.on_both(self.statements.create_table(table))
        if not self.is_cluster:
            self.attach_side(1)
            self.on_both(self.statements.create_table("side.a"))
        for database in self.databases:
            for sql in self.statements.definitions(database, LAKE_TABLES if database == "lake" else self.tables):
                self.on_both(sql)
