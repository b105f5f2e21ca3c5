"""Random views over an Iceberg table, a Delta table or a folder, under random loads, deletes, restarts and kills.

After each wait, every view must equal its query on plain DuckDB.
"""

import random
from collections import Counter
from pathlib import Path

from tools.servers import clients
from tools.servers.formats import SourceTable, sales
from tools.soak.random_queries import random_query


class FollowedSource:
    def __init__(self, directory: Path, source: SourceTable, chance: random.Random) -> None:
        self.source, self.chance = source, chance
        attach_lake = f"ATTACH 'ducklake:{directory}/catalog.ducklake' AS lake"
        self.setup = (directory / "home.duckdb", source.attach_sql(), attach_lake)
        self.node = clients.Node(*self.setup, "SET stoker_remote_poll_interval = '20 ms'")
        self.queries: dict[str, str] = {}
        self.next_id = 1000
        self.first_kept_id = 0
        # Of the views' latest refreshes, after each round.
        self.outcomes: Counter[str] = Counter()

    def __enter__(self) -> "FollowedSource":
        return self

    def __exit__(self, *_: object) -> None:
        self.node.close()

    def add_view(self) -> None:
        columns = "(id % 9)::INTEGER AS k, shop AS g, (amount % 7)::DECIMAL(18, 2) AS v, (id % 8)::DOUBLE * 0.25 AS f"
        query = random_query(self.chance, [f"(SELECT {columns} FROM {self.source.name} WHERE id % 16 = 0)"], depth=1)
        name = f"{self.chance.choice(['lake', 'home'])}.v{len(self.queries)}"
        self.queries[name] = query
        method = "AUTO" if "delta" in self.source.name else "INCREMENTAL"
        self.node.rows(f"CREATE MATERIALIZED VIEW {name} REFRESH {method} ON COMMIT AS {query}")

    def load(self) -> None:
        self.source.append(sales(self.next_id, 40))
        self.next_id += 40

    def delete(self) -> None:
        self.first_kept_id += 70
        self.source.delete_below(self.first_kept_id)

    def load_and_kill(self) -> None:
        self.load()
        self.node.kill()
        self.node = clients.Node(*self.setup, "SET stoker_remote_poll_interval = '20 ms'")

    def check(self) -> None:
        self.node.rows("SYSTEM WAIT VIEWS")
        with clients.connect(":memory:", self.source.attach_sql(), stoker=False) as plain:
            for name, query in self.queries.items():
                if Counter(self.node.rows(f"FROM {name}")) != Counter(clients.rows(plain, query)):
                    raise AssertionError(f"{name} has the wrong rows\n{query}")
        for method, reason in self.node.rows("SELECT last_method, last_method_reason FROM system.view_refreshes"):
            # A full refresh mends a fault of the incremental one, which would then go unseen.
            if "failed" in reason or "could not" in reason:
                raise AssertionError(reason)
            self.outcomes[method] += 1

    def run(self, views: int, rounds: int) -> None:
        for _ in range(views):
            self.add_view()
        for _ in range(rounds):
            for change in self.chance.choices([self.load, self.delete, self.load_and_kill], [7, 1, 1], k=2):
                change()
            self.check()
