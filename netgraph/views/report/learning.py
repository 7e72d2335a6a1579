"""Charts of one run's history: its loss, and its weights and gains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netgraph.training.runner import Stretch
from netgraph.views.drawing.style import INK
from netgraph.views.drawing.text import number
from netgraph.views.report.chart import (
    BLUE,
    FAINT,
    GREEN,
    MOST_POINTS,
    ORANGE,
    PINK,
    VERMILION,
    Chart,
    Mark,
)

_STAGES = {
    "training": BLUE,
    "restarting": PINK,
    "retraining": ORANGE,
    "pruning": GREEN,
    "rolled back": FAINT,
}
_KINDS = {"removed": FAINT, "bias": INK, "positive": BLUE, "negative": VERMILION}
"""In the order of drawing, so that what was kept lies on top."""
_GAINS = (BLUE, VERMILION, GREEN, ORANGE, PINK, INK)
_MOST_MARKS = 250


class Watched(NamedTuple):
    """A parameter whose course was noted, and its value in the finished network."""

    name: str
    kind: str
    """"gain", or a key of `_KINDS`."""
    value: float


def learning_curve(stretches: Sequence[Stretch]) -> Chart:
    """The loss of every epoch, in the colour of its stage."""
    losses, held = np.concatenate([each.losses for each in stretches]).T
    epochs = np.arange(len(losses)) + 1
    stages = list(dict.fromkeys([*_STAGES, *(each.stage for each in stretches)]))
    owners = np.repeat(
        [stages.index(each.stage) for each in stretches], [len(each.losses) for each in stretches]
    )
    marks = []
    for index, stage in enumerate(stages):
        if (own := owners == index).any():
            colour, values = _STAGES.get(stage, INK), np.where(own, losses, np.nan)
            marks.append(Mark("line", epochs, values, colour, legend=stage, tip=stage))
    if np.isfinite(held).any():
        marks.append(Mark("line", epochs, held, INK, 1, "validation", "validation"))
    note = "The mean loss of each epoch's batches, as they were met."
    if len(losses) > MOST_POINTS:
        note += " Neighbouring epochs are drawn as their lowest and highest loss."
    if overflowed := np.count_nonzero(~np.isfinite(losses)):
        note += f" The loss overflowed in {overflowed:,} of the epochs."
    if len(losses) == 1:
        marks = [mark._replace(kind="dots", width=7) for mark in marks]
    return Chart("Learning curve", marks, "epoch", "loss", note, may_be_log="y")


def courses(
    stretches: Sequence[Stretch], watched: Sequence[Watched], totals: tuple[int, int]
) -> list[Chart]:
    """The watched weights, and the gains, from the last start on and without failed trials.

    `totals` counts the weights and biases that were trained, and the gains.
    """
    starts = [i for i, each in enumerate(stretches) if each.stage in ("training", "restarting")]
    kept = [each for each in stretches[max(starts, default=0) :] if each.stage != "rolled back"]
    offsets = np.cumsum([0, *(len(each.losses) for each in kept)])
    epochs = np.concatenate([each.marks + at for each, at in zip(kept, offsets, strict=False)])
    trace = np.concatenate([each.trace for each in kept])
    if len(epochs) > _MOST_MARKS:
        even = np.linspace(0, epochs[-1], _MOST_MARKS)
        picked = np.unique(np.searchsorted(epochs, even, "right") - 1)
        epochs, trace = epochs[picked], trace[picked]
    weights, gains = [], []
    for (name, kind, value), course in zip(watched, trace.T, strict=True):
        tip = f"{name}\n" + ("removed" if kind == "removed" else f"{number(value, 4)} in the model")
        if kind == "gain":
            colour = _GAINS[len(gains) % len(_GAINS)]
            legend = name if totals[1] <= len(_GAINS) else ""
            gains.append(Mark("line", epochs, course, colour, legend=legend, tip=tip))
        else:
            shape = "dashes" if kind == "bias" else "line"
            weights.append(Mark(shape, epochs, course, _KINDS[kind], 1.2, kind, tip))  # type: ignore[arg-type]
    weights.sort(key=lambda mark: list(_KINDS).index(mark.legend))
    note = "Noted at spaced epochs. Hover over a line for its name."
    if len(kept) < len(stretches):
        note += " Only the last start and the pruning steps that were kept are counted."
    charts = []
    for title, marks, total in zip(("weight", "gain"), (weights, gains), totals, strict=True):
        sample = f" An even sample of {len(marks)} of the {total:,}." * (len(marks) < total)
        if marks and total:
            charts.append(Chart(f"{title.capitalize()}s", marks, "epoch", title, note + sample))
    return charts
