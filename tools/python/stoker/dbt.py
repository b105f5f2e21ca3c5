"""A dbt-duckdb plugin that loads Stoker. Name it in a profile: `plugins: [{module: stoker.dbt}]`.

dbt reads a project's macros before it loads a plugin, so the materialization has to lie in the project:
`python -m stoker.dbt > macros/stoker.sql`.
"""

from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin  # type: ignore[import-not-found]

from . import _ALLOW_UNSIGNED, _load_unsigned


class Plugin(BasePlugin):  # type: ignore[misc]
    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        self._users_config = dict(config)
        config[_ALLOW_UNSIGNED] = True

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        _load_unsigned(conn, self._users_config)


if __name__ == "__main__":
    print(Path(__file__).with_name("dbt_macros.sql").read_text(), end="")
