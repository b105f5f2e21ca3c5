"""A runner that passed everything would make every golden file worthless."""

import subprocess

from tools.servers.clients import BUILD


def golden(*arguments):
    return subprocess.run([BUILD / "stoker_golden", *arguments], capture_output=True, text=True, check=False)


def test_it_fails_until_updated_and_again_on_a_difference(tmp_path):
    script, expected = tmp_path / "case.sql", tmp_path / "case.out"
    script.write_text("-- Why.\nSELECT path FROM duckdb_databases() WHERE NOT internal;\n.restart\nSELECT error('no')")
    assert golden(script).returncode == 1
    assert golden("--update", script).returncode == 0
    assert expected.read_text().splitlines()[2:] == [
        "| path              |",
        "| ----------------- |",
        "| <dir>/test.duckdb |",
        ".restart",
        "SELECT error('no')",
        "!! Invalid Input Error: no",
    ]
    assert golden(script).returncode == 0

    expected.write_text(expected.read_text().replace("Error: no", "Error: yes"))
    result = golden(script)
    assert result.returncode == 1
    assert "-!! Invalid Input Error: yes\n+!! Invalid Input Error: no\n" in result.stdout


def test_a_bad_directive_is_not_recorded_as_expected(tmp_path):
    script = tmp_path / "case.sql"
    script.write_text("SELECT 1;\n.advanse 1 hour\n")
    result = golden("--update", script)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{script}:2: ")
    assert not (tmp_path / "case.out").exists()
