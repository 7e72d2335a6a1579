"""Running jobs through the compiled training loop on this processor."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.compiler import compiled
from netgraph.engine.epochs import advance
from netgraph.engine.layout import Layout
from netgraph.engine.program import Program
from netgraph.engine.shortcut import NO_SHORTCUT, shortcut_for
from netgraph.engine.simd.denormals import flush_denormals, restore_denormals
from netgraph.engine.simd.types import name_of, view_of
from netgraph.engine.state import (
    CLOCK,
    CUT,
    JOB,
    LANE,
    Diary,
    Jobs,
    Mode,
    nodes_in,
    order_pitch,
    slots_in,
)
from netgraph.engine.workspace import workspace

SLICE = 0.05
"""Seconds between returns to Python, where Ctrl-C and progress are seen to."""
_FIRST_SLICE = 5 * 10**7
"""A cautious guess at the rows times entries that fit in one, until it has been measured."""
NO_DIARY = Diary(
    np.zeros((0, 3)), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 0, 0))
)

Tick = Callable[[NDArray[np.float64]], bool]
"""Gets the new rows of the diary's log, and answers whether to stop."""


def next_budget(budget: int, elapsed: float) -> int:
    """The rows that should fill a slice, given the seconds that `budget` rows took."""
    return int(budget * min(SLICE / (elapsed + 1e-9), 4)) + 1


def _entry(layout: str) -> Callable[..., int]:
    def train(
        program: Program,
        mode: Mode,
        table: Any,
        jobs: Jobs,
        diary: Diary,
        nodes: Any,
        slots: Any,
        roles: Any,
        scores: Any,
        order: Any,
        lanes: Any,
        clock: Any,
        budget: int,
        stop: bool,
        shortcut: int,
    ) -> int:
        before = flush_denormals()
        unused = advance(
            program,
            mode,
            table,
            jobs,
            diary,
            nodes_in(view_of(nodes, layout, True), program),
            slots_in(view_of(slots, layout, False), view_of(roles, layout, False), program),
            view_of(scores, layout, False),
            order,
            lanes,
            clock[0],
            budget,
            stop,
            shortcut,
        )
        restore_denormals(before)
        return unused

    return train


class Trainer:
    """One thread's lanes, for one program and table."""

    def __init__(self, program: Program, layout: Layout, mode: Mode, table: NDArray[Any]) -> None:
        self.program, self.layout, self.mode, self.table = program, layout, mode, table
        self.n_lanes = layout.runs
        self._memory = workspace(program, layout, table.dtype)
        self._order = np.zeros(order_pitch(mode) * layout.runs, np.uint32)
        self._lanes, self._clock = np.zeros(layout.runs, LANE), np.zeros(1, CLOCK)
        self._budget = max(_FIRST_SLICE // ((program.n_slots + program.n_nodes) * layout.runs), 1)
        self._running, self._shortcut = mode, NO_SHORTCUT
        none = Jobs(np.zeros(0, JOB), np.zeros((0, 0), table.dtype), np.zeros((0, 0), np.uint8))
        self._kernel = compiled(_entry, name_of(layout), *self._arguments(none, NO_DIARY, False))

    def _mode_for(self, jobs: Jobs) -> Mode:
        """Less whatever these jobs turn out not to need. Repairs, for one, zero nothing."""
        mode, records = self.mode, jobs.records
        zeroes = bool(records["stability"].any() or records["knobs"][:, CUT].any())
        ones = bool((jobs.numbers[:, self.program.is_gain] == 1).all())
        return mode._replace(zeroing=mode.zeroing and zeroes, gains_of_one=ones and not mode.gain)

    def _arguments(self, jobs: Jobs, diary: Diary, stop: bool) -> tuple[Any, ...]:
        state = (*self._memory, self._order, self._lanes, self._clock)
        pace = (self._budget, stop, self._shortcut.address)
        return (self.program, self._running, self.table, jobs, diary, *state, *pace)

    def _advance(self, jobs: Jobs, diary: Diary, stop: bool) -> int:
        return int(self._kernel(*self._arguments(jobs, diary, stop)))

    def run(self, jobs: Jobs, diary: Diary, tick: Tick) -> None:
        """Train the jobs in place, calling `tick` after each slice of time."""
        self._lanes["job"] = -1
        self._clock[:] = 0
        self.carry_on(jobs, diary, tick)

    @property
    def state(self) -> dict[str, NDArray[Any]]:
        """The arrays that, with the jobs, say all there is to say between two slices."""
        _, slots, roles, scores = self._memory
        lanes = {"order": self._order, "lanes": self._lanes, "clock": self._clock}
        return {"slots": slots, "lane roles": roles, "scores": scores} | lanes

    def carry_on(self, jobs: Jobs, diary: Diary, tick: Tick) -> None:
        """`run`, from wherever `state` stands."""
        self._running = mode = self._mode_for(jobs)
        self._shortcut = shortcut_for(self.program, self.layout, mode, self.table.itemsize)
        busy, stop = len(jobs.records), False
        while busy:
            started = time.perf_counter()
            unused = self._advance(jobs, diary, stop)
            elapsed = time.perf_counter() - started
            (*_, busy, logged), self._clock["logged"] = self._clock.item(), 0
            if unused <= 0:
                self._budget = next_budget(self._budget, elapsed)
            stop = tick(diary.log[:logged]) or stop
            if not stop:
                self._shortcut.spend(elapsed)
