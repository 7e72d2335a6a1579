"""Feeding a sweep's blocks to a pool, and collecting them as they finish."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.training.blocks import Setting, blocks
from netgraph.training.monitor import Monitor
from netgraph.training.pools import Pool
from netgraph.training.runs import SUMMARY, Outcomes
from netgraph.training.store import Store


class Harvest:
    """The outcomes so far, by run number. Only final numbers are kept, never histories."""

    def __init__(self, n_runs: int) -> None:
        self.done = np.zeros(n_runs, bool)
        self.summary: NDArray[Any] = np.zeros(n_runs, SUMMARY)
        self._blocks: list[Outcomes] = []
        self._places = np.zeros((n_runs, 2), np.int64)

    def add(self, runs: NDArray[np.int64], outcomes: Outcomes) -> None:
        self.done[runs], self.summary[runs] = True, outcomes.summary
        self._places[runs, 0], self._places[runs, 1] = len(self._blocks), np.arange(len(runs))
        self._blocks.append(outcomes)

    def outcome(self, run: int) -> Outcomes:
        block, row = self._places[run]
        return Outcomes(*(field[row : row + 1] for field in self._blocks[block]))


def run_sweep(
    settings: Sequence[Setting],
    seeds: NDArray[np.int64],
    pool: Pool,
    store: Store | None,
    monitor: Monitor,
) -> Harvest:
    """After Ctrl-C, the finished runs; or if there are none yet, those that were under way."""
    harvest, unfinished = Harvest(len(settings) * len(seeds)), []
    if store:
        store.claim()
        for block in store.saved():
            harvest.add(block["runs"], Outcomes(*(block[key] for key in Outcomes._fields)))
    waiting = iter(list(blocks(settings, seeds, harvest.done, pool.sizing)))
    running: dict[Any, NDArray[np.int64]] = {}
    with monitor.catching_ctrl_c():
        while True:
            room = 0 if monitor.stopping else 2 * pool.workers - len(running)
            running |= {pool.submit(block): block.runs for block in islice(waiting, room)}
            monitor.report("sweeping", harvest.done.sum(), len(harvest.done), pool.note())
            if not running or (monitor.stopping and not pool.local):
                break
            # The wait is timed, since Ctrl-C does not always end one that is not.
            for future in wait(running, 0.1, FIRST_COMPLETED).done:
                runs, (outcomes, whole) = running.pop(future), future.result()
                if not whole:
                    unfinished.append((runs, outcomes))
                    continue
                harvest.add(runs, outcomes)
                if store:
                    store.save(f"{runs[0]:09}", {"runs": runs, **outcomes._asdict()})
    for runs, outcomes in unfinished if not harvest.done.any() else ():
        harvest.add(runs, outcomes)
    return harvest
