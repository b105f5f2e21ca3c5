"""Eight connections issue random statements at once, on a few names so that they collide."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tools.servers.clients import rows

# Some races show once in fifty rounds, so `make soak` asks for more.
ROUNDS = int(os.environ.get("STOKER_RANDOM_ROUNDS", "2"))
CONNECTIONS = 8
STATEMENTS_EACH = 60
STATEMENTS = [
    "CREATE OR REPLACE EXECUTION POOL p{a} WITH MAX_CONCURRENCY = {n}",
    "ALTER EXECUTION POOL p{a} SET MAX_CONCURRENCY = {n}, PRIORITY = {b}",
    "DROP EXECUTION POOL p{a}",
    "CREATE MATERIALIZED VIEW {db}.v{a} REFRESH ON COMMIT AS SELECT count(*) AS n FROM lake.t",
    "CREATE OR REPLACE MATERIALIZED VIEW {db}.v{a} REFRESH EVERY 1 SECOND AS SELECT count(*) + {b} AS n FROM lake.t",
    "CREATE MATERIALIZED VIEW {db}.v{a} AS FROM {db}.v{b}",
    "ALTER MATERIALIZED VIEW {db}.v{a} REFRESH WITH EXECUTION POOL p{b}",
    "ALTER MATERIALIZED VIEW {db}.v{a} MODIFY QUERY FROM {db}.v{b}",
    "ALTER MATERIALIZED VIEW {db}.v{a} RENAME TO v{b}",
    "DROP MATERIALIZED VIEW {db}.v{a} CASCADE",
    "DROP TABLE {db}.v{a}",
    "REFRESH MATERIALIZED VIEW {db}.v{a} FORCE",
    "SYSTEM {command} VIEW {db}.v{a}",
    "SYSTEM START VIEWS",
    "FROM {db}.v{a}",
    "CREATE COMPUTE GROUP g{a}",
    "ALTER COMPUTE GROUP g{a} SET CACHE_SIZE = '{n}0 MiB'",
    "DROP COMPUTE GROUP g{a}",
    "USE @g{a}",
    "USE @default",
    "CREATE VIRTUAL COMPUTE GROUP both_ WITH ACTIVE = g{a}, STANDBY = g{b}",
    "ALTER VIRTUAL COMPUTE GROUP both_ SWITCH",
    "DROP VIRTUAL COMPUTE GROUP both_",
    "WARM UP COMPUTE GROUP g{a} ON TABLES (INCLUDE 'main.*') PROPERTIES ('sync_mode' = 'event_driven')",
    "WARM UP COMPUTE GROUP g{a} WITH TABLE lake.t",
    "WARM UP SELECT * FROM lake.t",
    "CANCEL WARM UP JOB WHERE id = {job}",
    "WAIT WARM UP JOB",
    "SYSTEM DROP CACHE",
    "CREATE LOOKUP INDEX ON lake.t (k)",
    "DROP LOOKUP INDEX ON lake.t",
    "SYSTEM WAIT LOOKUP INDEX ON lake.t",
    "FROM range(5) p(k) JOIN lake.t FOR SYSTEM_TIME AS OF proctime() AS d ON p.k = d.k",
    "INSERT INTO lake.t VALUES ({job})",
    "SHOW {listing}",
]
LISTINGS = ["EXECUTION POOLS", "MATERIALIZED VIEWS", "COMPUTE GROUPS", "WARM UP JOB", "LOOKUP INDEXES", "CREATE ALL"]


def random_statement(chance):
    return chance.choice(STATEMENTS).format(
        a=chance.randrange(3),
        b=chance.randrange(3),
        n=chance.randint(1, 3),
        job=chance.randint(1, 9),
        db=chance.choice(["lake", "shop"]),
        command=chance.choice(["REFRESH", "WAIT", "STOP", "PAUSE", "START", "CANCEL"]),
        listing=chance.choice(LISTINGS),
    )


def count_successes(connection, seed):
    chance = random.Random(seed)
    successes = 0
    with connection:
        for _ in range(STATEMENTS_EACH):
            try:
                rows(connection, random_statement(chance))
                successes += 1
            except (duckdb.InternalException, duckdb.FatalException):
                raise
            except duckdb.Error:
                continue
    return successes


@pytest.mark.parametrize("round_number", range(ROUNDS))
def test_random_statements_at_once_leave_a_sound_database(tmp_path, make_lake, connect, round_number):
    opening = tmp_path / "shop.duckdb", make_lake().attach_sql()
    first = connect(*opening, "CREATE TABLE lake.t AS FROM range(5) t(k)")
    seeds = range(round_number * CONNECTIONS, (round_number + 1) * CONNECTIONS)
    with ThreadPoolExecutor(CONNECTIONS) as threads:
        successes = sum(threads.map(count_successes, [first.cursor() for _ in seeds], seeds))
    assert successes > CONNECTIONS * STATEMENTS_EACH / 5

    rows(first, "SYSTEM START VIEWS")
    views = rows(first, "SELECT database, view FROM system.view_refreshes ORDER BY ALL")
    for database, view in views:
        assert len(rows(first, f"FROM {database}.{view}")) == 1
    script = rows(first, "SHOW CREATE ALL")
    first.close()

    reopened = connect(*opening)
    assert rows(reopened, "SELECT database, view FROM system.view_refreshes ORDER BY ALL") == views
    assert [row for row in script if row[0].startswith("CREATE")] == [
        row for row in rows(reopened, "SHOW CREATE ALL") if row[0].startswith("CREATE")
    ]
