"""Runs benchmark cases, prints their figures against their targets, and writes JSON and plots."""

import argparse
import dataclasses
import importlib
import json
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tools.bench import cases, plots
from tools.bench.harness import Bench
from tools.servers.clients import BUILD


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'a processor'}, {memory_gib:.0f} GiB"


def write_results(name: str, title: str, bench: Bench, output: Path) -> None:
    results = {
        "case": name,
        "title": title,
        "quick": bench.quick,
        "machine": describe_machine(),
        "notes": bench.notes,
        "figures": [dataclasses.asdict(each) | {"value": each.value, "met": each.met} for each in bench.figures],
        "curves": [dataclasses.asdict(each) for each in bench.curves],
    }
    output.mkdir(parents=True, exist_ok=True)
    (output / f"{name}.json").write_text(json.dumps(results, indent=1) + "\n")
    if ratios := [figure for figure in bench.figures if figure.sides]:
        plots.draw_ratios(ratios, title, output / f"{name}.svg")
    for curves in bench.curves:
        plots.draw_curves(curves, title, output / f"{name}-{curves.name}.svg")


def run_case(name: str, quick: bool, output: Path) -> None:
    case = importlib.import_module(f"{cases.__name__}.{name}")
    title = (case.__doc__ or name).splitlines()[0].rstrip(".")
    print(f"\n{name}: {title}{' (quick: the targets are for the full size)' if quick else ''}", flush=True)
    with ExitStack() as resources:
        directory = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="stoker-bench-")))
        bench = Bench(directory, resources, quick)
        case.run(bench)
    write_results(name, title, bench, output)


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(known)}; all of them by default")
    parser.add_argument("--quick", action="store_true", help="use small sizes, to see that a case works")
    parser.add_argument("--output", type=Path, default=BUILD / "bench", help="where JSON and plots go")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in known]:
        parser.error(f"no case is named {unknown[0]}. There are: {', '.join(known)}")

    names = arguments.cases or known
    if len(names) == 1:
        run_case(names[0], arguments.quick, arguments.output)
        return
    # A process for each, so that no case inherits another's memory, threads or libraries.
    command = [sys.executable, "-m", "tools.bench", f"--output={arguments.output}", *["--quick"] * arguments.quick]
    failed = [name for name in names if subprocess.run([*command, name], check=False).returncode != 0]
    print(f"\nResults are in {arguments.output}. Machine: {describe_machine()}.")
    if failed:
        sys.exit(f"These cases failed: {', '.join(failed)}")


main()
