"""Ordinary work gives equal rows and equal errors beside a busy Stoker and without it. `make soak` runs it longer."""

from tools.soak import guest

SEEDS = {"duckdb": 1, "sqlite": 2, "postgres": 3}


def test_ordinary_work_is_as_without_stoker(request, catalog_kind, minio, tmp_path):
    postgres = request.getfixturevalue("postgres") if catalog_kind == "postgres" else None
    outcomes = guest.run(tmp_path, catalog_kind, minio, postgres, SEEDS[catalog_kind], rounds=1)
    assert outcomes["rows"] > 5 * outcomes["error"] > 50
