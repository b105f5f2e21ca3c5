"""Keeps a DuckLake warm, in SQL. `connect` gives an ordinary DuckDB connection that speaks Stoker's dialect."""

from collections.abc import Mapping
from importlib.metadata import version
from os import PathLike, fspath
from pathlib import Path

import duckdb

from ._extensions import DUCKDB_VERSION, NATIVE, install_offline_extensions

__all__ = ["DUCKDB_VERSION", "EXTENSION_PATH", "__version__", "connect", "load"]
__version__: str = version("stoker")

EXTENSION_PATH: Path = NATIVE / "lib/stoker/stoker.duckdb_extension"
"""The file to give to DuckDB's LOAD."""

_Setting = str | bool | int | float | list[str]
_ALLOW_UNSIGNED = "allow_unsigned_extensions"
# Either would stop Stoker from loading, so they are set afterwards, and the lock last of all.
_RESTRICTIONS = ("enable_external_access", "lock_configuration")


def connect(
    database: str | PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, _Setting] | None = None,
) -> duckdb.DuckDBPyConnection:
    """As `duckdb.connect`, with Stoker loaded. `config` takes the `stoker_` settings too.

    Background work runs while the database has an open connection.
    """
    _check_version()
    early = {name.lower(): value for name, value in (config or {}).items()}
    late = {name: early.pop(name) for name in list(early) if name.startswith("stoker_")}
    restrictions = {name: early.pop(name) for name in _RESTRICTIONS if name in early}
    connection = duckdb.connect(fspath(database), read_only, early | {_ALLOW_UNSIGNED: True})
    try:
        if not _is_loaded(connection):
            load(connection)
            # Stoker is not signed by DuckDB. Now that it is in, other extensions' signatures can be checked again.
            if str(early.get(_ALLOW_UNSIGNED)).lower() not in ("true", "1"):
                late[_ALLOW_UNSIGNED] = False
        for name, value in (late | restrictions).items():
            quoted = name.replace('"', '""')
            connection.execute(f'SET GLOBAL "{quoted}" = {duckdb.ConstantExpression(value)}')
    except BaseException:
        connection.close()
        raise
    return connection


def load(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Loads Stoker into the connection's database, unless it is there already, and returns the connection."""
    _check_version()
    if _is_loaded(connection):
        return connection
    if connection.execute(f"SELECT current_setting('{_ALLOW_UNSIGNED}')").fetchall() != [(True,)]:
        raise duckdb.InvalidInputException(
            "Stoker is not signed by DuckDB. Open the database with stoker.connect(), "
            f'or with duckdb.connect(config={{"{_ALLOW_UNSIGNED}": True}})'
        )
    install_offline_extensions(connection)
    connection.load_extension(str(EXTENSION_PATH))
    return connection


def _is_loaded(connection: duckdb.DuckDBPyConnection) -> bool:
    return bool(connection.execute("FROM duckdb_settings() WHERE name = 'stoker_store'").fetchall())


def _check_version() -> None:
    if duckdb.__version__ != DUCKDB_VERSION:
        raise duckdb.NotSupportedError(
            f"Stoker {__version__} works only with DuckDB {DUCKDB_VERSION}, and this is {duckdb.__version__}. "
            f"Run: pip install duckdb=={DUCKDB_VERSION}"
        )
