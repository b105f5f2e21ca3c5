"""Starting, awaiting and ending child processes."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeVar

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl
# Below the kernel's own range, so that no client takes one before its server does. Each process starts elsewhere.
_ports = iter(range(11_000 + os.getpid() % 40 * 500, 32_768))


def free_port() -> int:
    for port in _ports:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port
    raise OSError("no port is free")


def spawn(command: Sequence[object], **options: Any) -> subprocess.Popen[bytes]:
    """Starts a child that is killed when the calling thread ends, so that even a crash leaves nothing behind."""
    return subprocess.Popen(
        [str(part) for part in command], preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL), **options
    )


def end(process: subprocess.Popen[bytes], how: signal.Signals = signal.SIGKILL) -> None:
    process.send_signal(how)
    try:
        process.wait(timeout=30)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def wait_until(condition: Callable[[], T], what: str = "the condition", timeout_s: float = 90) -> T:
    """Returns the condition's first true value. It is for other processes' doings: prefer a WAIT statement."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}; its last value was {value!r}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.25)
    return value


def spawn_python(module: str, *arguments: object, **options: Any) -> tuple[subprocess.Popen[bytes], Connection]:
    """Runs the module's `main`. Its first argument is the descriptor of the other end of the returned pipe."""
    ours, theirs = Pipe()
    with theirs:
        command = [sys.executable, "-c", f"from {module} import main; main()", theirs.fileno(), *arguments]
        return spawn(command, pass_fds=[theirs.fileno()], **options), ours
