"""Checkpoints for one long run.

A run is a fixed sequence of calls to its trainer. Resuming makes the same calls again: those that
had finished are answered from disk, and the one that had not carries on from its saved lanes.
"""

import time
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.state import Diary, Jobs
from netgraph.engine.trainer import Tick, Trainer
from netgraph.training.runner import Trains
from netgraph.training.store import Store

SECONDS = 5.0
"""Between checkpoints, unless writing one takes over a twentieth of that."""


class Checkpointed:
    """A trainer that saves its work now and then, and when it is stopped."""

    def __init__(self, trainer: Trains, store: Store) -> None:
        self.n_lanes = trainer.n_lanes
        self._trainer, self._store = trainer, store
        self._earlier: dict[int, dict[str, NDArray[Any]]] = defaultdict(dict)
        for arrays in store.saved():
            for key, array in arrays.items():
                call, _, name = key.partition(" ")
                self._earlier[int(call)][name] = array
        self._unsaved: dict[str, NDArray[Any]] = {}
        self._calls, self._stopped = 0, False
        self._due = time.monotonic() + SECONDS

    def run(self, jobs: Jobs, diary: Diary, tick: Tick) -> None:
        call, self._calls = self._calls, self._calls + 1
        earlier, trainer = self._earlier.pop(call, {}), self._trainer
        arrays = jobs._asdict() | {"trace": diary.trace}
        # SciPy's optimizers keep their state to themselves, so their unfinished call starts over.
        lanes = trainer.state if isinstance(trainer, Trainer) else {}
        logs = [diary.log[:0]]

        def record(prefix: str, more: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
            own = arrays | more | {"log": np.concatenate(logs)}
            return {f"{call} {prefix}{name}": array.copy() for name, array in own.items()}

        def saving(log: NDArray[np.float64]) -> bool:
            logs.append(log.copy())
            stop, began = tick(log), time.monotonic()
            if not self._stopped and (stop or began > self._due):
                if self._unsaved:
                    self._store.save(f"{call:09}", self._unsaved)
                self._store.save("current", record("~", lanes) if lanes else {})
                self._unsaved, self._stopped = {}, stop
                self._due = time.monotonic() + max(SECONDS, 20 * (time.monotonic() - began))
            return stop

        def restore(prefix: str, more: dict[str, NDArray[Any]]) -> bool:
            """Lanes from a processor with other registers do not fit, and are not used."""
            own = {prefix + name: array for name, array in (arrays | more).items()}
            if any(key not in earlier or earlier[key].shape != own[key].shape for key in own):
                return False
            for key, array in own.items():
                array[...] = earlier[key]
            logs.append(earlier[prefix + "log"])
            tick(logs[-1])
            return True

        if restore("", {}):
            return
        if isinstance(trainer, Trainer) and restore("~", lanes):
            trainer.carry_on(jobs, diary, saving)
        else:
            trainer.run(jobs, diary, saving)
        if not self._stopped:
            self._unsaved |= record("", {})
