"""The SQL that attaches a DuckLake, for each kind of catalog."""

from dataclasses import dataclass
from pathlib import Path

from tools.servers.clients import connect, rows
from tools.servers.object_store import ObjectStore
from tools.servers.postgres import Postgres

CATALOG_KINDS = ["duckdb", "sqlite", "postgres"]


@dataclass(frozen=True)
class Lake:
    """Comes into being when it is first attached. With a DuckDB catalog, one process at a time may attach it."""

    catalog: str
    data_path: str
    store: ObjectStore | None = None

    @staticmethod
    def create(
        kind: str, directory: Path, store: ObjectStore | None = None, postgres: Postgres | None = None
    ) -> "Lake":
        """Its files go to the store if there is one, and else into the directory."""
        directory.mkdir(parents=True, exist_ok=True)
        if kind == "postgres" and postgres:
            catalog = f"postgres:{postgres.create_database()}"
        else:
            catalog = {"duckdb": f"{directory}/catalog.ducklake", "sqlite": f"sqlite:{directory}/catalog.sqlite"}[kind]
        return Lake(catalog, f"{store.url}/{directory.name}/" if store else f"{directory}/data/", store)

    def attach_sql(
        self, alias: str = "lake", *, options: str = "", inlining: bool = False, direct: bool = False
    ) -> str:
        """Includes the store's secret. Inlining is off unless asked for, so that even one row makes a file."""
        settings = [f"DATA_PATH '{self.data_path}'"]
        if not inlining:
            settings.append("DATA_INLINING_ROW_LIMIT 0")
        if self.catalog.startswith("sqlite:"):
            settings.append("META_JOURNAL_MODE 'WAL'")
        if options:
            settings.append(options)
        attach = f"ATTACH IF NOT EXISTS 'ducklake:{self.catalog}' AS {alias} ({', '.join(settings)})"
        return f"{self.store.secret_sql(direct=direct)}; {attach}" if self.store else attach

    def load_tpch(self, scale: float) -> None:
        """Writes the eight tables without Stoker, and without passing through the proxy."""
        generate = ["LOAD tpch", f"CALL dbgen(sf = {scale})"]
        with connect(":memory:", self.attach_sql(direct=True), *generate, stoker=False) as loader:
            for (table,) in rows(loader, "SHOW TABLES"):
                loader.execute(f"CREATE TABLE lake.{table} AS FROM {table}")
