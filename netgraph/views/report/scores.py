"""How well a network does: against its targets, and against networks of other sizes."""

from collections.abc import Mapping, Sequence

import numpy as np

from netgraph.errors import counted
from netgraph.spec.columns import Output, label_text
from netgraph.views.drawing.style import GREY
from netgraph.views.drawing.text import number, one_line
from netgraph.views.report.axes import Floats
from netgraph.views.report.chart import BLUE, GREEN, MOST_DOTS, PINK, VERMILION, Chart, Mark
from netgraph.views.report.page import Table

_MOST_CLASSES = 20


def predicted_against_actual(output: Output, actual: Floats, predicted: Floats) -> Chart:
    """A dot for each row. Those on the diagonal are exact."""
    ends = [actual.min(), actual.max()]
    with np.errstate(all="ignore"):
        mse = np.mean((predicted - actual) ** 2)
        note = f"R² {number(1 - mse / actual.var(), 4)}, " if np.ptp(actual) else ""
    note += f"RMSE {number(mse**0.5)}."
    if len(actual) > MOST_DOTS:
        note += " Rows that fall on one spot share a dot."
    size = 7 if len(actual) <= 100 else 5 if len(actual) <= 1000 else 3.5
    marks = [
        Mark("dashes", ends, ends, GREY, 1),
        Mark("dots", actual, predicted, BLUE, size, opacity=0.7),
    ]
    return Chart(one_line(output.name), marks, "actual", "predicted", note)


def confusion_matrix(output: Output, actual: Floats, probabilities: Floats) -> Table:
    """The rows of each actual class, counted by predicted class."""
    names = [one_line(label_text(label)) for label in output.classes or ()]
    truth, guess = actual.astype(np.int64), probabilities.argmax(axis=1)
    right = np.count_nonzero(truth == guess)
    note = (
        f"Accuracy {right / len(truth):.2%}: {right:,} of {counted(len(truth), 'row')}. "
        "Shading is the share of the actual class."
    )
    if len(names) > _MOST_CLASSES:
        sizes = np.bincount(truth, minlength=len(names))
        common = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_CLASSES - 1])
        places = np.full(len(names), len(common))
        places[common] = np.arange(len(common))
        truth, guess = places[truth], places[guess]
        note += " The rarest classes are pooled, so their own cell holds mistakes too."
        names = [*(names[index] for index in common), f"{len(names) - len(common):,} others"]
    pairs = np.bincount(truth * len(names) + guess, minlength=len(names) ** 2)
    counts = pairs.reshape(len(names), -1)
    signs = 2 * np.eye(len(names)) - 1
    shades = signs * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, counts, strict=True)]
    header = ["actual ↓  predicted →", *names]
    return Table(one_line(output.name), [header, *rows], note, shades=shades.tolist())


def size_against_score(
    points: Sequence[tuple[int, float, bool]],
    baselines: Mapping[str, tuple[float, int]],
    metric: str,
    note: str,
) -> Chart:
    """`points` are (parameters, score, chosen). A baseline is (score, parameters)."""

    def dot(name: str, size: int, score: float, colour: str, across: float) -> Mark:
        tip = f"{name}\n{counted(size, 'parameter')}\n{metric} {number(score, 4)}"
        return Mark("dots", [size], [score], colour, across, name, tip)

    points = sorted(points)
    sizes, scores = [point[0] for point in points], [point[1] for point in points]
    every = [*sizes, *(size for _, size in baselines.values())]
    marks = []
    for (name, (score, size)), colour in zip(baselines.items(), (GREEN, PINK), strict=False):
        marks.append(Mark("dashes", [min(every), max(every)], [score, score], colour, 1))
        marks.append(dot(f"{name} baseline", size, score, colour, 10))
    marks.append(Mark("line", sizes, scores, BLUE))
    marks += [dot("candidate", size, score, BLUE, 7) for size, score, _ in points]
    marks += [dot("chosen", size, score, VERMILION, 13) for size, score, chosen in points if chosen]
    return Chart("Size against score", marks, "parameters", metric, note, may_be_log="x")
