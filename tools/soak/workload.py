"""A seeded mix of definitions, loads, refreshes, tasks, warm-up and lookups, with a model of what each leaves."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from tools.servers.clients import Rows

Query = Callable[[str], Rows]
# Such as ("pool", "p1", 2). A set of these is the state that an acknowledged statement promises.
Fact = tuple[str | int, ...]

BATCH_ROWS = 200
KEPT_BATCHES = 10
APPENDED_ROWS = 100
KEYS = 50
DATABASE = "soak"
# Until a checkpoint, DuckDB keeps deleted rows in memory, the file's size says nothing, and each start replays the log.
CHECKPOINT_OFTEN = "SET checkpoint_threshold = '256 KiB'"

TOTALS = "SELECT batch, count(*) AS n, sum(id)::BIGINT AS total FROM lake.events GROUP BY batch"
APPENDED = f"SELECT now() AS taken, id FROM range({APPENDED_ROWS}) t(id)"
COUNTED = "SELECT batch, count(DISTINCT id) AS n, sum(DISTINCT id)::BIGINT AS total FROM lake.events GROUP BY batch"
# A view's name starts with its kind. A `counted` view has hidden tables, and a `copied` one is patched in place.
FOLLOWERS = {"totals": TOTALS, "counted": COUNTED, "copied": "SELECT batch, id FROM lake.events"}
# A `once` view has one slot in a lifetime, so a second append is a fault.
VIEWS = {
    "totals": f"REFRESH ON COMMIT AS {TOTALS}",
    **{kind: f"REFRESH ON COMMIT INCREMENTAL AS {FOLLOWERS[kind]}" for kind in ("counted", "copied")},
    "once": f"REFRESH EVERY 100 YEAR APPEND AS {APPENDED}",
    "ticks": f"REFRESH EVERY 2 SECOND APPEND AS {APPENDED}",
}
TASKS = {
    "upkeep": "EVERY 10 SECOND AS CHECKPOINT lake",
    "merging": "AFTER 5 SECOND AS CALL lake.merge_adjacent_files()",
}
PROBES = f"range({2 * KEYS}) p(k)"
LOOKUP_JOIN = f"SELECT p.k, d.v FROM {PROBES} JOIN lake.dim FOR SYSTEM_TIME AS OF proctime() AS d ON p.k = d.k"
PLAIN_JOIN = f"SELECT p.k, d.v FROM {PROBES} JOIN lake.dim AS d ON p.k = d.k"
DROP_CACHE = "SYSTEM DROP CACHE"
KEYED_ROWS = "FROM lake.dim WHERE k IN (3, 14, 15, 65, 92)"

CREATE_TABLES = f"""
    CREATE TABLE lake.events (batch INTEGER, id INTEGER);
    CREATE TABLE lake.dim AS SELECT k, 0 AS v FROM range({KEYS}) t(k)"""
SHORT_HISTORY = "; ".join(f"CALL lake.set_option('{age}_older_than', '1 minute')" for age in ("expire", "delete"))
MAINTENANCE = [
    "CALL ducklake_merge_adjacent_files('lake')",
    "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.1)",
    "CALL ducklake_expire_snapshots('lake', older_than => now() - INTERVAL 1 MINUTE)",
    "CALL ducklake_cleanup_old_files('lake', older_than => now() - INTERVAL 1 MINUTE)",
]


@dataclass(frozen=True)
class Step:
    sql: str
    adds: Fact | None = None
    removes: Fact | None = None
    needs_stoker: bool = True
    # For a step that needs Stoker: the tables that it makes, drops or renames, as plain DuckDB would do it.
    plain_sql: str = ""

    def after(self, facts: set[Fact]) -> set[Fact]:
        return {fact for fact in (*facts, self.adds) if fact is not None and fact != self.removes}


def read_facts(query: Query) -> set[Fact]:
    queries = [
        "SELECT 'pool', name, max_concurrency FROM system.execution_pools WHERE name GLOB 'p[0-9]'",
        "SELECT 'group', name FROM system.compute_groups WHERE name GLOB 'g[0-9]'",
        "SELECT 'view', database, view FROM system.view_refreshes",
        "SELECT 'task', name FROM system.tasks",
        "SELECT 'index' FROM system.lookup_indexes",
        "SELECT 'job' FROM system.warm_up_jobs WHERE status IN ('PENDING', 'RUNNING')",
        "SELECT 'batch', max(batch) FROM lake.events HAVING count(*) > 0",
    ]
    return {row for sql in queries for row in query(sql)}


class Workload:
    """Each step is valid, given the facts. The number of objects and of rows is bounded, so it can run for ever."""

    def __init__(self, seed: int, drops_cache: bool = True) -> None:
        self.while_warming = ["WAIT WARM UP JOB", DROP_CACHE] if drops_cache else ["WAIT WARM UP JOB"]
        self.random = random.Random(seed)
        self.facts: set[Fact] = set()

    def next_step(self, query: Query) -> Step:
        if self.random.random() < 0.05:
            return self._job(query)
        kinds = [
            self._load,
            self._upsert,
            self._view,
            self._lookup,
            self._pool,
            self._group,
            self._maintain,
            self._task,
        ]
        return self.random.choices(kinds, weights=[6, 2, 6, 3, 1, 1, 1, 1])[0]()

    def _find(self, *prefix: str) -> Fact | None:
        return next((fact for fact in self.facts if fact[: len(prefix)] == prefix), None)

    def _load(self) -> Step:
        last = self._find("batch")
        batch = int(last[1]) + 1 if last else 1
        sql = f"""BEGIN; INSERT INTO lake.events SELECT {batch}, id FROM range({BATCH_ROWS}) t(id);
                  DELETE FROM lake.events WHERE batch <= {batch - KEPT_BATCHES}; COMMIT"""
        return Step(sql, ("batch", batch), last, needs_stoker=False)

    def _upsert(self) -> Step:
        key, new_value = self.random.randrange(2 * KEYS), self.random.randrange(1000)
        merge = f"""MERGE INTO lake.dim USING (SELECT {key} AS k, {new_value} AS v) USING (k)
                    WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"""
        return Step(self.random.choice([merge, merge, f"DELETE FROM lake.dim WHERE k = {key}"]), needs_stoker=False)

    def _maintain(self) -> Step:
        return Step(self.random.choice(MAINTENANCE), needs_stoker=False)

    def _view(self) -> Step:
        database, kind = self.random.choice([DATABASE, "lake"]), self.random.choice(list(VIEWS))
        name, other_name = self.random.sample([f"{kind}_a", f"{kind}_b"], 2)
        view, other = ("view", database, name), ("view", database, other_name)
        table = f"{database}.{name}"

        def on_tables(statement: str) -> str:
            """A view in a lake has a second table, for its run state."""
            suffixes = ["", "_state"] if database == "lake" else [""]
            return f"BEGIN; {'; '.join(statement.format(suffix) for suffix in suffixes)}; COMMIT"

        if view not in self.facts:
            plain_sql = on_tables(f"CREATE TABLE {table}{{0}} AS {FOLLOWERS.get(kind, APPENDED)}")
            return Step(f"CREATE MATERIALIZED VIEW {table} {VIEWS[kind]}", view, plain_sql=plain_sql)
        steps = [Step(f"DROP MATERIALIZED VIEW {table}", None, view, plain_sql=on_tables(f"DROP TABLE {table}{{0}}"))]
        if other not in self.facts:
            plain_sql = on_tables(f"ALTER TABLE {table}{{0}} RENAME TO {other_name}{{0}}")
            steps.append(
                Step(f"ALTER MATERIALIZED VIEW {table} RENAME TO {other_name}", other, view, plain_sql=plain_sql)
            )
        if kind in FOLLOWERS:
            steps.append(Step(f"REFRESH MATERIALIZED VIEW {table} FORCE"))
        return self.random.choice(steps)

    def _lookup(self) -> Step:
        if ("index",) not in self.facts:
            return Step("CREATE LOOKUP INDEX ON lake.dim (k)", ("index",))
        if self.random.random() < 0.1:
            return Step("DROP LOOKUP INDEX ON lake.dim", removes=("index",))
        return Step(LOOKUP_JOIN)

    def _task(self) -> Step:
        name = self.random.choice(list(TASKS))
        if ("task", name) not in self.facts:
            return Step(f"CREATE TASK {name} {TASKS[name]}", ("task", name))
        return self.random.choice([Step(f"EXECUTE TASK {name}"), Step(f"DROP TASK {name}", removes=("task", name))])

    def _pool(self) -> Step:
        name = f"p{self.random.randrange(3)}"
        old = self._find("pool", name)
        if old and self.random.random() < 0.5:
            return Step(f"DROP EXECUTION POOL {name}", removes=old)
        slots = int(old[2]) + 1 if old else 1
        return Step(
            f"CREATE OR REPLACE EXECUTION POOL {name} WITH MAX_CONCURRENCY = {slots}", ("pool", name, slots), old
        )

    def _group(self) -> Step:
        group = ("group", f"g{self.random.randrange(3)}")
        if group in self.facts:
            return Step(f"DROP COMPUTE GROUP {group[1]}", removes=group)
        return Step(f"CREATE COMPUTE GROUP {group[1]}", group)

    def _job(self, query: Query) -> Step:
        if ("job",) not in self.facts:
            sql = """WARM UP COMPUTE GROUP default ON TABLES (INCLUDE 'main.*')
                     PROPERTIES ('sync_mode' = 'event_driven')"""
            return Step(sql, ("job",))
        if self.random.random() < 0.7:
            return Step(self.random.choice(self.while_warming))
        [(job,)] = query("SELECT max(job_id) FROM system.warm_up_jobs")
        return Step(f"CANCEL WARM UP JOB WHERE id = {job}", removes=("job",))
