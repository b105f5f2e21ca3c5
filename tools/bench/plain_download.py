"""The peer of a warm-up: a parallel download with nothing else to do."""

import http.client
import json
import os
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore

THREADS = 32
REQUEST_BYTES = 4 << 20
METHOD = (
    f"The plain download is {THREADS} threads with kept-alive connections and unsigned requests of up to "
    f"{REQUEST_BYTES >> 20} MiB, writing to files."
)


def allow_unsigned_reads(minio: Minio, store: ObjectStore) -> None:
    rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{store.bucket}/*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    minio.request("PUT", f"/{store.bucket}", policy.encode(), {"policy": ""})


def download(store: ObjectStore, sizes: Mapping[str, int], directory: Path) -> None:
    own = threading.local()

    def fetch(number: int, key: str, offset: int, size: int) -> None:
        if not hasattr(own, "connection"):
            own.connection = http.client.HTTPConnection(store.endpoint)
        own.connection.request(
            "GET", quote(f"/{store.bucket}/{key}"), headers={"Range": f"bytes={offset}-{offset + size - 1}"}
        )
        response = own.connection.getresponse()
        body = response.read()
        if response.status != 206 or len(body) != size:
            raise OSError(f"GET {key} gave {response.status} and {len(body)} bytes")
        target = os.open(directory / str(number), os.O_WRONLY | os.O_CREAT, 0o600)
        os.pwrite(target, body, offset)
        os.close(target)

    directory.mkdir(exist_ok=True)
    with ThreadPoolExecutor(THREADS) as pool:
        parts = [
            pool.submit(fetch, number, key, offset, min(REQUEST_BYTES, size - offset))
            for number, (key, size) in enumerate(sizes.items())
            for offset in range(0, size, REQUEST_BYTES)
        ]
        for part in parts:
            part.result()
