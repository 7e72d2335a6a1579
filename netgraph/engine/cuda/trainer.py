"""Running jobs through the training loop on a GPU, one to a thread."""

import time
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.cuda import card
from netgraph.engine.cuda.thread import WARP, Room, Task, room_shapes
from netgraph.engine.program import Program
from netgraph.engine.state import JOB, Diary, Jobs, Mode
from netgraph.engine.trainer import Tick, next_budget
from netgraph.errors import DeviceError

_MEMORY_SHARE = 0.8
"""Of the free memory. The driver needs some for the kernel, and rounds allocations up."""


class CudaTrainer:
    """The card's threads, for one program and table. It keeps no history."""

    def __init__(self, program: Program, mode: Mode, table: NDArray[Any]) -> None:
        self.program, self.mode, self.table = program, mode, table
        self.epoch = 0
        """The epoch that the jobs under way have reached."""
        threads, free = card.capacity()
        shapes = room_shapes(program, mode, table.dtype, 1)
        warp_bytes = sum(prod(shape) * np.dtype(dtype).itemsize for shape, dtype in shapes)
        warp_bytes += WARP * (JOB.itemsize + len(program.slots) * (table.itemsize + 1))
        shared_bytes = table.nbytes + sum(getattr(part, "nbytes", 0) for part in program)
        warps = min(threads / WARP, (free * _MEMORY_SHARE - shared_bytes) / warp_bytes)
        if warps < 1:
            needed = (shared_bytes + warp_bytes) / _MEMORY_SHARE
            raise DeviceError(
                f"This network and table need {needed / 1e6:,.1f} MB on the GPU, which has "
                f'{free / 1e6:,.1f} MB free. Free some of its memory, or use the device "cpu".'
            )
        self.n_lanes = int(warps) * WARP

    def run(self, jobs: Jobs, diary: Diary, tick: Tick) -> None:
        """Train the jobs in place, as many at a time as fit, calling `tick` after each slice."""
        stop = False
        for first in range(0, len(jobs.records), self.n_lanes):
            own = Jobs(*(field[first : first + self.n_lanes] for field in jobs))
            stop = self._run_together(own, diary, tick, stop)

    def _run_together(self, jobs: Jobs, diary: Diary, tick: Tick, stop: bool) -> bool:
        from netgraph.engine.cuda.launch import launch

        task = self._sent(jobs)
        budget, fresh, epoch = 1, True, 0
        while epoch >= 0:
            started = time.perf_counter()
            epoch, fresh = launch(task, budget, fresh, stop), False
            budget = next_budget(budget, time.perf_counter() - started)
            self.epoch = max(epoch, 0)
            stop = stop or tick(diary.log[:0])
        task.jobs.records.copy_to_host(jobs.records)
        task.jobs.numbers.copy_to_host(jobs.numbers)
        return stop

    def _sent(self, jobs: Jobs) -> Task:
        cuda, warps = card.api(), -(-len(jobs.records) // WARP)
        program = (cuda.to_device(p) if isinstance(p, np.ndarray) else p for p in self.program)
        shapes = room_shapes(self.program, self.mode, self.table.dtype, warps)
        return Task(
            Program._make(program),
            self.mode,
            cuda.to_device(self.table),
            Jobs(*map(cuda.to_device, jobs)),
            Room(*(cuda.device_array(shape, dtype) for shape, dtype in shapes)),
            cuda.device_array(1, np.int64),
        )
