"""Draws a case's results as SVG."""

import statistics
from pathlib import Path

import matplotlib.figure

from tools.bench.figures import Curves, Figure, format_number

# Text stays text, which keeps the files small, and the same results give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "stoker", "axes.spines.top": False, "axes.spines.right": False}
COLOURS = ["#d9480f", "#868e96"]


def draw_ratios(figures: list[Figure], title: str, path: Path) -> None:
    """A pair of bars for each ratio: the medians of its sides, with whiskers for their range."""
    with matplotlib.rc_context(STYLE):
        canvas = matplotlib.figure.Figure(figsize=(8, 0.5 + 1.1 * len(figures)), layout="constrained")
        canvas.suptitle(title)
        for (axes,), figure in zip(canvas.subplots(len(figures), squeeze=False), figures, strict=True):
            medians = [statistics.median(samples) for samples in figure.sides.values()]
            ranges = list(zip(medians, figure.sides.values(), strict=True))
            whiskers = [[mid - min(side) for mid, side in ranges], [max(side) - mid for mid, side in ranges]]
            bars = axes.barh(list(figure.sides), medians, xerr=whiskers, color=COLOURS)
            axes.bar_label(bars, [f"{format_number(mid)} {figure.sides_unit}" for mid in medians], padding=6)
            axes.set_title(f"{figure.name}: {format_number(figure.value)}", loc="left", fontsize="medium")
            axes.invert_yaxis()
            axes.margins(x=0.2)
        canvas.savefig(path, metadata={"Date": None})


def draw_curves(curves: Curves, title: str, path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        canvas = matplotlib.figure.Figure(figsize=(8, 4), layout="constrained")
        axes = canvas.subplots()
        for label, points in curves.points.items():
            axes.plot(*zip(*points, strict=True), label=label, marker="o" if len(points) < 20 else None, linewidth=1.2)
        axes.set(title=title, xlabel=curves.x_label, ylabel=curves.y_label)
        axes.set(xscale="log" if curves.log_x else "linear", yscale="log" if curves.log_y else "linear")
        axes.grid(alpha=0.3)
        axes.legend()
        canvas.savefig(path, metadata={"Date": None})
