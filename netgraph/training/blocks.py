"""A sweep's runs, divided into blocks that each share one kernel and go to one core or GPU."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.spec.settings import Train
from netgraph.training.monitor import Monitor
from netgraph.training.problem import Problem
from netgraph.training.recipe import Recipe, mode_of
from netgraph.training.runner import Runner, Trains, cpu_trainer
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


Sizing = Callable[[Setting, int], int]
"""The runs to put in a block, out of so many with a setting's kernel."""


def cpu_block_size(workers: int, setting: Setting, n_runs: int) -> int:
    # This also compiles the kernel, before any thread waits for it.
    lanes = cpu_trainer(setting.problem, setting.train, many=True).n_lanes
    # Several runs to a lane keep lanes full; several blocks to a worker keep workers busy.
    return lanes * min(-(-n_runs // (2 * workers * lanes)), max(32 // lanes, 8))


def blocks(
    settings: Sequence[Setting], seeds: NDArray[np.int64], done: NDArray[np.bool_], sizing: Sizing
) -> Iterator[Block]:
    """The runs that are not `done`. A run's result does not depend on the block it is in."""
    groups: dict[object, list[int]] = {}
    for index, (train, problem) in enumerate(settings):
        key = (problem, mode_of(train, problem), train.optimizer.kind, train.prune is None)
        groups.setdefault(key, []).append(index)
    for members in groups.values():
        first = settings[members[0]]
        runs = (np.array(members)[:, None] * len(seeds) + np.arange(len(seeds))).ravel()
        runs = runs[~done[runs]]
        if not len(runs):
            continue
        size = sizing(first, len(runs))
        for own in np.split(runs, range(size, len(runs), size)):
            which, seed = np.divmod(own, len(seeds))
            indices, starts = np.unique(which, return_index=True)
            parts = zip(indices, np.split(seeds[seed], starts[1:]), strict=True)
            yield Block(first.problem, own, [(settings[i].train, part) for i, part in parts])


def run_block(
    problem: Problem,
    shares: list[tuple[Train, NDArray[np.int64]]],
    monitor: Monitor | None = None,
    trainer: Trains | None = None,
) -> tuple[Outcomes, bool]:
    """The block's outcomes, and whether its runs all came to their own end."""
    monitor = monitor or Monitor()
    trainer = trainer or cpu_trainer(problem, shares[0][0], many=True)
    runner = Runner(problem, trainer, monitor, history=False)
    outcomes, _ = train_all(runner, [(Recipe(train, problem), seeds) for train, seeds in shares])
    return outcomes, not monitor.stopping
