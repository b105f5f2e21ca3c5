"""Two types of one name link without a warning, and then share whichever destructor the linker kept."""

import re
from collections import defaultdict

from tools.servers.clients import REPOSITORY

FOLDERS = ["analyzer", "catalog", "common", "executor", "parser"]
LINE = re.compile(
    r"^(?:namespace ?(?P<opened>[\w:]*) \{$|(?P<closed>\} // namespace)"
    r"|(?:struct|class|enum class) (?:STOKER_API )?(?P<type>\w+)(?: final)?(?: : [^;{]*)? \{)",
    re.MULTILINE,
)


def test_no_two_files_define_a_type_of_one_name():
    files = defaultdict(set)
    for path in (path for folder in FOLDERS for path in (REPOSITORY / folder).rglob("*.[ch]pp")):
        namespaces = []
        for line in LINE.finditer(path.read_text()):
            if line["closed"]:
                namespaces.pop()
            elif not line["type"]:
                namespaces.append(line["opened"])
            elif all(namespaces):
                files["::".join([*namespaces, line["type"]])].add(str(path.relative_to(REPOSITORY)))
    assert "stoker::TableRef" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
