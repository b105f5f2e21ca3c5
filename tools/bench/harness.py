"""What a case uses to measure and to report."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TypeVar

from tools.bench.figures import Curves, Figure

T = TypeVar("T")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_memory_bytes(pid: int) -> int:
    """The most that a live process has had resident."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def cpu_seconds(pid: int) -> float:
    """All that a live process has used, in user and kernel mode."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Bench:
    """One run of one case. `directory` is empty at first, and removed at the end."""

    def __init__(self, directory: Path, resources: ExitStack, quick: bool) -> None:
        self.directory = directory
        self.quick = quick
        self.notes: list[str] = []
        self.figures: list[Figure] = []
        self.curves: list[Curves] = []
        self._resources = resources

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def enter(self, resource: AbstractContextManager[T]) -> T:
        """Keeps a server or a connection until the case ends."""
        return self._resources.enter_context(resource)

    def interleave(self, sides: Mapping[str, Callable[[], T]], rounds: int = 5, warm_up: int = 0) -> dict[str, list[T]]:
        """Calls each side once a round and returns its results. The order rotates, so that drift favours none."""
        results: dict[str, list[T]] = {label: [] for label in sides}
        labels = list(sides)
        for number in range(-warm_up, rounds):
            first = number % len(labels)
            for label in labels[first:] + labels[:first]:
                result = sides[label]()
                if number >= 0:
                    results[label].append(result)
        return results

    def note(self, text: str) -> None:
        """States the method, or how a peer is configured."""
        self.notes.append(text)
        print(f"{'':9}{text}", flush=True)

    def figure(
        self,
        name: str,
        samples: float | Sequence[float],
        unit: str = "",
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        values = list(samples) if isinstance(samples, Sequence) else [samples]
        self._report(Figure(name, values, unit, at_least, at_most))

    def ratio(
        self,
        name: str,
        results: Mapping[str, Sequence[float]],
        numerator: str,
        denominator: str,
        unit: str = "s",
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        """Divides two sides of `results` round by round, so the spread shown is that of the ratio itself."""
        sides = {label: list(results[label]) for label in (numerator, denominator)}
        ratios = [top / bottom if bottom else math.inf for top, bottom in zip(*sides.values(), strict=True)]
        self._report(Figure(f"{name}, {numerator} / {denominator}", ratios, "times", at_least, at_most, sides, unit))

    def plot(
        self,
        name: str,
        points: Mapping[str, Sequence[tuple[float, float]]],
        x_label: str,
        y_label: str,
        *,
        log_x: bool = False,
        log_y: bool = False,
    ) -> None:
        """Adds `<case>-<name>.svg`, with a line for each label. Ratios are plotted without being asked."""
        lines = {label: list(line) for label, line in points.items()}
        self.curves.append(Curves(name, lines, x_label, y_label, log_x, log_y))

    def _report(self, figure: Figure) -> None:
        self.figures.append(figure)
        print(figure, flush=True)
