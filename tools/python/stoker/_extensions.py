"""Where the native files are, ours and DuckDB's."""

from importlib.util import find_spec
from pathlib import Path

import duckdb

DUCKDB_VERSION = "1.5.5"
NATIVE = Path(__file__).resolve().parent / "native"

_OFFLINE_EXTENSIONS = ("httpfs", "ducklake", "postgres_scanner", "sqlite_scanner", "avro", "iceberg", "delta")


def install_offline_extensions(connection: duckdb.DuckDBPyConnection) -> None:
    """Hands DuckDB the extensions of the `offline` extra, if it is installed, to save it downloading them."""
    for name in _OFFLINE_EXTENSIONS:
        package = find_spec(f"duckdb_extension_{name}")
        if not package or not package.origin:
            continue
        path = Path(package.origin).parent / f"extensions/v{DUCKDB_VERSION}/{name}.duckdb_extension"
        if not path.exists():
            continue
        try:
            connection.install_extension(str(path))
        except duckdb.IOException:
            # The extension directory cannot be written.
            connection.load_extension(str(path))
