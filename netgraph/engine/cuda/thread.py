"""One thread of a GPU: the engine's own training loop, on one job and one column of memory."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from netgraph.engine.epochs import advance
from netgraph.engine.layout import SCALAR
from netgraph.engine.primitives import View, kernel
from netgraph.engine.program import Program
from netgraph.engine.simd.types import name_of, view_of
from netgraph.engine.state import (
    CLOCK,
    LANE,
    N_KNOBS,
    N_NODE_VIEWS,
    N_SCORES,
    N_SLOT_VIEWS,
    Diary,
    Jobs,
    Mode,
    nodes_in,
    order_pitch,
    slots_in,
)

WARP = SCALAR.pitch
_LAYOUT = name_of(SCALAR)


class Room(NamedTuple):
    """The threads' memory. Each array is (warps, entries, threads of a warp) or (threads, ...)."""

    nodes: Any
    slots: Any
    roles: Any
    scores: Any
    order: Any
    lanes: Any
    clocks: Any


class Task(NamedTuple):
    """All that the threads work on, with its arrays on the card. Thread `i` has job `i`."""

    program: Program
    mode: Mode
    table: Any
    jobs: Jobs
    room: Room
    pulse: Any
    """One number: the epoch of some job that is still under way."""


def room_shapes(program: Program, mode: Mode, dtype: Any, warps: int) -> Room:
    """The shape and dtype of each array."""
    return Room(
        nodes=((warps, N_NODE_VIEWS * program.n_nodes, WARP), dtype),
        slots=((warps, N_SLOT_VIEWS * program.n_slots + N_KNOBS, WARP), dtype),
        roles=((warps, program.n_slots, WARP), np.uint8),
        scores=((warps, N_SCORES, WARP), np.float64),
        order=((warps * WARP, order_pitch(mode)), np.uint32),
        lanes=((warps * WARP, 1), LANE),
        clocks=((warps * WARP,), CLOCK),
    )


def _own(memory: Any, thread: int) -> View:
    """The thread's column. The simulator runs this body, and the compiler takes the one below."""
    return memory[thread // WARP, :, thread % WARP]


@overload(_own, strict=False)  # type: ignore[untyped-decorator]
def _own_compiled(*_: Any) -> Any:
    # A view of tiles, since numba would turn a plain float32 into a float64 at each constant.
    return lambda memory, thread: view_of(memory[thread // WARP, :, thread % WARP], _LAYOUT, False)


@kernel
def _clear(memory: Any, thread: int) -> None:
    for entry in range(memory.shape[1]):
        memory[thread // WARP, entry, thread % WARP] = 0


@kernel
def train_thread(thread: int, task: Task, budget: int, fresh: bool, stop: bool) -> None:
    """Train the thread's job on about `budget` rows. If it is not done, write the pulse.

    `fresh` starts the job in memory that may hold anything. `stop` hands it back as it stands.
    """
    program, mode, table, jobs, room, pulse = task
    if thread >= len(jobs.records):
        return
    job, lanes, clock = jobs.records[thread], room.lanes[thread], room.clocks[thread]
    if fresh:
        _clear(room.nodes, thread)
        _clear(room.slots, thread)
        _clear(room.roles, thread)
        _clear(room.scores, thread)
        lanes[0]["job"] = -1
        clock["under_way"] = clock["next_job"] = clock["busy"] = 0
    elif clock["busy"] == 0:
        return
    nodes = nodes_in(_own(room.nodes, thread), program)
    slots = slots_in(_own(room.slots, thread), _own(room.roles, thread), program)
    own = slice(thread, thread + 1)
    mine = Jobs(jobs.records[own], jobs.numbers[own], jobs.roles[own])
    diary = Diary(room.scores[0, :0], pulse[:0], pulse[:0], room.scores[:0])  # Empty: no history.
    scores, order = _own(room.scores, thread), room.order[thread]
    advance(
        program,
        mode,
        table,
        mine,
        diary,
        nodes,
        slots,
        scores,
        order,
        lanes,
        clock,
        budget,
        stop,
        None,
    )
    if clock["busy"]:
        pulse[0] = job["epochs"]  # Threads race to write this, and any winner will do.
