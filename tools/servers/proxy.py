"""An HTTP proxy that delays, records and spoils requests. ObjectStore runs it and sends it commands.

It has a process of its own, so that it never competes with a test for Python's lock.
"""

import contextlib
import io
import socket
import struct
import sys
import threading
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Literal
from urllib.parse import unquote

from tools.servers.processes import LOOPBACK

CHUNK_BYTES = 1 << 20
ERROR_CODES = {403: "AccessDenied", 404: "NoSuchKey", 503: "SlowDown"}


@dataclass
class Request:
    method: str
    path: str
    query: str
    range: str
    uploaded_bytes: int
    # These two stay 0 until there is an answer.
    status: int = 0
    downloaded_bytes: int = 0
    # How many were being held for the delay when it came, with itself.
    at_once: int = 0
    # It tells the client's connections apart.
    client_port: int = 0


@dataclass
class Fault:
    """Applies to the first `times` requests that have this method and whose path contains this text."""

    kind: Literal["status", "stall", "cut_short", "down"]
    status: int = 0
    method: str | None = None
    path: str = ""
    times: int | None = None

    def claim(self, request: Request) -> bool:
        if self.times == 0 or self.method not in (None, request.method) or self.path not in request.path:
            return False
        if self.times is not None:
            self.times -= 1
        return True


@dataclass
class Head:
    """The first line and the headers of a request or a response."""

    words: list[str]
    raw: bytes
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def length(self) -> int:
        return int(self.headers.get("content-length", 0))


def read_head(source: io.BufferedReader) -> Head:
    lines = []
    while (line := source.readline()) != b"\r\n":
        if not line:
            raise ConnectionError
        lines.append(line)
    head = Head(lines[0].decode("latin-1").split(), b"".join([*lines, b"\r\n"]))
    for line in lines[1:]:
        name, _, value = line.decode("latin-1").partition(":")
        head.headers[name.lower()] = value.strip()
    return head


def copy_bytes(source: io.BufferedReader, target: socket.socket, count: int) -> None:
    buffer = memoryview(bytearray(min(count, CHUNK_BYTES)))
    while count > 0:
        if not (size := source.readinto1(buffer[:count])):
            raise ConnectionError
        target.sendall(buffer[:size])
        count -= size


def copy_body(head: Head, source: io.BufferedReader, target: socket.socket) -> None:
    if head.headers.get("transfer-encoding") != "chunked":
        copy_bytes(source, target, head.length)
        return
    size = -1
    while size != 0:
        line = source.readline()
        size = int(line.split(b";")[0], 16)
        target.sendall(line)
        copy_bytes(source, target, size + 2)


class Proxy:
    def __init__(self, upstream_port: int) -> None:
        self._upstream_port = upstream_port
        self._listener = socket.create_server((LOOPBACK, 0), backlog=1024)
        self._changed = threading.Condition()
        self._delay_s = 0.0
        self._delayed = 0
        self._requests: list[Request] = []
        self._faults: list[Fault] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def port(self) -> int:
        return int(self._listener.getsockname()[1])

    def set_delay(self, delay_ms: float) -> None:
        self._delay_s = delay_ms / 1000

    def requests(self) -> list[Request]:
        return list(self._requests)

    def reset(self) -> None:
        self._requests = []

    def inject(self, fault: Fault) -> None:
        with self._changed:
            self._faults.append(fault)

    def heal(self) -> None:
        with self._changed:
            self._faults.clear()
            self._changed.notify_all()

    def _accept(self) -> None:
        while True:
            threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with (
            contextlib.suppress(OSError, ValueError),
            client,
            socket.create_connection((LOOPBACK, self._upstream_port)) as server,
            client.makefile("rb") as from_client,
            server.makefile("rb") as from_server,
        ):
            for side in (client, server):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self._exchange(client, from_client, server, from_server):
                pass

    def _admit(self, request: Request) -> Fault | None:
        """Records the request and holds it up. Returns the fault that it is to meet."""
        with self._changed:
            self._requests.append(request)
            fault = next((fault for fault in self._faults if fault.claim(request)), None)
            if fault and fault.kind == "stall":
                self._changed.wait_for(lambda: all(other is not fault for other in self._faults))
            self._delayed += 1
            request.at_once = self._delayed
        if self._delay_s:
            time.sleep(self._delay_s)
        with self._changed:
            self._delayed -= 1
        return fault

    def _exchange(
        self,
        client: socket.socket,
        from_client: io.BufferedReader,
        server: socket.socket,
        from_server: io.BufferedReader,
    ) -> bool:
        """Carries one request and its response. Returns whether the connection stays open."""
        question = read_head(from_client)
        path, _, query = question.words[1].partition("?")
        request = Request(question.words[0], unquote(path), query, question.headers.get("range", ""), question.length)
        request.client_port = client.getpeername()[1]
        fault = self._admit(request)
        if fault and fault.kind == "down":
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return False
        if "expect" in question.headers:
            client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        if fault and fault.kind == "status":
            from_client.read(question.length)
            request.status = fault.status
            body = f"<Error><Code>{ERROR_CODES.get(fault.status, 'InternalError')}</Code></Error>"
            head = f"HTTP/1.1 {fault.status} Injected\r\nContent-Length: {len(body)}\r\n\r\n"
            client.sendall((head if request.method == "HEAD" else head + body).encode())
            return True

        server.sendall(question.raw)
        copy_body(question, from_client, server)
        while (answer := read_head(from_server)).words[1] == "100":
            pass
        has_body = request.method != "HEAD"
        is_cut_short = fault is not None and fault.kind == "cut_short"
        # Recorded before it is sent, so that a client which has its answer finds it counted.
        request.status = int(answer.words[1])
        request.downloaded_bytes = answer.length // (2 if is_cut_short else 1) if has_body else 0
        client.sendall(answer.raw)
        if is_cut_short:
            copy_bytes(from_server, client, request.downloaded_bytes)
            return False
        if has_body:
            copy_body(answer, from_server, client)
        return "close" not in (question.headers.get("connection"), answer.headers.get("connection"))


def main() -> None:
    commands, proxy = Connection(int(sys.argv[1])), Proxy(int(sys.argv[2]))
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            name, *arguments = commands.recv()
            commands.send(getattr(proxy, name)(*arguments))
