"""Compaction never changes which row of a key FOR SYSTEM_TIME sees."""

import shutil

import duckdb
import pytest

from tests.system.lookup.lookups import WAIT, join, status
from tools.servers.clients import rows

SEEN = f"SELECT DISTINCT v {join('FROM range(20)')}"
CREATE = "CREATE TABLE lake.dim (k INTEGER, v VARCHAR, version INTEGER, n INTEGER, PRIMARY KEY (k) NOT ENFORCED)"
OLD = "SELECT range, 'old', 1, 0 FROM range(20)"
NEW = "SELECT range, 'new', 2, 0 FROM range(20)"
UPSERTS = [f"INSERT INTO lake.dim {OLD}", f"INSERT INTO lake.dim {NEW}"]
SORT = "ALTER TABLE lake.dim SET SORTED BY (k, v)"
HISTORIES = {
    "sorted": [SORT, *UPSERTS],
    "updated": [*UPSERTS, "UPDATE lake.dim SET n = 1 WHERE v = 'old'"],
    "sorted within a commit": [
        f"INSERT INTO lake.dim {OLD} UNION ALL {NEW}",
        "INSERT INTO lake.dim SELECT range, 'other', 1, 0 FROM range(20, 40)",
        SORT,
    ],
}
BY_ROW_ID = "SELECT DISTINCT v FROM (SELECT arg_max(v, rowid) AS v FROM lake.dim WHERE k < 20 GROUP BY k)"


def assert_refused(database, query=SEEN):
    with pytest.raises(duckdb.InvalidInputException, match=r"'sequence\.field' = 'column'"):
        rows(database, query)


@pytest.mark.parametrize("history", HISTORIES)
def test_a_join_fails_where_the_order_is_lost(connect, make_lake, tmp_path, history):
    arguments = tmp_path / "test.duckdb", make_lake(remote=False).attach_sql(inlining=True)
    database = connect(*arguments, CREATE, *HISTORIES[history])
    assert rows(database, SEEN) == [("new",)]
    database.execute("ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0; CHECKPOINT lake")
    assert rows(database, BY_ROW_ID) == [("old",)]

    # These two run as ordinary joins, and the index has not yet heard of the compaction.
    database.execute("BEGIN; INSERT INTO lake.dim VALUES (99, 'mine', 1, 0)")
    assert_refused(database)
    database.execute("ROLLBACK")
    assert_refused(database, f"SELECT v {join('FROM range(20)', on='p.k::VARCHAR = d.k::VARCHAR')}")
    assert_refused(database)

    # A rewrite leaves no sign of the merge, so the index must remember.
    database.execute(f"ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 1; {WAIT}; DELETE FROM lake.dim WHERE k > 8")
    database.execute("CALL ducklake_rewrite_data_files('lake', delete_threshold => 0)")
    database.close()
    database = connect(*arguments)
    assert_refused(database)

    database.execute("INSERT INTO lake.dim SELECT range, 'newer', 3, 0 FROM range(20)")
    assert rows(database, SEEN) == [("newer",)]


@pytest.mark.parametrize("history", HISTORIES)
def test_a_sequence_field_picks_the_row_whatever_its_place(open_lake, history):
    database = open_lake(f"{CREATE} WITH ('sequence.field' = 'version')", *HISTORIES[history], inlining=True)
    database.execute("CHECKPOINT lake; INSERT INTO lake.dim VALUES (1, 'late', 1, 0), (2, 'undated', NULL, 0)")
    assert rows(database, SEEN) == [("new",)]
    assert status(database, "hits") == 20
    database.execute("BEGIN; INSERT INTO lake.dim VALUES (3, 'late', 0, 0)")
    assert rows(database, SEEN) == [("new",)]


def test_compaction_of_plain_upserts_keeps_the_order(open_lake):
    database = open_lake(CREATE, *UPSERTS, "CHECKPOINT lake", inlining=True)
    assert rows(database, SEEN) == [("new",)]
    database.execute("INSERT INTO lake.dim VALUES (1, 'inlined', 3, 0); CHECKPOINT lake")
    assert sorted(rows(database, SEEN)) == [("inlined",), ("new",)]
    assert status(database, "data_files") == 1


def compact_twice(connect, lake, *more):
    """Unseen by Stoker. The rewrite erases the signs of the merge."""
    erase = ["DELETE FROM lake.dim WHERE k > 8", "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0)"]
    connect(":memory:", lake.attach_sql(), "CHECKPOINT lake", *erase, *more, stoker=False).close()


@pytest.mark.parametrize("loss", ["none", "lookup files", "snapshots"])
@pytest.mark.parametrize("history", ["sorted", "updated"])
def test_a_join_fails_after_a_merge_that_the_index_never_saw(connect, make_lake, tmp_path, history, loss):
    lake = make_lake(remote=False)
    arguments = tmp_path / "test.duckdb", lake.attach_sql()
    connect(*arguments, CREATE, *HISTORIES[history], WAIT).close()
    expire = "CALL ducklake_expire_snapshots('lake', older_than => now())"
    compact_twice(connect, lake, *[expire] * (loss == "snapshots"))
    if loss == "lookup files":
        shutil.rmtree(tmp_path / "test.duckdb.stoker")
    database = connect(*arguments)
    assert rows(database, BY_ROW_ID) == [("old",)]
    assert_refused(database)
    database.execute("INSERT INTO lake.dim SELECT range, 'newer', 3, 0 FROM range(20)")
    assert rows(database, SEEN) == [("newer",)]


def test_unseen_compaction_of_inserts_and_deletes_keeps_the_order(connect, make_lake, catalog_kind, tmp_path):
    lake = make_lake(catalog_kind, remote=False)
    arguments = tmp_path / "test.duckdb", lake.attach_sql()
    connect(*arguments, "ALTER EXECUTION POOL lookup SET MAX_CONCURRENCY = 0", CREATE, *UPSERTS).close()
    compact_twice(connect, lake)
    database = connect(*arguments)
    assert rows(database, SEEN) == [("new",)]
    assert status(database, "hits") == 9
