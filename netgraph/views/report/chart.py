"""The one kind of chart: strokes on two axes.

Lines, dots, bars and boxes are all strokes. A page can therefore stretch the plot to any width,
while its dots stay round and its text keeps its size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from netgraph.views.drawing.text import width
from netgraph.views.report.axes import Axis, Floats, axis_over

# Okabe and Ito's set, whose colours stay apart under each kind of colour blindness.
BLUE, VERMILION, GREEN, ORANGE, PINK = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7"
FAINT = "#b4bac2"

FONT_SIZE = 12
MOST_DOTS = 2_000
"""Past this many, dots that would overlap are merged."""
MOST_POINTS = 1_000
"""Past this many, a line keeps the lowest and the highest value of each slice of its length."""
ROW_HEIGHT = 52
_NARROWEST = 270
"""The least width that a page gives a plot. The labels of its x axis must fit that."""

Kind = Literal["line", "dashes", "dots", "bar"]


class Mark(NamedTuple):
    """Points to stroke. A value that is not finite leaves a gap."""

    kind: Kind
    x: ArrayLike
    y: ArrayLike
    colour: str
    width: float = 1.5
    legend: str = ""
    tip: str = ""
    opacity: float = 1.0


@dataclass(frozen=True)
class Chart:
    """With `rows`, y counts rows downwards, and each has a text at its left and right."""

    WIDTH: ClassVar[int] = 340
    """The plot's own units across. A page stretches them."""

    title: str
    marks: Sequence[Mark]
    x_title: str
    y_title: str = ""
    note: str = ""
    may_be_log: Literal["", "x", "y"] = ""
    rows: Sequence[tuple[str, str]] = ()

    @property
    def height(self) -> int:
        return ROW_HEIGHT * len(self.rows) or 240

    @cached_property
    def x(self) -> Axis:
        axis = axis_over(_joined([mark.x for mark in self.marks]), self.may_be_log == "x")
        widest = max((width(text, FONT_SIZE) + 8 for text in axis.ticks.values()), default=0)
        every = int(widest * len(axis.ticks) // _NARROWEST) + 1
        return axis._replace(ticks=dict(list(axis.ticks.items())[::every]))

    @cached_property
    def y(self) -> Axis:
        if self.rows:
            return Axis(len(self.rows), 0, {})
        return axis_over(_joined([mark.y for mark in self.marks]), self.may_be_log == "y")

    @property
    def indent(self) -> int:
        """The room that the y axis's labels need."""
        return round(max((width(t, FONT_SIZE) + 8 for t in self.y.ticks.values()), default=0))

    @property
    def legend(self) -> list[Mark]:
        return list({mark.legend: mark for mark in self.marks if mark.legend}.values())

    def path(self, mark: Mark) -> str:
        """The mark as SVG path data, of bounded length."""
        x, y = self.WIDTH * self.x.shares(mark.x), self.height * (1 - self.y.shares(mark.y))
        if mark.kind == "dots":
            x, y = _merged(x, y) if len(x) > MOST_DOTS else (x, y)
        elif len(x) > MOST_POINTS:
            x, y = _thinned(x, y)
        steps, joined = [], False
        for across, down in zip(x.round(2).tolist(), y.round(1).tolist(), strict=True):
            if shown := across == across and down == down:
                # A stroke of no length shows its round cap: that is a dot.
                steps.append(f"L{across:g} {down:g}" if joined else f"M{across:g} {down:g}h0")
            joined = shown and mark.kind != "dots"
        return "".join(steps)


def _joined(parts: Sequence[ArrayLike]) -> Floats:
    return np.concatenate([np.empty(0), *parts])


def _merged(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The first dot in each small cell, so that no outlier is lost."""
    _, first = np.unique(x // 3 * 1000 + y // 3, return_index=True)
    return x[first], y[first]


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The extremes of each slice of a line whose x rises, in the order of its trend."""
    starts = np.flatnonzero(np.diff(x // (2 * Chart.WIDTH / MOST_POINTS), prepend=-1))
    ends = np.append(starts[1:], len(x)) - 1
    low, high = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
    extremes = np.where(y[starts] > y[ends], [high, low], [low, high])
    return np.ravel([x[starts], x[ends]], "F"), extremes.ravel("F")
