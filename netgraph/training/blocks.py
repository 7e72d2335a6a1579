"""A sweep's runs, divided into blocks that each share one kernel and go to one core."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.spec.settings import Train
from netgraph.training.monitor import Monitor
from netgraph.training.problem import Problem
from netgraph.training.recipe import Recipe, mode_of
from netgraph.training.runner import Runner, cpu_trainer
from netgraph.training.runs import Outcomes, train_all


class Setting(NamedTuple):
    """One point of the grid. Its runs are numbered `index * len(seeds) + position of seed`."""

    train: Train
    problem: Problem


class Block(NamedTuple):
    problem: Problem
    runs: NDArray[np.int64]
    shares: list[tuple[Train, NDArray[np.int64]]]
    """The settings of those runs, each with its seeds."""


def blocks(
    settings: Sequence[Setting], seeds: NDArray[np.int64], done: NDArray[np.bool_], workers: int
) -> Iterator[Block]:
    """The runs that are not `done`. A run's result does not depend on the block it is in."""
    groups: dict[object, list[int]] = {}
    for index, (train, problem) in enumerate(settings):
        key = (problem, mode_of(train, problem), train.optimizer.kind, train.prune is None)
        groups.setdefault(key, []).append(index)
    for members in groups.values():
        train, problem = settings[members[0]]
        runs = (np.array(members)[:, None] * len(seeds) + np.arange(len(seeds))).ravel()
        runs = runs[~done[runs]]
        if not len(runs):
            continue
        # This also compiles the kernel, before any thread waits for it.
        lanes = cpu_trainer(problem, train, many=True).n_lanes
        # Several runs to a lane keep lanes full; several blocks to a worker keep workers busy.
        size = lanes * min(-(-len(runs) // (2 * workers * lanes)), max(32 // lanes, 8))
        for own in np.split(runs, range(size, len(runs), size)):
            which, seed = np.divmod(own, len(seeds))
            shares = [(settings[i].train, seeds[seed[which == i]]) for i in np.unique(which)]
            yield Block(problem, own, shares)


def run_block(
    problem: Problem, shares: list[tuple[Train, NDArray[np.int64]]], monitor: Monitor | None = None
) -> tuple[Outcomes, bool]:
    """The block's outcomes, and whether its runs all came to their own end."""
    monitor = monitor or Monitor()
    runner = Runner(problem, cpu_trainer(problem, shares[0][0], many=True), monitor, history=False)
    outcomes, _ = train_all(runner, [(Recipe(train, problem), seeds) for train, seeds in shares])
    return outcomes, not monitor.stopping
