"""Statements that race to create one keyed table leave it with the index of the one that did."""

from tests.system.lookup.lookups import rows, value

CREATE = "CREATE TABLE IF NOT EXISTS lake.t{} (a INT, b INT, made_by_{key} INT, PRIMARY KEY ({key}) NOT ENFORCED)"


def test_racing_processes_leave_the_winners_index(postgres, make_lake, start_node):
    share = f"ATTACH '{postgres.create_database()}' AS shared (TYPE postgres); SET stoker_store = 'shared'"
    attach = make_lake("postgres", remote=False).attach_sql(inlining=True)
    nodes = [start_node(":memory:", share, attach) for _ in range(3)]
    for number, keys in enumerate(["aaa", "aba", "bab"] * 3):
        for node, key in zip(nodes, keys, strict=True):
            node.send(CREATE.format(number, key=key))
        for node in nodes:
            node.receive()
        winner = rows(nodes[0], f"DESCRIBE lake.t{number}")[2][0].removeprefix("made_by_")
        rows(nodes[0], f"SYSTEM WAIT LOOKUP INDEX ON lake.t{number}")
        assert value(nodes[0], f"SELECT key FROM system.lookup_indexes WHERE table_name = 't{number}'") == winner
