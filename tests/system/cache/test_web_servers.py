"""Parquet from web servers that are less orderly than an object store."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import duckdb
import pytest

from tests.system.cache.cached_lake import EVENTS, counter_sql
from tools.servers import clients
from tools.servers.clients import rows, value
from tools.servers.processes import LOOPBACK


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.begin(200, len(self.server.content))

    def do_GET(self):
        content = self.server.content
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        is_partial = asked and self.server.habit != "ignores ranges"
        body = content[int(asked[1]) : int(asked[2]) + 1] if is_partial else content
        breaks_off = self.server.habit == "breaks off" and not content.endswith(body)
        self.begin(206 if is_partial else 200, None if breaks_off else len(body))
        self.wfile.write(body[:-100] if breaks_off else body)

    def begin(self, status, length):
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", length)
        if self.server.habit != "gives no tag":
            self.send_header("ETag", '"1"')
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def web(tmp_path):
    path = tmp_path / "events.parquet"
    digest = "SELECT bit_xor(hash(id, a, b, c)) FROM '{}'"
    with clients.connect(":memory:", f"COPY ({EVENTS}) TO '{path}' (ROW_GROUP_SIZE 20480)", stoker=False) as writer:
        expected = rows(writer, digest.format(path))
    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        server.content, server.expected = path.read_bytes(), expected
        server.query = digest.format(f"http://{LOOPBACK}:{server.server_port}/events.parquet")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("habit", "is_cached"), [("ignores ranges", True), ("gives no tag", False)])
def test_rows_are_right(web, connect, habit, is_cached):
    web.habit = habit
    connection = connect()
    assert rows(connection, web.query) == web.expected
    assert value(connection, counter_sql("cached_bytes > 0")) == is_cached


def test_a_short_answer_that_states_no_length_is_not_kept(web, connect):
    web.habit = "breaks off"
    connection = connect()
    with pytest.raises(duckdb.IOException, match="Short read"):
        connection.execute(web.query)
    web.habit = None
    assert rows(connection, web.query) == web.expected
