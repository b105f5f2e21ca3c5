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
# These would stop Stoker from loading, so they are set afterwards, and the lock last of all.
_RESTRICTIONS = ("disabled_filesystems", "enable_external_access", "lock_configuration")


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
            _load_unsigned(connection, early)
        for name, value in (late | restrictions).items():
            _set(connection, name, value)
    except BaseException:
        connection.close()
        raise
    return connection


def load(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Loads Stoker into the connection's database, unless it is there already, and returns the connection."""
    _check_version()
    if _is_loaded(connection):
        return connection
    if not _has_setting(connection, f"name = '{_ALLOW_UNSIGNED}' AND value = 'true'"):
        raise duckdb.InvalidInputException(
            "Stoker is not signed by DuckDB. Open the database with stoker.connect(), "
            f'or with duckdb.connect(config={{"{_ALLOW_UNSIGNED}": True}})'
        )
    install_offline_extensions(connection)
    connection.load_extension(str(EXTENSION_PATH))
    return connection


def _load_unsigned(connection: duckdb.DuckDBPyConnection, config: Mapping[str, object]) -> None:
    """Once Stoker is in, other extensions' signatures are checked again, unless the user's `config` says not to."""
    load(connection)
    if str(config.get(_ALLOW_UNSIGNED)).lower() not in ("true", "1"):
        _set(connection, _ALLOW_UNSIGNED, False)


def _set(connection: duckdb.DuckDBPyConnection, name: str, value: _Setting) -> None:
    quoted_name, literal = name.replace('"', '""'), duckdb.ConstantExpression(value)
    # An earlier connection to this database may have set the same, and then locked it.
    same = f"name = {duckdb.ConstantExpression(name)} AND value = ({literal})::VARCHAR"
    if not _has_setting(connection, same):
        connection.execute(f'SET GLOBAL "{quoted_name}" = {literal}')


def _has_setting(connection: duckdb.DuckDBPyConnection, condition: str) -> bool:
    return bool(connection.execute(f"FROM duckdb_settings() WHERE {condition}").fetchall())


def _is_loaded(connection: duckdb.DuckDBPyConnection) -> bool:
    return _has_setting(connection, "name = 'stoker_store'")


def _check_version() -> None:
    if duckdb.__version__ != DUCKDB_VERSION:
        raise duckdb.NotSupportedError(
            f"Stoker {__version__} works only with DuckDB {DUCKDB_VERSION}, and this is {duckdb.__version__}. "
            f"Run: pip install duckdb=={DUCKDB_VERSION}"
        )
