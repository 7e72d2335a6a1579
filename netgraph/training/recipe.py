"""From training settings to the jobs that the engine runs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.engine.circuit import MASKED, WEIGHT
from netgraph.engine.state import CUT, DIVERGED, GAIN_RATE, JOB, RATE, Jobs, Mode
from netgraph.spec.settings import Adam, Gain, Penalty, Sgd, Train
from netgraph.training import chance
from netgraph.training.problem import Problem

NEVER = 2**62
REPAIR_EPOCHS = 300


def mode_of(settings: Train, problem: Problem) -> Mode:
    """The part of the settings that runs must share in order to share a kernel call."""
    stepwise = isinstance(settings.optimizer, Sgd | Adam) and settings.batch != "full"
    batch = min(int(settings.batch), problem.n_train) if stepwise else problem.n_train
    remembers = bool(settings.zeroing and getattr(settings.optimizer, "momentum", 0))
    return Mode(
        n_train=problem.n_train,
        n_rows=problem.n_rows,
        batch=batch,
        mean=settings.reduce == "mean",
        # Within one batch, only the test of stability can tell the rows' order.
        shuffle=settings.shuffle and (batch < problem.n_train or remembers),
        adam=isinstance(settings.optimizer, Adam),
        momentum=bool(getattr(settings.optimizer, "momentum", 0)),
        gain=settings.gain is not None,
        two_step=bool(settings.gain and settings.gain.two_step),
        zeroing=settings.zeroing is not None,
        penalty=settings.penalty is not None,
    )


class Recipe:
    """One setting's jobs: a start, and the masked training without zeroing that may follow."""

    def __init__(self, settings: Train, problem: Problem) -> None:
        self.settings, self.problem = settings, problem
        stop, zeroing, prune = settings.stop, settings.zeroing, settings.prune
        gain, penalty = settings.gain or Gain(), settings.penalty or Penalty()
        rate = getattr(settings.optimizer, "rate", 0.0)
        self.targeted = bool(stop.targets)
        self.extracts = bool(zeroing and zeroing.extract)

        self._start = start = np.zeros(1, JOB)
        threshold = zeroing.threshold if zeroing else 0
        start["knobs"] = (
            *(rate, getattr(settings.optimizer, "momentum", 0.0)),
            *(rate if gain.rate is None else gain.rate, gain.min, gain.max),
            *(threshold, threshold * self.extracts, penalty.l1, penalty.l2),
        )
        cells = problem.n_train * problem.circuit.n_predictions
        limits = dict.fromkeys(("mse", "sse", "max_error"), np.inf) | stop.targets
        start["max_sse"] = min(limits["sse"], limits["mse"] * cells)
        start["max_error"], start["max_loss"] = limits["max_error"], np.inf
        start["max_epochs"] = stop.epochs
        start["first_test"] = min(stop.epochs, 1) if self.targeted else NEVER
        start["patience"] = settings.validation.patience if settings.validation else 0
        self.retraining = retraining = start.copy()
        """The record of a job that retrains a cut network."""
        if zeroing:
            start["stability"], start["zero_after"] = zeroing.stability, zeroing.after

        retraining["knobs"][:, CUT] = 0
        retraining["max_epochs"] = stop.epochs // 5 * self.extracts
        self.repair = repair = retraining.copy()
        """The record of a job that succeeds as soon as the network is within its limits."""
        repair["max_epochs"], repair["first_test"] = REPAIR_EPOCHS, 0
        if prune and prune.rate is not None:
            repair["knobs"][:, RATE] = prune.rate
            repair["knobs"][:, GAIN_RATE] = prune.rate if gain.rate is None else gain.rate

    def starts(self, seeds: ArrayLike, attempts: ArrayLike = 0) -> Jobs:
        problem = self.problem
        keys = chance.keys(seeds, chance.WEIGHTS, attempts)
        init = self.settings.init
        numbers = chance.starting_numbers(
            problem.circuit, problem.numbers, problem.roles, init, keys, problem.table.dtype
        )
        records = np.repeat(self._start, len(keys))
        records["key"] = chance.keys(seeds, chance.START, attempts)
        return Jobs(records, numbers, np.tile(problem.roles, (len(keys), 1)))


Share = tuple[Recipe, NDArray[np.int64]]
"""A setting, and the seeds to run it with."""


def records_for(shares: Sequence[Share], record_of: Callable[[Recipe], Any]) -> NDArray[Any]:
    """For each run, a copy of one of its recipe's records."""
    templates = np.concatenate([record_of(recipe) for recipe, _ in shares], dtype=JOB)
    return np.repeat(templates, [len(seeds) for _, seeds in shares])


def mask_cut(jobs: Jobs) -> None:
    """Mask the weights that the engine handed back as cut."""
    cut = (jobs.records["knobs"][:, CUT] > 0) & (jobs.records["status"] != DIVERGED)
    if cut.any():
        jobs.roles[cut[:, None] & (jobs.roles == WEIGHT) & (jobs.numbers == 0)] = MASKED


def joined(parts: Sequence[Jobs]) -> Jobs:
    if len(parts) == 1:
        return parts[0]
    # Naming the dtype spares NumPy a slow comparison of the records' fields.
    return Jobs(
        *(np.concatenate(field, dtype=field[0].dtype) for field in zip(*parts, strict=True))
    )


def chosen(jobs: Jobs, which: Any) -> Jobs:
    return Jobs(jobs.records[which], jobs.numbers[which], jobs.roles[which])
