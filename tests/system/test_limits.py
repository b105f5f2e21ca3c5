"""Each limit, from both sides. The shell runs under a cap on its processor time and on its memory."""

import resource

import duckdb
import pytest

from tools.servers.clients import rows, run_shell, value

MIB = 1 << 20
CPU_SECONDS = 60
MEMORY_BYTES = 1536 * MIB
LAKE = f"ATTACH 'ducklake:lake.ducklake' AS lake; CREATE TABLE lake.{'a' * 200} (k INTEGER);"


def view_of_size(size_bytes):
    start = "EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT /*"
    end = "*/ 1 AS one"
    return start + "x" * (size_bytes - len(start) - len(end)) + end


def job_on(patterns):
    rules = ", ".join(f"INCLUDE '{pattern}'" for pattern in patterns)
    return f"{LAKE} WARM UP COMPUTE GROUP default FORCE ON TABLES ({rules})"


def view_sorted_by(key):
    return f"CREATE MATERIALIZED VIEW v ORDER BY {key} AS SELECT 1 AS k"


def nested(depth, inside):
    return "(" * depth + inside + ")" * depth


ACCEPTED = {
    "statement": lambda: view_of_size(16 * MIB),
    "statement_of_duckdb": lambda: f"SELECT /*{'x' * 17 * MIB}*/ 1",
    "rules": lambda: job_on(f"main.t{n}_*" for n in range(10_000)),
    "pattern": lambda: job_on(["main." + "é" * 1019]),
    "pattern_that_backtracks": lambda: job_on(["main." + "*a" * 100 + "*b", "main." + "*a" * 99 + "*?b"]),
    "brackets": lambda: view_sorted_by(nested(64, "k")),
    "brackets_in_a_query": lambda: f"CREATE MATERIALIZED VIEW v AS SELECT {nested(500, '1')} AS k",
    "tokens_in_a_query": lambda: f"CREATE MATERIALIZED VIEW v AS SELECT 0 IN ({'1, ' * 60_000}1) AS k",
}
REFUSED = {
    "statement": (lambda: view_of_size(16 * MIB + 1), "the limit is 16 MiB"),
    "rules": (lambda: job_on(f"main.t{n}_*" for n in range(10_001)), "at most 10000 rules"),
    "rules_compared_in_pairs": (lambda: job_on(f"*.*{'a' * 50}{n}_*" for n in range(10_000)), "too long to compare"),
    "pattern": (lambda: job_on(["main." + "é" * 1020]), "at most 1024 characters"),
    "brackets": (lambda: view_sorted_by(nested(1_000_000, "k")), "at most 64 deep"),
    "tokens": (lambda: view_sorted_by("k, " * 1_000_000 + "k"), "at most 100000 tokens"),
    "digits": (lambda: f"ALTER EXECUTION POOL default SET PRIORITY = {'9' * MIB}", "from -1000 to 1000"),
    "unknown_name": (lambda: f"DROP EXECUTION POOL {'p' * MIB}", "no execution pool is named"),
}


def run_capped(sql, directory, *database):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

    return run_shell(*database, stdin=sql, cwd=directory, check=False, preexec_fn=cap)


@pytest.mark.parametrize("case", ACCEPTED)
def test_a_statement_within_the_limits_runs(case, tmp_path):
    result = run_capped(ACCEPTED[case](), tmp_path)
    assert (result.returncode, result.stderr[:500]) == (0, "")


@pytest.mark.parametrize("case", REFUSED)
def test_a_statement_past_a_limit_is_refused(case, tmp_path):
    make_sql, message = REFUSED[case]
    result = run_capped(make_sql(), tmp_path)
    assert result.returncode == 1
    assert message in result.stderr[:500]


def test_a_refresh_that_runs_out_of_memory_keeps_the_rows_and_heals(connect):
    connection = connect(
        ":memory:",
        "CREATE TABLE size AS SELECT 10 AS n",
        """CREATE MATERIALIZED VIEW v REFRESH SETTINGS refresh_retries = 0
           AS SELECT len(list(k)) AS n FROM range(10_000_000) t(k) WHERE k < (FROM size)""",
        "SET memory_limit = '32 MB'; SET temp_directory = ''; UPDATE size SET n = 10_000_000",
    )
    with pytest.raises(duckdb.Error, match="Out of Memory"):
        rows(connection, "REFRESH MATERIALIZED VIEW v")
    assert value(connection, "FROM v") == 10
    assert value(connection, "SELECT exception FROM system.view_refreshes")

    rows(connection, "SET memory_limit = '1 GB'; REFRESH MATERIALIZED VIEW v")
    assert value(connection, "FROM v") == 10_000_000
    assert value(connection, "SELECT exception FROM system.view_refreshes") is None


def test_views_over_one_table(connect, tmp_path):
    """All but the first are copies of its definition, since making them would take minutes."""
    store = tmp_path / "store.duckdb"
    connect(store, "CREATE TABLE t (k INTEGER); CREATE MATERIALIZED VIEW v0 AS SELECT count(*) AS n FROM t").close()
    copies = """INSERT INTO stoker.definitions SELECT kind, replace(key, 'v0', 'v' || n), version,
            replace(regexp_replace(body, '"id":[0-9]+', '"id":' || n), 'v0', 'v' || n)
        FROM stoker.definitions, range(1, 9999) r(n) WHERE kind = 'view'"""
    connect(store, copies, stoker=False).close()
    create = "CREATE OR REPLACE MATERIALIZED VIEW {} AS SELECT max(k) AS top FROM t"
    within = f"{create.format('last')}; {create.format('last')}; SELECT max(k) FROM t"
    assert run_capped(within, tmp_path, store).stderr == ""
    assert (
        "10000 views read store.main.t, which is the most" in run_capped(create.format("more"), tmp_path, store).stderr
    )


def test_files_in_a_glob(connect, tmp_path):
    """The views read none of the files, which would take minutes."""
    for folder in range(10):
        (tmp_path / str(folder)).mkdir()
        first = tmp_path / f"{folder}/0.parquet"
        rows(connect(stoker=False), f"COPY (SELECT 1 AS k) TO '{first}'")
        for number in range(1, 10_000):
            first.with_stem(str(number)).hardlink_to(first)
    query = f"FROM read_parquet('{tmp_path}/*/*.parquet') LIMIT 1"
    job = f"WARM UP COMPUTE GROUP default WITH FILES '{tmp_path}/*/*.parquet'"
    follow = f"CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS {query}; SYSTEM WAIT VIEW v"
    assert run_capped(f"{follow}; EXPLAIN {job}", tmp_path).stderr == ""

    first.with_stem("more").hardlink_to(first)
    for statement in (follow, job):
        assert "at most 100000 files of one glob" in run_capped(statement, tmp_path).stderr
    scheduled = f"CREATE MATERIALIZED VIEW v REFRESH EVERY 1 DAY AS {query}; REFRESH MATERIALIZED VIEW v"
    result = run_capped(scheduled, tmp_path)
    assert (result.stderr, "skipped" in result.stdout) == ("", False)


@pytest.mark.parametrize(("branches", "reason"), [(100, "it is up to date"), (250, "the query is too large to match")])
def test_the_size_of_a_matched_plan(branches, reason, tmp_path):
    view = "CREATE TABLE t AS FROM range(1000) r(k); CREATE MATERIALIZED VIEW v AS SELECT sum(k) AS total FROM t"
    query = " UNION ALL ".join(f"SELECT sum(k) + {number} FROM t" for number in range(branches))
    result = run_capped(f"{view}; {query}; EXPLAIN REWRITE {query}", tmp_path)
    assert result.stderr == ""
    assert reason in result.stdout
