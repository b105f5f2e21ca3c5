"""What SHOW CREATE ALL prints makes the same definitions and rows in a new database."""

import pytest

from tools.servers.clients import rows

TABLES = "CREATE TABLE lake.t AS SELECT nullif(n, 0) AS k FROM range(8) r(n); CREATE TABLE lake.report (k BIGINT)"


def script_of(connection):
    return [statement for (statement,) in rows(connection, "SHOW CREATE ALL")]


@pytest.mark.parametrize(
    "definitions",
    [
        "SET integer_division = true; CREATE MATERIALIZED VIEW lake.v AS SELECT k / 2 AS k FROM lake.t",
        "CREATE MATERIALIZED VIEW lake.v ORDER BY (k IS NULL, k DESC) AS FROM lake.t",
        "CREATE MATERIALIZED VIEW lake.v REFRESH AUTO TO lake.report AS FROM lake.t",
        "CREATE MATERIALIZED VIEW lake.v AS FROM lake.t; CREATE LOOKUP INDEX ON lake.v (k)",
        """CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 4;
           CREATE MATERIALIZED VIEW lake.v REFRESH MANUAL WITH EXECUTION POOL p SLOTS 4 AS FROM lake.t;
           ALTER EXECUTION POOL p SET MAX_CONCURRENCY = 2""",
    ],
    ids=["settings", "sort keys", "a TO table", "an index on a view", "a narrowed pool"],
)
def test_the_script_replays(connect, make_lake, definitions):
    first, second = (connect(":memory:", make_lake(remote=False).attach_sql(inlining=True), TABLES) for _ in range(2))
    first.execute(definitions)
    for statement in script_of(first):
        second.execute(statement)
    assert script_of(second) == script_of(first)
    assert rows(second, "FROM lake.v ORDER BY k") == rows(first, "FROM lake.v ORDER BY k")
