"""Charts of a sweep: a row for each setting, with a bar or a box."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.views.drawing.style import INK
from netgraph.views.drawing.text import number, one_line, width
from netgraph.views.report.chart import BLUE, FAINT, FONT_SIZE, ORANGE, Chart, Mark

BOXES = (
    "A box spans the middle half of its runs, its tick is their median, and its line runs from "
    "the least to the most. The figure at the right is the blue box's median. "
    "Runs that diverged have no box."
)
_MEASURES = {"epochs": "Epochs", "n_weights": "Weights", "loss": "Loss"}
_ROOM = 290
"""The width of a row's two texts together, on a narrow page."""


class Group(NamedTuple):
    """The runs of one setting, as records with "met", "diverged" and the measures."""

    name: str
    values: str
    """The name without its keys."""
    runs: NDArray[Any]
    targeted: bool
    factor: float | None


def sweep_charts(groups: Sequence[Group]) -> list[Chart]:
    """The share that converged, the spread of each measure, and the performance factor."""
    charts = [_boxes(groups, measure, title) for measure, title in _MEASURES.items()]
    if any(group.targeted or group.runs["diverged"].any() for group in groups):
        charts.insert(0, _outcomes(groups))
    if len(groups) > 1 and any(group.factor for group in groups):
        charts.append(_factors(groups))
    return charts


def _parts(group: Group) -> list[tuple[str, str, NDArray[Any]]]:
    """The runs by how they ended, with a colour. The first are those that the summary counts."""
    runs = group.runs
    good = runs["met"] if group.targeted else ~runs["diverged"]
    return [
        ("converged" if group.targeted else "finished", BLUE, runs[good]),
        ("missed the target", ORANGE, runs[~good & ~runs["diverged"]]),
        ("diverged", INK, runs[runs["diverged"]]),
    ]


def _row(group: Group, figure: str) -> tuple[str, str]:
    """A row's texts. A long name loses its keys, and then its middle."""
    name, room = one_line(group.name), _ROOM - width(figure, FONT_SIZE)
    if width(name, FONT_SIZE) > room:
        name = one_line(group.values)
    while width(name, FONT_SIZE) > room:
        name = f"{name[: len(name) // 2 - 1]}…{name[len(name) // 2 + 1 :]}"
    return name, figure


def _outcomes(groups: Sequence[Group]) -> Chart:
    marks, rows = [], []
    for row, group in enumerate(groups):
        parts, start = _parts(group), 0.0
        for name, colour, runs in parts:
            if len(runs):
                span = [start, start := start + 100 * len(runs) / len(group.runs)]
                tip = f"{group.name}\n{len(runs):,} of {len(group.runs):,} {name}"
                marks.append(Mark("bar", span, [row + 0.62] * 2, colour, 12, name, tip))
        rows.append(_row(group, f"{len(parts[0][2]):,} of {len(group.runs):,}"))
    return Chart("Outcome", marks, "% of runs", rows=rows)


def _boxes(groups: Sequence[Group], measure: str, title: str) -> Chart:
    marks, rows = [], []
    for row, group in enumerate(groups):
        figures = []
        lanes = zip(_parts(group), (0.54, 0.79), (10, 6), strict=False)
        for (name, colour, runs), depth, across in lanes:
            if not len(runs):
                figures.append("none")
                continue
            five = np.quantile(runs[measure], [0, 0.25, 0.5, 0.75, 1])
            least, q1, median, q3, most = (_figure(value) for value in five)
            tip = (
                f"{group.name}\n{len(runs):,} of {len(group.runs):,} {name}\nmedian {median}\n"
                f"quartiles {q1} to {q3}\nrange {least} to {most}"
            )
            y, reach = row + depth, across / 90
            marks += [
                Mark("line", five[[0, 4]], [y, y], colour, 1.2, tip=tip),
                Mark("bar", five[[1, 3]], [y, y], colour, across, name, tip, opacity=0.55),
                Mark("bar", five[[2, 2]], [y - reach, y + reach], colour, 2.5, tip=tip),
            ]
            figures.append(median)
        rows.append(_row(group, figures[0]))
    return Chart(title, marks, title.lower(), may_be_log="x", rows=rows)


def _factors(groups: Sequence[Group]) -> Chart:
    marks = [
        Mark("bar", [0, group.factor], [row + 0.62] * 2, BLUE if row else FAINT, 12, tip=group.name)
        for row, group in enumerate(groups)
        if group.factor
    ]
    rows = [_row(group, f"{group.factor:.2f}" if group.factor else "none") for group in groups]
    return Chart("Performance factor", marks, "higher is better", rows=rows)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else number(value)
