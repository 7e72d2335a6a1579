"""One run whose batches are so large that several threads can share each."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.gradient import Probe
from netgraph.engine.layout import Layout
from netgraph.engine.program import Program, round_up
from netgraph.engine.state import EPOCH_LOSS, Diary, Jobs, Mode, slots_in
from netgraph.engine.trainer import Tick, Trainer

_SHARD_WORK = 2**22
"""Rows times parameters: about the least that is worth waking a thread for."""
_SHARD_ROWS, _MOST_SHARDS, _MOST_SLOTS = 256, 8, 2**23


def n_shards(program: Program, mode: Mode) -> int:
    """It does not depend on the cores there are, so neither do the sums and their rounding."""
    if mode.two_step or (mode.zeroing and mode.momentum):  # These need the rows in sequence.
        return 1
    work = mode.batch * program.n_slots // _SHARD_WORK
    most = min(work, mode.batch // _SHARD_ROWS, _MOST_SLOTS // program.n_slots, _MOST_SHARDS)
    return 1 << max(most, 1).bit_length() - 1


class SharedTrainer(Trainer):
    def __init__(
        self, program: Program, layout: Layout, mode: Mode, table: NDArray[Any], threads: int
    ) -> None:
        super().__init__(program, layout, mode._replace(shared=True), table)
        count = n_shards(program, mode)
        threads = min(threads, count)
        self._probes = [Probe(program, layout, mode, table, self._order) for _ in range(threads)]
        self._slots = slots_in(self._memory[1], self._memory[2], program)
        self._losses = np.zeros(count)
        self._sums = np.zeros((1 + mode.zeroing, count, program.n_slots), table.dtype)
        """Each shard's directions and unrest, to be added in a fixed order."""

    def carry_on(self, jobs: Jobs, diary: Diary, tick: Tick) -> None:
        with ThreadPoolExecutor(len(self._probes)) as self._pool:
            super().carry_on(jobs, diary, tick)

    def _advance(self, jobs: Jobs, diary: Diary, stop: bool) -> int:
        if self._clock["under_way"]:
            begin = self._clock["cursor"].item()
            self._gather(begin, min(begin + self.mode.batch, self.mode.n_train))
        super()._advance(jobs, diary, stop)
        return 1  # The kernel returns for each batch, so the budget of rows needs no tuning.

    def _gather(self, begin: int, end: int) -> None:
        size, rows, names = self.program.n_slots, self.layout.rows, ("direction", "unrest")
        step = round_up(-(-(end - begin) // len(self._losses)), rows)
        firsts = range(begin, end, step)
        shards, threads = list(enumerate(firsts)), len(self._probes)

        def work(thread: int) -> None:
            probe = self._probes[thread]
            probe.slots.weights[:size] = self._slots.weights[:size]
            for shard, first in shards[thread::threads]:
                probe.gather(first, min(first + step, end))
                self._losses[shard] = probe.scores[EPOCH_LOSS]
                for sums, name in zip(self._sums, names, strict=False):
                    sums[shard] = getattr(probe.slots, name)[:size]

        helpers = [self._pool.submit(work, thread) for thread in range(1, threads)]
        work(0)
        for helper in helpers:
            helper.result()
        with np.errstate(all="ignore"):
            self._memory[3][EPOCH_LOSS] += self._losses[: len(firsts)].sum()
            for sums, name in zip(self._sums, names, strict=False):
                sums[: len(firsts)].sum(axis=0, out=getattr(self._slots, name)[:size])
