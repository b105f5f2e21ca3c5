"""The shell at a pseudo-terminal."""

import codecs
import fcntl
import os
import re
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from tools.servers.clients import SHELL
from tools.servers.processes import wait_until

CTRL_A, CTRL_C, CTRL_D, CTRL_E, CTRL_F, CTRL_R, UP = "\x01", "\x03", "\x04", "\x05", "\x06", "\x12", "\x1b[A"
PROMPT = r"stoker @\S+> "
CONTINUATION = r"\.\.\.> "
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
ENDLESS = "SELECT max(hash(a.n, b.n, c.n)) FROM numbers a, numbers b, numbers c"
PATIENCE_S = 90


class Terminal:
    def __init__(self, *arguments, columns=100, **environment):
        self.fd, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, bytes([50, 0, columns, 0, 0, 0, 0, 0]))
        self.process = subprocess.Popen(
            [SHELL, *arguments],
            stdin=device,
            stdout=device,
            stderr=device,
            env=os.environ | {"TERM": "xterm", "NO_COLOR": "1", "LC_ALL": "C"} | environment,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(device)
        self.unread = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def press(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, pattern):
        """Reads up to the end of the first match."""
        while not (match := re.search(pattern, self.unread)):
            assert select.select([self.fd], [], [], PATIENCE_S)[0], f"no {pattern!r} in {self.unread!r}"
            self.unread += self.decoder.decode(os.read(self.fd, 65536))
        seen, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return seen

    def prompt(self, pattern=PROMPT):
        """Reads up to a prompt, and waits until the editor is taking keys."""
        seen = self.expect(pattern)
        wait_until(self.is_editing, "the editor")
        return seen

    def is_editing(self):
        sleeping = Path(f"/proc/{self.process.pid}/stat").read_text().split()[2] == "S"
        return sleeping and not termios.tcgetattr(self.fd)[3] & termios.ICANON

    def enter(self, keys, until=PROMPT):
        """What is printed after the line that these keys make."""
        self.press(keys + "\r")
        self.expect("\n")
        return self.prompt(until)

    def complete(self, typed, until):
        """Presses Tab once the rest has been taken, as a person would, then drops the line."""
        self.press(typed)
        self.expect(re.escape(typed))
        self.press("\t")
        seen = self.expect(until)
        self.press("#")
        self.prompt("#")
        self.press(CTRL_C)
        self.prompt()
        return seen


@pytest.fixture
def open_terminal(cleanup):
    def start(*arguments, **options):
        terminal = Terminal(*arguments, **options)
        cleanup.clients.callback(terminal.close)
        return terminal

    return start


@pytest.fixture
def repl(open_terminal):
    terminal = open_terminal()
    assert ".help" in terminal.prompt()
    return terminal


def test_statements_span_lines_and_errors_keep_the_shell(repl):
    repl.enter("SELECT 'grü;", until=CONTINUATION)
    repl.enter("ße' AS", until=CONTINUATION)
    assert r"│ grü;\nße │" in repl.enter("greeting;")
    assert "Catalog Error" in repl.enter("FROM missing;")
    assert "42" in repl.enter("6 * 7;" + CTRL_A + "SELECT ")
    repl.press(CTRL_D)
    assert repl.process.wait() == 0


def test_the_prompt_shows_the_group_and_an_open_transaction(repl):
    assert repl.enter("CREATE COMPUTE GROUP readers;").endswith("stoker @default> ")
    assert repl.enter("USE @readers;").endswith("stoker @readers> ")
    assert repl.enter("BEGIN; SELECT error('no');").endswith("stoker @readers*> ")
    assert repl.enter("ROLLBACK;").endswith("stoker @readers> ")


def test_ctrl_c_drops_a_half_typed_statement(repl):
    repl.enter("SELECT 'never", until=CONTINUATION)
    repl.press(CTRL_C)
    repl.prompt()
    assert "42" in repl.enter("SELECT 6 * 7;")


@pytest.mark.parametrize("statement", [ENDLESS, f"CREATE MATERIALIZED VIEW v AS {ENDLESS}"], ids=["query", "refresh"])
def test_a_long_statement_shows_progress_and_ctrl_c_cancels_it(repl, statement):
    repl.enter("CREATE TABLE numbers AS FROM range(100_000) AS t(n);")
    repl.press(f"{statement};\r")
    repl.expect(r"\d+% ▕")
    repl.press(CTRL_C)
    assert re.search(r"\x1b\[K.*Interrupted", repl.prompt())
    assert "42" in repl.enter("SELECT 6 * 7;")


def test_a_slow_warm_up_shows_progress(repl, make_lake, s3, tmp_path):
    setup = tmp_path / "setup.sql"
    setup.write_text(f"{make_lake().attach_sql()}; CREATE TABLE lake.t AS FROM range(9); CREATE COMPUTE GROUP g;")
    repl.enter(f".read {setup}")
    with s3.stall(method="GET"):
        repl.press("WARM UP COMPUTE GROUP g WITH TABLE lake.t; WAIT WARM UP JOB;\r")
        repl.expect(r"\d+% ▕")
    assert "Error" not in repl.prompt()


def test_ctrl_c_stops_a_flood_of_rows(repl):
    repl.enter(".mode csv")
    repl.press("FROM range(1e17::BIGINT);\r")
    repl.expect("\n1000\r")
    repl.press(CTRL_C)
    repl.prompt()
    assert "\n42\r" in repl.enter("SELECT 6 * 7;")


def test_completion(repl):
    repl.enter('CREATE SCHEMA sales; CREATE TABLE sales."Big Orders" (n INT, "shipped on" DATE);')
    repl.enter("CREATE TABLE customers (n INT, lifetime_value INT); CREATE COMPUTE GROUP readers;")
    repl.enter("CREATE EXECUTION POOL nightly WITH MAX_CONCURRENCY = 1;")
    repl.enter("CREATE MATERIALIZED VIEW totals AS SELECT 1;")
    for typed, rest in [
        ("SELEC", "T "),
        ("create execut", "e.*execution"),
        ("show executio", "n "),
        ("ALTER EXECUTION POOL ni", "ghtly "),
        ("ALTER EXECUTION POOL nightly SET MAX_CON", "CURRENCY "),
        ("USE @re", "aders "),
        ("WARM UP COMPUTE GROUP ", "default +readers"),
        ("REFRESH MATERIALIZED VIEW to", "tals "),
        ("FROM cu", "stomers "),
        ("FROM sal", r"es\."),
        ("FROM sales.", '"Big Orders" '),
        ("FROM system.execution_p", "ools "),
        ("FROM customers WHERE lifet", "ime_value "),
        ('FROM customers AS c JOIN sales."Big Orders" b ON b.sh', '.*"shipped on" '),
        ("FROM customers c, totals WHERE c.l", "ifetime_value "),
        (".sc", "hema "),
        (".ti", "mer "),
        (".mode j", "son "),
    ]:
        repl.complete(typed, until=rest)


def test_columns_come_from_a_table_after_the_cursor(repl):
    repl.enter("CREATE TABLE customers AS SELECT 41 + 1 AS lifetime_value;")
    repl.press("SELECT lifet FROM customers" + CTRL_A + CTRL_F * len("SELECT lifet"))
    repl.expect("customers.*SELECT lifet")
    repl.press("\t")
    repl.expect("ime_value")
    assert "42" in repl.enter(CTRL_E + ";")


def test_a_pasted_tab_is_text(repl):
    assert "true" in repl.enter("SELECT\t'a\tb' = 'a' || chr(9) || 'b' AS same;")


def test_history_is_kept_searched_and_free_of_secrets(repl, open_terminal):
    repl.enter("SELECT 1000", until=CONTINUATION)
    repl.enter("+ 234 AS findable;")
    repl.enter("SELECT 5000 + 678;")
    repl.enter("create", until=CONTINUATION)
    repl.enter("  secret s (TYPE http, BEARER_TOKEN 'hunter22');")
    repl.enter("SELECT 'postgres://me:hunter22@127.0.0.1/db';")
    history = Path.home() / ".stoker_history"
    assert "hunter22" not in history.read_text()
    assert history.stat().st_mode & 0o777 == 0o600

    second = open_terminal()
    second.prompt()
    second.press(UP + "\r")
    second.expect("5678")
    second.prompt()
    second.press(CTRL_R + "findab\r")
    second.expect("1234")
    second.prompt()
    second.enter("SELECT 'from the second';")
    repl.enter("SELECT 'from the first';")
    assert all(word in history.read_text() for word in ["second", "first"])


def test_a_box_fits_the_terminal_and_wide_rows_become_lines(repl):
    output = repl.enter("FROM range(1000);")
    assert "1000 rows" in output
    assert "500" not in output
    repl.enter(".maxrows 1000")
    assert "500" in repl.enter("FROM range(1000);")

    repl.enter("CREATE COMPUTE GROUP g; WARM UP COMPUTE GROUP g WITH COMPUTE GROUP default;")
    assert "DstComputeGroup = g\r\n" in repl.enter("SHOW WARM UP JOB;")
    repl.enter(".mode box")
    assert max(map(len, repl.enter("SHOW WARM UP JOB;").splitlines())) <= 100


@pytest.mark.parametrize("mode", ["box", "line", "csv", "json", "raw"])
def test_a_value_cannot_drive_the_terminal(repl, mode):
    repl.enter(f".mode {mode}")
    output = repl.enter("SELECT chr(27) || '[2Jgone' AS v;")
    assert "[2Jgone" in output
    assert "\x1b[2J" not in output


@pytest.mark.parametrize(
    ("environment", "coloured"),
    [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"NO_COLOR": "", "TERM": "dumb"}, False)],
)
def test_colour(open_terminal, environment, coloured):
    terminal = open_terminal(**environment)
    prompt = terminal.prompt(r"@default>\S* ")
    terminal.press("SELECT 6 * 7; FROM missing;\r")
    result = terminal.expect("┘.*\n")
    error = terminal.expect("Catalog Error")
    assert [bool(COLOUR.search(part)) for part in (prompt, result, error)] == [coloured] * 3


def test_sigterm_at_the_prompt_closes_the_database_and_restores_the_terminal(open_terminal, tmp_path):
    terminal = open_terminal(tmp_path / "db")
    terminal.prompt()
    terminal.enter("CREATE TABLE t AS SELECT 1;")
    terminal.process.terminate()
    assert terminal.process.wait() == 128 + signal.SIGTERM
    assert not (tmp_path / "db.wal").exists()
    assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO
