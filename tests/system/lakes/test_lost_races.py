"""A commit that loses the race for a snapshot id, as a refresh can make any commit do, must end as if it had not."""

from contextlib import suppress

import duckdb
import pytest

from tools.servers.clients import rows, value

SETUP = """
USE lake;
CREATE TABLE other (n INTEGER);
CALL lake.set_option('auto_compact', false, table_name => 'other');
CREATE SCHEMA spare;
CREATE TABLE t AS SELECT range::INTEGER AS i, (range % 3)::INTEGER AS k, 'x' AS s, {'a': 1} AS nested FROM range(1000);
INSERT INTO t SELECT range, 0, 'y', NULL FROM range(1000, 1100);
INSERT INTO t SELECT range, 1, 'y', NULL FROM range(1100, 1200);
DELETE FROM t WHERE i BETWEEN 900 AND 999;
DELETE FROM t WHERE i = 1;
INSERT INTO t VALUES (2000, 0, 'inlined', NULL), (2001, 1, 'inlined', NULL);
DELETE FROM t WHERE i = 2001;
CREATE VIEW plain AS SELECT count(*) AS n FROM other WHERE n < 0;
CREATE MACRO twice(x) AS x * 2;
"""
LOAD = "INSERT INTO t SELECT range, range % 3, 'z', NULL FROM range(3000, 3050)"
FLUSH = "CALL ducklake_flush_inlined_data('lake')"

# Each runs on the lake that the ones before it left.
SCRIPTS = {
    "rows": [
        LOAD,
        "INSERT INTO t VALUES (-1, 0, 'one', NULL)",
        "DELETE FROM t WHERE i = 2",
        "DELETE FROM t WHERE i = 2000",
        "DELETE FROM t WHERE i BETWEEN 100 AND 199",
        "UPDATE t SET s = 'few' WHERE i = 3",
        "UPDATE t SET s = 'many' WHERE i BETWEEN 200 AND 299",
        "MERGE INTO t USING range(0, 5000, 50) r(i) ON t.i = r.i WHEN MATCHED THEN UPDATE SET k = 9 "
        "WHEN NOT MATCHED THEN INSERT VALUES (r.i, 8, 'merged', NULL)",
        "MERGE INTO t USING range(400, 440) r(i) ON t.i = r.i WHEN MATCHED THEN DELETE",
        "COPY t (i) FROM '{file}'",
        "PREPARE thin AS DELETE FROM t WHERE i BETWEEN $1 AND $1 + 30; EXECUTE thin(500)",
        "EXECUTE thin(600)",
        "CALL ducklake_add_data_files('lake', 't', '{file}', allow_missing => true)",
        f"{LOAD}; DELETE FROM t WHERE i > 3020",
        "TRUNCATE t",
    ],
    "maintenance": [
        "CALL ducklake_merge_adjacent_files('lake')",
        FLUSH,
        "DELETE FROM t WHERE i = 5",
        f"{FLUSH}; {LOAD}",
        "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)",
        f"CALL lake.set_option('parquet_compression', 'zstd'); {LOAD}",
        f"CALL lake.set_option('parquet_compression', 'gzip'); {LOAD}",
        f"CALL ducklake_expire_snapshots('lake', versions => [1, 2, 3, 4, 5, 6, 7, 8]); {LOAD}",
        f"CALL ducklake_cleanup_old_files('lake', cleanup_all => true); {LOAD}",
        f"CALL ducklake_delete_orphaned_files('lake', older_than => '2000-01-01'); {LOAD}",
        f"CALL lake.set_commit_message('me', 'loaded'); {LOAD}",
    ],
    "columns": [
        "ALTER TABLE t ADD COLUMN extra INTEGER DEFAULT 7",
        "ALTER TABLE t ADD COLUMN nested.b INTEGER",
        "ALTER TABLE t RENAME COLUMN s TO label",
        "ALTER TABLE t ALTER k TYPE BIGINT",
        "ALTER TABLE t ALTER i SET NOT NULL",
        "ALTER TABLE t ALTER label SET DEFAULT 'none'",
        "ALTER TABLE t ALTER i DROP NOT NULL; ALTER TABLE t ALTER label DROP DEFAULT",
        "ALTER TABLE t DROP COLUMN nested.a",
        "ALTER TABLE t DROP COLUMN extra; INSERT INTO t (i) VALUES (-5)",
        FLUSH,
        "COMMENT ON TABLE t IS 'rows'; COMMENT ON COLUMN t.i IS 'key'",
        "ALTER TABLE t SET SORTED BY (i DESC)",
        "ALTER TABLE t SET PARTITIONED BY (k)",
        "ALTER TABLE t SET PARTITIONED BY (label); INSERT INTO t (i, label) SELECT range, range % 2 FROM range(40)",
        "ALTER TABLE t RESET PARTITIONED BY; ALTER TABLE t RESET SORTED BY",
    ],
    "names": [
        "CREATE TABLE u AS FROM t",
        "CREATE TABLE small AS FROM range(3)",
        "CREATE TABLE p (k INTEGER, n INTEGER); ALTER TABLE p SET PARTITIONED BY (k); ALTER TABLE p SET SORTED BY (n);"
        "INSERT INTO p SELECT range % 2, range FROM range(50)",
        "CREATE TABLE added (i INTEGER); CALL ducklake_add_data_files('lake', 'added', '{file}')",
        "CREATE OR REPLACE TABLE u AS FROM range(20)",
        "ALTER TABLE u RENAME TO w",
        "CREATE SCHEMA s; CREATE TABLE s.x AS FROM range(20); CREATE VIEW s.v AS FROM s.x; CREATE MACRO s.m() AS 1",
        "CREATE OR REPLACE VIEW plain AS SELECT 1 AS n",
        "COMMENT ON VIEW plain IS 'one'",
        "ALTER VIEW plain RENAME TO simple",
        "CREATE OR REPLACE MACRO twice(x) AS x + x; CREATE MACRO numbers() AS TABLE FROM range(3)",
        "DROP MACRO twice; DROP VIEW simple; DROP TABLE w; DROP SCHEMA spare",
        "DROP SCHEMA s CASCADE",
    ],
}

# What the metadata says, less the ids that a race shifts.
FACTS = [
    "SELECT table_name, column_name, data_type, is_nullable, column_default, comment FROM duckdb_columns() "
    "WHERE database_name = 'lake'",
    "SELECT schema_name FROM {m}ducklake_schema WHERE end_snapshot IS NULL",
    "SELECT view_name, sql, end_snapshot IS NULL FROM {m}ducklake_view",
    "SELECT macro_name, sql, end_snapshot IS NULL FROM {m}ducklake_macro JOIN {m}ducklake_macro_impl USING (macro_id)",
    "SELECT key, value FROM {m}ducklake_tag WHERE end_snapshot IS NULL",
    "SELECT key, value FROM {m}ducklake_metadata WHERE key <> 'data_path'",
    "SELECT partition_id, table_id, column_id FROM {m}ducklake_partition_column",
    "SELECT sort_id, table_id, expression, sort_direction FROM {m}ducklake_sort_expression",
    "SELECT table_id, record_count, partition_id, mapping_id, end_snapshot IS NULL FROM {m}ducklake_data_file",
    "SELECT table_id, delete_count, end_snapshot IS NULL FROM {m}ducklake_delete_file",
    "SELECT mapping_id, source_name FROM {m}ducklake_name_mapping",
    "SELECT table_id, record_count, next_row_id FROM {m}ducklake_table_stats WHERE table_id > 1",
    # Stock DuckLake's rewrite loses the bounds of the nested column, and Stoker keeps them.
    "SELECT table_id, column_id, min_value, max_value FROM {m}ducklake_table_column_stats "
    "WHERE table_id > 1 AND column_id <> 5",
    "SELECT count(*) FROM {m}ducklake_files_scheduled_for_deletion",
    "SELECT changes_made, author FROM {m}ducklake_snapshot_changes",
]


def describe(connection):
    found = {fact: sorted(rows(connection, fact.format(m="__ducklake_metadata_lake.")), key=repr) for fact in FACTS}
    tables = "SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE database_name = 'lake'"
    for (table,) in rows(connection, tables):
        found[table] = (
            rows(connection, f"FROM {table} ORDER BY ALL"),
            value(connection, f"SELECT count(*) FROM {table}"),
        )
    return found


def last_two_versions(connection):
    newest = value(connection, "FROM lake.current_snapshot()")
    return [rows(connection, f"FROM t AT (VERSION => {version}) ORDER BY ALL") for version in (newest - 1, newest)]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_commit_that_loses_a_race_ends_as_one_that_has_none(make_lake, connect, tmp_path, catalog_kind, script):
    raced, unraced = (
        connect(":memory:", make_lake(catalog_kind, remote=False).attach_sql(inlining=True), SETUP, stoker=stoker)
        for stoker in (True, False)
    )
    file = tmp_path / "outside.parquet"
    unraced.execute(f"COPY (SELECT range::INTEGER AS i FROM range(7000, 7020)) TO '{file}'")
    unrelated = "INSERT INTO lake.other VALUES (1)"
    for step in SCRIPTS[script]:
        statement = step.replace("{file}", str(file))
        unraced.execute(f"{unrelated}; BEGIN; {statement}; COMMIT")
        raced.execute("BEGIN; FROM lake.current_snapshot()")
        with raced.cursor() as rival:
            rival.execute(unrelated)
        if catalog_kind == "sqlite":
            # SQLite lets no transaction write after another's commit. The failure must leave nothing behind.
            with pytest.raises(duckdb.Error, match="database is locked"):
                raced.execute(f"{statement}; COMMIT")
            with suppress(duckdb.TransactionException):
                raced.execute("ROLLBACK")
            raced.execute("BEGIN")
        raced.execute(f"{statement}; COMMIT")
        assert last_two_versions(raced) == last_two_versions(unraced), statement
    assert describe(raced) == describe(unraced)


@pytest.fixture(params=["duckdb", "postgres"])
def sessions(request, make_lake, connect):
    """Two sessions on a catalog that lets transactions overlap."""
    first = connect(":memory:", make_lake(request.param, remote=False).attach_sql(inlining=True), SETUP)
    with first.cursor() as second:
        second.execute("USE lake")
        yield first, second


def keys(connection):
    return [key for (key,) in rows(connection, "SELECT i FROM t ORDER BY i")]


MERGE = "CALL ducklake_merge_adjacent_files('lake')"
REWRITE = "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)"
EXPIRE = "INSERT INTO other VALUES (1);" * 2 + "CALL ducklake_expire_snapshots('lake', older_than => now())"


def delete(first, last=None):
    return f"DELETE FROM t WHERE i BETWEEN {first} AND {last or first}"


def race(sessions, loser, winner):
    """Gives the rows that the winner left, and whether the loser then committed."""
    slow, quick = sessions
    slow.execute(f"BEGIN; {loser}")
    quick.execute(winner)
    left = keys(quick)
    try:
        slow.execute("COMMIT")
    except duckdb.TransactionException as error:
        assert "Transaction conflict" in str(error)
        return left, False
    return left, True


def test_a_commit_fails_cleanly_where_ducklake_overlooks_a_conflict(sessions):
    for loser, winner in [
        (delete(1050), MERGE),
        (REWRITE, delete(7)),
        (delete(8), REWRITE),
        (delete(500, 599), delete(600, 699)),
        (delete(100, 199), delete(200, 299)),
        (delete(310), delete(300, 399)),
        (delete(400, 499), delete(410)),
        (delete(700, 799), FLUSH),
        (f"{LOAD}; COMMIT; {LOAD}; BEGIN; {MERGE}", delete(3001)),
        (delete(20), f"{delete(20)}; {EXPIRE}"),
        (delete(1000, 1199), f"{REWRITE}; {MERGE}; {EXPIRE}"),
        ("CREATE TABLE twin (n INTEGER)", f"CREATE TABLE twin (n INTEGER); {EXPIRE}"),
        ("INSERT INTO twin VALUES (1)", f"ALTER TABLE twin RENAME n TO m; {EXPIRE}"),
    ]:
        left, committed = race(sessions, loser, winner)
        assert not committed and keys(sessions[0]) == left, (loser, winner)


def test_commits_that_do_not_conflict_still_succeed(sessions):
    for loser, deleted, winner in [
        (delete(10), {10}, delete(100, 199)),
        (delete(200, 299), range(200, 300), delete(11)),
        (delete(12), {12}, "CALL ducklake_flush_inlined_data('lake', table_name => 'other')"),
        (delete(1001), {1001}, delete(1000, 1099)),
        (delete(300, 399), range(300, 400), EXPIRE),
        (delete(13), {13}, EXPIRE),
        ("INSERT INTO other FROM range(50)", (), f"{delete(14)}; {EXPIRE}"),
        (f"{FLUSH}; COMMIT; BEGIN; {delete(15)}; COMMIT; BEGIN; {FLUSH}", (), delete(16)),
    ]:
        left, committed = race(sessions, loser, winner)
        assert committed and keys(sessions[0]) == [key for key in left if key not in deleted], (loser, winner)


def test_a_commit_never_lands_behind_the_newest_snapshot(sessions):
    race(sessions, "CALL lake.set_commit_message('me', 'late'); " + LOAD, EXPIRE)
    assert (
        value(sessions[1], "SELECT max_by(coalesce(commit_message, ''), snapshot_id) FROM lake.snapshots()") == "late"
    )


@pytest.mark.parametrize("options", ["", "ENCRYPTED"])
def test_a_repeated_delete_is_dated_by_the_snapshot_that_it_got(make_lake, connect, s3, options):
    connection = connect(":memory:", make_lake().attach_sql(inlining=True, options=options), SETUP, FLUSH)
    with connection.cursor() as rival:
        race((connection, rival.execute("USE lake")), delete(100, 199), "INSERT INTO other VALUES (1)")
    newest = value(connection, "FROM lake.current_snapshot()")
    changes = f"SELECT snapshot_id, change_type, count(*) FROM table_changes('t', {newest - 1}, {newest}) GROUP BY ALL"
    assert rows(connection, changes) == [(newest, "delete", 100)]
    assert not rows(connection, "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true, dry_run => true)")


def test_ducklake_alone_still_brings_deleted_rows_back(make_lake, connect):
    """When this fails, the commit guard need no longer repeat a flush's writes."""
    connection = connect(":memory:", make_lake(remote=False).attach_sql(inlining=True), SETUP, stoker=False)
    with connection.cursor() as rival:
        left, committed = race((connection, rival.execute("USE lake")), FLUSH, "INSERT INTO other VALUES (1)")
    assert committed and len(keys(connection)) > len(left)


def test_without_stoker_a_flush_that_may_not_retry_fails_cleanly(make_lake, connect):
    """The manual's advice for a process that has not loaded Stoker."""
    attach = make_lake(remote=False).attach_sql(inlining=True)
    connection = connect(":memory:", attach, SETUP, "SET ducklake_max_retry_count = 0", stoker=False)
    before = keys(connection)
    connection.execute(f"BEGIN; {FLUSH}")
    with connection.cursor() as rival:
        rival.execute("INSERT INTO lake.other VALUES (1)")
    with pytest.raises(duckdb.Error, match="retry count"):
        connection.execute("COMMIT")
    assert keys(connection) == before
    assert keys(connection.execute(FLUSH)) == before


@pytest.mark.parametrize("stoker", [True, False], ids=["Stoker", "stock"])
def test_a_commit_that_lost_its_race_is_freed_only_with_stoker(make_lake, connect, stoker):
    attach = make_lake(remote=False).attach_sql(inlining=True)
    winner = connect(":memory:", attach, "CREATE TABLE lake.t AS FROM range(100) r(n)", stoker=stoker)
    loser = winner.cursor()
    for row in range(20):
        loser.execute(f"BEGIN; INSERT INTO lake.t VALUES (-1); DELETE FROM lake.t WHERE n BETWEEN {row} AND 90")
        winner.execute(f"ALTER TABLE lake.t ADD COLUMN c{row} INTEGER; ALTER TABLE lake.t DROP COLUMN c{row}")
        with pytest.raises(duckdb.TransactionException, match="conflict"):
            loser.execute("COMMIT")
    assert rows(loser, "SELECT count(*), min(n) FROM lake.t") == [(100, 0)]
    [(connections,)] = rows(winner, "FROM duckdb_connection_count()")
    assert (connections < 20) == stoker
