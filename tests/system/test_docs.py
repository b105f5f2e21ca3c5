"""Checks the manual against the product.

A page's ```sql blocks run in order, through the shell, in a fresh database. A block that follows the line
`<!-- needs a server -->` is only parsed. A block inside an HTML comment runs too, which suits a page's set-up.
"""

import re

import pytest

from tools.servers.clients import REPOSITORY, rows, run_shell

SQL_BLOCK = re.compile(r"(?P<needs_server><!-- needs a server -->\s*)?^ *```sql\n(?P<sql>.*?)^ *```", re.M | re.S)
NAMES_A_SERVER = re.compile(r"://|postgres|quack|stoker_http_address\s*=|\bINSTALL\b", re.IGNORECASE)
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
REFERENCE = REPOSITORY / "docs/reference.md"


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if SQL_BLOCK.search(page.read_text())], ids=name_of)
def test_the_sql_examples_run(page, tmp_path, connect):
    # All but the SQL is blanked, so that an error gives the page's own line number.
    text, script = page.read_text(), ""
    for block in SQL_BLOCK.finditer(text):
        if block["needs_server"]:
            assert connect().extract_statements(block["sql"])
            continue
        assert not NAMES_A_SERVER.search(block["sql"]), "put <!-- needs a server --> above this block"
        script += ";" + "\n" * (text.count("\n", 0, block.start("sql")) - script.count("\n")) + block["sql"]
    result = run_shell("example.duckdb", stdin=script, cwd=tmp_path, check=False)
    assert result.returncode == 0, result.stderr


def test_the_tutorial_shows_the_real_output(tmp_path):
    steps = re.findall(r"```sql\n(.*?)```\n(?:```text\n(.*?)```)?", (REPOSITORY / "docs/tutorial.md").read_text(), re.S)
    script = ".mode raw\nSELECT 'next step';\n.mode auto\n".join(sql for sql, _ in steps)
    printed = run_shell("shop.duckdb", stdin=script, cwd=tmp_path).stdout.split("next step\n")
    assert printed == [shown for _, shown in steps]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_lists_every_setting(connect):
    settings = rows(connect(), "SELECT name FROM duckdb_settings() WHERE name LIKE 'stoker%'")
    assert set(re.findall(r"^\| `(stoker_\w+)` \|", REFERENCE.read_text(), re.M)) == {name for (name,) in settings}


def test_the_reference_lists_every_column_of_every_system_table(connect):
    connection = connect()
    ours = "SELECT view_name FROM duckdb_views() WHERE database_name = 'system' AND schema_name = 'main'"
    tables = set(rows(connection, ours)) - set(rows(connect(stoker=False), ours))
    sections = re.findall(r"^### system\.(\w+)\n(.*?)(?=^#)", REFERENCE.read_text(), re.M | re.S)
    listed = {
        table: {name for cell in re.findall(r"^\| (`.*?) \|", text, re.M) for name in re.findall(r"`(\w+)`", cell)}
        for table, text in sections
    }
    assert listed == {table: {row[0] for row in rows(connection, f"DESCRIBE system.{table}")} for (table,) in tables}


def test_each_guarantee_names_tests_that_exist():
    folders = {"sql": "sql-tests", "py": "tests/system", "cpp": "tests/unit"}
    named = re.findall(r"`([\w/-]+\.(sql|py|cpp))(?:::(\w+))?`", (REPOSITORY / "docs/guarantees.md").read_text())
    assert named
    for path, kind, function in named:
        text = (REPOSITORY / folders[kind] / path).read_text()
        assert not function or f"def {function}(" in text, f"{path} has no {function}"
