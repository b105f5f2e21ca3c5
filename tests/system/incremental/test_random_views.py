"""A few rounds of `python -m tools.soak.incremental`, and of the model with INCREMENTAL views."""

from collections import Counter
from contextlib import closing

import pytest

from tools.soak.incremental import RandomViews
from tools.soak.model import view_steps
from tools.soak.model.model import Model
from tools.soak.model.run import DATA_STEPS, run
from tools.soak.random_queries import maintained_query


@pytest.mark.parametrize(
    ("kind", "remote", "options", "seed"),
    [("duckdb", False, "", 1), ("sqlite", False, "", 2), ("postgres", True, "ENCRYPTED", 3)],
)
def test_random_views_equal_their_queries(kind, remote, options, seed, make_lake, tmp_path):
    with closing(RandomViews(tmp_path, make_lake(kind, remote=remote), seed, options=options)) as test:
        test.run(views=5, rounds=3, upset_chance=0)
        assert set(test.outcomes) == {"incremental"}
        assert test.outcomes["incremental"] >= 8


def test_random_views_come_back_from_kills_and_lost_history(make_lake, tmp_path):
    with closing(RandomViews(tmp_path, make_lake(remote=False), seed=4)) as test:
        test.run(views=4, rounds=0)
        for upset in (test.kill_during_refresh, test.change_column, test.edit_native_table, test.expire_history):
            test.change_rows()
            upset()
            test.refresh_all()
        assert len(test.outcomes) >= 3
        test.outcomes.clear()
        test.change_rows()
        test.refresh_all()
        assert set(test.outcomes) == {"incremental"}


def test_the_model_holds_for_incremental_views(tmp_path):
    with Model(tmp_path, "duckdb", seed=1, queries=maintained_query) as model:
        run(model, rounds=1, steps=DATA_STEPS, opening=[view_steps.create_view] * 3)
        history = model.stoker.rows("SELECT method FROM system.execution_history WHERE kind = 'refresh'")
        assert Counter(history)[("incremental",)] >= 3
