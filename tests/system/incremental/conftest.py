from collections import Counter

import pytest

from tools.servers.clients import rows


class Views:
    """A connection whose default database is a lake with inlining on."""

    def __init__(self, connection):
        self.connection = connection
        self.queries = {}

    def run(self, sql):
        return rows(self.connection, sql)

    def compute(self, query):
        """From the tables. The view would otherwise answer its own query, and always agree with it."""
        self.run("SET stoker_rewrite = false")
        computed = self.run(query)
        self.run("RESET stoker_rewrite")
        return computed

    def create(self, query, name="v", clauses="REFRESH INCREMENTAL MANUAL"):
        self.queries[name] = query
        self.run(f"CREATE OR REPLACE MATERIALIZED VIEW {name} {clauses} AS {query}")

    def status(self, columns, name="v"):
        return self.run(f"SELECT {columns} FROM system.view_refreshes WHERE view = '{name.split('.')[-1]}'")[0]

    def refresh(self, change=None, name="v", full_because=None):
        """Gives the view's rows. They must be its query's, and have come by the expected method."""
        if change:
            self.run(change)
        [(outcome, *_)] = self.run(f"REFRESH MATERIALIZED VIEW {name}")
        assert outcome != "skipped"
        method, reason = self.status("last_method, last_method_reason", name)
        assert method == ("full" if full_because else "incremental"), reason
        assert (full_because or "") in reason
        stored = self.run(f"FROM {name}")
        assert Counter(map(repr, stored)) == Counter(map(repr, self.compute(self.queries[name])))
        return stored

    def hidden_tables(self):
        tables = self.run(
            "SELECT database_name, table_name FROM duckdb_tables() WHERE table_name LIKE 'state%of_view%'"
        )
        return [f"{database}.stoker.{table}" for database, table in tables]


@pytest.fixture
def open_views(connect, make_lake, tmp_path):
    def open_(*setup):
        attach = make_lake(remote=False).attach_sql(inlining=True)
        return Views(connect(tmp_path / "home.duckdb", attach, "USE lake", *setup))

    return open_


@pytest.fixture
def views(open_views):
    return open_views()
