"""What the tests of lookup indexes share. Their table is `lake.dim`."""

import json
from collections import Counter
from contextlib import suppress

from tools.servers import clients

WAIT = "SYSTEM WAIT LOOKUP INDEX ON lake.dim"
ASYNC = "/*+ OPTIONS('lookup.refresh.async' = 'true') */"


def rows(database, sql):
    """From a connection in this process or in another."""
    return database.rows(sql) if isinstance(database, clients.Node) else clients.rows(database, sql)


def value(database, sql):
    [(only,)] = rows(database, sql)
    return only


def join(probes, hint="", on="p.k = d.k", kind=""):
    return f"FROM ({probes}) p(k) {kind} JOIN lake.dim {hint} FOR SYSTEM_TIME AS OF proctime() AS d ON {on}"


def status(database, column):
    return value(database, f"SELECT {column} FROM system.lookup_indexes")


def plan(database, query):
    """Each operator's name and details, on a line."""

    def lines(node):
        return [f"{node['name']} {node['extra_info']}", *(line for child in node["children"] for line in lines(child))]

    [(_, text)] = rows(database, f"EXPLAIN (FORMAT json) {query}")
    return "\n".join(lines(json.loads(text)[0]))


def unordered(result):
    return Counter(map(repr, result))


def load_rows_for(database, query):
    """A plain query that misses lookup files scans, and has the pool build them."""
    for sql in WAIT, query, WAIT:
        rows(database, sql)


def looked_up(database, query):
    """The query's rows, which must have come from lookup files."""
    counters = "SELECT sum(probes), sum(fallback_scans) FROM system.lookup_indexes"
    [(probes, scans)] = rows(database, counters)
    result = rows(database, query)
    [(probes_after, scans_after)] = rows(database, counters)
    assert (probes_after > probes, scans_after) == (True, scans), query
    return result


def lookup_files(directory):
    return sorted(path for path in directory.glob("**/lookup/*/*") if path.is_file())


def lookup_file_bytes(directory):
    """The length of them all, drafts included."""
    sizes = {}
    with suppress(FileNotFoundError):
        for path in lookup_files(directory):
            with suppress(FileNotFoundError):
                found = path.stat()
                sizes[found.st_ino] = found.st_size
    return sum(sizes.values())


def overwrite(path):
    with path.open("r+b") as file:
        file.write(b"\xff" * (path.stat().st_size // 2))


def flip_a_bit_in_each_page(path):
    content = bytearray(path.read_bytes())
    for offset in range(1, max(2, len(content) - 64), 4096):
        content[offset] ^= 1
    with path.open("r+b") as file:
        file.write(content)


def cut_short(path):
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 3)


def put_a_neighbour_in_its_place(path):
    other = max((file for file in path.parent.iterdir() if file != path), default=None)
    content = other.read_bytes() if other else b"another program's"
    path.unlink()
    path.write_bytes(content)


def remove(path):
    path.unlink()


DAMAGES = [overwrite, flip_a_bit_in_each_page, cut_short, put_a_neighbour_in_its_place, remove]
