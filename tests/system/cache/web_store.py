"""A directory on a web server, which can be as disorderly as told. It also answers enough of Azure's protocol."""

import hashlib
import re
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tools.servers.processes import LOOPBACK

ACCOUNT = "account"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if (content := self.find()) is not None:
            self.begin(200, len(content), content)

    def do_GET(self):
        if (content := self.find()) is None:
            return
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range") or self.headers.get("x-ms-range", ""))
        is_partial = asked and self.server.habit != "ignores ranges"
        body = content[int(asked[1]) : int(asked[2]) + 1] if is_partial else content
        breaks_off = self.server.habit == "breaks off" and not content.endswith(body)
        span = f"bytes {asked[1]}-{int(asked[1]) + len(body) - 1}/{len(content)}" if is_partial else None
        self.begin(206 if is_partial else 200, None if breaks_off else len(body), content, span)
        self.wfile.write(body[:-100] if breaks_off else body)

    def find(self):
        self.server.methods.append(self.command)
        self.file = self.server.root / unquote(urlsplit(self.path).path).removeprefix(f"/{ACCOUNT}").lstrip("/")
        return self.file.read_bytes() if self.file.is_file() else self.send_error(404)

    def begin(self, status, length, content, span=None):
        tags = {"gives no tag": None, "gives a weak tag": 'W/"1"'}
        time = formatdate(self.file.stat().st_mtime, usegmt=True)
        headers = {
            "Content-Length": length,
            "Content-Range": span,
            "ETag": tags.get(self.server.habit, f'"{hashlib.md5(content).hexdigest()}"'),
            "Last-Modified": time,
            "Connection": "close",
            "x-ms-creation-time": time,
            "x-ms-blob-type": "BlockBlob",
            "x-ms-server-encrypted": "true",
        }
        self.send_response(status)
        for name, text in headers.items():
            if text is not None:
                self.send_header(name, text)
        self.end_headers()

    def log_message(self, *_):
        pass


class WebStore(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, root):
        super().__init__((LOOPBACK, 0), Handler)
        self.root = root
        self.habit = None
        # Of each request so far.
        self.methods = []
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def azure_sql(self):
        """Each directory of the root is a container."""
        endpoint = f"{self.url}/{ACCOUNT}"
        text = f"AccountName={ACCOUNT};AccountKey=dGVzdA==;BlobEndpoint={endpoint};DfsEndpoint={endpoint}"
        return f"LOAD azure; CREATE OR REPLACE SECRET azure (TYPE azure, CONNECTION_STRING '{text}')"
