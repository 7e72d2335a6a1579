"""Everything that a training kernel reads and writes."""

from typing import Any, NamedTuple

import numpy as np

from netgraph.engine.layout import MOST_ROWS
from netgraph.engine.primitives import View, after, kernel
from netgraph.engine.program import Program


class Mode(NamedTuple):
    """The settings that all lanes share, since they decide which instructions run."""

    n_train: int
    n_rows: int
    """The rows past `n_train` are for validation."""
    batch: int
    mean: bool = True
    shuffle: bool = False
    adam: bool = False
    momentum: bool = False
    gain: bool = False
    two_step: bool = False
    zeroing: bool = False
    penalty: bool = False
    shared: bool = False
    """Whether several threads sum each batch's directions."""
    gains_of_one: bool = False
    """Whether every job's gains are 1 and stay so. Only a shortcut makes use of that."""


KNOBS = ("rate", "momentum", "gain_rate", "gain_min", "gain_max", "threshold", "cut", "l1", "l2")
"""The fields of a job that the rules read as tiles. `stability` and Adam's warm-ups follow."""
RATE, MOMENTUM, GAIN_RATE, GAIN_MIN, GAIN_MAX, THRESHOLD, CUT, L1, L2 = range(len(KNOBS))
STABILITY, WARM_MEAN, WARM_SQUARE, N_KNOBS = range(len(KNOBS), len(KNOBS) + 4)

# Per-lane sums in float64, and the limits past which a lane has failed its test.
LOSS, SSE, WORST, MAX_LOSS, MAX_SSE, MAX_WORST, EPOCH_LOSS, HELD_LOSS, N_SCORES = range(9)

WAITING, SPENT, MET, STALLED, DIVERGED = range(5)

JOB = np.dtype(
    [
        ("knobs", "f8", len(KNOBS)),
        ("key", "u8"),  # Seeds the row order.
        ("max_epochs", "i8"),
        ("first_test", "i8"),  # The first epoch after which the limits are tested.
        ("max_loss", "f8"),
        ("max_sse", "f8"),
        ("max_error", "f8"),
        ("stability", "f8"),
        ("zero_after", "i8"),
        ("patience", "i8"),
        # Results.
        ("status", "i8"),
        ("epochs", "i8"),
        ("loss", "f8"),
        ("sse", "f8"),
        ("error", "f8"),
        ("held_loss", "f8"),
        ("best_epoch", "i8"),
    ],
    align=True,
)
LANE = np.dtype([("job", "i8"), ("random", "u8"), ("judged", "i8"), ("mark", "i8")], True)
CLOCK = np.dtype(
    [(name, "i8") for name in ("under_way", "cursor", "next_job", "busy", "logged")], True
)


class Jobs(NamedTuple):
    """Stretches of training, one to a row. A kernel overwrites each with its result."""

    records: Any
    numbers: Any
    """(jobs, parameters), in the circuit's order."""
    roles: Any


class Diary(NamedTuple):
    """Where a kernel notes its history. All are empty when none is wanted."""

    log: Any
    """Rows of job, summed training loss and validation loss, one for each epoch."""
    marks: Any
    """The epochs after which the `watched` parameters are noted in `trace`."""
    watched: Any
    trace: Any


class Nodes(NamedTuple):
    """Views with an entry for each node, and a lane for each row and run."""

    value: View
    total: View
    """A unit's sum, before its gain and activation."""
    blame: View
    """-dE/d(value)."""
    direct: View
    """-dE/d(gain * total), where a loss gives that directly."""
    delta: View


class Slots(NamedTuple):
    """Views with an entry for each parameter, and a lane for each run."""

    weights: View
    direction: View
    velocity: View
    square: View
    tested: View
    """The weights with the small ones cut."""
    begun: View
    safe: View
    """The weights at the start of the last epoch whose loss was finite."""
    unrest: View
    """At each gain's slot, its unit's rate of change summed over the batch."""
    previous: View
    limit: View
    """At each gain's slot, the threshold over that gain: smaller weights are zeroed."""
    knobs: View
    role: View
    """In bytes, since it is read with every weight."""


N_NODE_VIEWS = len(Nodes._fields)
N_SLOT_VIEWS = len(Slots._fields) - 2


@kernel
def is_plain(mode: Mode) -> bool:
    """Whether a step is SGD's, with no penalty and no second pass."""
    return not (mode.adam or mode.penalty or mode.two_step)


@kernel
def order_pitch(mode: Mode) -> int:
    """Room for a run's shuffled rows and a tile more. An odd size spreads runs over the cache."""
    return (mode.n_train + MOST_ROWS) | 17 if mode.shuffle else 1


@kernel
def nodes_in(memory: View, program: Program) -> Nodes:
    n = program.n_nodes
    return Nodes(
        memory, after(memory, n), after(memory, 2 * n), after(memory, 3 * n), after(memory, 4 * n)
    )


@kernel
def slots_in(memory: View, roles: View, program: Program) -> Slots:
    n = program.n_slots
    return Slots(
        memory,
        after(memory, n),
        after(memory, 2 * n),
        after(memory, 3 * n),
        after(memory, 4 * n),
        after(memory, 5 * n),
        after(memory, 6 * n),
        after(memory, 7 * n),
        after(memory, 8 * n),
        after(memory, 9 * n),
        after(memory, 10 * n),
        roles,
    )
