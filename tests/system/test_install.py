"""`cmake --install`, checked after the tree has been moved."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.system.main_job import check_main_job, output_of, through_command
from tools.servers.clients import BUILD, DUCKDB_EXTENSIONS, REPOSITORY


def cached(variable):
    return re.search(rf"^{variable}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("install")
    output_of(cached("CMAKE_COMMAND"), "--install", BUILD, "--prefix", directory / "first", "--strip")
    return (directory / "first").rename(directory / "moved here")


def test_the_shell_runs_the_main_job(prefix, make_lake, tmp_path):
    bare = {"HOME": str(tmp_path)}
    check_main_job(through_command(prefix / "bin/stoker", tmp_path / "main.duckdb", "--csv", env=bare), make_lake())


def test_the_shell_uses_only_its_own_files_and_the_systems(prefix):
    with subprocess.Popen([prefix / "bin/stoker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as shell:
        shell.stdin.write(b"LOAD ducklake; SELECT 'loaded';\n")
        shell.stdin.flush()
        shell.stdout.readline()
        mapped = set(re.findall(r" (/.*)", Path(f"/proc/{shell.pid}/maps").read_text()))
    assert f"{prefix}/lib/stoker/extensions/v1.5.5/linux_amd64/ducklake.duckdb_extension" in mapped
    assert [path for path in mapped if not path.startswith((str(prefix), "/usr/lib", "/lib"))] == []


@pytest.mark.parametrize("binary", ["bin/stoker", "lib/stoker/libstoker.so", "lib/stoker/stoker.duckdb_extension"])
def test_run_paths_are_relative(prefix, binary):
    [run_path] = re.findall(r"r(?:un)?path: \[(.*)\]", output_of(cached("CMAKE_READELF"), "-d", prefix / binary))
    assert all(folder.startswith("$ORIGIN") for folder in run_path.split(":"))


def test_the_extension_loads(prefix):
    official = DUCKDB_EXTENSIONS.parent / "bin/duckdb"
    load = f"LOAD '{prefix}/lib/stoker/stoker.duckdb_extension'"
    assert "warm_up" in output_of(official, "-unsigned", "-c", load, "-c", "SHOW EXECUTION POOLS")


def test_the_example_builds_against_the_package(prefix, tmp_path):
    cmake = cached("CMAKE_COMMAND")
    # A user's compiler is the system's, whose C++ library may be older than ours.
    compiler = shutil.which("g++", path="/usr/bin") or cached("CMAKE_CXX_COMPILER")
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    output_of(cmake, "-S", REPOSITORY / "examples/cpp", "-B", tmp_path, "-G", cached("CMAKE_GENERATOR"), *settings)
    output_of(cmake, "--build", tmp_path)
    assert output_of(tmp_path / "daily_totals", cwd=tmp_path) == "2026-01-31: 42\n"
    assert output_of(tmp_path / "daily_totals", cwd=tmp_path) == "2026-01-31: 84\n"

    (tmp_path / "shop.duckdb").write_text("not a database")
    failed = subprocess.run([tmp_path / "daily_totals"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (failed.returncode, failed.stderr[:9]) == (1, "IO Error:")
