"""A few rounds of what `make soak` does 500 times."""

from tools.soak import migration_kills
from tools.soak.kills import KillTest


def test_a_kill_at_any_moment_loses_nothing_acknowledged(tmp_path, make_lake):
    test = KillTest(tmp_path, make_lake(), seed=7)
    for _ in range(6):
        test.run_round()
    assert {fact[0] for fact in test.workload.facts} >= {"view", "batch"}


def test_a_kill_at_any_moment_of_a_migration_loses_nothing(tmp_path):
    migration_kills.run(tmp_path, kills=2, seed=7)
