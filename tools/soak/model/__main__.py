"""Runs the model with many seeds, in each layout. A failure prints its seed and its statements."""

import argparse
import itertools
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tools.servers.postgres import Postgres
from tools.soak.model.model import LAYOUTS, Model
from tools.soak.model.run import ALL_STEPS, run


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.soak.model", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=0, help="go on with further seeds for this long")
    parser.add_argument("--rounds", type=int, default=4, help="how often each seed takes each kind of step")
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    names = sorted({step.__name__ for step in ALL_STEPS})
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="STEP", help="to narrow a failure")
    parser.add_argument("--without", nargs="+", choices=names, default=[], metavar="STEP")
    arguments = parser.parse_args()
    steps = [step for step in ALL_STEPS if step.__name__ in set(arguments.only) - set(arguments.without)]

    end = time.monotonic() + 60 * arguments.minutes
    for seed in itertools.count(arguments.seed):
        if seed >= arguments.seed + arguments.seeds and time.monotonic() >= end:
            break
        with closing(Postgres()) as postgres:
            for layout in arguments.layouts:
                with tempfile.TemporaryDirectory() as root, Model(Path(root), layout, seed, postgres) as model:
                    run(model, arguments.rounds, steps)
                counts = f"{model.counts['comparisons']} views compared, {model.counts['refused']} statements refused"
                print(f"seed {seed}, {layout}: {counts}", flush=True)


main()
