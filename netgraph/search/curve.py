"""The size-against-score curve, and the choice on it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netgraph.search.descent import SIZES
from netgraph.search.folds import Fold, Scored
from netgraph.search.surgeon import Model

PRICE = 0.035
"""What a doubling of size must take off the error. For R2 near 0.9, that is 0.02 of R2."""
_FREE_SIZE = 8
"""Added to each size before pricing: going from two parameters to four burdens nobody."""
_UPKEEP = 0.0005
"""What each parameter of an output costs besides. It tells past a few dozen, where reading ends."""
_HANDICAPS = {"linear": 0.0, "raw polynomial": 0.0, "polynomial": 0.001}
_HANDICAP = 0.003
"""In a near tie, the family that reads best wins."""


class Point(NamedTuple):
    size: int
    error: float
    """The root of the mean squared error on held-out rows, with the family's handicap."""
    score: float
    """Accuracy or R2 on those rows."""
    models: list[Model]
    """Each fold's model of this size."""


def held_out(folds: Sequence[Fold], scored: Sequence[Scored]) -> tuple[float, float]:
    """The root mean squared error and the score of one model from each fold, rows pooled."""
    targets = np.concatenate([fold.sample.target[fold.sample.n_train :] for fold in folds])
    mean_square = sum(each.squares for each in scored) / len(targets)
    if folds[0].sample.n_classes:
        # As if two more rows were wrong: few rows cannot tell nearly perfect from perfect.
        error = (mean_square + 4 / len(folds[0].sample)) ** 0.5
        return error, sum(each.hits for each in scored) / len(targets)
    return mean_square**0.5, 1 - mean_square / (float(targets.var()) or 1.0)


def curve(folds: Sequence[Fold], families: Sequence[str], limit: int | None) -> list[Point]:
    """For rising sizes up to `limit`, the best family's models where they beat all smaller ones."""
    points = []
    for family in families:
        paths = [fold.paths[family] for fold in folds]
        largest = min(max(len(path[0].model.live) for path in paths), limit or SIZES[-1])
        handicap = _HANDICAPS.get(family, _HANDICAP)
        for size in [*SIZES[largest > SIZES].tolist(), largest]:
            scored = [next(s for s in path if len(s.model.live) <= size) for path in paths]
            error, score = held_out(folds, scored)
            points.append(Point(size, error + handicap, score, [each.model for each in scored]))
    front: list[Point] = []
    for point in sorted(points, key=lambda point: point[:2]):
        if point.size and (not front or point.error < front[-1].error):
            front.append(point)
    return front or points[:1]


def cost(point: Point) -> float:
    """The error, with a price on each doubling of size.

    A threshold such as "within 1% of the best" jumps with the noise in the best score. A price
    moves the choice only where two sizes really are close, and keeps any term that pays its way.
    """
    upkeep = _UPKEEP * point.size / len(point.models[0].design.circuit.heads[0].units)
    return point.error + PRICE * math.log2(point.size + _FREE_SIZE) + upkeep


def choice(points: Sequence[Point]) -> Point:
    return min(points, key=cost)
