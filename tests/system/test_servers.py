"""Other tests prove things by the absence of requests, so the proxy's counts and faults must be real."""

import duckdb
import pytest

from tools.servers.clients import value
from tools.servers.processes import wait_until


@pytest.fixture
def read_blob(s3):
    s3.put("blob", bytes(3_000_000))
    return f"SELECT octet_length(content) FROM read_blob('{s3.url}/blob')"


def test_a_lake_of_each_kind_is_read_through_the_proxy(catalog_kind, make_lake, s3, connect, start_node):
    lake = make_lake(catalog_kind)
    with connect(":memory:", lake.attach_sql(), stoker=False) as writer:
        writer.execute("CREATE TABLE lake.t AS FROM range(1000)")
    assert sum(request.uploaded_bytes for request in s3.requests("PUT")) == sum(s3.objects().values()) > 0

    s3.reset()
    assert start_node(":memory:", lake.attach_sql(), stoker=False).value("SELECT sum(range) FROM lake.t") == 499500
    assert s3.downloaded_bytes(".parquet") > 0


@pytest.mark.parametrize("fault", [("fail", 503), ("fail", 403), ("fail", 404), ("cut_short",), ("down",)], ids=str)
def test_a_fault_lasts_until_it_is_healed(fault, s3, read_blob, start_node):
    node = start_node(":memory:", s3.secret_sql(), "SET http_retries = 0", stoker=False)
    with getattr(s3, fault[0])(*fault[1:], method="GET"), pytest.raises(duckdb.Error):
        node.value(read_blob)
    s3.reset()
    assert node.value(read_blob) == s3.downloaded_bytes() == 3_000_000


def test_a_stalled_request_is_served_once_healed(s3, read_blob, start_node):
    node = start_node(":memory:", s3.secret_sql(), stoker=False)
    with s3.stall(method="GET"):
        node.send(read_blob)
        assert [request.status for request in wait_until(lambda: s3.requests("GET"))] == [0]
    assert node.receive() == [(3_000_000,)]


def test_postgres_keeps_its_data_over_a_restart(postgres, connect):
    attach = f"ATTACH '{postgres.create_database()}' AS pg (TYPE postgres)"
    connect(":memory:", attach, "CREATE TABLE pg.t AS SELECT 7 AS x", stoker=False)
    postgres.stop()
    with pytest.raises(duckdb.IOException):
        connect(":memory:", attach, stoker=False)
    postgres.start()
    assert value(connect(":memory:", attach, stoker=False), "FROM pg.t") == 7
