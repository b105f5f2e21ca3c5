"""What works without Stoker's file system works with it."""

import pytest

from tools.servers.clients import rows


@pytest.mark.parametrize("flush", ["CHECKPOINT lake", "CALL ducklake_flush_inlined_data('lake')"])
def test_inlined_deletes_are_flushed_into_a_delete_file_of_unknown_size(make_lake, connect, flush):
    connection = connect(
        ":memory:",
        make_lake().attach_sql(inlining=True),
        "CREATE TABLE lake.t AS SELECT range AS i FROM range(100)",
        "DELETE FROM lake.t WHERE i >= 70",
        "DELETE FROM lake.t WHERE i = 1",
        flush,
    )
    assert rows(connection, "SELECT count(*), sum(i) FROM lake.t") == [(69, sum(range(70)) - 1)]
