"""Random INCREMENTAL views under random writes. Each is compared, after each refresh, with its query on plain DuckDB.

python -m tools.soak.incremental --seeds 100
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tools.servers import clients
from tools.servers.lake import Lake
from tools.soak.random_queries import COLUMNS, random_query, random_rows, random_write

LAKE_TABLES = ["lake.a", "lake.b"]
NATIVE_TABLE = "home.c"
MAINTENANCE = [
    "CALL ducklake_flush_inlined_data('lake')",
    "CALL ducklake_merge_adjacent_files('lake')",
    "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)",
]


class RandomViews:
    """One lake, one DuckDB file, and the same tables in a DuckDB that has neither Stoker nor DuckLake."""

    def __init__(self, directory: Path, lake: Lake, seed: int, *, options: str = "") -> None:
        self.chance = random.Random(seed)
        self.setup = (directory / "home.duckdb", lake.attach_sql(options=options, inlining=True, direct=True))
        self.node = clients.Node(*self.setup)
        self.plain = clients.connect(":memory:", "ATTACH ':memory:' AS lake; ATTACH ':memory:' AS home", stoker=False)
        self.queries: dict[str, str] = {}
        # Of the refreshes that wrote: "incremental", or else the reason for a full one.
        self.outcomes: Counter[str] = Counter()
        for table in [*LAKE_TABLES, NATIVE_TABLE]:
            self.write(f"CREATE TABLE {table} ({COLUMNS})")
            self.write(f"INSERT INTO {table} {random_rows(self.chance, self.chance.choice([12, 40, 110]))}")

    def close(self) -> None:
        self.plain.close()
        self.node.close()

    def write(self, sql: str) -> None:
        self.plain.execute(sql)
        self.node.rows(sql)

    def add_view(self) -> None:
        """It may read an earlier view that is small."""
        parents = [name for name in self.queries if clients.value(self.plain, f"SELECT count(*) FROM {name}") < 200]
        tables = [*LAKE_TABLES, *LAKE_TABLES, NATIVE_TABLE, *[name for name in parents if "lake" in name][:1]]
        while True:
            query = random_query(self.chance, tables)
            if clients.value(self.plain, f"SELECT count(*) FROM ({query})") < 5000:
                break
        query += self.chance.choice(["", "", "", " ORDER BY k, g"])
        name = f"{self.chance.choice(['lake', 'lake', 'home'])}.v{len(self.queries)}"
        self.queries[name] = query
        self.node.rows(f"CREATE MATERIALIZED VIEW {name} REFRESH INCREMENTAL MANUAL AS {query}")
        self.check(name)

    def change_rows(self) -> None:
        for _ in range(self.chance.randint(1, 4)):
            self.write(random_write(self.chance, self.chance.choice(LAKE_TABLES)))
            if self.chance.random() < 0.15:
                self.node.rows(self.chance.choice(MAINTENANCE))
        if self.chance.random() < 0.4:
            self.write(f"INSERT INTO {NATIVE_TABLE} {random_rows(self.chance, 3)}")

    def change_column(self) -> None:
        """Gives every row another value, and touches no file."""
        table = self.chance.choice(LAKE_TABLES)
        self.write(f"ALTER TABLE {table} DROP COLUMN f")
        self.write(f"ALTER TABLE {table} ADD COLUMN f DOUBLE DEFAULT 0.5")

    def edit_native_table(self) -> None:
        self.write(random_write(self.chance, NATIVE_TABLE))

    def expire_history(self) -> None:
        self.node.rows("CALL ducklake_expire_snapshots('lake', older_than => now())")

    def kill_during_refresh(self) -> None:
        self.node.send(f"REFRESH MATERIALIZED VIEW {self.chance.choice(list(self.queries))}")
        time.sleep(self.chance.uniform(0, 0.15))
        self.node.kill()
        self.node = clients.Node(*self.setup)

    def refresh_all(self) -> None:
        for name in self.queries:
            [(outcome, *_)] = self.node.rows(f"REFRESH MATERIALIZED VIEW {name}")
            [(method, reason)] = self.node.rows(
                f"SELECT last_method, last_method_reason FROM system.view_refreshes WHERE view = '{name.split('.')[1]}'"
            )
            self.check(name)
            if outcome != "skipped":
                self.outcomes[method if method == "incremental" else reason] += 1
                # A full refresh mends a fault of the incremental one, which would then go unseen.
                if ("failed" in reason and "expired" not in reason) or "could not" in reason:
                    raise AssertionError(f"{name}: {reason}\n{self.queries[name]}")

    def check(self, name: str) -> None:
        query = self.queries[name]
        self.plain.execute(f"CREATE OR REPLACE TABLE {name} AS {query}")
        expected, stored = clients.rows(self.plain, f"FROM {name}"), self.node.rows(f"FROM {name}")
        lacking, extra = Counter(expected) - Counter(stored), Counter(stored) - Counter(expected)
        if lacking or extra:
            raise AssertionError(f"{name} lacks {dict(lacking)}, and has too many of {dict(extra)}\n{query}")
        if query.endswith("ORDER BY k, g") and [row[:2] for row in stored] != [row[:2] for row in expected]:
            raise AssertionError(f"{name} is not sorted\n{query}")

    def run(self, views: int, rounds: int, upset_chance: float = 0.25) -> None:
        upsets = [self.change_column, self.edit_native_table, self.expire_history, self.kill_during_refresh]
        for _ in range(views):
            self.add_view()
        for _ in range(rounds):
            self.change_rows()
            if self.chance.random() < upset_chance:
                self.chance.choice(upsets)()
            self.refresh_all()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--views", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=6)
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        print(f"seed {seed}", flush=True)
        with tempfile.TemporaryDirectory(prefix="stoker-soak-") as name:
            directory = Path(name)
            with closing(RandomViews(directory, Lake.create("duckdb", directory / "lake"), seed)) as test:
                test.run(arguments.views, arguments.rounds)
                outcomes += test.outcomes
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")


if __name__ == "__main__":
    main()
