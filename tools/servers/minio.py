"""A MinIO server, with just enough of an S3 client to set up and inspect a test."""

import hashlib
import hmac
import http.client
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

from tools.servers.processes import LOOPBACK, end, free_port, spawn, wait_until

KEY_ID = "stoker-test"
SECRET = "stoker-test-secret"
REGION = "us-east-1"


class Minio:
    def __init__(self) -> None:
        self.port = free_port()
        self._directory = Path(tempfile.mkdtemp(prefix="stoker-minio-"))
        self._log = self._directory / "log"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self._directory),
            "MINIO_ROOT_USER": KEY_ID,
            "MINIO_ROOT_PASSWORD": SECRET,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_SCANNER_SPEED": "slowest",
            # Without this it preallocates gigabytes of buffers.
            "MINIO_CI_CD": "on",
        }
        command = ["minio", "server", "--quiet", "--address", f"{LOOPBACK}:{self.port}", self._directory / "data"]
        with self._log.open("wb") as log:
            self._process = spawn(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
        try:
            wait_until(self._is_ready, "MinIO to start")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        end(self._process)
        shutil.rmtree(self._directory, ignore_errors=True)

    def request(self, method: str, path: str, body: bytes = b"", query: dict[str, str] | None = None) -> bytes:
        """Sends one signed request, and raises OSError unless it succeeds."""
        path = quote(path)
        query_text = urlencode(sorted((query or {}).items()), quote_via=quote)
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=60)
        try:
            connection.request(method, f"{path}?{query_text}", body, self._sign(method, path, query_text))
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        if response.status >= 300:
            raise OSError(f"{method} {path} gave {response.status}: {answer!r}")
        return answer

    def objects(self, bucket: str, prefix: str = "") -> dict[str, int]:
        """Each key's size."""
        sizes = {}
        query = {"list-type": "2", "prefix": prefix}
        while True:
            page = ElementTree.fromstring(self.request("GET", f"/{bucket}", query=query))
            for entry in page.iterfind("{*}Contents"):
                sizes[entry.findtext("{*}Key", "")] = int(entry.findtext("{*}Size", ""))
            if not (token := page.findtext("{*}NextContinuationToken")):
                return sizes
            query["continuation-token"] = token

    def _is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"MinIO exited:\n{self._log.read_text()}")
        try:
            return bool(self.request("GET", "/"))
        except OSError:
            return False

    def _sign(self, method: str, path: str, query_text: str) -> dict[str, str]:
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{stamp[:8]}/{REGION}/s3/aws4_request"
        headers = {"host": f"{LOOPBACK}:{self.port}", "x-amz-content-sha256": "UNSIGNED-PAYLOAD", "x-amz-date": stamp}
        names = ";".join(headers)
        lines = [f"{name}:{value}" for name, value in headers.items()]
        canonical = "\n".join([method, path, query_text, *lines, "", names, "UNSIGNED-PAYLOAD"])
        to_sign = "\n".join(["AWS4-HMAC-SHA256", stamp, scope, hashlib.sha256(canonical.encode()).hexdigest()])
        digest = f"AWS4{SECRET}".encode()
        for part in [*scope.split("/"), to_sign]:
            digest = hmac.digest(digest, part.encode(), "sha256")
        credential = f"Credential={KEY_ID}/{scope}, SignedHeaders={names}, Signature={digest.hex()}"
        return {**headers, "authorization": f"AWS4-HMAC-SHA256 {credential}"}
