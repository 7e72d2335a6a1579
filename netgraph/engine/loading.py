"""Copying a tile of rows from the table to the first nodes."""

from typing import Any

from netgraph.engine.primitives import (
    View,
    columns,
    fetch,
    fetch_in_turn,
    kernel,
    n_rows,
    n_units,
    prefetch,
)
from netgraph.engine.state import Mode, order_pitch

_LINE = 16
"""Cells in a cache line, in float32."""
_CACHED = 2**18
"""Cells of a table that stay in the cache from one epoch to the next."""


@kernel
def load_rows(value: View, table: Any, width: int, position: int) -> None:
    for column in range(0, width, n_units(columns(value))):
        load_columns(value, column, table, width, position)


@kernel
def load_columns(value: View, column: int, table: Any, width: int, position: int) -> None:
    fetch_in_turn(columns(value), column, table, width, position)
    # The processor does not foresee reads down the columns, so it is told of the next rows.
    rows = n_rows(value)
    for cell in range(0, n_units(columns(value)) * rows if rows > 1 else 0, _LINE):
        prefetch(value, table, (position + rows) * width + column * rows + cell)


@kernel
def load_shuffled(value: View, table: Any, width: int, mode: Mode, order: Any, first: int) -> None:
    rows = n_rows(value)
    for column in range(0, width, n_units(columns(value))):
        fetch(columns(value), column, table, width, order, first, order_pitch(mode))
    if rows > 1 and mode.n_train * width > _CACHED:
        for place in range(first + rows, min(first + 2 * rows, mode.n_train)):
            for cell in range(0, width + _LINE - 1, _LINE):
                prefetch(value, table, order[place] * width + min(cell, width - 1))
