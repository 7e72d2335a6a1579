"""A whole search: the families on the folds, then the curve, then its models on all the rows."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from netgraph.search.curve import Point, choice, cost, curve, held_out
from netgraph.search.descent import compile_kernels
from netgraph.search.folds import FAMILIES, Fold, Scored
from netgraph.search.sample import Sample, dealt, folds
from netgraph.search.surgeon import Model, Stopping, Surgeon
from netgraph.training.monitor import Interrupted, Monitor

SEARCH_ROWS = 30_000
"""A longer table is searched on a sample of this many rows."""
PARTS = 5
_FOLDS = ((400, 15), (2000, 10), (3000, 5), (12_000, 3), (math.inf, 2))
"""Rows, and the folds for a table shorter than that: few rows need many to steady the curve."""
_KEPT_FAMILIES, _MARGIN = 3, 0.04
"""After two folds, only so many families with hidden units go on, and only this near the lead."""


class Limits(NamedTuple):
    families: Sequence[str]
    max_parameters: int | None
    seconds: float | None
    jobs: int


class Found(NamedTuple):
    models: list[Model]
    """The curve, smallest first, each refitted on the rows of all folds."""
    scores: list[float]
    chosen: int
    baselines: dict[str, tuple[float, int]]
    n_folds: int
    n_searched: int
    unfinished: list[str]
    """The families that time ran out for."""


def search(everything: Sample, limits: Limits, seed: int, monitor: Monitor) -> Found:
    compile_kernels()
    deadline = time.monotonic() + (limits.seconds or math.inf)
    rng = np.random.default_rng(seed)
    sample = _thinned(everything, rng)
    rows = len(sample)
    work = rows * max(sample.n_classes / 3, 1)  # Each class is another row to the curvature.
    n_folds = next(count for most, count in _FOLDS if work < most)
    samples = folds(sample, min(PARTS, rows), n_folds, rng)
    # On a small table the rows that a fold lacks can change which terms win, so one fold has all.
    samples += [sample] * (n_folds >= PARTS)
    every = [Fold(each, int(rng.integers(2**48))) for each in samples]

    def interrupted() -> bool:
        return monitor.stopping

    def late() -> bool:
        return monitor.stopping or time.monotonic() > deadline

    def explore(family: str, fold: Fold) -> None:
        # The first family asked for must finish, and so must those that it builds on.
        order = list(FAMILIES).index
        stopping = interrupted if order(family) <= order(limits.families[0]) else late
        if not stopping():
            fold.explore(family, stopping)

    def baseline(train: Callable[[Fold, Stopping], Scored], fold: Fold) -> Scored | None:
        return None if late() else train(fold, late)

    def refitted(point: Point) -> Model:
        """After Ctrl-C only the chosen size is refitted, and only on the sample."""
        if point is not chosen:
            return _refitted(point, sample, False, late, interrupted) or point.models[-1]
        model = _refitted(point, everything, True, late, interrupted)
        return model or _refitted(point, sample, True, late, bool) or point.models[-1]

    later = [family for family in list(FAMILIES)[2:] if family in limits.families]
    first = list(FAMILIES)[: 2 if later or "polynomial" in limits.families else 1]
    with (
        threadpool_limits(1, "blas"),
        monitor.catching_ctrl_c(),
        ThreadPoolExecutor(limits.jobs) as pool,
    ):
        run = partial(_run_all, pool, monitor)
        run("growing terms", [partial(explore, f, fold) for f in first for fold in every])
        if interrupted() and limits.families[0] in every[0].paths:
            # The folds that got as far as the first family are better than nothing.
            n_folds = sum(limits.families[0] in fold.paths for fold in every[:n_folds])
            every = [fold for fold in every if limits.families[0] in fold.paths]
        baselines = {}
        for name, train in (("linear", Fold.linear), ("dense", Fold.dense)):
            scored = run(f"{name} baseline", [partial(baseline, train, f) for f in every[:n_folds]])
            if not late():
                baselines[name] = held_out(every, scored)[1], len(scored[0].model.live)
        run("trying families", [partial(explore, f, fold) for f in later for fold in every[:2]])
        beaten = _beaten(every[:2], limits)
        later = [family for family in later if family not in beaten]
        run("searching", [partial(explore, f, fold) for f in later for fold in every[2:]])
        finished = [f for f in FAMILIES if all(f in fold.paths for fold in every)]
        if not (offered := [family for family in finished if family in limits.families]):
            raise Interrupted
        points = curve(every, offered, limits.max_parameters)
        chosen = choice(points)
        index = next(i for i, point in enumerate(points) if point is chosen)
        models = run("refitting", [partial(refitted, point) for point in points])
    unfinished = [family for family in limits.families if family not in {*finished, *beaten}]
    return Found(models, [p.score for p in points], index, baselines, n_folds, rows, unfinished)


def _beaten(heats: list[Fold], limits: Limits) -> list[str]:
    """The families with hidden units that are too far behind to be worth the other folds."""
    ran = [f for f in limits.families if all(f in fold.paths for fold in heats)]
    costs = {f: cost(choice(curve(heats, [f], limits.max_parameters))) for f in ran}
    slow = sorted(
        (f for f in ran if heats[0].paths[f][0].model.design.n_hidden), key=costs.__getitem__
    )
    behind = [f for f in slow if costs[f] > min(costs.values()) + _MARGIN]
    return behind + slow[_KEPT_FAMILIES:]


def _run_all(
    pool: ThreadPoolExecutor, monitor: Monitor, stage: str, tasks: Sequence[Callable[[], Any]]
) -> list[Any]:
    monitor.report(stage, 0, len(tasks))
    futures = [pool.submit(task) for task in tasks]
    while pending := wait(futures, 0.1).not_done:
        monitor.report(stage, len(futures) - len(pending), len(futures))
    return [future.result() for future in futures]


def _thinned(sample: Sample, rng: np.random.Generator) -> Sample:
    if len(sample) <= SEARCH_ROWS:
        return sample
    picks = ((np.arange(SEARCH_ROWS) + 0.5) * (len(sample) / SEARCH_ROWS)).astype(np.int64)
    rows = rng.permutation(dealt(sample.target, rng)[picks])
    return sample.rows(rows, rows[:0])


def _refitted(
    point: Point, sample: Sample, trim: bool, late: Stopping, abandoned: Stopping
) -> Model | None:
    """Of the folds' models, the one that does best after refitting on all these rows."""
    finalists: list[tuple[Model, float, Surgeon]] = []
    for model in point.models:
        if abandoned():
            return None
        surgeon = Surgeon(model.design, sample)
        finalists.append((model, surgeon.objective(model)[0], surgeon))
        # Each surgeon holds a copy of the rows, so the others are let go at once.
        finalists = sorted(finalists, key=itemgetter(1))[: 1 if len(sample) > 3000 else 3]
    if abandoned():
        return None
    fits = [(*surgeon.refit(model, 12, late)[:2], surgeon) for model, _, surgeon in finalists]
    best, _, surgeon = min(fits, key=itemgetter(1))
    return surgeon.trimmed(best, late) if trim and not abandoned() else best
