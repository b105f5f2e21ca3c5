"""The Python package, in a clean virtual environment.

It comes from a wheel of the existing build. With STOKER_INSTALL_FROM=git, pip builds the last commit from nothing, or
with the tools in DEPS if that is set.
"""

import os
import re
import shutil
import sys
import textwrap

import pytest

from tests.system.dbt_project import DbtProject
from tests.system.main_job import check_main_job, output_of, through_command, through_python
from tools.servers.clients import BUILD, DUCKDB_EXTENSIONS, REPOSITORY

OUR_VARIABLES = ("STOKER_", "PYTHON", "MAKE", "MFLAGS", "BUILD")

# The first test to run pays for the wheel and the downloads, or for a whole build.
pytestmark = pytest.mark.timeout(0 if os.environ.get("STOKER_INSTALL_FROM") == "git" else 900)


def outside_environment(path="/usr/bin:/bin"):
    """Keeps the settings for mirrors and proxies."""
    return {name: text for name, text in os.environ.items() if not name.startswith(OUR_VARIABLES)} | {"PATH": path}


def pip_install(venv, *packages):
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    output_of(*pip, "install", "--no-compile", *packages, env=outside_environment())


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    directory = tmp_path_factory.mktemp("python")
    output_of(sys.executable, "-m", "venv", "--without-pip", directory / "venv")
    if os.environ.get("STOKER_INSTALL_FROM") == "git":
        conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
        (directory / os.path.basename(conda)).symlink_to(conda)
        source = f"stoker[offline] @ git+file://{REPOSITORY}"
        pip = [sys.executable, "-m", "pip", "--python", directory / "venv/bin/python"]
        output_of(*pip, "install", source, env=outside_environment(f"{directory}:/usr/bin:/bin"))
    else:
        output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", directory, REPOSITORY)
        [wheel] = directory.glob("stoker-*-py3-none-linux_x86_64.whl")
        pip_install(directory / "venv", f"{wheel}[offline]")
    return directory / "venv"


@pytest.fixture
def python(venv, tmp_path):
    """Runs a program that has `duckdb` and `stoker` imported, and gives what it prints."""
    return lambda program: output_of(
        venv / "bin/python",
        "-c",
        "import duckdb, stoker\n" + textwrap.dedent(program),
        env=outside_environment(),
        cwd=tmp_path,
    )


def test_connect_runs_the_main_job(venv, make_lake, tmp_path):
    opening = (
        "import stoker; connection = stoker.connect('main.duckdb', config={'autoinstall_known_extensions': False})"
    )
    check_main_job(through_python(venv / "bin/python", opening, env=outside_environment(), cwd=tmp_path), make_lake())


def test_the_command_runs_the_main_job(venv, make_lake, tmp_path):
    command = [venv / "bin/stoker", "main.duckdb", "--csv", "--set", "autoinstall_known_extensions=false"]
    check_main_job(through_command(*command, env=outside_environment(), cwd=tmp_path), make_lake())


def test_the_example_in_the_manual_runs(python):
    [example] = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/embedding.md").read_text(), re.DOTALL)
    assert python(example) == "[(42,)]\n"


def test_nothing_comes_from_the_build_tree(python, venv):
    maps = python("c = stoker.connect(); c.execute('LOAD ducklake'); print(open('/proc/self/maps').read())")
    assert f"{venv}/lib" in next(line for line in maps.splitlines() if line.endswith("/libduckdb.so"))
    assert f"{BUILD}/" not in maps
    assert f"{DUCKDB_EXTENSIONS.parent}/" not in maps


def test_connect_takes_settings_and_turns_signature_checks_back_on(python):
    assert python("""
        import pathlib
        names = ["threads", "stoker_max_background_tasks", "enable_external_access", "allow_unsigned_extensions"]
        config = {"lock_configuration": True, "threads": 3, "stoker_max_background_tasks": 5, names[2]: False}
        with stoker.connect(pathlib.Path("a.duckdb"), config=config) as connection:
            stoker.connect("a.duckdb", config=config).close()
            print(type(connection) is duckdb.DuckDBPyConnection)
            for name in [*names, "lock_configuration"]:
                print(connection.execute(f"SELECT current_setting('{name}')").fetchone()[0])
    """).split() == ["True", "3", "5", "False", "False", "True"]


def test_connections_to_one_file_share_a_database(python):
    assert python("""
        first, second = stoker.connect("a.duckdb"), stoker.connect("a.duckdb")
        first.execute("CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 7").close()
        limit = "SELECT max_concurrency FROM system.execution_pools WHERE name = 'p'"
        print(second.execute(limit).fetchall())
        second.close()
        print(stoker.connect("a.duckdb", read_only=True).execute(limit).fetchall())
    """).split() == ["[(7,)]", "[(7,)]"]


def test_load_takes_an_existing_connection_or_says_how_to_open_one(python):
    loaded, refused = python("""
        connection = duckdb.connect(config={"allow_unsigned_extensions": True})
        print(stoker.load(stoker.load(connection)).execute("SHOW COMPUTE GROUPS").fetchone()[0])
        try:
            stoker.load(duckdb.connect())
        except duckdb.Error as error:
            print(error)
    """).splitlines()
    assert loaded == "default"
    assert "stoker.connect()" in refused


def test_another_duckdb_version_is_told_the_right_one(python):
    message = python("""
        duckdb.__version__ = "1.4.0"
        try:
            stoker.connect()
        except duckdb.Error as error:
            print(error)
    """)
    assert "this is 1.4.0" in message
    assert "pip install duckdb==1.5.5" in message


def test_install_lets_the_official_cli_and_package_load_it_by_name(venv, tmp_path):
    home = outside_environment() | {"HOME": str(tmp_path)}
    cli = shutil.copy(DUCKDB_EXTENSIONS.parent / "bin/duckdb", tmp_path)
    for _ in range(2):
        assert f"{tmp_path}/.duckdb/extensions/" in output_of(venv / "bin/stoker", "install", env=home, cwd=tmp_path)
    view = "CREATE MATERIALIZED VIEW v AS SELECT 42 AS n; FROM v"
    load = "SET autoinstall_known_extensions = false; LOAD stoker"
    assert output_of(cli, "-unsigned", "-csv", "-c", load, "-c", view, env=home, cwd=tmp_path) == "n\n42\n"
    program = f"""
        import duckdb
        connection = duckdb.connect(config={{"allow_unsigned_extensions": True}})
        print(connection.execute({load!r}).execute({view!r}).fetchall(), end=" ")
        print("site-packages/stoker" in open("/proc/self/maps").read())
    """
    assert output_of(venv / "bin/python", "-c", textwrap.dedent(program), env=home, cwd=tmp_path) == "[(42,)] False\n"


def test_sqlalchemy_refreshes_in_its_transaction_or_is_told_how(venv, python):
    pip_install(venv, "sqlalchemy==2.0.*", "duckdb-engine==0.17.*")
    assert python("""
        from sqlalchemy import create_engine, event, exc, text
        engine = create_engine("duckdb:///a.duckdb", connect_args={"config": {"allow_unsigned_extensions": True}})
        event.listen(engine, "connect", lambda connection, _: stoker.load(connection))
        with engine.begin() as connection:
            connection.execute(text("CREATE TABLE t AS SELECT 1 AS k"))
            connection.execute(text("COMMIT; CREATE MATERIALIZED VIEW v AS SELECT sum(k) FROM t; BEGIN"))
            connection.execute(text("INSERT INTO t VALUES (2)"))
        with engine.begin() as connection:
            print(connection.scalar(text("REFRESH MATERIALIZED VIEW v")), connection.scalar(text("FROM v")))
            connection.execute(text("INSERT INTO t VALUES (4)"))
            try:
                connection.execute(text("REFRESH MATERIALIZED VIEW v"))
            except exc.DBAPIError as error:
                connection.execute(text(str(error).splitlines()[0].partition("Run: ")[2]))
            print(connection.scalar(text("FROM v")))
    """).split() == ["success", "3", "7"]


@pytest.fixture
def dbt(venv, tmp_path):
    pip_install(venv, "-r", REPOSITORY / "examples/dbt/requirements.txt")
    return DbtProject(venv, tmp_path / "shop", outside_environment())


def test_the_dbt_example_keeps_its_view_across_rebuilds(dbt, python):
    totals = "FROM lake.daily_totals SELECT total ORDER BY day"
    dbt.run("build")
    assert dbt.rows(totals) == [(42,), (7,)]
    dbt.add_order(100)
    dbt.run("build")
    assert dbt.rows(totals) == [(42,), (107,)]
    assert python("print(len(stoker.connect('shop/shop.duckdb').sql('SHOW WARM UP JOB').fetchall()))") == "1\n"


def test_a_dbt_model_is_a_view_in_a_lake_on_s3(dbt, make_lake):
    def views():
        return dbt.rows("SELECT view, trigger, pool, refreshes FROM system.view_refreshes ORDER BY view", stoker=True)

    def model(materialized, query="SELECT sum(total)::INTEGER AS total FROM {{ ref('daily_totals') }}"):
        dbt.write_model("overall", f"materialized='{materialized}'", query)

    dbt.move_to(make_lake())
    model("materialized_view")
    dbt.write_model("doubled", "materialized='materialized_view'", "SELECT 2 * total AS n FROM {{ ref('overall') }}")
    dbt.write_model("report", "materialized='table'", "FROM {{ ref('doubled') }}")
    dbt.run("build")
    assert dbt.rows("FROM lake.report") == [(98,)]
    assert [view[:3] for view in views()] == [
        ("daily_totals", "ON COMMIT", "reports"),
        ("doubled", "MANUAL", "default"),
        ("overall", "MANUAL", "default"),
    ]

    dbt.add_order(1)
    dbt.run("build")
    assert dbt.rows("FROM lake.report") == [(100,)]

    before = views()[2]
    dbt.run("run", "--select", "overall")
    assert views()[2] == before
    dbt.run("run", "--select", "overall", "--full-refresh")
    assert views()[2][3] == before[3] + 1

    model("materialized_view", "SELECT max(total)::INTEGER AS total FROM {{ ref('daily_totals') }}")
    dbt.run("run", "--select", "overall+")
    assert dbt.rows("FROM lake.report") == [(84,)]

    model("table", "SELECT nothing")
    assert "nothing" in dbt.failure("run", "--select", "overall")
    assert len(views()) == 3
    model("table")
    dbt.run("run", "--select", "overall")
    dbt.write_model("overall", "materialized='materialized_view', pool='missing'", "SELECT 1 AS total")
    assert "missing" in dbt.failure("run", "--select", "overall")
    assert dbt.rows("FROM lake.overall") == [(50,)]
    for materialized, count in [("table", 2), ("materialized_view", 3)]:
        model(materialized)
        dbt.run("run", "--select", "overall+")
        assert (len(views()), dbt.rows("FROM lake.report")) == (count, [(100,)])


def test_dbt_gives_up_appended_rows_only_in_a_full_refresh(dbt):
    dbt.write_model("log", "materialized='materialized_view', refresh='MANUAL APPEND', database='shop'", "SELECT 1")
    for _ in range(2):
        dbt.run("run", "--select", "log")
    dbt.write_model("log", "materialized='table', database='shop'", "SELECT 2")
    assert "--full-refresh" in dbt.failure("run", "--select", "log")
    assert dbt.rows("FROM log") == [(1,), (1,)]
    dbt.run("run", "--select", "log", "--full-refresh")
    assert dbt.rows("FROM log") == [(2,)]


def test_it_is_typed_and_has_the_shells_version(python, venv):
    assert list(venv.glob("lib/*/site-packages/stoker/py.typed"))
    version = python("print(stoker.__version__)").strip()
    assert output_of(venv / "bin/stoker", "--version", env=outside_environment()).startswith(f"stoker {version} ")
