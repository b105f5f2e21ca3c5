"""Ways into Stoker: the official DuckDB package, in this process or in another, and the shell."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import duckdb

from tools.servers.processes import end, spawn_python

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STOKER_BUILD", REPOSITORY / "build"))
SHELL = BUILD / "stoker"
EXTENSION = BUILD / "stoker.duckdb_extension"
DUCKDB_EXTENSIONS = Path(os.environ.get("STOKER_DUCKDB_ROOT", REPOSITORY / ".deps/duckdb")) / "extensions"

Rows = list[tuple[Any, ...]]


def connect(
    database: Path | str = ":memory:",
    *setup: str,
    stoker: bool = True,
    read_only: bool = False,
    config: dict[str, Any] | None = None,
) -> duckdb.DuckDBPyConnection:
    """Opens a database, loads Stoker unless told not to, and runs each piece of `setup`. It downloads nothing."""
    settings: dict[str, Any] = {
        "allow_unsigned_extensions": True,
        "autoinstall_known_extensions": False,
        "extension_directory": str(DUCKDB_EXTENSIONS),
    }
    connection = duckdb.connect(str(database), read_only=read_only, config=settings | (config or {}))
    try:
        connection.execute("SET enable_progress_bar = false")
        if stoker:
            connection.execute(f"LOAD '{EXTENSION}'")
        for sql in setup:
            connection.execute(sql)
    except BaseException:
        connection.close()
        raise
    return connection


def rows(connection: duckdb.DuckDBPyConnection, sql: str) -> Rows:
    return connection.execute(sql).fetchall()


def value(connection: duckdb.DuckDBPyConnection, sql: str) -> Any:
    """The one value of the one row."""
    [(only,)] = rows(connection, sql)
    return only


def run_shell(
    *arguments: object, stdin: str = "", check: bool = True, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Runs `stoker` to its end, with downloads off. With `check`, a failure raises and shows what it printed."""
    command = [str(part) for part in (SHELL, "--set", "autoinstall_known_extensions=false", *arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False, **options)
    if check and result.returncode != 0:
        raise RuntimeError(f"stoker exited with status {result.returncode}:\n{result.stderr}")
    return result


class Node:
    """A connection in a process of its own. It takes the arguments of `connect`, and raises the same errors."""

    def __init__(self, database: Path | str = ":memory:", *setup: str, **options: Any) -> None:
        self.process, self._pipe = spawn_python("tools.servers.clients")
        try:
            self._pipe.send(((database, *setup), options))
            self.receive()
        except BaseException:
            self.kill()
            raise

    def __enter__(self) -> "Node":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def rows(self, sql: str) -> Rows:
        self.send(sql)
        return self.receive()

    def value(self, sql: str) -> Any:
        [(only,)] = self.rows(sql)
        return only

    def send(self, sql: str) -> None:
        """Starts a statement without waiting for it. Follow it with `receive`."""
        self._pipe.send(sql)

    def receive(self) -> Rows:
        try:
            answer: Rows | Exception = self._pipe.recv()
        except EOFError:
            raise RuntimeError(f"the node exited with status {self.process.wait()}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        self.freeze()
        try:
            yield
        finally:
            self.thaw()

    def kill(self) -> None:
        end(self.process)
        self._pipe.close()

    def close(self) -> None:
        """Closes the database properly, and raises if that hangs or crashes."""
        if self._pipe.closed:
            return
        self._pipe.close()
        self.thaw()
        try:
            if (status := self.process.wait(timeout=60)) != 0:
                raise RuntimeError(f"the node exited with status {status}")
        finally:
            self.kill()


def main() -> None:
    """The other end of a Node."""
    pipe = Connection(int(sys.argv[1]))
    arguments, options = pipe.recv()
    try:
        connection = connect(*arguments, **options)
    except duckdb.Error as error:
        pipe.send(error)
        return
    with connection, contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        answer: Rows | Exception = []
        while True:
            pipe.send(answer)
            try:
                answer = rows(connection, pipe.recv())
            except duckdb.Error as error:
                answer = error
