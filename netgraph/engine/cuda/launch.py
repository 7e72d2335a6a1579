"""The kernel that a GPU is given. This imports CUDA, so call `card.api` first."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from numba import config, cuda

from netgraph.engine.compiler import cached
from netgraph.engine.cuda.card import GROUP
from netgraph.engine.cuda.thread import Task, train_thread


@cache
def training_kernel(dtype: Any) -> Any:
    """It is compiled at its first launch, unless it is on disk from an earlier process."""

    def train(task: Task, budget: int, fresh: bool, stop: bool) -> None:
        train_thread(cuda.grid(1), task, budget, fresh, stop)

    def simulate(*arguments: Any) -> None:
        with np.errstate(all="ignore"):  # NumPy warns of overflows that a GPU makes in silence.
            train(*arguments)

    return cuda.jit(simulate) if config.ENABLE_CUDASIM else cached(cuda.jit, train, dtype)


def launch(task: Task, budget: int, fresh: bool, stop: bool) -> int:
    """Run `train_thread` for each job, and wait. Returns the pulse, or -1 if all jobs are done."""
    groups = -(-len(task.jobs.records) // GROUP)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # Few runs are the user's choice.
        grid = training_kernel(task.table.dtype)[groups, GROUP]
    task.pulse.copy_to_device(np.full(1, -1, np.int64))
    grid(task, budget, fresh, stop)
    return int(task.pulse.copy_to_host()[0])
