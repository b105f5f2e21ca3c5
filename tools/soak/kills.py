"""Kills a process in the middle of the workload, again and again, and checks what each kill leaves."""

import time
from collections import Counter
from pathlib import Path

from tools.servers.clients import Node, Rows, connect, rows
from tools.servers.lake import Lake
from tools.soak import workload
from tools.soak.workload import Fact, Query, Step, Workload

STEPS_BETWEEN_KILLS = 12
EVENTS = "SELECT batch, count(*), sum(id) FROM lake.events GROUP BY ALL ORDER BY ALL"


def stored_views(query: Query) -> set[Fact]:
    kinds = "|".join(workload.VIEWS)
    return set(query(f"SELECT 'view', database_name, table_name FROM duckdb_tables() WHERE table_name ~ '({kinds})_.'"))


def check_view_is_whole(query: Query, database: str, name: str) -> None:
    found = query(f"FROM {database}.{name} ORDER BY ALL")
    if name.startswith("totals"):
        last = found[-1][0] if found else 0
        batches = range(max(1, last - workload.KEPT_BATCHES + 1), last + 1)
        whole = [(batch, workload.BATCH_ROWS, sum(range(workload.BATCH_ROWS))) for batch in batches]
        assert found == whole, f"{database}.{name} holds rows that its query never gave: {found}"
    else:
        appends = Counter(taken for taken, _ in found)
        assert set(appends.values()) == {workload.APPENDED_ROWS}, f"{database}.{name} has a partial append: {appends}"
        assert len(appends) == 1 or not name.startswith("once"), f"{database}.{name} appended a slot twice"


class KillTest:
    def __init__(self, directory: Path, lake: Lake, seed: int) -> None:
        self.database = directory / f"{workload.DATABASE}.duckdb"
        self.lake = lake
        self.workload = Workload(seed)
        self.interrupted = Step("")
        # How long the last statement of each kind took, so that a kill lands inside one on any machine.
        self.durations_s: dict[str, float] = {}
        connect(self.database, lake.attach_sql(), workload.CREATE_TABLES, stoker=False).close()

    def run_round(self) -> None:
        plain_events, plain_join = self._check_without_stoker()
        node = Node(self.database, self.lake.attach_sql())
        try:
            self._check_recovery(node, plain_events, plain_join)
            self._work_until_killed(node)
        finally:
            node.kill()

    def _check_without_stoker(self) -> tuple[Rows, Rows]:
        """Read-only, so that recovery is left to Stoker's process."""
        attach = self.lake.attach_sql(options="READ_ONLY")
        with connect(self.database, attach, stoker=False, read_only=True) as plain:
            for _, database, name in stored_views(lambda sql: rows(plain, sql)):
                check_view_is_whole(lambda sql: rows(plain, sql), str(database), str(name))
            return rows(plain, EVENTS), sorted(rows(plain, workload.PLAIN_JOIN))

    def _check_recovery(self, node: Node, plain_events: Rows, plain_join: Rows) -> None:
        node.rows("SYSTEM WAIT VIEWS")
        facts = workload.read_facts(node.rows)
        before = self.workload.facts
        assert facts in (before, self.interrupted.after(before)), f"killed in {self.interrupted}: {facts ^ before}"
        self.workload.facts = facts

        views = {fact for fact in facts if fact[0] == "view"}
        assert stored_views(node.rows) == views, f"killed in {self.interrupted}: tables and views differ"
        assert node.rows(EVENTS) == plain_events
        for _, database, name in views:
            check_view_is_whole(node.rows, str(database), str(name))
            if str(name).startswith("totals"):
                assert node.rows(f"FROM {database}.{name} ORDER BY ALL") == plain_events, f"{name} is stale"
        if ("index",) in facts:
            assert sorted(node.rows(workload.LOOKUP_JOIN)) == plain_join

    def _work_until_killed(self, node: Node) -> None:
        random = self.workload.random
        for _ in range(random.randrange(STEPS_BETWEEN_KILLS)):
            step = self.workload.next_step(node.rows)
            started = time.monotonic()
            node.rows(step.sql)
            self.durations_s[step.sql[:12]] = time.monotonic() - started
            self.workload.facts = step.after(self.workload.facts)
        self.interrupted = self.workload.next_step(node.rows)
        node.send(self.interrupted.sql)
        time.sleep(random.random() * self.durations_s.get(self.interrupted.sql[:12], 0.05))
