"""Lookup files outlive their process, are shared by indexes and processes, and never change a result."""

import pytest

from tests.system.lookup.lookups import (
    DAMAGES,
    WAIT,
    join,
    load_rows_for,
    looked_up,
    lookup_file_bytes,
    lookup_files,
    rows,
    status,
    value,
)

FULL = "CREATE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache' = 'FULL')"
TABLE = [
    "CREATE TABLE lake.dim AS SELECT range AS k, 'a text too long to inline ' || range AS text FROM range(3000)",
    "INSERT INTO lake.dim SELECT range, 'later ' || range FROM range(3000, 4000)",
]
TOTAL = f"SELECT count(*), sum(hash(d.k, text)) {join('FROM range(9000)')}"
SCANNED_TOTAL = "SELECT count(*), sum(hash(k, text)) FROM lake.dim"
ONE = "SELECT text FROM lake.dim WHERE k = 3001"
BUILDS = "blocking_builds + background_builds"


def test_a_new_process_reads_only_the_data_files_that_are_new(connect, make_lake, s3, tmp_path):
    lake = make_lake()
    path = tmp_path / "test.duckdb"
    connect(path, lake.attach_sql(), *TABLE, FULL, WAIT).close()
    s3.reset()
    with connect(path, lake.attach_sql(), WAIT) as database:
        assert looked_up(database, ONE) == [("later 3001",)]
        assert rows(database, TOTAL)[0][0] == 4000
        assert status(database, BUILDS) == 0
    assert not s3.requests("GET")

    connect(":memory:", lake.attach_sql(), "INSERT INTO lake.dim VALUES (4000, 'new')", stoker=False).close()
    s3.reset()
    database = connect(path, lake.attach_sql(), WAIT)
    assert rows(database, TOTAL)[0][0] == 4001
    assert status(database, BUILDS) == 1
    assert len({request.path for request in s3.requests("GET")}) == 1


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_files_are_built_again(connect, make_lake, tmp_path, damage):
    arguments = tmp_path / "test.duckdb", make_lake(remote=False).attach_sql()
    database = connect(*arguments, *TABLE, FULL, WAIT)
    expected = rows(database, SCANNED_TOTAL)
    # Each file alone, and then all of them under a running process.
    for chosen in [*(slice(place, place + 1) for place in range(4)), slice(None)]:
        files = lookup_files(tmp_path)
        assert len(files) == 4
        is_running = chosen == slice(None)
        if not is_running:
            database.close()
        for path in files[chosen]:
            damage(path)
        if not is_running:
            database = connect(*arguments)
        assert value(database, ONE) == "later 3001"
        assert rows(database, TOTAL) == expected
        load_rows_for(database, ONE)
        assert looked_up(database, ONE) == [("later 3001",)]
        assert status(database, "error") is None


def test_indexes_of_a_table_share_one_copy_of_its_rows(open_lake, tmp_path):
    database = open_lake(*TABLE, FULL, WAIT)
    alone = lookup_file_bytes(tmp_path)
    database.execute(f"CREATE LOOKUP INDEX by_text ON lake.dim (text) WITH ('lookup.cache' = 'FULL'); {WAIT}")
    assert 4000 * 16 < lookup_file_bytes(tmp_path) - alone < 4000 * 21
    database.execute("DROP LOOKUP INDEX ON lake.dim")
    assert looked_up(database, "SELECT k FROM lake.dim WHERE text = 'later 3001'") == [(3001,)]
    assert status(database, BUILDS) == 0
    database.execute("DROP LOOKUP INDEX by_text ON lake.dim")
    assert lookup_files(tmp_path) == []


def test_only_its_group_builds_ahead_and_another_process_uses_those_files(postgres, make_lake, start_node, tmp_path):
    share = f"ATTACH '{postgres.create_database()}' AS shared (TYPE postgres); SET stoker_store = 'shared'"
    setup = [f"SET stoker_cache_directory = '{tmp_path}'", share, make_lake("postgres", remote=False).attach_sql()]
    outsider = start_node(":memory:", *setup, *TABLE, "CREATE COMPUTE GROUP serving")
    outsider.rows("CREATE LOOKUP INDEX ON lake.dim (k) WITH ('lookup.cache' = 'FULL', 'compute_group' = 'serving')")
    member = start_node(":memory:", *setup, "SET GLOBAL stoker_compute_group = 'serving'", WAIT)
    assert status(member, "background_builds") == 2
    assert status(outsider, "snapshot") is None
    member.kill()
    outsider.rows(WAIT)
    assert looked_up(outsider, ONE) == [("later 3001",)]
    assert status(outsider, BUILDS) == 0


def test_files_of_a_restored_lake_do_not_answer_for_it(connect, make_lake, tmp_path):
    lake = make_lake(remote=False)
    arguments = tmp_path / "test.duckdb", lake.attach_sql(inlining=True)
    connect(*arguments, *TABLE, FULL, WAIT).close()
    backup = lake.copy(tmp_path / "backup")
    for text in "first", "second":
        lake.restore(backup)
        change = f"UPDATE lake.dim SET text = '{text}' WHERE k > 3000"
        connect(":memory:", lake.attach_sql(inlining=True), change, stoker=False).close()
        with connect(*arguments, WAIT) as database:
            assert looked_up(database, ONE) == [(text,)]


def test_an_added_file_that_is_overwritten_is_read_anew(connect, make_lake, tmp_path):
    arguments = tmp_path / "test.duckdb", make_lake(remote=False).attach_sql()
    write = f"COPY (SELECT range AS k, '{{}}' || range AS text FROM range(9)) TO '{tmp_path}/added.parquet'"
    add = f"CALL ducklake_add_data_files('lake', 'dim', '{tmp_path}/added.parquet')"
    connect(*arguments, TABLE[0], "DELETE FROM lake.dim", write.format("a"), add, FULL, WAIT).close()
    connect(":memory:", write.format("b"), stoker=False).close()
    assert looked_up(connect(*arguments, WAIT), "SELECT text FROM lake.dim WHERE k = 1") == [("b1",)]
