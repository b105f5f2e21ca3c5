import pytest

from tests.system.lookup.lookups import WAIT


@pytest.fixture
def open_lake(connect, make_lake, tmp_path):
    def open_(*setup, remote=False, **attach):
        return connect(tmp_path / "test.duckdb", make_lake(remote=remote).attach_sql(**attach), *setup)

    return open_


@pytest.fixture
def squares(open_lake):
    return open_lake(
        "CREATE TABLE lake.dim AS SELECT range::INTEGER AS k, range * range AS square FROM range(1000)",
        "INSERT INTO lake.dim VALUES (3, -9)",
        "CREATE LOOKUP INDEX ON lake.dim (k)",
        WAIT,
    )
