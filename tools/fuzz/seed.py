"""Writes the fuzzers' first inputs, taken from the golden files, and a dictionary of the grammar's keywords."""

import hashlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parents[2]
QUOTES_AND_COMMENTS = ["$$", "$a$", "E'", "/*", "*/", "/*+", "--", "FOR SYSTEM_TIME AS OF"]


def write_inputs(folder: Path, texts: Iterable[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for data in {text.encode() for text in texts if text}:
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def filter_rules(statement: str) -> str:
    rules = re.findall(r"(INCLUDE|EXCLUDE) '([^']*)'", statement)
    return "\n".join(("+" if kind == "INCLUDE" else "-") + pattern for kind, pattern in rules)


def main(corpus: Path) -> None:
    scripts = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("sql-tests/**/*.sql"))]
    statements = [statement for script in scripts for statement in script.split(";\n")]
    write_inputs(corpus / "parser", statements)
    write_inputs(corpus / "splitter", scripts + statements)
    write_inputs(corpus / "patterns", map(filter_rules, statements))

    keywords = re.findall(r"^(\w+): '\1';", (ROOT / "grammar/StokerLexer.g4").read_text(), re.MULTILINE)
    words = [f" {keyword} " for keyword in keywords] + QUOTES_AND_COMMENTS
    (corpus / "keywords.dict").write_text("".join(f'"{word}"\n' for word in words))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
