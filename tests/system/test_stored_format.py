"""What each released format stored opens whole, and goes on working."""

import shutil
from pathlib import Path

import pytest

from tools.servers.clients import rows, value

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(params=sorted(STORED.glob("format-*")), ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def stored(folder, connect, tmp_path, monkeypatch):
    shutil.unpack_archive(folder / "files.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return connect(tmp_path / "store.duckdb", "SET TimeZone = 'UTC'; ATTACH 'ducklake:lake.ducklake' AS lake")


def test_every_definition_is_there(stored, folder):
    script = "".join(f"{statement}\n" for (statement,) in rows(stored, "SHOW CREATE ALL"))
    assert script == (folder / "definitions.sql").read_text()
    assert value(stored, "SELECT status FROM system.warm_up_jobs WHERE job_id = 5") == "CANCELLED"
    assert rows(stored, "WARM UP COMPUTE GROUP readers WITH TABLE lake.customers") == [(6,)]


def test_views_keep_their_rows_and_their_state(stored):
    assert rows(stored, "FROM lake.revenue ORDER BY region") == [(0, 60), (1, 40)]
    assert rows(stored, "FROM lake.history") == [(5,)]
    assert rows(stored, "REFRESH MATERIALIZED VIEW lake.revenue")[0][0] == "skipped"
    assert value(stored, "SELECT status FROM system.view_refreshes WHERE view = 'history'") == "Disabled"


def test_the_work_goes_on(stored):
    stored.execute("INSERT INTO lake.sales VALUES (5, 1, 900); SYSTEM WAIT VIEW grand_total")
    assert rows(stored, "SELECT amount FROM grand_total") == [(1000,)]
    join = "SELECT name FROM lake.sales s JOIN lake.customers FOR SYSTEM_TIME AS OF proctime() AS c ON s.id = c.id"
    assert rows(stored, join) == [("one",)]
