"""A lake behind a file system that the Python host supplies."""

import io
import os
import time

import duckdb
import pytest

from tests.system.cache.cached_lake import DIGEST, moved_lake, register_sql, versions_sql, warm_sql, write_version
from tools.servers import clients
from tools.servers.clients import rows

fsspec = __import__("fsspec") if "CI" in os.environ else pytest.importorskip("fsspec")


class SeekingFile(io.FileIO):
    def seek(self, *arguments):
        position = super().seek(*arguments)
        # Lets another thread in between the seek and the read, as a network does.
        time.sleep(0.002)
        return position


class Vault(fsspec.AbstractFileSystem):
    protocol = "vault"
    root_marker = "/"
    cachable = False
    opens = 0

    def info(self, path, **_):
        path = self._strip_protocol(path)
        return {"name": path, "size": os.path.getsize(path), "type": "file" if os.path.isfile(path) else "directory"}

    def modified(self, path):
        return fsspec.filesystem("file").modified(self._strip_protocol(path))

    def _open(self, path, *_, **__):
        self.opens += 1
        return SeekingFile(path)


@pytest.mark.parametrize("is_first", [False, True], ids=["after Stoker", "before Stoker"])
def test_a_warm_up_stores_the_right_bytes_and_queries_use_them(connect, keep_cache, tmp_path, is_first):
    attach, digest = moved_lake(tmp_path / "catalog", tmp_path / "data", f"vault://{tmp_path}/data/")
    vault = Vault()
    connection = connect(stoker=not is_first)
    connection.register_filesystem(vault)
    for sql in (f"LOAD '{clients.EXTENSION}'", keep_cache, attach, *warm_sql()):
        connection.execute(sql)
    assert vault.opens > 0
    vault.opens = 0
    assert rows(connection, DIGEST) == digest
    assert vault.opens == 0

    connection.execute("SYSTEM DROP CACHE")
    assert rows(connection, DIGEST) == digest
    connection.unregister_filesystem("vault")


def test_a_registered_file_is_read_past_the_cache_and_a_job_says_so(connect, make_lake, tmp_path):
    write_version(tmp_path / "f.parquet", 1)
    connection = connect(":memory:", make_lake(remote=False).attach_sql())
    connection.register_filesystem(Vault())
    connection.execute(register_sql("t", f"vault://{tmp_path}/f.parquet"))
    with pytest.raises(duckdb.Error, match="cannot be cached: under its scheme"):
        connection.execute("; ".join(warm_sql("t")) + " WHERE id = 1")
    assert rows(connection, versions_sql("lake.t")) == [(1, 1)]
