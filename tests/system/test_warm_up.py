"""Warm-up jobs of one process, on a lake in MinIO: what they fetch, and what they say when they cannot."""

import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tools.servers.clients import rows, value
from tools.servers.processes import wait_until

FOLLOW = "WARM UP COMPUTE GROUP reader ON TABLES (INCLUDE 'main.t*') PROPERTIES ('sync_mode' = 'event_driven')"
COLD_TABLES = (
    "SELECT table_name FROM system.cached_tables "
    "WHERE compute_group = 'reader' AND cached_bytes < total_bytes ORDER BY 1"
)
TOTAL = "SELECT count(*), sum(k) FROM lake.t"


@pytest.fixture
def open_lake(connect, tmp_path):
    """Opens this test's database, with the group `reader`, the table `lake.t` and the lake attached."""

    def open_(lake, **attach):
        setup = "CREATE COMPUTE GROUP IF NOT EXISTS reader; CREATE TABLE IF NOT EXISTS lake.t (k BIGINT)"
        return connect(tmp_path / "home.duckdb", lake.attach_sql(**attach), setup)

    return open_


@pytest.fixture
def read_cold(start_node, tmp_path, s3):
    """Runs a query as a new process in `reader`, with the object store down, and checks that it asked for nothing."""

    def read(lake, sql):
        with start_node(tmp_path / "home.duckdb", lake.attach_sql(), "USE @reader") as node, s3.down():
            s3.reset()
            answer = node.rows(sql)
            assert s3.requests() == []
            return answer

    return read


def job(connection, column):
    return value(connection, f"SELECT {column} FROM system.warm_up_jobs ORDER BY job_id DESC LIMIT 1")


def windowed_stats(connection):
    return json.loads(rows(connection, "SHOW WARM UP JOB WHERE id = 1")[0][-1])


def test_every_kind_of_write_is_followed(make_lake, catalog_kind, open_lake, read_cold, s3):
    lake = make_lake(catalog_kind)
    db = open_lake(lake, inlining=True)
    db.execute(f"INSERT INTO lake.t FROM range(1000); {FOLLOW}")
    own, toggle = f"{s3.url}/own.parquet", "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT"
    for write in [
        "INSERT INTO lake.t FROM range(1000, 2000)",
        "DELETE FROM lake.t WHERE k % 10 = 0",
        "UPDATE lake.t SET k = k + 5000 WHERE k % 10 = 1",
        f"MERGE INTO lake.t USING range(1900, 2100) s(k) USING (k) {toggle}",
        f"COPY (FROM range(50) t(k)) TO '{own}'; CALL ducklake_add_data_files('lake', 't', '{own}')",
        "INSERT INTO lake.t VALUES (-1); CALL ducklake_flush_inlined_data('lake')",
        "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)",
        "CALL ducklake_merge_adjacent_files('lake')",
        "DELETE FROM lake.t WHERE k % 10 = 2",
    ]:
        db.execute(f"{write}; WAIT WARM UP JOB")
        assert rows(db, COLD_TABLES) == [], write
        assert job(db, "warm_through_snapshot") == value(db, "FROM lake.current_snapshot()"), write
    expected = rows(db, TOTAL)
    db.close()
    assert read_cold(lake, TOTAL) == expected


def test_a_random_workload_leaves_exactly_the_matching_tables_warm(make_lake, open_lake, read_cold):
    lake = make_lake()
    db = open_lake(lake)
    db.execute(FOLLOW)
    dice = random.Random(4)
    tables = ["t"]
    for step in range(60):
        table, new = dice.choice(tables), f"{dice.choice('tx')}{step}"
        match dice.choice(["create", "insert", "insert", "delete", "rename", "merge", "drop"]):
            case "create":
                db.execute(f"CREATE TABLE lake.{new} AS FROM range(100) t(k)")
                tables.append(new)
            case "insert":
                db.execute(f"INSERT INTO lake.{table} FROM range(100)")
            case "delete":
                db.execute(f"DELETE FROM lake.{table} WHERE k = {step}")
            case "rename":
                db.execute(f"ALTER TABLE lake.{table} RENAME TO {new}")
                tables[tables.index(table)] = new
            case "merge":
                db.execute(f"CALL ducklake_merge_adjacent_files('lake', '{table}')")
            case "drop" if len(tables) > 2:
                db.execute(f"DROP TABLE lake.{table}")
                tables.remove(table)
    db.execute("CREATE TABLE lake.x AS FROM range(100) t(k); WAIT WARM UP JOB")
    matching = sorted(table for table in tables if table.startswith("t"))
    assert job(db, "matched_tables") == ", ".join(f"lake.main.{table}" for table in matching)
    for table in [*matching, "x"]:
        listed = value(
            db,
            "SELECT coalesce(sum(data_file_size_bytes + coalesce(delete_file_size_bytes, 0)), 0) "
            f"FROM ducklake_list_files('lake', '{table}')",
        )
        cached = (
            f"SELECT cached_bytes FROM system.cached_tables WHERE compute_group = 'reader' AND table_name = '{table}'"
        )
        assert value(db, cached) == (0 if table == "x" else listed), table
    everything = " UNION ALL ".join(f"SELECT sum(k) FROM lake.{table}" for table in matching) + " ORDER BY 1"
    expected = rows(db, everything)
    db.close()
    assert read_cold(lake, everything) == expected


def test_an_encrypted_lake_is_warmed(make_lake, open_lake, read_cold):
    lake = make_lake()
    db = open_lake(lake, options="ENCRYPTED")
    db.execute(f"{FOLLOW}; INSERT INTO lake.t FROM range(1000); DELETE FROM lake.t WHERE k < 100; WAIT WARM UP JOB")
    db.close()
    assert read_cold(lake, TOTAL) == [(900, sum(range(100, 1000)))]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_writer_without_stoker_belongs_to_default(make_lake, kind, open_lake, start_node):
    lake = make_lake(kind)
    db = open_lake(lake)
    db.execute("CREATE COMPUTE GROUP etl")
    for source in ["default", "etl"]:
        db.execute(
            f"WARM UP COMPUTE GROUP reader WITH COMPUTE GROUP {source} PROPERTIES ('sync_mode' = 'event_driven')"
        )
    start_node(":memory:", lake.attach_sql(), "INSERT INTO lake.t FROM range(1000)", stoker=False)
    wait_until(lambda: rows(db, COLD_TABLES) == [], "the load to be warmed without a wait")
    assert rows(db, "SELECT skipped_commits FROM system.warm_up_jobs ORDER BY job_id") == [(0,), (1,)]


def test_following_resumes_after_its_snapshots_have_expired(make_lake, open_lake, connect):
    lake = make_lake()
    with open_lake(lake) as db:
        db.execute("CREATE COMPUTE GROUP etl")
        db.execute("WARM UP COMPUTE GROUP reader WITH COMPUTE GROUP etl PROPERTIES ('sync_mode' = 'event_driven')")
    with connect(":memory:", lake.attach_sql(), stoker=False) as plain:
        plain.execute("INSERT INTO lake.t FROM range(100); INSERT INTO lake.t FROM range(100); CREATE SCHEMA lake.s")
        plain.execute("CALL ducklake_expire_snapshots('lake', older_than => now())")
    # Nobody knows who wrote those files any more, so they are warmed.
    db = open_lake(lake)
    db.execute("USE @etl; INSERT INTO lake.t FROM range(100); WAIT WARM UP JOB")
    assert rows(db, COLD_TABLES) == []


def test_overlapping_jobs_fetch_a_file_once_and_count_it_in_both(make_lake, open_lake, s3):
    db = open_lake(make_lake())
    db.execute(f"{FOLLOW}; {FOLLOW.replace('main.t*', '*.t')}")
    s3.set_delay(20)
    db.execute("INSERT INTO lake.t SELECT hash(range) >> 1 FROM range(300000); WAIT WARM UP JOB")
    [size] = s3.objects().values()
    assert s3.downloaded_bytes() == size
    counters = "SELECT warmed_bytes, hit_bytes, miss_bytes FROM system.compute_groups WHERE name = 'reader'"
    assert rows(db, counters) == [(size, 0, 0)]
    for job_id in (1, 2):
        stats = json.loads(rows(db, f"SHOW WARM UP JOB WHERE id = {job_id}")[0][-1])
        assert (stats["seg_num"]["requested_5m"], stats["seg_num"]["finish_5m"]) == (1, 1)


def test_a_table_that_is_swapped_in_by_rename_is_warmed(make_lake, open_lake):
    db = open_lake(make_lake())
    db.execute(FOLLOW.replace("main.t*", "main.t"))
    db.execute("CREATE TABLE lake.t__dbt_tmp AS FROM range(100) t(k); WAIT WARM UP JOB")
    assert rows(db, COLD_TABLES) == [("t__dbt_tmp",)]
    db.execute("ALTER TABLE lake.t RENAME TO t__dbt_backup; ALTER TABLE lake.t__dbt_tmp RENAME TO t")
    db.execute("DROP TABLE lake.t__dbt_backup; WAIT WARM UP JOB")
    assert rows(db, COLD_TABLES) == []


@pytest.mark.parametrize("fault", [503, 403, 404, "cut_short", "down"])
def test_a_failed_download_is_shown_and_retried(make_lake, open_lake, s3, fault):
    db = open_lake(make_lake())
    db.execute(f"{FOLLOW}; WAIT WARM UP JOB")
    before = job(db, "warm_through_snapshot")
    with s3.fail(fault, method="GET") if isinstance(fault, int) else getattr(s3, fault)(method="GET"):
        db.execute("INSERT INTO lake.t FROM range(1000)")
        with pytest.raises(duckdb.Error, match=r"job 1 is not warm: .*\.parquet"):
            db.execute("WAIT WARM UP JOB")
        assert ".parquet" in job(db, "err_msg")
        assert job(db, "warm_through_snapshot") == before
        stats = windowed_stats(db)
        assert (stats["seg_num"]["finish_5m"], stats["seg_num"]["gap_5m"]) == (0, 1)
        assert stats["seg_num"]["fail_5m"] >= 2
        wait_until(lambda: job(db, "trigger_gap_ms") > stats["trigger_gap_ms"] > 0, "the gap to grow")
    wait_until(lambda: job(db, "trigger_gap_ms") == 0, "the job to heal by itself")
    assert (job(db, "err_msg"), rows(db, COLD_TABLES)) == (None, [])


def test_a_missing_file_holds_up_no_other(make_lake, open_lake, s3):
    db = open_lake(make_lake())
    db.execute("CREATE TABLE lake.t_good AS FROM range(10); CREATE TABLE lake.t_lost AS FROM range(10)")
    s3.delete(next(key for key in s3.objects() if "t_lost" in key))
    db.execute(FOLLOW)
    wait_until(lambda: rows(db, COLD_TABLES) == [("t_lost",)], "the good table to be warm")
    db.execute("DROP TABLE lake.t_lost; WAIT WARM UP JOB")
    assert job(db, "err_msg") is None


@pytest.mark.parametrize("mode", ["once", "event_driven"])
def test_a_file_that_is_compacted_away_during_its_download_is_no_failure(make_lake, open_lake, start_node, s3, mode):
    lake = make_lake("sqlite")
    db = open_lake(lake)
    db.execute("INSERT INTO lake.t FROM range(10); INSERT INTO lake.t FROM range(10)")
    db.execute("SET stoker_poll_interval = '1 day'")
    with s3.stall(method="GET"):
        db.execute(f"WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ('sync_mode' = '{mode}')")
        wait_until(lambda: s3.requests("GET"), "the download to begin")
        maintain = (
            "CALL ducklake_merge_adjacent_files('lake'); CALL ducklake_cleanup_old_files('lake', cleanup_all => true)"
        )
        start_node(":memory:", lake.attach_sql(direct=True), maintain, stoker=False)
    [merged] = s3.objects()
    wait_until(lambda: s3.requests("GET", merged), "the job to find the merged file by itself")
    db.execute("WAIT WARM UP JOB WHERE id = 1")
    assert (job(db, "err_msg"), rows(db, COLD_TABLES)) == (None, [])
    assert mode == "once" or windowed_stats(db)["seg_num"]["fail_1h"] == 0


def test_a_pass_fetches_again_what_is_dropped_while_it_runs(make_lake, open_lake, s3):
    db = open_lake(make_lake())
    db.execute("INSERT INTO lake.t FROM range(10); CREATE TABLE lake.slow AS FROM range(10); USE @reader")
    with s3.stall(method="GET", path="/slow/"):
        db.execute("WARM UP COMPUTE GROUP reader WITH TABLE lake.t AND TABLE lake.slow")
        wait_until(lambda: rows(db, COLD_TABLES) == [("slow",)], "the first table to be warm")
        db.execute("SYSTEM DROP CACHE FOR TABLE lake.t")
    db.execute("WAIT WARM UP JOB WHERE id = 1")
    assert (job(db, "status"), job(db, "skipped_bytes"), rows(db, COLD_TABLES)) == ("FINISHED", 0, [])


def test_a_replaced_secret_is_picked_up_and_never_shown(make_lake, open_lake, s3):
    db = open_lake(make_lake())
    db.execute(f"INSERT INTO lake.t FROM range(1000); {s3.secret_sql(secret='expired-secret')}")
    db.execute("WARM UP COMPUTE GROUP reader WITH TABLE lake.t")
    error = wait_until(lambda: job(db, "err_msg"), "the download to fail")
    assert "403" in error
    assert "expired-secret" not in error
    db.execute(s3.secret_sql())
    wait_until(lambda: job(db, "status") == "FINISHED", "the job to finish")
    assert (job(db, "err_msg"), rows(db, COLD_TABLES)) == (None, [])


def test_a_cancelled_job_stays_cancelled_after_a_restart(make_lake, open_lake, s3):
    lake = make_lake()
    with open_lake(lake) as db:
        db.execute("INSERT INTO lake.t SELECT hash(range) >> 1 FROM range(100000)")
        db.execute("WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ('max_bandwidth' = '1 kb')")
        wait_until(lambda: job(db, "status") == "RUNNING", "the job to start")
        db.execute("CANCEL WARM UP JOB WHERE id = 1")
        wait_until(lambda: rows(db, "FROM system.execution_queue") == [], "its download to stop")
    s3.reset()
    db = open_lake(lake)
    db.execute("WAIT WARM UP JOB")
    assert (job(db, "status"), job(db, "err_msg"), rows(db, COLD_TABLES)) == ("CANCELLED", "user cancel", [("t",)])
    assert s3.requests() == []


def test_a_wait_can_be_interrupted(make_lake, open_lake, s3):
    db = open_lake(make_lake())
    with s3.stall(method="GET"):
        db.execute(f"INSERT INTO lake.t FROM range(1000); {FOLLOW}")
        ended = threading.Event()

        def interrupt():
            while not ended.wait(0.2):
                db.interrupt()

        with ThreadPoolExecutor() as threads:
            threads.submit(interrupt)
            try:
                with pytest.raises(duckdb.InterruptException):
                    db.execute("WAIT WARM UP JOB")
            finally:
                ended.set()
    db.execute("WAIT WARM UP JOB")
    assert rows(db, COLD_TABLES) == []


def test_a_wiped_cache_is_behind_and_then_warm_again(make_lake, open_lake, s3, tmp_path):
    lake = make_lake()
    with open_lake(lake) as db:
        db.execute(
            f"INSERT INTO lake.t FROM range(1000); {FOLLOW}; INSERT INTO lake.t FROM range(1000); WAIT WARM UP JOB"
        )
    s3.reset()
    with open_lake(lake) as db:
        db.execute("WAIT WARM UP JOB")
        assert s3.requests() == []
    shutil.rmtree(tmp_path / "home.duckdb.stoker")
    with s3.stall(method="GET"):
        db = open_lake(lake)
        assert job(db, "warm_through_snapshot") is None
        assert job(db, "trigger_gap_ms") > 0
    db.execute("WAIT WARM UP JOB")
    assert rows(db, COLD_TABLES) == []

    warmed_bytes = value(db, "SELECT sum(cached_bytes) FROM system.cached_tables")
    s3.reset()
    # In one step, since the job writes there meanwhile.
    (tmp_path / "home.duckdb.stoker").rename(tmp_path / "wiped")
    wait_until(lambda: s3.downloaded_bytes() >= warmed_bytes > 0, "a wipe during work to be noticed")
    wait_until(lambda: rows(db, COLD_TABLES) == [], "the files to be back")


def test_racing_connections_get_one_job_and_one_error(make_lake, open_lake):
    db = open_lake(make_lake(remote=False))
    whole_group = "WARM UP COMPUTE GROUP reader PROPERTIES ('sync_mode' = 'event_driven')"
    barrier = threading.Barrier(2)

    def create(sql):
        with db.cursor() as cursor:
            barrier.wait()
            try:
                return str(value(cursor, sql))
            except duckdb.Error as error:
                return str(error)

    for job_id in range(1, 11):
        with ThreadPoolExecutor(2) as threads:
            winner, loser = sorted(threads.map(create, [FOLLOW, whole_group if job_id % 2 else FOLLOW]), key=len)
        assert winner == str(job_id)
        assert f"{'conflicts with' if job_id % 2 else 'duplicate of'} warm-up job {job_id}" in loser
        db.execute(f"CANCEL WARM UP JOB WHERE id = {job_id}")


def test_prepared_and_appended_rows_carry_the_group(make_lake, open_lake):
    db = open_lake(make_lake(remote=False))
    db.execute("USE @reader")
    db.executemany("INSERT INTO lake.t VALUES (?)", [[1], [2]])
    db.sql("SELECT 3").insert_into("lake.main.t")
    assert rows(db, "SELECT compute_group FROM system.lake_files") == [("reader",)] * 3


def test_long_lists_are_cut_short_and_old_jobs_forgotten(make_lake, open_lake):
    db = open_lake(make_lake(remote=False))
    db.execute("BEGIN; " + "".join(f"CREATE TABLE lake.t{number:03} (k INT); " for number in range(101)) + "COMMIT")
    db.execute(FOLLOW)
    assert job(db, "matched_tables").endswith("lake.main.t098, ... (truncated, 100 of 102 shown)")
    db.execute("CREATE VIRTUAL COMPUTE GROUP v WITH ACTIVE = reader, STANDBY = default")
    db.execute("ALTER VIRTUAL COMPUTE GROUP v SWITCH;" * 105)
    assert value(db, "SELECT count(*) FROM system.warm_up_jobs WHERE status = 'CANCELLED'") == 202
    with pytest.raises(duckdb.Error, match="job 2 ended long ago"):
        db.execute("SHOW WARM UP JOB WHERE id = 2")


def test_a_wait_covers_earlier_commits_while_writes_and_compaction_go_on(make_lake, open_lake, s3):
    db = open_lake(make_lake())
    db.execute(f"CREATE TABLE lake.t_busy (k BIGINT); {FOLLOW}")
    s3.set_delay(10)
    ended = threading.Event()

    def churn():
        with db.cursor() as cursor:
            while not ended.is_set():
                cursor.execute("INSERT INTO lake.t_busy FROM range(10);" * 2)
                cursor.execute("CALL ducklake_merge_adjacent_files('lake', 't_busy')")
                cursor.execute("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")

    with ThreadPoolExecutor() as threads:
        writer = threads.submit(churn)
        try:
            for _ in range(10):
                db.execute("INSERT INTO lake.t FROM range(10); WAIT WARM UP JOB")
                assert ("t",) not in rows(db, COLD_TABLES)
        finally:
            ended.set()
        writer.result()
    db.execute("WAIT WARM UP JOB")
    assert (rows(db, COLD_TABLES), windowed_stats(db)["seg_num"]["gap_1h"]) == ([], 0)


def test_max_bandwidth_paces_a_job(make_lake, open_lake, s3):
    db = open_lake(make_lake())
    db.execute("INSERT INTO lake.t SELECT hash(range) >> 1 FROM range(10000);" * 3)
    db.execute("WARM UP COMPUTE GROUP reader WITH TABLE lake.t PROPERTIES ('max_bandwidth' = '200 kb')")
    db.execute("WAIT WARM UP JOB")
    assert job(db, "epoch(finish_time - start_time)") >= 0.99 * sum(s3.objects().values()) / 200_000


def test_a_job_on_local_files_copies_nothing(make_lake, open_lake, tmp_path):
    db = open_lake(make_lake(remote=False))
    db.execute(f"{FOLLOW}; INSERT INTO lake.t FROM range(10); WAIT WARM UP JOB")
    assert (rows(db, COLD_TABLES), windowed_stats(db)["seg_num"]["finish_5m"]) == ([], 1)
    db.execute("CANCEL WARM UP JOB WHERE id = 1; SHOW WARM UP JOB")
    assert not (tmp_path / "home.duckdb.stoker").exists()


def test_small_files_share_connections(make_lake, connect, s3):
    lake = make_lake()
    files = "CREATE TABLE lake.t (part INTEGER); ALTER TABLE lake.t SET PARTITIONED BY (part)"
    loads = [f"INSERT INTO lake.t FROM range({first}, {first + 50})" for first in range(0, 200, 50)]
    connect(":memory:", lake.attach_sql(direct=True), files, *loads, stoker=False).close()
    db = connect(":memory:", lake.attach_sql(), "WARM UP COMPUTE GROUP default WITH TABLE lake.t; WAIT WARM UP JOB")
    downloads = s3.requests("GET")
    assert len(downloads) == 200
    assert len({request.client_port for request in downloads}) <= 64
    assert value(db, "SELECT sum(part) FROM lake.t") == sum(range(200))
    assert s3.requests("GET") == downloads
