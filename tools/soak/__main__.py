"""The long tests: many kills, then a long run that must not grow. Both use a lake on MinIO."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from tools.servers.lake import Lake
from tools.servers.minio import Minio
from tools.servers.object_store import ObjectStore
from tools.soak import migration_kills, resources
from tools.soak.kills import KillTest

KILLS_FOR_ONE_IN_A_MIGRATION = 5


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.soak", description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as root, closing(Minio()) as minio, closing(ObjectStore(minio)) as store:
        killed, long_run, plain = (Path(root, name) for name in ("killed", "long_run", "plain"))
        test = KillTest(killed, Lake.create("duckdb", killed, store), arguments.seed)
        for number in range(1, arguments.kills + 1):
            test.run_round()
            if number % 10 == 0 or number == arguments.kills:
                met = f"{test.incremental_refreshes} incremental views and {test.reused_indexes} stored indexes"
                print(f"{number} kills, after which {met} were checked", flush=True)
        if arguments.kills > 0:
            migration_kills.run(Path(root), arguments.kills // KILLS_FOR_ONE_IN_A_MIGRATION, arguments.seed)
        if arguments.minutes > 0:
            lakes = Lake.create("duckdb", long_run, store), Lake.create("duckdb", plain, store)
            resources.run(long_run, *lakes, arguments.seed, 60 * arguments.minutes)


main()
