"""Which method a refresh takes, what it writes, and what becomes of its hidden state."""

from pathlib import Path

import duckdb
import pytest

TABLE = "CREATE OR REPLACE TABLE t AS SELECT range AS id, range % 500 AS k, range % 7 AS n FROM range({})"
GROUPS = "SELECT k, count(*) AS rows, max(n) AS most FROM t GROUP BY k"
INSERT = "INSERT INTO t VALUES (-1, 1, 100)"


def test_auto_follows_the_size_of_the_change_and_keeps_state_only_where_it_pays(views):
    views.run(TABLE.format(1000))
    views.create(GROUPS, clauses="")
    views.refresh(INSERT, full_because="its sources are small")
    assert not views.hidden_tables()
    views.refresh("INSERT INTO t SELECT range, range % 500, 1 FROM range(100000)", full_because="a large part")
    assert not views.hidden_tables()
    views.refresh(INSERT, full_because="no state")
    views.refresh(INSERT)
    assert views.status("written_rows, read_rows < 2000") == (1, True)
    assert views.run("SELECT method FROM system.execution_history ORDER BY finished_at DESC LIMIT 2") == [
        ("incremental",),
        ("full",),
    ]
    views.refresh("DELETE FROM t WHERE id % 2 = 0", full_because="a large part")
    assert not views.hidden_tables()


def test_a_scheduled_view_builds_its_state_at_the_first_small_change(views):
    views.run(TABLE.format(60_000))
    views.create(GROUPS, clauses="REFRESH AFTER 1 DAY")
    assert not views.hidden_tables()
    views.refresh(INSERT, full_because="no state")
    views.refresh(INSERT)


def test_auto_refreshes_in_full_what_cannot_be_maintained(views):
    views.run(TABLE.format(60_000))
    views.create("SELECT count(*) FROM t WHERE random() < 2", clauses="")
    assert views.refresh(INSERT, full_because="it calls random()") == [(60_001,)]


def test_lost_history_gives_one_full_refresh_with_its_reason(views):
    views.run(TABLE.format(1000))
    views.create(GROUPS)
    upsets = {
        "expired": "CALL ducklake_expire_snapshots('lake', older_than => now())",
        "has been replaced": TABLE.format(900),
        "the columns of": "ALTER TABLE t DROP COLUMN n; ALTER TABLE t ADD COLUMN n BIGINT DEFAULT 3",
        "hidden tables have been written": f"UPDATE {views.hidden_tables()[0]} SET c1 = 0",
        "hidden tables": f"DROP TABLE {views.hidden_tables()[0]}",
        "its query": f"ALTER MATERIALIZED VIEW v MODIFY QUERY {GROUPS} HAVING true",
    }
    for reason, upset in upsets.items():
        views.refresh(f"{INSERT}; {upset}", full_because=reason)
        views.refresh(INSERT)
    views.run("REFRESH MATERIALIZED VIEW v FORCE")
    assert views.status("last_method, last_method_reason") == ("full", "it was forced")
    views.refresh(INSERT)


def test_a_lost_file_of_hidden_state_is_made_again(views):
    views.run(TABLE.format(1000))
    views.create(GROUPS)
    name = views.hidden_tables()[0].split(".")[2]
    for (path,) in views.run(f"SELECT data_file FROM ducklake_list_files('lake', '{name}', schema => 'stoker')"):
        Path(path).unlink()
    views.refresh(INSERT, full_because="an incremental refresh failed")
    views.refresh(INSERT)


def test_a_failing_query_leaves_rows_and_state_as_they_were(views):
    views.run(TABLE.format(1000))
    views.create("SELECT k, max(n::TINYINT) AS most FROM t GROUP BY k")
    before = views.run("FROM v")
    with pytest.raises(duckdb.Error, match="out of range"):
        views.run("INSERT INTO t VALUES (-1, 1, 1000); REFRESH MATERIALIZED VIEW v")
    assert views.run("FROM v") == before
    views.refresh("UPDATE t SET n = 100 WHERE id = -1")


@pytest.mark.parametrize("database", ["lake", "home"])
def test_hidden_state_goes_with_the_view(views, database):
    views.run(TABLE.format(1000))
    views.create(GROUPS, f"{database}.v")
    assert len(views.hidden_tables()) == 1
    views.run(f"ALTER MATERIALIZED VIEW {database}.v RENAME TO w")
    name = f"{database}.w"
    views.queries[name] = GROUPS
    assert len(views.hidden_tables()) == 1
    # The rename of a DuckDB table counts as a write to it.
    views.refresh(INSERT, name, full_because="its table" if database == "home" else None)
    views.refresh(f"ALTER MATERIALIZED VIEW {name} REFRESH FULL; {INSERT}", name, full_because="declared FULL")
    assert not views.hidden_tables()
    views.refresh(f"ALTER MATERIALIZED VIEW {name} REFRESH INCREMENTAL; {INSERT}", name, full_because="no state")
    views.create("SELECT id FROM t", name)
    assert not views.hidden_tables()
    views.create(GROUPS, name)
    views.run(f"DROP MATERIALIZED VIEW {name}")
    assert not views.hidden_tables()
    views.create(GROUPS, name)
    views.run(f"DROP TABLE {name}; SYSTEM WAIT VIEWS")
    assert not views.hidden_tables()


def test_a_duckdb_table_is_followed_through_appends_only(views):
    views.run("USE home; " + TABLE.format(300_000))
    views.create(GROUPS)
    views.refresh(INSERT)
    assert views.status("read_rows < 2000") == (True,)
    for edit in ("UPDATE t SET n = 200 WHERE id = 5", "DELETE FROM t WHERE id < 130000"):
        views.refresh(f"BEGIN; {edit}; {INSERT}; COMMIT", full_because="more than appends")
        views.refresh(INSERT)
    views.run(f"CHECKPOINT home; {INSERT}; REFRESH MATERIALIZED VIEW v")
    assert sorted(views.run("FROM v")) == sorted(views.run(GROUPS))


def test_an_upsert_is_no_append(views):
    views.run("USE home; CREATE TABLE t (k INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 1)")
    views.create("SELECT max(n), min(n) FROM t")
    assert views.refresh("INSERT OR REPLACE INTO t VALUES (1, 5), (2, 6)", full_because="more than appends") == [(6, 5)]


def test_a_small_change_reaches_a_child_as_a_small_change(views):
    views.run(TABLE.format(150_000))
    views.create("SELECT id, k, n + 1 AS n FROM t", clauses="")
    views.create("SELECT k % 10 AS d, count(*) AS rows FROM v GROUP BY ALL", "child", clauses="")
    views.refresh("UPDATE t SET k = 1 WHERE id BETWEEN 100 AND 119")
    assert views.status("written_rows") == (20,)
    views.refresh(name="child")
    assert views.status("read_rows < 100", "child") == (True,)


def test_patches_are_merged_and_write_no_file_for_the_run_state(views):
    views.run(TABLE.format(2000))
    views.create("FROM t")
    for number in range(17):
        views.refresh(f"UPDATE t SET n = -1 WHERE id = {number}")
    files = dict(views.run("SELECT table_name, file_count FROM ducklake_table_info('lake')"))
    assert files.pop("v") <= 4
    assert [count for name, count in files.items() if name.startswith("view_")] == [0]


def test_a_sorted_view_stays_sorted_and_reads_only_the_change(views):
    views.run(TABLE.format(5000))
    views.create("SELECT id, n FROM t WHERE k < 10", clauses="REFRESH INCREMENTAL ORDER BY n DESC, id")
    stored = views.refresh(INSERT)
    assert stored == sorted(stored, key=lambda row: (-row[1], row[0]))
    assert views.status("read_rows < 500") == (True,)


def test_a_to_table_is_patched_until_someone_else_writes_it(views):
    views.run(TABLE.format(1000) + "; CREATE TABLE target AS FROM t LIMIT 0")
    views.create("FROM t", clauses="REFRESH INCREMENTAL MANUAL TO target")
    views.refresh(INSERT)
    assert views.status("written_rows") == (1,)
    views.refresh(f"DELETE FROM target WHERE id = 3; {INSERT}", full_because="its table may have been written")


def test_partitions_survive_patches_and_a_new_query(views):
    def folders():
        files = views.run("SELECT data_file FROM ducklake_list_files('lake', 'v')")
        return {Path(path).parent.name for (path,) in files}

    views.run(TABLE.format(1000))
    views.create("SELECT id, n % 2 AS odd FROM t", clauses="REFRESH INCREMENTAL PARTITION BY odd")
    views.refresh(INSERT)
    assert folders() == {"odd=0", "odd=1"}
    views.run("ALTER MATERIALIZED VIEW v MODIFY QUERY SELECT id, k, n % 2 AS odd FROM t; REFRESH MATERIALIZED VIEW v")
    assert folders() == {"odd=0", "odd=1"}
    views.create("SELECT id, k, n % 2 AS odd FROM t")
    assert folders() == {"v"}


def test_a_large_change_stays_within_a_small_memory_limit(open_views):
    views = open_views("SET threads = 1")
    views.run("CREATE TABLE t AS SELECT 0 AS id, '' AS text")
    views.create("SELECT id, text FROM t WHERE hash(id, text) % 1000 = 0")
    views.run("INSERT INTO t SELECT range, repeat(range::VARCHAR, 30) FROM range(1000000); SET memory_limit = '100MB'")
    assert len(views.refresh()) > 900
