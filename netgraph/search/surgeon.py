"""Refitting and pruning by the loss's curvature: Levenberg-Marquardt and optimal brain surgery.

What is minimised is the negative log posterior: the loss in units of the noise, plus a Gaussian
prior on the weights. For a number, the noise is whatever is left unexplained, so the prior fades
on a table without noise and holds a noisy one steady.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv, dpotrf, dpotri

from netgraph.engine.curvature import Curvature
from netgraph.search.families import Design
from netgraph.search.sample import Sample

Stopping = Callable[[], bool]
"""Asked now and then whether to wind up."""
PRIOR = 0.3
"""One over a weight's expected square, on scaled columns."""
_ITERATIONS = 6
_SETTLED = 0.05
"""A refit ends when a step gains less than this much log posterior."""
_SLIGHT = 0.1
"""A parameter hardly matters if the error rises by under this share, over the model's size."""
_NOISE_FLOOR = 1e-11
"""A mean squared error under this is float32's rounding."""


class Model(NamedTuple):
    design: Design
    numbers: NDArray[np.float64]
    live: NDArray[np.int64]
    """The weights and biases that are left. The others are 0."""


class Surgeon:
    """Works on the models of one design, with one sample's training rows."""

    def __init__(self, design: Design, sample: Sample) -> None:
        self.design, self.sample, circuit = design, sample, design.circuit
        self.table = sample.table(design.columns, design.centred)
        self.curvature = Curvature(circuit, self.table)
        self._prior = np.full(circuit.n_terms, PRIOR)
        self._prior[circuit.starts[design.n_hidden : -1]] *= 1e-3
        self.price = math.log(sample.n_train * (sample.nodes.shape[1] + 1)) / 2
        """What a parameter must gain to be more than chance: Schwarz's, plus a fee for choosing."""
        # A centred polynomial's constant stays, though the target's centre could stand in for it.
        # A raw one's outlasts chance terms, or a column far from 0 might stand in for it instead.
        surcharges = {"polynomial": 1e100, "raw polynomial": 2 * self.price}
        self._bias_surcharge = 0 if sample.n_classes else surcharges.get(design.family, 0)
        self._reads_hidden = {term for readers in circuit.readers for term in readers}

    def objective(self, model: Model) -> tuple[float, float]:
        """The negative log posterior, and the noise's variance."""
        rows, weights = self.sample.n_train, model.numbers[model.live]
        loss = self.curvature.predict(model.numbers, 0, rows)[0]
        if not math.isfinite(loss):
            return math.inf, 1.0
        prior = self._prior[model.live] @ weights**2 / 2
        if self.sample.n_classes:
            return loss + prior, 1.0
        noise = 2 * loss / rows + _NOISE_FLOOR
        return rows / 2 * math.log(noise) + prior, noise

    def _quadratic(self, model: Model, noise: float) -> tuple[Any, Any]:
        precise, prior = not self.design.n_hidden, self._prior[model.live]
        curve, slope = self.curvature.quadratic(
            model.numbers, model.live, self.sample.n_train, precise
        )
        curve = curve / noise
        curve.flat[:: len(curve) + 1] = (
            curve.diagonal() * (1 + (1e-12 if precise else 1e-6)) + prior
        )
        return curve, slope / noise - prior * model.numbers[model.live]

    def refit(
        self, model: Model, iterations: int, late: Stopping = bool
    ) -> tuple[Model, float, Any]:
        """The improved model, its objective, and the last curvature that was computed."""
        value, noise = self.objective(model)
        damping, curve = 1e-4 if self.design.n_hidden else 1e-9, None
        for _ in range(iterations if len(model.live) else 0):
            curve, slope = self._quadratic(model, noise)
            lift = np.eye(len(curve)) * (curve.trace() / len(curve))
            for _ in range(8):
                _, step, failed = dposv(curve + damping * lift, slope)
                trial = model._replace(numbers=model.numbers.copy())
                trial.numbers[model.live] += step
                if step @ slope < _SETTLED / 100 and not failed:
                    return model, value, curve
                new, new_noise = (math.inf, 1.0) if failed else self.objective(trial)
                if new < value:
                    break
                damping = max(damping * 8, 1e-7)
            else:
                break
            gain, model, value, noise, damping = value - new, trial, new, new_noise, damping / 5
            if gain < _SETTLED or late():
                break
        return model, value, curve

    def trimmed(self, model: Model, late: Stopping) -> Model:
        """The model without parameters that are no more than chance, and that hardly matter."""
        model, value, curve = self.refit(model, 12, late)
        slight = min(self.price, self.sample.n_train * _SLIGHT / max(len(model.live), 1))
        # Between classes, a weight that gains little on these rows may still widen the margin.
        while len(model.live) > 1 and not (self.sample.n_classes or late()):
            smaller, curve = self.shrunk(model, curve, len(model.live) - 1)
            if (worse := self.objective(smaller)[0]) > value + slight:
                break
            model, value = smaller, worse
        return model

    def shrunk(self, model: Model, curve: Any, size: int) -> tuple[Model, Any]:
        """A refitted model of at most `size` parameters, and its curvature."""
        model, _, curve = self.refit(self._cut(model, _inverse(curve), size), _ITERATIONS)
        return model, curve

    def _cut(self, model: Model, inverse: Any, size: int) -> Model:
        """Remove the cheapest weights one by one, moving the rest to make up for each."""
        live = model.live
        weights, present = model.numbers[live], np.ones(len(live), bool)
        surcharge = self._bias_surcharge * (live == 0)
        while present.sum() > size:
            cost = weights**2 / np.maximum(inverse.diagonal(), 1e-300) + surcharge
            gone = np.flatnonzero(present)[cost[present].argmin()]
            column = inverse[gone].copy()
            share = column / max(column[gone], 1e-300)
            weights -= weights[gone] * share
            inverse -= share[:, None] * column
            present[gone] = False
            if live[gone] in self._reads_hidden:
                present = np.isin(live, alive(self.design, live[present]), assume_unique=True)
        moved, plain = model.numbers.copy(), model.numbers.copy()
        moved[live], plain[live] = weights * present, plain[live] * present
        options = [Model(self.design, numbers, live[present]) for numbers in (moved, plain)]
        return min(options, key=lambda option: self.objective(option)[0])


def alive(design: Design, kept: NDArray[np.int64]) -> NDArray[np.int64]:
    """The kept terms that still have a path to an output."""
    present = np.zeros((1, design.circuit.n_terms), bool)
    present[0, kept] = True
    return np.flatnonzero(design.circuit.alive(present))


def _inverse(curve: NDArray[np.float64]) -> NDArray[np.float64]:
    factor, failed = dpotrf(curve)
    if failed:  # Rounding has made some curvatures negative, and a cut would divide by them.
        values, vectors = np.linalg.eigh(curve)
        return np.asarray(vectors / np.maximum(values, PRIOR * 1e-3 - values[0]) @ vectors.T)
    upper = dpotri(factor)[0]
    return np.asarray(upper + np.triu(upper, 1).T)
