"""Writes the fuzzers' first inputs, from the golden files and a store, and a dictionary of the grammar's words."""

import hashlib
import re
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tools.servers.clients import connect, rows

ROOT = Path(__file__).parents[2]
QUOTES_AND_COMMENTS = ["$$", "$a$", "E'", "/*", "*/", "/*+", "--", "FOR SYSTEM_TIME AS OF"]

ONE_OF_EACH = """
    ATTACH 'ducklake:{0}/lake.ducklake' AS lake; CREATE TABLE lake.t AS FROM range(300000) r(k);
    CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 2, MAX_THREADS = 1; CREATE COMPUTE GROUP g;
    CREATE MATERIALIZED VIEW v REFRESH ON COMMIT INCREMENTAL AS SELECT k % 3 AS m, max(k) AS top FROM lake.t GROUP BY m;
    CREATE MATERIALIZED VIEW w REFRESH EVERY 1 DAY OFFSET 1 HOUR DEPENDS ON v APPEND WITH EXECUTION POOL p AS FROM v;
    CREATE TASK upkeep EVERY 1 HOUR AS CHECKPOINT lake; CREATE LOOKUP INDEX ON lake.t (k);
    WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*', EXCLUDE 'main.x')
        PROPERTIES ('sync_mode' = 'event_driven');
    WARM UP COMPUTE GROUP g WITH TABLE lake.t; INSERT INTO lake.t VALUES (1); SYSTEM WAIT VIEWS"""
STORED_JSON = """SELECT kind || chr(10) || body FROM stoker.definitions WHERE body IS NOT NULL
    UNION ALL SELECT 'state' || chr(10) || state FROM stoker.view_runs"""


def write_inputs(folder: Path, texts: Iterable[str | bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for data in {text.encode() if isinstance(text, str) else text for text in texts if text}:
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def filter_rules(statement: str) -> str:
    rules = re.findall(r"(INCLUDE|EXCLUDE) '([^']*)'", statement)
    return "\n".join(("+" if kind == "INCLUDE" else "-") + pattern for kind, pattern in rules)


def write_stored_inputs(corpus: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        connect(f"{folder}/store.duckdb", ONE_OF_EACH.format(folder)) as store,
    ):
        write_inputs(corpus / "stored_json", (str(text) for (text,) in rows(store, STORED_JSON)))
        parquet = next(Path(folder).rglob("*.parquet")).read_bytes()
        footer = parquet[-8 - int.from_bytes(parquet[-8:-4], "little") : -8]
        write_inputs(corpus / "disk_files", [footer + bytes(1), *(bytes([reader]) for reader in (1, 2, 3))])


def main(corpus: Path) -> None:
    scripts = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("sql-tests/**/*.sql"))]
    statements = [statement for script in scripts for statement in script.split(";\n")]
    write_inputs(corpus / "parser", statements)
    write_inputs(corpus / "splitter", scripts + statements)
    write_inputs(corpus / "patterns", map(filter_rules, statements))
    write_stored_inputs(corpus)

    keywords = re.findall(r"^(\w+): '\1';", (ROOT / "grammar/StokerLexer.g4").read_text(), re.MULTILINE)
    words = [f" {keyword} " for keyword in keywords] + QUOTES_AND_COMMENTS
    (corpus / "keywords.dict").write_text("".join(f'"{word}"\n' for word in words))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
