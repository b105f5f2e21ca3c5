"""The shell without a terminal: arguments, scripts, output formats and errors."""

import csv
import io
import json
import signal
import subprocess

import pytest

from tools.servers.clients import SHELL, run_shell
from tools.servers.processes import spawn

ENDLESS_ROWS = "FROM range(1e17::BIGINT)"


def printed(*arguments, **options):
    return run_shell(*arguments, **options).stdout


def failure(*arguments, **options):
    result = run_shell(*arguments, check=False, **options)
    assert result.returncode == 1
    return result.stderr


def start(*arguments):
    return spawn([SHELL, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_version_and_help():
    assert printed("--version").startswith("stoker 0.")
    assert all(word in printed("--help") for word in ["DATABASE", "--csv", "--json", "serve"])


@pytest.mark.parametrize("arguments", [["--cvs"], ["--csv", "--json"], ["-c"], ["a", "b"], ["--set", "threads"]])
def test_bad_arguments_run_nothing(arguments, tmp_path):
    result = run_shell("-c", "SELECT 1", *arguments, check=False, cwd=tmp_path)
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert "--help" in result.stderr


def test_commands_and_files_run_in_the_order_given(tmp_path):
    (tmp_path / "two.sql").write_text("SELECT 2")
    arguments = ["-c", ".mode raw", "-c", "-- first\nSELECT 1", "-f", "two.sql", "-c", "", "-c", "SELECT 3; SELECT 4"]
    assert printed(*arguments, stdin="SELECT 5;", cwd=tmp_path).split() == ["1", "2", "3", "4"]


def test_database_settings_and_read_only(tmp_path):
    database = tmp_path / "kept.duckdb"
    run_shell(database, stdin="CREATE TABLE t AS SELECT 7 AS n;")
    query = "SELECT n, current_setting('threads') AS threads FROM t"
    assert printed(database, "--readonly", "--set", "threads=3", "--csv", "-c", query) == "n,threads\n7,3\n"
    assert "read-only" in failure(database, "--readonly", "-c", "DROP TABLE t")
    assert failure(tmp_path / "missing/x.duckdb").startswith("stoker: IO Error")


def test_the_options_of_duckdbs_cli_work_with_one_dash():
    query = "SELECT current_setting('allow_unsigned_extensions') AS unsigned"
    assert printed("-csv", "-unsigned", "-c", query) == "unsigned\ntrue\n"
    assert printed("-json", "-c", query) == '[{"unsigned":false}]\n'


def test_getenv_keeps_a_credential_out_of_a_script(monkeypatch):
    monkeypatch.setenv("LAKE_KEY_ID", "from-outside")
    script = """CREATE SECRET (TYPE s3, KEY_ID getenv('LAKE_KEY_ID'), ENDPOINT '127.0.0.1:1');
        SELECT secret_string FROM duckdb_secrets()"""
    assert "key_id=from-outside" in printed("--csv", "-c", script)
    closed = ["--set", "enable_external_access=false"]
    assert "enable_external_access" in failure(*closed, "-c", "SELECT getenv('LAKE_KEY_ID')")


TRICKY_SCRIPT = """\
#!/usr/bin/env stoker
.mode raw
-- a comment; with 'a quote
SELECT 'a;
.quit
b'; SELECT $x$;'$x$ AS ";";
/* nested /* comment; */
.quit
*/
SELECT E'\\';' ||
.5;;
  .mode raw
CREATE EXECUTION POOL `a;b` WITH MAX_CONCURRENCY = 1; -- ours
SELECT name FROM system.execution_pools WHERE name LIKE 'a%'
"""


@pytest.mark.parametrize(
    "variant",
    [TRICKY_SCRIPT, "\ufeff" + TRICKY_SCRIPT, TRICKY_SCRIPT.replace("\n", "\r\n"), TRICKY_SCRIPT.strip() + "; -- end"],
    ids=["clean", "bom", "crlf", "semicolon"],
)
def test_scripts_are_split_where_duckdb_would(variant):
    result = subprocess.run([SHELL], input=variant.encode(), capture_output=True, check=False)
    assert (result.stderr, result.stdout) == (b"", b"a;\n.quit\nb\n;'\n';.5\na;b\n")


def test_a_statement_of_many_lines():
    rows = "".join(f"('{number};'),\n" for number in range(20_000))
    text = "line;\n" * 200_000
    script = f".mode raw\nSELECT count(*) FROM (VALUES\n{rows}('last'));\nSELECT length('{text}');"
    assert printed(stdin=script).split() == ["20001", str(len(text))]


def test_a_nul_byte_does_not_run_half_a_statement(tmp_path):
    script = "CREATE TABLE t AS SELECT 1 AS n;\nDELETE FROM t\0 WHERE false;"
    assert failure(tmp_path / "db", stdin=script).startswith("<stdin>:2: the script holds a NUL byte")
    assert printed(tmp_path / "db", "--csv", "-c", "FROM t") == "n\n1\n"


@pytest.mark.parametrize(
    ("statement", "culprit"),
    [("SELECT\n  nothing;", "nothing"), ("CREATE EXECUTION POOL p\n  WITH MAX_CONCURENCY = 1;", "MAX_CONCURENCY")],
)
def test_an_error_names_the_file_and_line_and_stops_the_script(statement, culprit, tmp_path):
    (tmp_path / "load.sql").write_text("SELECT 'before' AS a;" + "\n" * 10 + statement + "\nSELECT 'after';")
    result = run_shell("--csv", "-f", "load.sql", "-c", "SELECT 'later'", check=False, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "a\nbefore\n")
    assert result.stderr.startswith("load.sql:12: ")
    *_, excerpt, caret = result.stderr.splitlines()
    assert excerpt.startswith("LINE 12")
    assert caret.index("^") == excerpt.index(culprit)
    assert "\x1b" not in result.stderr


@pytest.mark.parametrize("script", ["SELECT 'open", "SELECT 1; /* open", "SELECT $$ open"])
def test_a_script_that_ends_too_soon_is_an_error(script):
    assert "unterminated" in failure(stdin=script)


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE SECRET (TYPE s3, SECRET 'hunter22' REGION 'x')",
        "CREATE SECRET (TYPE s3, SECRET = 'hunter22', 'hunter22')",
        "CREATE SECRET (TYPE s3, SECRET 'hunter22)",
        'CREATE SECRET (TYPE s3, SECRET "hunter22" REGION "x")',
        "ATACH 'postgres://me:hunter22@127.0.0.1/db'",
    ],
)
def test_an_error_does_not_repeat_a_credential(statement):
    message = failure("-c", statement)
    assert "Error" in message
    assert "hunter22" not in message


def test_a_failed_attach_does_not_repeat_the_password(postgres):
    dsn = postgres.create_database() + " password=hunter22 dbname=missing"
    message = failure("-c", f"ATTACH 'ducklake:postgres:{dsn}' AS lake")
    assert "Unable to connect" in message
    assert "hunter22" not in message


def test_csv_reads_back():
    query = (
        """SELECT 'a,b' AS "x,y", 'say "hi"' AS q, E'two\\nlines' AS l, '' AS empty, NULL AS nothing, [1, 2] AS list"""
    )
    output = printed("--csv", "-c", query)
    assert list(csv.reader(io.StringIO(output))) == [
        ["x,y", "q", "l", "empty", "nothing", "list"],
        ["a,b", 'say "hi"', "two\nlines", "", "", "[1, 2]"],
    ]
    assert ',"",,' in output
    assert printed("--csv", "-c", "SELECT 1 AS n WHERE false") == "n\n"


def test_json_is_valid_and_typed():
    query = """SET TimeZone = 'Asia/Tokyo';
        SELECT 170141183460469231731687303715884105727 AS huge, 0.50 AS exact, 'nan'::DOUBLE AS nan, true AS yes,
            NULL AS nothing, '1' AS text, '"' || chr(27) || 'é' AS "a""b", '{"k": [1]}'::JSON AS document,
            {'l': [1, NULL], 'm': MAP {1: 'x'}, 't': TIMESTAMPTZ '2026-01-01 00:00:00Z'} AS nested, 1 AS n, 2 AS n"""
    assert json.loads(printed("--json", "-c", query)) == [
        {
            "huge": 2**127 - 1,
            "exact": 0.5,
            "nan": "nan",
            "yes": True,
            "nothing": None,
            "text": "1",
            'a"b': '"\x1bé',
            "document": {"k": [1]},
            "nested": {"l": [1, None], "m": {"1": "x"}, "t": "2026-01-01 09:00:00+09"},
            "n": 1,
            "n_1": 2,
        }
    ]
    assert json.loads(printed("--json", "-c", "FROM range(0)")) == []
    assert len(json.loads(printed("--json", "-c", "FROM range(5000)"))) == 5000


def test_a_pipe_gets_every_row_and_column_of_a_box_without_colour():
    output = printed("-c", "SELECT 'row ' || range AS label, repeat('x', 300) AS wide FROM range(100)")
    assert all(f"│ row {number} " in output for number in range(100))
    assert "x" * 300 in output
    assert "\x1b" not in output


def test_line_mode():
    output = printed("--line", "-c", "SELECT range AS n, E'a\\nb' AS text FROM range(2)")
    assert output == "   n = 0\ntext = a\n       b\n\n   n = 1\ntext = a\n       b\n"


def test_a_plan_is_printed_as_drawn():
    assert printed("-c", "EXPLAIN SELECT 42").startswith("┌───────────────────────────┐\n│         PROJECTION")


@pytest.mark.parametrize("mode", ["csv", "json", "line", "box"])
def test_results_stream_and_a_closed_pipe_ends_the_shell_quietly(mode):
    with start("-c", f".mode {mode}", "-c", ENDLESS_ROWS) as shell:
        assert b"range" in shell.stdout.read(1000)
        shell.stdout.close()
        assert (shell.stderr.read(), shell.wait()) == (b"", 1)


def test_output_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:
        result = subprocess.run([SHELL, "-c", "SELECT 1"], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 1
    assert "No space left" in result.stderr


def test_an_error_in_mid_stream_is_reported():
    query = "SELECT if(n < 1e7, n, error('too far')) FROM range(2e7::INT) AS t(n) WHERE n < 3e5 OR n > 1e7"
    assert "too far" in failure("--csv", "-c", query)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_piped_statement_runs_at_once_and_a_signal_closes_the_database(number, tmp_path):
    with start(tmp_path / "db", "--csv") as shell:
        shell.stdin.write(b"CREATE TABLE t AS SELECT 1 AS n; FROM t;\nDELETE FROM t\n")
        shell.stdin.flush()
        assert shell.stdout.read(4) == b"n\n1\n"
        shell.send_signal(number)
        assert shell.wait() == 128 + number
    assert not (tmp_path / "db.wal").exists()
    assert printed(tmp_path / "db", "--csv", "-c", "FROM t") == "n\n1\n"


def test_read_nests_and_reports_the_inner_file(tmp_path):
    (tmp_path / "inner one.sql").write_text("SELECT 1 AS n;\nFROM missing;")
    (tmp_path / "loop.sql").write_text(".read loop.sql")
    assert failure("-c", ".read 'inner one.sql'", cwd=tmp_path).startswith("inner one.sql:2: Catalog Error")
    assert "Does loop.sql read itself?" in failure("-f", "loop.sql", cwd=tmp_path)
    assert "cannot open absent.sql" in failure("-f", "absent.sql", cwd=tmp_path)
    assert "Is a directory" in failure("-f", tmp_path)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (".tabels", 'Did you mean ".tables"?'),
        (".", ".help"),
        (".mode jsno", 'Did you mean "json"?'),
        (".timer", "usage: .timer on|off"),
        (".quit now", "usage: .quit"),
        (".maxrows -1", "a count of 1 or more"),
    ],
)
def test_a_bad_dot_command_says_what_to_do(command, message):
    assert message in failure("-c", command)


def test_quit_timer_and_tables():
    script = """
        CREATE TABLE orders (n INT); CREATE VIEW open_orders AS FROM orders; CREATE TABLE parts (n INT);
        CREATE MATERIALIZED VIEW orders_count AS SELECT count(*) FROM orders;
        .tables %orders%
        .timer on
        DROP TABLE parts;
        .quit
        FROM missing;"""
    result = run_shell("--csv", stdin=script)
    assert result.stdout.splitlines()[-3:] == [
        "memory,main,open_orders,view",
        "memory,main,orders,table",
        "memory,main,orders_count,materialized view",
    ]
    assert result.stderr.count("Run time: ") == 1


def test_schema_gives_a_script_that_makes_the_same_again():
    script = """
        CREATE TABLE "my orders" (n INT); CREATE VIEW open_orders AS FROM "my orders"; CREATE TABLE parts (n INT);
        CREATE MATERIALIZED VIEW orders_count REFRESH ON COMMIT AS SELECT count(*) AS n FROM open_orders;"""
    schema = printed("-c", script, "-c", ".schema %orders%")
    assert [line.split(" (")[0].split("(")[0] for line in schema.splitlines()] == [
        'CREATE TABLE "my orders"',
        'CREATE VIEW open_orders AS SELECT * FROM "my orders";',
        "CREATE MATERIALIZED VIEW memory.main.orders_count REFRESH ON COMMIT AS SELECT count",
    ]
    assert printed("-c", schema, "-c", ".schema") == schema


def test_every_example_in_the_help_runs(make_lake):
    commands, examples = printed("-c", ".help").split("\n\n", 1)
    assert all(name in commands for name in [".read", ".mode", ".timer", ".tables", ".quit"])
    assert printed("-c", ".help lookup") in "\n" + examples
    orders = "CREATE TABLE lake.orders AS SELECT 1 AS id, 7 AS customer_id, 9.5 AS amount"
    assert "9.5" in printed("-c", make_lake(remote=False).attach_sql(), "-c", orders, "-c", examples)
