"""The optimizers `cg` and `lbfgs`: SciPy's, on the engine's gradient."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from netgraph.engine.circuit import FREE, WEIGHT
from netgraph.engine.gradient import Probe
from netgraph.engine.lanes import judge
from netgraph.engine.layout import Layout
from netgraph.engine.program import Program
from netgraph.engine.state import (
    DIVERGED,
    EPOCH_LOSS,
    GAIN_MAX,
    GAIN_MIN,
    HELD_LOSS,
    L1,
    L2,
    LOSS,
    MET,
    WAITING,
    Diary,
    Jobs,
    Mode,
)
from netgraph.engine.trainer import Tick
from netgraph.training.recipe import NEVER


class Minimizer:
    """Runs jobs one after another, as a `Trainer` would. An epoch is one iteration."""

    n_lanes = 1

    def __init__(
        self, kind: str, program: Program, layout: Layout, mode: Mode, table: NDArray[Any]
    ) -> None:
        self._kind, self._mode = kind, mode
        self._is_gain = program.is_gain
        self._probe = Probe(program, layout, mode, table)

    def run(self, jobs: Jobs, diary: Diary, tick: Tick) -> None:
        for j in range(len(jobs.records)):
            self._run(jobs, j, diary, tick)

    def _run(self, jobs: Jobs, j: int, diary: Diary, tick: Tick) -> None:
        job, mode, probe = jobs.records[j], self._mode, self._probe
        numbers = jobs.numbers[j].astype(np.float64)
        free = np.flatnonzero((jobs.roles[j] >= FREE) & (mode.gain | ~self._is_gain))
        space = _Space(numbers[free], jobs.roles[j, free], self._is_gain[free], job, self._kind)

        def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            numbers[free] = space.numbers(point)
            with np.errstate(all="ignore"):
                loss, gradient = probe.gradient(numbers, 0, mode.n_train)
            if not np.isfinite(loss + gradient.sum()):  # The line search went too far.
                return 1e100, np.zeros_like(point)
            return space.penalised(point, loss / mode.n_train, gradient[free] / mode.n_train)

        def test(point: NDArray[np.float64]) -> bool:
            with np.errstate(over="ignore"):  # Score the numbers as they will be kept.
                numbers[free] = space.numbers(point).astype(jobs.numbers.dtype)
            probe.test(numbers, mode.n_train, mode.n_rows)
            probe.scores[HELD_LOSS] = probe.scores[LOSS]
            probe.scores[EPOCH_LOSS] = 0  # It is that of a trial point, which may have overflowed.
            probe.test(numbers, 0, mode.n_train)
            job["status"] = status = judge(job, mode, probe.scores, 0)
            improved = mode.n_train == mode.n_rows or job["best_epoch"] == job["epochs"]
            if status == MET or (improved and status != DIVERGED):
                jobs.numbers[j] = numbers
            if (mark := diary.marks == job["epochs"]).any():
                diary.trace[j, mark] = numbers[diary.watched]
            return bool(status == WAITING)

        def each_epoch(point: NDArray[np.float64]) -> None:
            job["epochs"] += 1
            going = test(point)
            if tick(np.array([[j, job["loss"], probe.scores[HELD_LOSS]]])) or not going:
                raise StopIteration

        point = space.start
        if test(point) and len(free):
            options = {"maxiter": job["max_epochs"], "gtol": 1e-12}
            lbfgs: dict[str, Any] = {"method": "L-BFGS-B", "bounds": space.bounds}
            if self._kind == "lbfgs":
                options |= {"ftol": 1e-15, "maxfun": 2**31 - 1}
            method = lbfgs if self._kind == "lbfgs" else {"method": "CG"}
            point = minimize(
                objective, point, jac=True, callback=each_epoch, options=options, **method
            ).x
        if job["status"] == WAITING:  # No step improves the loss, so this epoch is the last.
            job["max_epochs"] = job["epochs"]
            job["first_test"] = NEVER if job["first_test"] == NEVER else 0
            test(point)


class _Space:
    """The variables that SciPy sees, with the penalties and the gains' bounds.

    For L-BFGS, a weight under L1 is the difference of two parts that are at least 0. That is
    smooth, and reaches exactly 0. Conjugate gradients have no bounds: gains are clipped instead,
    and the corner of abs(w) is rounded.
    """

    def __init__(
        self, numbers: NDArray[Any], roles: NDArray[Any], gains: NDArray[Any], job: Any, kind: str
    ) -> None:
        knobs, weights = job["knobs"], roles == WEIGHT
        self._l1, self._l2 = knobs[L1] * weights, knobs[L2] * weights
        self._split = np.flatnonzero(self._l1 * (kind == "lbfgs"))
        self._count, extra = len(numbers), len(self._split)
        low = np.r_[np.where(gains, knobs[GAIN_MIN], -np.inf), np.zeros(extra)]
        low[self._split] = 0
        high = np.r_[np.where(gains, knobs[GAIN_MAX], np.inf), np.full(extra, np.inf)]
        self.bounds = Bounds(low, high)
        self.start = np.clip(np.r_[numbers, -numbers[self._split]], low, high)

    def numbers(self, point: NDArray[np.float64]) -> NDArray[np.float64]:
        numbers: NDArray[np.float64] = np.clip(point, self.bounds.lb, self.bounds.ub)[: self._count]
        numbers[self._split] -= point[self._count :]
        return numbers

    def penalised(
        self, point: NDArray[np.float64], loss: float, gradient: NDArray[np.float64]
    ) -> tuple[float, NDArray[np.float64]]:
        numbers = self.numbers(point)
        loss, gradient = loss + self._l2 @ numbers**2 / 2, gradient + self._l2 * numbers
        if len(self._split):
            l1 = np.r_[self._l1, self._l1[self._split]]
            return loss + l1 @ point, np.r_[gradient, -gradient[self._split]] + l1
        size = np.sqrt(numbers**2 + 1e-8)
        return loss + self._l1 @ size, (gradient + self._l1 * numbers / size) * (numbers == point)
