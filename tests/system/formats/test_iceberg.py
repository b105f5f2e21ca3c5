import datetime
import time

import duckdb
import pytest
from pyiceberg.types import LongType

from tools.servers.formats import IcebergTable, sales
from tools.servers.iceberg_catalog import s3_properties
from tools.servers.processes import wait_until
from tools.soak.rewriting import answer

EVENTS = "PROPERTIES ('sync_mode' = 'event_driven')"
MORE_THAN_APPENDS = "more than appends"


def test_each_kind_of_change(iceberg, open_reader, connect):
    reader = open_reader(iceberg)
    reader.create_view()
    duckdb_writer = connect(":memory:", iceberg.attach_sql(), stoker=False)
    first = iceberg.table.current_snapshot().snapshot_id

    duckdb_writer.execute(f"INSERT INTO {iceberg.name} VALUES (1000, 'new', 5)")
    assert reader.refresh() == "incremental"
    duckdb_writer.execute(f"DELETE FROM {iceberg.name} WHERE id = 3")
    assert MORE_THAN_APPENDS in reader.refresh()
    assert ("delete",) in reader.run("SELECT kind FROM system.lake_files")
    duckdb_writer.execute(f"INSERT INTO {iceberg.name} VALUES (1001, 'new', 5)")
    assert reader.refresh() == "incremental"
    iceberg.table.manage_snapshots().rollback_to_snapshot(first).commit()
    assert MORE_THAN_APPENDS in reader.refresh()
    iceberg.table.overwrite(sales(5, 700))
    assert MORE_THAN_APPENDS in reader.refresh()

    iceberg.table.maintenance.expire_snapshots().older_than(datetime.datetime.now(datetime.UTC)).commit()
    assert reader.refresh() == "skipped"
    iceberg.append(sales(2000, 10))
    assert reader.refresh() == "incremental"

    with iceberg.table.update_schema() as change:
        change.delete_column("amount")
    with iceberg.table.update_schema() as change:
        change.add_column("amount", LongType())
    assert "columns" in reader.refresh()
    assert reader.run("SELECT DISTINCT total FROM v") == [(None,)]

    iceberg.catalog.client.drop_table("shop.sales")
    IcebergTable(iceberg.catalog).append(sales(0, 7))
    assert reader.refresh() not in ("skipped", "incremental")


def test_a_compaction_changes_no_view(iceberg, open_reader):
    reader = open_reader(iceberg)
    reader.create_view()
    iceberg.compact()
    assert len(iceberg.table.scan().plan_files()) == 1
    assert reader.refresh() == "skipped"
    iceberg.append(sales(600, 10))
    assert reader.refresh() == "incremental"


@pytest.fixture
def append_ahead(iceberg, monkeypatch):
    def append(seconds):
        true_time = time.time
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: true_time() + seconds)
            iceberg.append(sales(600, 50))

    return append


def test_a_commit_that_is_dated_ahead_is_not_taken_for_read(iceberg, open_reader, append_ahead):
    reader = open_reader(iceberg, "SET stoker_remote_poll_interval = '50 ms'")
    reader.create_view("ON COMMIT")
    append_ahead(15)
    wait_until(lambda: reader.status("skips")[0] > 1, "refreshes that cannot read it yet")
    assert reader.status("lag_ms")[0] > 0
    assert reader.run("SELECT sum(n) FROM v") == [(600,)]
    wait_until(lambda: reader.run("SELECT sum(n) FROM v") == [(650,)], "the commit's time")


def test_a_wait_waits_for_such_a_commit_or_says_why_not(iceberg, open_reader, append_ahead):
    reader = open_reader(iceberg, "SET stoker_remote_poll_interval = '1 day'")
    reader.create_view("ON COMMIT")
    append_ahead(3)
    reader.run("SYSTEM WAIT VIEW v")
    assert reader.run("SELECT sum(n) FROM v") == [(650,)]
    append_ahead(3600)
    with pytest.raises(duckdb.Error, match="writer's clock"):
        reader.run("SYSTEM WAIT VIEW v")


def test_a_past_snapshot_is_not_answered_from_a_view(iceberg, open_reader):
    reader = open_reader(iceberg)
    past = reader.query.replace(
        iceberg.name, f"{iceberg.name} AT (VERSION => {iceberg.table.snapshots()[0].snapshot_id})"
    )
    reader.create_view()
    assert answer(reader.connection, past) == reader.expected(past)
    assert reader.status("rewrite_hits") == (0,)


def test_a_pattern_must_name_the_catalog_and_then_follows_its_names(iceberg, open_reader):
    reader = open_reader(iceberg, "SET GLOBAL http_retries = 0")
    with pytest.raises(duckdb.Error, match=r"'ice\.\*\.\*'"):
        reader.run("WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'shop.*')")
    reader.run(f"WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'ice.shop.*', EXCLUDE '*.old*') {EVENTS}")

    def warm_tables():
        reader.run("WAIT WARM UP JOB")
        return reader.run("SELECT table_name, cached_bytes = total_bytes FROM system.cached_tables ORDER BY ALL")

    for name in ("returns", "old_sales"):
        IcebergTable(iceberg.catalog, name).append(sales(0, 10))
    reader.run("CREATE TABLE ice.shop.own AS SELECT 1 AS n")
    assert warm_tables() == [("own", True), ("returns", True), ("sales", True)]
    iceberg.catalog.client.drop_table("shop.returns")
    reader.run("DROP TABLE ice.shop.own")
    assert warm_tables() == [("sales", True)]
    assert reader.run("SELECT table_name FROM system.lake_tables ORDER BY ALL") == [("old_sales",), ("sales",)]
    IcebergTable(iceberg.catalog, "returns").append(sales(0, 10))
    assert warm_tables() == [("returns", True), ("sales", True)]
    assert reader.run("SELECT database, error FROM system.lakes") == [("ice", None)]
    with iceberg.catalog.fail(500):
        assert "500" in reader.run("SELECT error FROM system.lakes")[0][0]


def test_a_partition_and_a_selection_can_be_warmed(catalog, open_reader, s3):
    table = IcebergTable(catalog)
    with table.table.update_spec() as spec:
        spec.add_identity("shop")
    table.append(sales(0, 90))
    reader = open_reader(table)
    reader.run(f"WARM UP COMPUTE GROUP default WITH TABLE {table.name} PARTITION (shop = 'shop1'); WAIT WARM UP JOB")
    assert reader.run(f"WARM UP SELECT amount FROM {table.name} WHERE shop = 'shop2'")[0][0] == 30
    for shop, is_warm in [("shop1", True), ("shop2", True), ("shop0", False)]:
        s3.reset()
        reader.run(f"SELECT sum(amount) FROM {table.name} WHERE shop = '{shop}'")
        assert (s3.requests() == []) == is_warm


def test_vended_credentials_work_and_leave_no_secret(catalog, open_reader, s3):
    table = IcebergTable(catalog)
    table.append(sales(0, 100))
    writer = table.table
    with writer.transaction() as change:
        change.set_properties({f"vend.{key}": value for key, value in s3_properties(s3.endpoint).items()})
    # Without the vended keys, a request goes to this store unsigned.
    reader = open_reader(
        table,
        attach=f"{catalog.attach_sql()}; SET GLOBAL s3_endpoint = '{s3.endpoint}'; "
        "SET GLOBAL s3_use_ssl = false; SET GLOBAL s3_url_style = 'path'",
    )
    reader.create_view("INCREMENTAL ON COMMIT")
    reader.run(f"WARM UP COMPUTE GROUP default WITH TABLE {table.name} {EVENTS}")
    table.append(sales(100, 10))
    reader.run(f"WAIT WARM UP JOB; SYSTEM WAIT VIEW v; WARM UP SELECT id FROM {table.name}")
    assert reader.run("SELECT sum(n) FROM v") == [(110,)]
    assert reader.run("SELECT cached_bytes = total_bytes FROM system.cached_tables") == [(True,)]
    wait_until(lambda: reader.run("SELECT name FROM duckdb_secrets()") == [], "no secret")


def test_what_is_not_offered_says_what_to_do(iceberg, open_reader):
    reader = open_reader(iceberg)
    with pytest.raises(duckdb.Error, match="Create the view in a DuckDB database or a DuckLake"):
        reader.run("CREATE MATERIALIZED VIEW ice.shop.v REFRESH MANUAL AS SELECT 1 AS n")
    with pytest.raises(duckdb.Error, match="A materialized view can keep a copy"):
        reader.run(f"CREATE LOOKUP INDEX ON {iceberg.name} (id)")
