import duckdb
import pytest

from tools.servers.clients import rows
from tools.servers.formats import sales
from tools.servers.processes import wait_until


def test_hive_partitions_are_columns_of_a_change_too(folder, open_reader):
    reader = open_reader(folder)
    reader.query = f"SELECT batch, count(*) AS n FROM read_parquet({folder.name}) WHERE batch <> 1003 GROUP BY ALL"
    reader.create_view()
    for first in (600, 700):
        folder.append(sales(first, 5))
        assert reader.refresh() == "incremental"
    folder.put("events/batch=x/part.parquet", sales(0, 1))
    with pytest.raises(duckdb.Error, match=r"VARCHAR|'x'"):
        reader.refresh()


def test_a_replaced_file_of_the_same_size_is_seen(folder, open_reader):
    reader = open_reader(folder)
    reader.create_view()
    folder.put("events/batch=1000/part.parquet", sales(1, 300))
    assert "replaced" in reader.refresh()


def test_a_file_that_cannot_be_read_is_named_and_the_rows_stay(folder, open_reader, s3):
    reader = open_reader(folder)
    reader.create_view()
    s3.put("events/batch=2000/torn.parquet", b"PAR1 and then nothing")
    with pytest.raises(duckdb.Error, match=r"torn\.parquet"):
        reader.run("REFRESH MATERIALIZED VIEW v")
    assert reader.run("SELECT sum(n) FROM v") == [(600,)]
    folder.put("events/batch=2000/torn.parquet", sales(600, 5))
    assert reader.refresh() == "incremental"


def test_a_file_that_lands_during_a_refresh_counts_once(folder, open_reader, s3):
    reader = open_reader(folder)
    reader.create_view()
    # So that the refresh starts over, and reads a file that is not yet cached.
    folder.put("events/batch=1001/part.parquet", sales(300, 301))
    s3.reset()
    with s3.stall(path="1001"):
        reader.run("SYSTEM REFRESH VIEW v")
        wait_until(lambda: s3.requests(path="1001"), "the refresh to read")
        folder.append(sales(700, 5))
    reader.run("SYSTEM WAIT VIEW v")
    assert reader.run("SELECT sum(n) FROM v") == [(601,)]
    assert reader.refresh() == "incremental"


def test_local_files_and_lists_of_globs(connect, tmp_path):
    stoker = connect()

    def write(name, value):
        stoker.execute(f"COPY (SELECT {value}::INTEGER AS n) TO '{tmp_path / name}'")
        stoker.execute("SYSTEM WAIT VIEWS")

    write("a1.parquet", 1)
    write("A1.parquet", 10)
    globs = f"['{tmp_path}/a*.parquet', '{tmp_path}/A*.parquet']"
    stoker.execute(f"CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT sum(n) AS s FROM read_parquet({globs})")
    for name, value, total in [("a1.parquet", 2, 12), ("A1.parquet", 20, 22), ("A2.parquet", 100, 122)]:
        write(name, value)
        assert rows(stoker, "FROM v") == [(total,)]


def test_a_job_refuses_a_glob_that_matches_nothing_or_holds_a_key(s3, connect):
    stoker = connect(":memory:", s3.secret_sql())
    job = f"WARM UP COMPUTE GROUP default WITH FILES '{s3.url}/later/*.parquet"
    with pytest.raises(duckdb.Error, match="no file matches"):
        stoker.execute(f"{job}'")
    with pytest.raises(duckdb.Error, match="secret"):
        stoker.execute(f"{job}?s3_access_key_id=x'")
    stoker.execute(f"{job}' FORCE PROPERTIES ('sync_mode' = 'event_driven')")
    stoker.execute(f"COPY (SELECT 1 AS n) TO '{s3.url}/later/a.parquet'; WAIT WARM UP JOB")
    assert rows(stoker, "SELECT cached_bytes > 0 FROM system.cached_tables") == [(True,)]
    assert f"WITH FILES '{s3.url}/later/*.parquet' FORCE" in rows(stoker, "SHOW CREATE ALL")[-1][0]
