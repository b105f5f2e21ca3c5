"""Headless Chromium, driven through its DevTools pipe."""

import itertools
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from tools.servers.processes import LOOPBACK, end, spawn, wait_until

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
]


class Browser:
    """One tab, which can reach loopback only."""

    def __init__(self, profile: Path) -> None:
        # Chromium's sandbox does not work as root.
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # It reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags]
        self._process = spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._ids = itertools.count(1)
        self._unread = b""
        self._tab: dict[str, str] = {}
        # Uncaught exceptions, failed requests and whatever the page's security policy blocked.
        self.errors: list[object] = []
        target = self.call("Target.createTarget", url="about:blank")
        self._tab = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Runtime.enable")
        self.call("Log.enable")

    def close(self) -> None:
        try:
            self._process.communicate(timeout=30)  # It exits when its pipe closes.
        finally:
            end(self._process)

    def open(self, url: str) -> None:
        self.call("Page.navigate", url=url)
        # Until then an evaluation could meet the change of document.
        wait_until(lambda: self.call("Page.getFrameTree")["frameTree"]["frame"]["url"] != "about:blank", "the page")

    def evaluate(self, expression: str) -> Any:
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(n => n.textContent)"))

    def call(self, method: str, **parameters: object) -> Any:
        assert self._process.stdin
        number = next(self._ids)
        self._process.stdin.write(
            json.dumps({"id": number, "method": method, "params": parameters, **self._tab}).encode() + b"\0"
        )
        while (message := self._receive()).get("id") != number:
            if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
                self.errors.append(message["params"])
        if "error" in message:
            raise RuntimeError(f"{method} failed: {message['error']}")
        return message["result"]

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            if not (chunk := self._process.stdout.read(1 << 20)):
                raise RuntimeError(f"Chromium exited with status {self._process.wait()}")
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
