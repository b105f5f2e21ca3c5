"""The same Stoker in the shell, and loaded into DuckDB's own CLI and Python package."""

import sys

import duckdb
import pytest

from tests.system.main_job import check_main_job, output_of, through_command, through_python
from tools.servers import clients
from tools.servers.clients import DUCKDB_EXTENSIONS, EXTENSION, SHELL, run_shell, value

OFFICIAL_CLI = DUCKDB_EXTENSIONS.parent / "bin/duckdb"
ENDLESS = "SELECT max(hash(range)) FROM range(1e17::BIGINT)"


def official_cli(database):
    offline = f"SET extension_directory = '{DUCKDB_EXTENSIONS}'; SET autoinstall_known_extensions = false"
    return [OFFICIAL_CLI, database, "-unsigned", "-bail", "-csv", "-cmd", offline, "-cmd", f"LOAD '{EXTENSION}'"]


def test_main_job_in_the_shell(make_lake, tmp_path):
    check_main_job(through_command(SHELL, tmp_path / "main.duckdb", "--csv"), make_lake())


def test_main_job_in_the_official_cli(make_lake, tmp_path):
    check_main_job(through_command(*official_cli(tmp_path / "main.duckdb")), make_lake())


def test_main_job_in_the_official_python_package(make_lake, tmp_path):
    opening = f"from tools.servers.clients import connect; connection = connect('{tmp_path}/main.duckdb')"
    check_main_job(through_python(sys.executable, opening), make_lake())


def test_each_host_sees_the_definitions_of_the_others(connect, tmp_path):
    database = tmp_path / "shared.duckdb"
    run_shell(database, "-c", "CREATE EXECUTION POOL by_shell WITH MAX_CONCURRENCY = 1")
    output_of(*official_cli(database), "-c", "CREATE EXECUTION POOL by_cli WITH MAX_CONCURRENCY = 1")
    names = "SELECT list(name ORDER BY name) FROM system.execution_pools WHERE name LIKE 'by%'"
    assert value(connect(database), names) == ["by_cli", "by_shell"]


def test_the_shell_checks_signatures(tmp_path):
    unsigned = tmp_path / "unsigned.duckdb_extension"
    unsigned.symlink_to(EXTENSION)
    assert "signature" in run_shell("-c", f"LOAD '{unsigned}'", check=False).stderr


def test_our_errors_leave_the_host_able_to_close_properly(tmp_path):
    """DuckDB skips its last checkpoint if it believes that an exception is in flight."""
    database = tmp_path / "errors.duckdb"
    for mistake in ["DROP EXECUTION POOL missing", "CREATE EXECUTION POOL", "SET stoker_role = 'boss'"]:
        with clients.connect(database, "CREATE OR REPLACE TABLE t AS SELECT 1") as host, pytest.raises(duckdb.Error):
            host.execute(mistake)
        assert not database.with_suffix(".duckdb.wal").exists()


def test_closing_and_reopening_200_times_in_the_midst_of_background_work(tmp_path):
    """Each round leaves a refresh running. The rounds have a process of their own, so that a crash fails only this."""
    program = f"""
from tools.servers.clients import connect, value
database = '{tmp_path}/busy.duckdb'
connect(
    database,
    "CREATE TABLE rounds (n INT)",
    "CREATE MATERIALIZED VIEW seen REFRESH ON COMMIT AS SELECT count(*) FROM rounds",
    "CREATE MATERIALIZED VIEW endless EMPTY AS {ENDLESS}",
).close()
for round in range(200):
    connection = connect(database, "SYSTEM REFRESH VIEW endless", f"INSERT INTO rounds VALUES ({{round}})")
    if round % 4 == 0:
        assert value(connection, "SYSTEM WAIT VIEW seen; FROM seen") == round + 1
    if round % 2 == 0:
        connection.close()
    del connection
print(value(connect(database), "SYSTEM WAIT VIEW seen; FROM seen"))
"""
    assert output_of(sys.executable, "-c", program) == "200\n"


@pytest.mark.parametrize("ending", ["pass", "import sys; sys.exit()"])
def test_python_exits_with_a_connection_open_and_work_running(ending):
    program = f"""
from tools.servers.clients import connect, value
from tools.servers.processes import wait_until
connection = connect(':memory:', "CREATE MATERIALIZED VIEW v EMPTY AS {ENDLESS}", "SYSTEM REFRESH VIEW v")
print(wait_until(lambda: value(connection, "SELECT running FROM system.execution_pools WHERE name = 'default'")))
{ending}
"""
    assert output_of(sys.executable, "-c", program) == "1\n"
