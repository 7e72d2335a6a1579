"""The memory that a kernel on this processor works in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.layout import Layout
from netgraph.engine.program import Program
from netgraph.engine.state import N_KNOBS, N_NODE_VIEWS, N_SCORES, N_SLOT_VIEWS


def aligned_zeros(count: int, dtype: Any) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no tile straddles two."""
    spare = np.zeros(count + 64, dtype)
    skip = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skip : skip + count]


def workspace(program: Program, layout: Layout, dtype: Any) -> tuple[NDArray[Any], ...]:
    """The memory behind a kernel's nodes, slots, roles and scores."""
    return (
        aligned_zeros(N_NODE_VIEWS * program.n_nodes * layout.rows * layout.runs, dtype),
        aligned_zeros((N_SLOT_VIEWS * program.n_slots + N_KNOBS) * layout.runs, dtype),
        aligned_zeros(program.n_slots * layout.runs, np.uint8),
        aligned_zeros(N_SCORES * layout.runs, np.float64),
    )
