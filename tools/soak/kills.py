"""Kills a process in the middle of the workload, again and again, and checks what each kill leaves."""

import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tools.servers.clients import Node, Rows, connect, rows
from tools.servers.lake import Lake
from tools.soak import workload
from tools.soak.workload import Fact, Query, Step, Workload

STEPS_BETWEEN_KILLS = 12
EVENTS = "SELECT batch, count(*), sum(id) FROM lake.events GROUP BY ALL ORDER BY ALL"
ORPHANED_STATE = """SELECT database_name FROM duckdb_tables() WHERE table_name GLOB 'state_0_of_*'
    EXCEPT ALL SELECT database FROM system.view_refreshes WHERE view GLOB 'counted*'"""
INCREMENTAL_VIEWS = "SELECT count(*) FROM system.view_refreshes WHERE last_method = 'incremental'"
INDEXES_NOT_REBUILT = (
    "SELECT count(*) FROM system.lookup_indexes WHERE hits > 0 AND blocking_builds + background_builds = 0"
)


class PlainAnswers(NamedTuple):
    events: Rows
    join: Rows
    keyed: Rows


def stored_views(query: Query) -> set[Fact]:
    kinds = "|".join(workload.VIEWS)
    return set(query(f"SELECT 'view', database_name, table_name FROM duckdb_tables() WHERE table_name ~ '({kinds})_.'"))


def is_follower(name: object) -> bool:
    return str(name).partition("_")[0] in workload.FOLLOWERS


def read_view(query: Query, database: object, name: object) -> Rows:
    """A copy of the events is given as their totals."""
    table = f"{database}.{name}"
    return query(EVENTS.replace("lake.events", table) if "copied" in table else f"FROM {table} ORDER BY ALL")


def check_view_is_whole(query: Query, database: str, name: str) -> None:
    found = read_view(query, database, name)
    if is_follower(name):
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
        # Counted at each recovery, to show that the kills have met these paths.
        self.incremental_refreshes = 0
        self.reused_indexes = 0
        connect(
            self.database, lake.attach_sql(inlining=True), workload.CREATE_TABLES, workload.SHORT_HISTORY, stoker=False
        ).close()

    def run_round(self) -> None:
        plain = self._check_without_stoker()
        node = Node(self.database, workload.CHECKPOINT_OFTEN, self.lake.attach_sql(inlining=True))
        try:
            self._check_recovery(node, plain)
            self._work_until_killed(node)
        finally:
            node.kill()

    def _check_without_stoker(self) -> PlainAnswers:
        """Read-only, so that recovery is left to Stoker's process."""
        attach = self.lake.attach_sql(inlining=True, options="READ_ONLY")
        with connect(self.database, attach, stoker=False, read_only=True) as plain:
            for _, database, name in stored_views(lambda sql: rows(plain, sql)):
                check_view_is_whole(lambda sql: rows(plain, sql), str(database), str(name))
            return PlainAnswers(
                *(sorted(rows(plain, sql)) for sql in (EVENTS, workload.PLAIN_JOIN, workload.KEYED_ROWS))
            )

    def _check_recovery(self, node: Node, plain: PlainAnswers) -> None:
        node.rows("SYSTEM WAIT VIEWS")
        facts = workload.read_facts(node.rows)
        before = self.workload.facts
        assert facts in (before, self.interrupted.after(before)), f"killed in {self.interrupted}: {facts ^ before}"
        self.workload.facts = facts

        views = {fact for fact in facts if fact[0] == "view"}
        assert stored_views(node.rows) == views, f"killed in {self.interrupted}: tables and views differ"
        assert node.rows(EVENTS) == plain.events
        for _, database, name in views:
            check_view_is_whole(node.rows, str(database), str(name))
            if is_follower(name):
                assert read_view(node.rows, database, name) == plain.events, f"{name} is stale"
        assert node.rows(ORPHANED_STATE) == [], f"killed in {self.interrupted}: hidden state has outlived its view"
        self.incremental_refreshes += node.value(INCREMENTAL_VIEWS)
        if ("index",) in facts:
            assert sorted(node.rows(workload.LOOKUP_JOIN)) == plain.join
            assert sorted(node.rows(workload.KEYED_ROWS)) == plain.keyed
            self.reused_indexes += node.value(INDEXES_NOT_REBUILT)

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
