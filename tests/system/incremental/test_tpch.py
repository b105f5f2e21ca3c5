"""All 22 queries of TPC-H, unchanged, as INCREMENTAL views."""

from tools.bench import tpch_changes
from tools.servers.clients import rows


def test_every_query_is_maintained(make_lake, connect):
    lake = make_lake(remote=False)
    lake.load_tpch(0.01)
    stoker = connect(":memory:", lake.attach_sql(inlining=True), "USE lake", "LOAD tpch")
    plain = connect(":memory:", "LOAD tpch", "CALL dbgen(sf = 0.01)", stoker=False)
    queries = tpch_changes.queries(plain)
    for number, query in queries.items():
        rows(stoker, f"CREATE MATERIALIZED VIEW q{number} REFRESH INCREMENTAL MANUAL AS {query}")
    changes = [
        tpch_changes.copy_orders(1000, 1600, 1_000_000),
        tpch_changes.delete_orders("BETWEEN 5000 AND 5600"),
        "UPDATE partsupp SET ps_supplycost = ps_supplycost / 2, ps_availqty = 9000 WHERE ps_partkey % 40 = 0",
        "DELETE FROM supplier WHERE s_suppkey = 7",
    ]
    for connection in (stoker, plain):
        rows(connection, "; ".join(changes))
    for number, query in queries.items():
        rows(stoker, f"REFRESH MATERIALIZED VIEW q{number}")
        assert rows(stoker, f"FROM q{number}") == rows(plain, query), f"query {number}"
    methods = "SELECT last_method, last_method_reason, count(*) FROM system.view_refreshes GROUP BY ALL"
    assert rows(stoker, methods) == [("incremental", "it is declared INCREMENTAL", 22)]
