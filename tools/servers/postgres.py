"""A PostgreSQL server that can be stopped and started again."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.servers.processes import LOOPBACK, end, free_port, spawn, wait_until

USER = "stoker"
# The server trusts loopback. Clients send this all the same, so that tests can look for it in what Stoker shows.
PASSWORD = "stoker-test-password"


class Postgres:
    def __init__(self, original: "Postgres | None" = None) -> None:
        """Empty, or restored from a base backup of `original`."""
        self.port = free_port()
        self._directory = Path(tempfile.mkdtemp(prefix="stoker-postgres-"))
        self._log = self._directory / "log"
        self._process: subprocess.Popen[bytes] | None = None
        self._as_owner: dict[str, Any] = {"cwd": self._directory}
        if os.geteuid() == 0:  # PostgreSQL does not run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._directory, nobody.pw_uid, nobody.pw_gid)
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        try:
            command = ["initdb", "-D", "data", "-U", USER, "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8"]
            if original:
                command = ["pg_basebackup", "-D", "data", "--no-sync", "--checkpoint=fast", "-d", original.dsn()]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_owner)
            self.start()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self._directory, ignore_errors=True)

    def start(self) -> None:
        """Does nothing if it is running. It comes back on the same port, with its data."""
        if self._process:
            return
        command = ["postgres", "-D", "data", "-h", LOOPBACK, "-p", self.port, "--unix_socket_directories="]
        tuning = ["--fsync=off", "--max_connections=400", "--shared_buffers=64MB", "--jit=off"]
        with self._log.open("ab") as log:
            self._process = spawn(command + tuning, stdout=log, stderr=subprocess.STDOUT, **self._as_owner)
        wait_until(self._is_ready, "PostgreSQL to start")

    def stop(self) -> None:
        """Breaks every connection."""
        if self._process:
            end(self._process, signal.SIGINT)
            self._process = None

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Keeps every connection open, and answers none."""
        assert self._process
        server = self._process.pid
        os.kill(server, signal.SIGSTOP)
        backends = [int(pid) for pid in Path(f"/proc/{server}/task/{server}/children").read_text().split()]
        try:
            for pid in backends:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            for pid in [*backends, server]:
                os.kill(pid, signal.SIGCONT)

    def dsn(self, database: str = "postgres") -> str:
        return f"host={LOOPBACK} port={self.port} user={USER} password={PASSWORD} dbname={database}"

    def create_database(self) -> str:
        """Returns the connection string of a new, empty database."""
        name = f"d{uuid.uuid4().hex[:12]}"
        self.query(f"CREATE DATABASE {name}")
        return self.dsn(name)

    def copy_database(self, source_dsn: str, target_dsn: str) -> None:
        """Replaces the target, and ends every session of both."""
        source, target = (dsn.rpartition("dbname=")[2] for dsn in (source_dsn, target_dsn))
        self.query(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{source}'")
        self.query(f"DROP DATABASE {target} WITH (FORCE)")
        self.query(f"CREATE DATABASE {target} TEMPLATE {source}")

    def query(self, sql: str, dsn: str | None = None) -> str:
        """What psql prints: a line for each row, with `|` between its values."""
        command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql, dsn or self.dsn()]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def _is_ready(self) -> bool:
        if self._process is None or self._process.poll() is not None:
            raise RuntimeError(f"PostgreSQL exited:\n{self._log.read_text()}")
        return subprocess.run(["pg_isready", "-q", "-d", self.dsn()], check=False).returncode == 0
