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

from tests.system.main_job import check_main_job, output_of, through_command, through_python
from tools.servers.clients import BUILD, DUCKDB_EXTENSIONS, REPOSITORY

OUR_VARIABLES = ("STOKER_", "PYTHON", "MAKE", "MFLAGS", "BUILD")


def outside_environment(path="/usr/bin:/bin"):
    """Keeps the settings for mirrors and proxies."""
    return {name: text for name, text in os.environ.items() if not name.startswith(OUR_VARIABLES)} | {"PATH": path}


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    directory = tmp_path_factory.mktemp("python")
    output_of(sys.executable, "-m", "venv", "--without-pip", directory / "venv")
    install = [sys.executable, "-m", "pip", "--python", directory / "venv/bin/python", "install", "--no-compile"]
    if os.environ.get("STOKER_INSTALL_FROM") == "git":
        conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
        (directory / os.path.basename(conda)).symlink_to(conda)
        source = f"stoker[offline] @ git+file://{REPOSITORY}"
        output_of(*install, source, env=outside_environment(f"{directory}:/usr/bin:/bin"))
    else:
        output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", directory, REPOSITORY)
        [wheel] = directory.glob("stoker-*-py3-none-linux_x86_64.whl")
        output_of(*install, f"{wheel}[offline]", env=outside_environment())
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


def test_the_dbt_example_keeps_its_view_across_rebuilds(venv, python, tmp_path):
    project = shutil.copytree(REPOSITORY / "examples/dbt", tmp_path / "shop")
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    output_of(*pip, "install", "--no-compile", "-r", project / "requirements.txt", env=outside_environment())

    def totals_after_build():
        output_of(venv / "bin/dbt", "build", env=outside_environment(), cwd=project)
        return python(
            "print(duckdb.connect('shop/shop.duckdb').sql('SELECT total FROM daily_totals ORDER BY day').fetchall())"
        )

    assert totals_after_build() == "[(42,), (7,)]\n"
    with (project / "seeds/orders.csv").open("a") as orders:
        orders.write("5,2026-01-31,100,paid\n")
    assert totals_after_build() == "[(42,), (107,)]\n"
    assert python("print(len(stoker.connect('shop/shop.duckdb').sql('SHOW WARM UP JOB').fetchall()))") == "1\n"


def test_it_is_typed_and_has_the_shells_version(python, venv):
    assert list(venv.glob("lib/*/site-packages/stoker/py.typed"))
    version = python("print(stoker.__version__)").strip()
    assert output_of(venv / "bin/stoker", "--version", env=outside_environment()).startswith(f"stoker {version} ")
