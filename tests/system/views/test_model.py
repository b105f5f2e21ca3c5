"""A little of what `make soak` does with many seeds, and with every step in each layout."""

import pytest

from tools.soak.model.model import LAYOUTS, Model
from tools.soak.model.run import ALL_STEPS, PRIVATE_STEPS, run

# Each kind of step is taken once, in one of the layouts.
COMMON_STEPS = [step for step in dict.fromkeys(ALL_STEPS) if step not in PRIVATE_STEPS]
SHARES = {layout: COMMON_STEPS[number :: len(LAYOUTS)] for number, layout in enumerate(LAYOUTS)}
SHARES["duckdb"] += dict.fromkeys(PRIVATE_STEPS)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tables_equal_plain_duckdbs_and_views_equal_their_queries(tmp_path, postgres, layout):
    with Model(tmp_path, layout, 1 + LAYOUTS.index(layout), postgres) as model:
        run(model, rounds=1, steps=SHARES[layout])
    assert model.counts["comparisons"] > 10
