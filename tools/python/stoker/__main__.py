"""The `stoker` command."""

import os
import sys
from typing import NoReturn

import duckdb

from ._extensions import DUCKDB_VERSION, NATIVE, install_offline_extensions


def main() -> NoReturn:
    # The shell has a DuckDB of its own, which shares the user's extension directory with this one.
    if duckdb.__version__ == DUCKDB_VERSION:
        with duckdb.connect() as connection:
            install_offline_extensions(connection)
    os.execv(NATIVE / "bin/stoker", ["stoker", *sys.argv[1:]])


if __name__ == "__main__":
    main()
