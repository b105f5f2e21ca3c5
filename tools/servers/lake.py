"""The SQL that attaches a DuckLake, for each kind of catalog, and its copies and backups."""

import shutil
from dataclasses import dataclass, replace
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
    postgres: Postgres | None = None
    # A copy's catalog still names the original's data path.
    is_copy: bool = False

    @property
    def kind(self) -> str:
        prefix = self.catalog.partition(":")[0]
        return prefix if prefix in CATALOG_KINDS else "duckdb"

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
        return Lake(catalog, f"{store.url}/{directory.name}/" if store else f"{directory}/data/", store, postgres)

    def copy(self, directory: Path) -> "Lake":
        """Copies the catalog and the files, which must be local. No process may have the lake attached."""
        copy = replace(Lake.create(self.kind, directory, postgres=self.postgres), is_copy=True)
        copy.restore(self)
        return copy

    def restore(self, backup: "Lake") -> None:
        """Puts the other's catalog and files in the place of its own. No process may have either attached."""
        assert not self.store and not backup.store
        shutil.rmtree(self.data_path, ignore_errors=True)
        if Path(backup.data_path).exists():
            shutil.copytree(backup.data_path, self.data_path)
        source, target = (lake.catalog.removeprefix(f"{self.kind}:") for lake in (backup, self))
        if self.kind == "postgres" and self.postgres:
            self.postgres.copy_database(source, target)
            return
        for suffix in ("", ".wal", "-wal", "-shm"):
            Path(target + suffix).unlink(missing_ok=True)
            if Path(source + suffix).exists():
                shutil.copy(source + suffix, target + suffix)

    def attach_sql(
        self, alias: str = "lake", *, options: str = "", inlining: bool = False, direct: bool = False
    ) -> str:
        """Includes the store's secret. Inlining is off unless asked for, so that even one row makes a file."""
        settings = [f"DATA_PATH '{self.data_path}'"]
        if not inlining:
            settings.append("DATA_INLINING_ROW_LIMIT 0")
        if self.catalog.startswith("sqlite:"):
            settings.append("META_JOURNAL_MODE 'WAL'")
        if self.is_copy:
            settings.append("OVERRIDE_DATA_PATH true")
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
