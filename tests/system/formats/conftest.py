from contextlib import closing

import pytest

from tools.servers.clients import connect as open_database
from tools.servers.clients import rows
from tools.servers.formats import DeltaTable, IcebergCatalog, IcebergTable, ParquetFolder, sales
from tools.servers.iceberg_catalog import IcebergServer
from tools.soak.rewriting import answer


@pytest.fixture(scope="session")
def iceberg_server(minio):
    with closing(IcebergServer(minio)) as server:
        yield server


@pytest.fixture
def catalog(iceberg_server, s3, cleanup):
    return cleanup.servers.enter_context(closing(IcebergCatalog(iceberg_server, s3)))


def loaded(table):
    table.append(sales(0, 300))
    table.append(sales(300, 300))
    return table


@pytest.fixture
def iceberg(catalog):
    return loaded(IcebergTable(catalog))


@pytest.fixture
def delta(s3):
    return loaded(DeltaTable(s3))


@pytest.fixture
def folder(s3):
    return loaded(ParquetFolder(s3))


@pytest.fixture(params=["iceberg", "delta", "folder"])
def source(request):
    return request.getfixturevalue(request.param)


class Reader:
    """Stoker in a DuckDB file, with one source attached."""

    def __init__(self, connection, source):
        self.connection, self.source = connection, source
        self.query = f"SELECT shop, count(*) AS n, sum(amount)::BIGINT AS total FROM {source.name} GROUP BY shop"

    def run(self, sql):
        return rows(self.connection, sql)

    def create_view(self, clauses="INCREMENTAL MANUAL", name="v"):
        self.run(f"CREATE MATERIALIZED VIEW {name} REFRESH {clauses} AS {self.query}")

    def status(self, columns):
        return self.run(f"SELECT {columns} FROM system.view_refreshes WHERE view = 'v'")[0]

    def expected(self, query=None):
        with open_database(":memory:", self.source.attach_sql(), stoker=False) as plain:
            return answer(plain, query or self.query)

    def is_right(self, name="v"):
        return answer(self.connection, f"FROM {name}") == self.expected()

    def refresh(self, name="v"):
        """Gives `skipped`, `incremental`, or why it was full. The rows must be plain DuckDB's."""
        [(outcome, *_)] = self.run(f"REFRESH MATERIALIZED VIEW {name}")
        assert self.is_right(name)
        method, reason = self.status("last_method, last_method_reason")
        return outcome if outcome == "skipped" else method if method == "incremental" else reason


@pytest.fixture
def open_reader(connect, tmp_path):
    def open_(source, *setup, attach=None):
        return Reader(connect(tmp_path / "home.duckdb", attach or source.attach_sql(), *setup), source)

    return open_
