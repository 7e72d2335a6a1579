"""One generous network, trained and then pruned to nothing: a model for each size on the way."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import FREE, MASKED, WEIGHT
from netgraph.engine.trainer import NO_DIARY
from netgraph.search.families import design
from netgraph.search.sample import Sample
from netgraph.search.surgeon import Model, Stopping, Surgeon, alive
from netgraph.spec.columns import Output
from netgraph.spec.settings import Adam, Penalty, Stop, Train, Validation
from netgraph.training.problem import Problem
from netgraph.training.recipe import Recipe
from netgraph.training.runner import cpu_trainer

_STEPS, _MOST_EPOCHS, _RATE = 5000, 400, 0.02
"""Adam's updates before pruning, unless that is more epochs than these, or fewer than 16."""
CURVATURE_WORK, CURVATURE_SIZES = 2e7, (40, 140)
"""Curvature costs rows x parameters^2 a step. Larger networks are thinned by Adam and L1."""
SIZES = np.unique(np.r_[0:16, 16 * 1.12 ** np.arange(100)].round().astype(np.int64))
"""The sizes that models are kept at: all up to 16, and then 12% apart."""


def descend(surgeon: Surgeon, l1: float, seed: int, stopping: Stopping) -> Iterator[Model]:
    """Models of falling size, down to none."""
    start, sample = surgeon.design, surgeon.sample
    rows, model = sample.n_train, blank(surgeon)
    work = min(rows, 2000) * surgeon.curvature.depth
    affordable = np.clip((CURVATURE_WORK / work) ** 0.5, *CURVATURE_SIZES)
    if start.n_hidden or len(model.live) > affordable:
        steps = max(min(_STEPS, _MOST_EPOCHS * -(-rows // 32)), rows // 2)
        model = _sparsified(surgeon, model, seed, steps // 2, 0.3 * l1, _RATE, stopping)
        model = _sparsified(surgeon, model, seed + 1, steps // 2, l1, _RATE, stopping)
        while len(model.live) > affordable and not stopping():
            model = _sparsified(surgeon, model, seed + 2, steps // 25, l1 / 2, _RATE / 8, stopping)
            yield model
            size = SIZES[len(model.live) > SIZES][-2]
            model = _only(model, model.live[np.argsort(-np.abs(model.numbers[model.live]))[:size]])
            model = _sparsified(
                surgeon, model, seed + size, steps // 12, l1 / 2, _RATE / 2, stopping
            )
    if stopping():  # The model may still be far too large for its curvature.
        return
    model, _, curve = surgeon.refit(model, 15, stopping)
    while not stopping():
        yield model
        if not len(model.live):
            return
        model, curve = surgeon.shrunk(model, curve, SIZES[len(model.live) > SIZES][-1])


def early_stopped(surgeon: Surgeon, seed: int, stopping: Stopping) -> Model:
    """The design trained by Adam, as it was in the epoch that did best on the held-out rows."""
    epochs = min(1000, max(200_000 // surgeon.sample.n_train, 30))
    settings = Train(validation=Validation(patience=epochs // 5), stop=Stop(epochs=epochs))
    return _trained(surgeon, blank(surgeon), settings, seed, stopping)


def compile_kernels() -> None:
    """So that neither a time budget nor Ctrl-C has to wait for the compiler."""
    sample = Sample(
        np.zeros((33, 1), "f4"), np.zeros(33, "f4"), 0, 32, np.zeros(1, int), np.zeros(2)
    )
    surgeon = Surgeon(design("linear", sample, [(0,)]), sample)
    _trained(surgeon, blank(surgeon), Train(stop=Stop(epochs=0)), 0, bool)


def blank(surgeon: Surgeon) -> Model:
    """Hidden units must differ from the start, so their networks' numbers are left to be drawn."""
    circuit = surgeon.design.circuit
    terms = np.full(circuit.n_terms, np.nan if surgeon.design.n_hidden else 0.0)
    return Model(surgeon.design, np.r_[terms, np.ones(len(circuit.cells))], np.arange(len(terms)))


def _sparsified(
    surgeon: Surgeon,
    model: Model,
    seed: int,
    steps: int,
    pull: float,
    rate: float,
    stopping: Stopping,
) -> Model:
    """Adam under an L1 penalty that follows the noise, as the lasso's does. Zeros are dropped."""
    if stopping():
        return model
    rows, fresh = surgeon.sample.n_train, np.isnan(model.numbers).any()
    noise = 0.3 if fresh else surgeon.curvature.predict(model.numbers, 0, rows)[1] / rows
    noise = min(np.nan_to_num(noise, nan=1.0), 1) / (2 if surgeon.sample.n_classes else 1)
    settings = Train(
        optimizer=Adam(rate=rate),
        penalty=Penalty(l1=pull * (noise / rows) ** 0.5),
        stop=Stop(epochs=-(-steps // -(-rows // 32))),
    )
    model = _trained(surgeon, model, settings, seed, stopping)
    return _only(model, np.flatnonzero(model.numbers[: surgeon.design.circuit.n_terms]))


def _trained(
    surgeon: Surgeon, model: Model, settings: Train, seed: int, stopping: Stopping
) -> Model:
    circuit, sample = surgeon.design.circuit, surgeon.sample
    roles = np.full(circuit.n_numbers, MASKED, np.uint8)
    roles[model.live] = WEIGHT
    roles[np.intersect1d(circuit.starts[:-1], model.live)] = roles[circuit.n_terms :] = FREE
    rows = len(sample) if settings.validation else sample.n_train
    outputs = [Output(name="y")]
    problem = Problem(
        circuit, model.numbers, roles, [], outputs, surgeon.table, rows, sample.n_train
    )
    jobs = Recipe(settings, problem).starts(seed)
    trainer = cpu_trainer(problem, settings, many=False)
    trainer.run(jobs, NO_DIARY, lambda _: stopping())
    return model._replace(numbers=jobs.numbers[0].astype(np.float64))


def _only(model: Model, kept: NDArray[Any]) -> Model:
    live, numbers = alive(model.design, kept), model.numbers.copy()
    numbers[: model.design.circuit.n_terms] = 0
    numbers[live] = model.numbers[live]
    return Model(model.design, numbers, live)
