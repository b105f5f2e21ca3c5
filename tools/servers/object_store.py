"""Servers as DuckDB sees them: through a proxy of their own, which counts requests and injects faults."""

import contextlib
import threading
import uuid
from contextlib import AbstractContextManager
from typing import Any

from tools.servers.minio import KEY_ID, REGION, SECRET, Minio
from tools.servers.processes import LOOPBACK, end, spawn_python
from tools.servers.proxy import Fault, Request


class Proxy:
    """A fault lasts until `heal`, or until the end of a `with` block around the call that injects it."""

    def __init__(self, port: int, delay_ms: float = 0) -> None:
        self._lock = threading.Lock()
        self._process, self._pipe = spawn_python("tools.servers.proxy", port)
        self.endpoint = f"{LOOPBACK}:{self._command('port')}"
        self.set_delay(delay_ms)

    def close(self) -> None:
        end(self._process)
        self._pipe.close()

    def set_delay(self, delay_ms: float) -> None:
        self._command("set_delay", delay_ms)

    def requests(self, method: str | None = None, path: str = "") -> list[Request]:
        """Those that have arrived since `reset`, answered or not, whose path contains `path`."""
        arrived: list[Request] = self._command("requests")
        return [request for request in arrived if method in (None, request.method) and path in request.path]

    def downloaded_bytes(self, path: str = "") -> int:
        return sum(request.downloaded_bytes for request in self.requests("GET", path))

    def most_at_once(self, path: str) -> int:
        """It needs a delay."""
        return max(request.at_once for request in self.requests(path=path))

    def reset(self) -> None:
        """Forgets the requests so far."""
        self._command("reset")

    def fail(self, status: int, **which: Any) -> AbstractContextManager[object]:
        """Answers with an error. Here and below, `which` may give the `method`, `path` and `times` of a Fault."""
        return self._inject(Fault("status", status, **which))

    def stall(self, **which: Any) -> AbstractContextManager[object]:
        """Holds requests until healed, then serves them."""
        return self._inject(Fault("stall", **which))

    def cut_short(self, **which: Any) -> AbstractContextManager[object]:
        """Sends half of the promised body, then hangs up."""
        return self._inject(Fault("cut_short", **which))

    def down(self, **which: Any) -> AbstractContextManager[object]:
        """Resets the connection. The attempt is still recorded."""
        return self._inject(Fault("down", **which))

    def heal(self) -> None:
        self._command("heal")

    def _inject(self, fault: Fault) -> AbstractContextManager[object]:
        self._command("inject", fault)
        healing = contextlib.ExitStack()
        healing.callback(self.heal)
        return healing

    def _command(self, *message: object) -> Any:
        with self._lock:
            self._pipe.send(message)
            return self._pipe.recv()


class ObjectStore(Proxy):
    """One bucket of a MinIO server."""

    def __init__(self, minio: Minio, delay_ms: float = 0) -> None:
        self.minio = minio
        self.bucket = f"b{uuid.uuid4().hex[:12]}"
        self.url = f"s3://{self.bucket}"
        self.direct_endpoint = f"{LOOPBACK}:{minio.port}"
        minio.request("PUT", f"/{self.bucket}")
        super().__init__(minio.port, delay_ms)

    def secret_sql(self, *, secret: str = SECRET, direct: bool = False) -> str:
        """The statement that points DuckDB here. A direct client is neither delayed nor counted."""
        endpoint = self.direct_endpoint if direct else self.endpoint
        return (
            f"CREATE OR REPLACE SECRET object_store (TYPE s3, KEY_ID '{KEY_ID}', SECRET '{secret}', "
            f"REGION '{REGION}', ENDPOINT '{endpoint}', URL_STYLE 'path', USE_SSL false)"
        )

    # These go around the proxy.

    def objects(self, prefix: str = "") -> dict[str, int]:
        """Each key's size."""
        return self.minio.objects(self.bucket, prefix)

    def get(self, key: str) -> bytes:
        return self.minio.request("GET", f"/{self.bucket}/{key}")

    def put(self, key: str, body: bytes) -> None:
        self.minio.request("PUT", f"/{self.bucket}/{key}", body)

    def delete(self, key: str) -> None:
        self.minio.request("DELETE", f"/{self.bucket}/{key}")
