"""Charts of one run's history: its loss, and its weights and gains."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import FREE, MASKED
from netgraph.engine.wiring import Wiring
from netgraph.training.problem import Problem
from netgraph.training.runner import Stretch, watched_parameters
from netgraph.training.runs import Outcomes
from netgraph.views.drawing.style import INK
from netgraph.views.drawing.text import number, one_line, term
from netgraph.views.report.chart import (
    BLUE,
    FAINT,
    GREEN,
    MOST_POINTS,
    ORANGE,
    PINK,
    VERMILION,
    Chart,
    Kind,
    Mark,
)

_STAGES = {
    "training": BLUE,
    "restarting": PINK,
    "retraining": ORANGE,
    "pruning": GREEN,
    "rolled back": FAINT,
}
_FATES = {"removed": FAINT, "bias": INK, "positive": BLUE, "negative": VERMILION}
"""In the order of drawing, so that what was kept lies on top."""
_GAINS = (BLUE, VERMILION, GREEN, ORANGE, PINK, INK)
_MOST_MARKS = 250
_FEW_EPOCHS = 20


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
    if len(losses) - overflowed <= _FEW_EPOCHS:
        marks += [mark._replace(kind="dots", width=6) for mark in marks]
    return Chart("Learning curve", marks, "epoch", "loss", note, may_be_log="y")


def courses(
    stretches: Sequence[Stretch], wiring: Wiring, problem: Problem, outcome: Outcomes, gain: bool
) -> list[Chart]:
    """The watched weights and, with `gain`, the gains. Colours tell what became of each weight."""
    circuit, (_, (numbers,), (roles,)) = problem.circuit, outcome
    alive = circuit.alive(roles[None, : circuit.n_terms] != MASKED)[0]
    epochs, trace, note = _lineage(stretches)
    weights: list[Mark] = []
    gains: list[Mark] = []
    for index, course in zip(watched_parameters(problem).tolist(), trace.T, strict=True):
        value = f"{number(numbers[index], 4)} in the model"
        if index >= circuit.n_terms:
            name = one_line(wiring.units[index - circuit.n_terms])
            legend = name if len(wiring.units) <= len(_GAINS) else ""
            colour = _GAINS[len(gains) % len(_GAINS)]
            gains.append(Mark("line", epochs, course, colour, 1.5, legend, f"{name}\n{value}"))
            continue
        source, unit = wiring.sources[index], wiring.units[circuit.owners[index]]
        name = one_line(f"bias of {unit}" if source is None else f"{term(source)} → {unit}")
        fate = "bias" if source is None else "negative" if numbers[index] < 0 else "positive"
        if not alive[index]:
            fate = value = "removed"
        kind: Kind = "dashes" if fate == "bias" else "line"
        weights.append(Mark(kind, epochs, course, _FATES[fate], 1.2, fate, f"{name}\n{value}"))
    weights.sort(key=lambda mark: list(_FATES).index(mark.legend))
    totals = map(np.count_nonzero, np.split(problem.roles >= FREE, [circuit.n_terms]))
    charts = []
    for what, marks, total in zip(("weight", "gain"), (weights, gains * gain), totals, strict=True):
        sample = f" They are an even sample: {len(marks)} of {total:,}." * int(len(marks) < total)
        text = f"Hover over a line for its name.{sample}{note}"
        charts += [Chart(f"{what.capitalize()}s", marks, "epoch", what, text)] * bool(marks)
    return charts


def _lineage(stretches: Sequence[Stretch]) -> tuple[NDArray[Any], NDArray[Any], str]:
    """The noted epochs and parameters from the last start on, without the trials that failed."""
    starts = [i for i, each in enumerate(stretches) if each.stage in ("training", "restarting")]
    kept = [each for each in stretches[max(starts, default=0) :] if each.stage != "rolled back"]
    offsets = np.cumsum([0, *(len(each.losses) for each in kept)])
    epochs = np.concatenate([each.marks + at for each, at in zip(kept, offsets, strict=False)])
    trace = np.concatenate([each.trace for each in kept])
    if len(epochs) > _MOST_MARKS:
        even = np.linspace(0, epochs[-1], _MOST_MARKS)
        picked = np.unique(np.searchsorted(epochs, even, "right") - 1)
        epochs, trace = epochs[picked], trace[picked]
    note = " Values are noted only at some epochs." * int(len(epochs) <= offsets[-1])
    note += f" This is the last of {len(starts)} starts." * (len(starts) > 1)
    note += " Rolled-back trials are left out." * any(s.stage == "rolled back" for s in stretches)
    return epochs, trace, note
