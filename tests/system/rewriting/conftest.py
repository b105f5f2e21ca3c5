import pytest

from tools.servers.clients import rows
from tools.soak.rewriting import answer

SALES = """
    CREATE TABLE sales AS SELECT n AS id, n % 7 AS shop, ['a', 'b', NULL][n % 3 + 1] AS kind,
        TIMESTAMP '2025-12-20' + to_minutes(n * 37) AS ts, nullif(n % 11, 0)::INTEGER AS amount,
        (n % 13 / 4)::DECIMAL(9, 2) AS price FROM range(2000) t(n);
    CREATE TABLE shops AS SELECT n AS shop, ['north', 'south'][n % 2 + 1] AS region FROM range(6) t(n)
"""


class Twins:
    """Stoker on a lake with inlining on, and plain DuckDB with the same tables in memory."""

    def __init__(self, stoker, plain):
        self.stoker, self.plain = stoker, plain

    def both(self, sql):
        self.plain.execute(sql)
        self.stoker.execute(sql)

    def view(self, query, name="v", clauses="REFRESH MANUAL"):
        self.stoker.execute(f"CREATE OR REPLACE MATERIALIZED VIEW {name} {clauses} AS {query}")

    def hits(self):
        return dict(rows(self.stoker.cursor(), "SELECT view, rewrite_hits FROM system.view_refreshes"))

    def used_by(self, query):
        """The views that answered, which must have given plain DuckDB's rows, names and types."""
        before = self.hits()
        assert answer(self.stoker, query) == answer(self.plain, query)
        return {view for view, hits in self.hits().items() if hits > before[view]}

    def reason(self, query, name="v"):
        [reason] = [why for view, _, why in rows(self.stoker, f"EXPLAIN REWRITE {query}") if view.endswith(f".{name}")]
        return reason

    def uses(self, query, reason="up to date"):
        assert self.used_by(query) == {"v"}, self.reason(query)
        assert reason in self.reason(query)

    def avoids(self, query, reason):
        assert self.used_by(query) == set()
        assert reason in self.reason(query)


@pytest.fixture
def open_twins(connect, tmp_path):
    def open_(lake):
        setup = [lake.attach_sql(inlining=True), "USE lake"] if lake else []
        twins = Twins(connect(tmp_path / "home.duckdb", *setup), connect(stoker=False))
        twins.both(f"SET TimeZone = 'UTC'; {SALES}")
        return twins

    return open_


@pytest.fixture
def twins(open_twins, make_lake):
    return open_twins(make_lake(remote=False))
