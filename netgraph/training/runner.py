"""Choosing the trainer for a setting, and keeping a history of what it does."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import FREE
from netgraph.engine.layout import cpu_layout
from netgraph.engine.program import schedule
from netgraph.engine.shared import SharedTrainer, n_shards
from netgraph.engine.state import CUT, DIVERGED, Diary, Jobs, Mode
from netgraph.engine.trainer import NO_DIARY, Tick, Trainer
from netgraph.spec.settings import Cg, Lbfgs, Train
from netgraph.training.monitor import Monitor
from netgraph.training.problem import Problem
from netgraph.training.recipe import chosen, mask_cut, mode_of

_MARKS = np.unique(np.geomspace(1, 1e10, 400).round().astype(np.int64)) - 1
_WATCHED_TERMS, _WATCHED_GAINS = 96, 32
_SMALL_BATCH = 24


class Trains(Protocol):
    n_lanes: int

    def run(self, jobs: Jobs, diary: Diary, tick: Tick) -> None: ...


class Stretch(NamedTuple):
    """The history of one job."""

    stage: str
    losses: NDArray[np.float64]
    """For each epoch: the mean loss of its batches, and the validation loss."""
    marks: NDArray[np.int64]
    trace: NDArray[np.float64]
    """The watched parameters after each of the `marks` epochs."""


def leaves_lanes_empty(mode: Mode, n_numbers: int) -> bool:
    """Whether one run is so small that more beside it are nearly free."""
    return mode.batch < _SMALL_BATCH and n_numbers <= 200


def lanes_for(mode: Mode, n_numbers: int, many: bool) -> str:
    """What the lanes should hold. It depends on the run alone, never on which runs share it."""
    if many and (n_numbers <= 100 or leaves_lanes_empty(mode, n_numbers)):
        return "runs"
    if many and mode.batch < _SMALL_BATCH and n_numbers <= 1400:  # Four still fit in the cache.
        return "few runs"
    if mode.batch % 64 == 0 or mode.batch > 160:
        return "more rows"
    return "rows" if mode.batch >= 8 else "units"


def cpu_trainer(problem: Problem, settings: Train, many: bool, threads: int = 0) -> Trains:
    """A trainer for one run or, with `many`, for sweeps and pruning trials.

    A caller with cores to spare offers them as `threads`, for large batches to be shared among.
    """
    mode, optimizer = mode_of(settings, problem), settings.optimizer
    outside = isinstance(optimizer, Cg | Lbfgs)
    lanes = "more rows" if outside else lanes_for(mode, problem.circuit.n_numbers, many)
    # In float32, rounding stalls a line search long before the minimum of a narrow valley.
    table = problem.table.astype(np.float64, copy=False) if outside else problem.table
    layout = cpu_layout(lanes, table.itemsize)
    program = schedule(problem.circuit, layout).scaled(problem.outputs)
    if outside:
        from netgraph.training.minimize import Minimizer

        return Minimizer(optimizer.kind, program, layout, mode, table)
    if threads and layout.rows > 1 and n_shards(program, mode) > 1:
        return SharedTrainer(program, layout, mode, table, threads)
    return Trainer(program, layout, mode, table)


def watched_parameters(problem: Problem) -> NDArray[np.int64]:
    """The trained parameters whose course is noted: all of them, or an even sample."""
    trained = np.flatnonzero(problem.roles >= FREE)
    terms, gains = np.split(trained, [np.searchsorted(trained, problem.circuit.n_terms)])
    pairs = ((terms, _WATCHED_TERMS), (gains, _WATCHED_GAINS))
    return np.concatenate([part[:: len(part) // (most + 1) + 1] for part, most in pairs])


class Runner:
    """Runs jobs in place. With `history`, it is one user's run: it also reports on it."""

    def __init__(self, problem: Problem, trainer: Trains, monitor: Monitor, history: bool) -> None:
        self.problem, self.trainer, self.monitor = problem, trainer, monitor
        self._watched = watched_parameters(problem) if history else None

    def __call__(self, jobs: Jobs, stage: str, note: str = "") -> list[Stretch]:
        """Train the jobs and mask what was cut. Returns a history for each, if they are kept."""
        stretches = []
        if self._watched is None:
            self.trainer.run(jobs, NO_DIARY, lambda _: self.monitor.stopping)
        else:
            stretches = self._with_history(jobs, self._watched, stage, note)
        mask_cut(jobs)
        self._rescore(jobs)
        return stretches

    def _with_history(self, jobs: Jobs, watched: Any, stage: str, note: str) -> list[Stretch]:
        problem, records = self.problem, jobs.records
        most = int(records["max_epochs"].max())
        marks = _MARKS[: np.searchsorted(_MARKS, most, "right")]
        trace = np.zeros((len(records), len(marks), len(watched)))
        room = min(most * len(records), 1 << 16) + self.trainer.n_lanes
        logs = [np.empty((0, 3))]

        def tick(log: NDArray[np.float64]) -> bool:
            logs.append(log.copy())
            loss = f"loss {log[-1, 1] / problem.n_train:.4g}" if len(log) else ""
            self.monitor.report(stage, records["epochs"].max(), most, note or loss)
            return self.monitor.stopping

        self.trainer.run(jobs, Diary(np.empty((room, 3)), marks, watched, trace), tick)
        log = np.concatenate(logs)
        counts = (problem.n_train, problem.n_rows - problem.n_train or np.nan)
        losses = log[np.argsort(log[:, 0], kind="stable"), 1:] / counts
        stretches, end = [], 0
        for epochs, course in zip(records["epochs"].tolist(), trace, strict=True):
            noted, end = np.searchsorted(marks, epochs, "right"), end + epochs
            own = losses[end - epochs : end].copy()
            stretches.append(Stretch(stage, own, marks[:noted], course[:noted].copy()))
        return stretches

    def _rescore(self, jobs: Jobs) -> None:
        """A job that hands back an earlier epoch's network gets that network's scores."""
        records = jobs.records
        stale = (records["status"] == DIVERGED) | (self.problem.n_train < self.problem.n_rows)
        if stale.any():
            again = chosen(jobs, stale)
            again.records["max_epochs"] = again.records["epochs"] = 0
            again.records["knobs"][:, CUT] = 0
            self.trainer.run(again, NO_DIARY, lambda _: False)
            for field in ("loss", "sse", "error", "held_loss"):
                records[field][stale] = again.records[field]
