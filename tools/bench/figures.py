"""What a benchmark reports: measurements, their spread, and whether they meet their targets."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field


def percentile(samples: Sequence[float], percent: float) -> float:
    """By nearest rank, so it is always one of the samples."""
    return sorted(samples)[max(math.ceil(len(samples) * percent / 100), 1) - 1]


def format_number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


@dataclass(frozen=True)
class Figure:
    """One line of a report. Its value is the median of its samples."""

    name: str
    samples: list[float]
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    # For a ratio: the samples of its two sides, by label, and their unit.
    sides: dict[str, list[float]] = field(default_factory=dict)
    sides_unit: str = ""

    @property
    def value(self) -> float:
        return statistics.median(self.samples)

    @property
    def met(self) -> bool | None:
        """None if it has no target."""
        if self.at_least is None and self.at_most is None:
            return None
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        text = f"{self.name}: {format_number(self.value)} {self.unit}".rstrip()
        if min(self.samples) != max(self.samples):
            text += f" ({format_number(min(self.samples))} to {format_number(max(self.samples))})"
        if self.sides:
            medians = [
                f"{label} {format_number(statistics.median(samples))} {self.sides_unit}".rstrip()
                for label, samples in self.sides.items()
            ]
            text += f"; {', '.join(medians)}"
        for words, bound in (("at least", self.at_least), ("at most", self.at_most)):
            if bound is not None:
                text += f"; target {words} {format_number(bound)}"
        verdict = {None: "", True: "met", False: "MISSED"}[self.met]
        return f"{verdict:>7}  {text}"


@dataclass(frozen=True)
class Curves:
    """A plot: for each label, its (x, y) points."""

    name: str
    points: dict[str, list[tuple[float, float]]]
    x_label: str
    y_label: str
    log_x: bool
    log_y: bool
