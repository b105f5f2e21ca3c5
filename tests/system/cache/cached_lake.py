"""A lake on the object store and a cache directory, for the cache's tests."""

import os
import time
from pathlib import Path

from tools.servers import clients

BLOCK_BYTES = 16 << 10
# Ten row groups, and three columns that do not compress.
EVENTS = "SELECT range AS id, hash(range) AS a, hash(range, 1) AS b, hash(range, 2) AS c FROM range(204800)"
DIGEST = "SELECT count(*), bit_xor(hash(id, a, b, c)) FROM lake.events"


class CachedLake:
    def __init__(self, lake, directory: Path, connect, start_node):
        self.lake = lake
        self.store = lake.store
        self.root = directory
        self._connect = connect
        self._start_node = start_node
        self.write("CALL lake.set_option('parquet_row_group_size', 20480)", f"CREATE TABLE lake.events AS {EVENTS}")

    def write(self, *statements):
        """Without Stoker and past the proxy. Afterwards `digest` is the right answer to DIGEST."""
        with clients.connect(":memory:", self.lake.attach_sql(direct=True), *statements, stoker=False) as writer:
            self.digest = clients.rows(writer, DIGEST)

    def setup(self):
        return [f"SET stoker_cache_directory = '{self.root}'", self.lake.attach_sql(options="READ_ONLY")]

    def connect(self, *setup):
        return self._connect(":memory:", *self.setup(), *setup)

    def stock(self, *setup):
        return self._connect(":memory:", self.lake.attach_sql(options="READ_ONLY"), *setup, stoker=False)

    def node(self, *setup):
        return self._start_node(":memory:", *self.setup(), *setup)

    def warm(self, table="events"):
        """Leaves the cache warm and closed, and no request counted."""
        self.connect(*warm_sql(table)).close()
        self.store.reset()

    def copies(self, group="default"):
        return [path for path in (self.root / "groups" / group).iterdir() if len(path.name) == 32]

    def names(self):
        return sorted((self.root / "groups" / "default").glob("*"))

    def stamps(self):
        """Equal only while no file has changed, even to come back under its name. None if one has just gone."""
        try:
            return {path: (status.st_ino, status.st_ctime_ns) for path in self.names() for status in [path.stat()]}
        except FileNotFoundError:
            return None

    def disk_bytes(self):
        total = 0
        for path in self.names():
            try:
                total += path.stat().st_blocks * 512
            except FileNotFoundError:
                continue
        return total


def warm_sql(table="events"):
    return [f"WARM UP COMPUTE GROUP default WITH TABLE lake.{table}", "WAIT WARM UP JOB"]


def counter_sql(column, group="default"):
    return f"SELECT {column} FROM system.compute_groups WHERE name = '{group}'"


def write_version(path, version):
    """Versions differ in their values and times, and not in size or layout. All are about an hour old."""
    query = f"SELECT range + {version} AS a, range - {version} AS b FROM range(100, 50100)"
    clients.connect(":memory:", f"COPY ({query}) TO '{path}' (COMPRESSION uncompressed)", stoker=False).close()
    os.utime(path, (time.time() - 3600 + 60 * version,) * 2)
    return path.read_bytes()


def versions_sql(table):
    """The version of each column that write_version made."""
    return f"SELECT round(avg(a) - 25099.5)::INTEGER, round(25099.5 - avg(b))::INTEGER FROM {table}"


def register_sql(table, url):
    return f"CREATE TABLE lake.{table} (a BIGINT, b BIGINT); CALL ducklake_add_data_files('lake', '{table}', '{url}')"


def moved_lake(catalog, directory, url):
    """Writes `events` into the directory. Returns the statement that attaches it at `url`, and the answer to DIGEST."""
    attach = f"ATTACH 'ducklake:{catalog}' AS lake"
    create = [f"{attach} (DATA_PATH '{directory}')", f"CREATE TABLE lake.events AS {EVENTS}"]
    with clients.connect(":memory:", *create, "DELETE FROM lake.events WHERE id % 999 = 0", stoker=False) as writer:
        return f"{attach} (DATA_PATH '{url}', OVERRIDE_DATA_PATH true)", clients.rows(writer, DIGEST)
