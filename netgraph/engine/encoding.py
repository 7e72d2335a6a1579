"""From a table's raw values to the numbers at the network's nodes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.compiler import compiled
from netgraph.engine.layout import MOST_COLUMNS, MOST_ROWS
from netgraph.engine.primitives import Tile, kernel, where
from netgraph.spec.columns import Input, Output

RECIPE = np.dtype(
    [("column", "u4"), ("level", "i4"), ("center", "f8"), ("factor", "f8"), ("fill", "f8")], True
)
"""How one node is made from a raw column. A `level` under 0 means a number."""


def input_recipes(inputs: Sequence[Input], nodes: Sequence[str]) -> NDArray[Any]:
    recipes = {}
    for position, column in enumerate(inputs):
        fill = math.nan if column.fill is None else column.fill
        for level, node in enumerate(column.nodes, 0 if column.levels else -1):
            recipes[node] = (position, level, column.center or 0, 1 / (column.scale or 1), fill)
    return np.array([recipes[node] for node in nodes], RECIPE)


def target_recipes(outputs: Sequence[Output]) -> NDArray[Any]:
    """A class stays its index."""
    recipes = [(i, -1, c.center or 0, 1 / (c.scale or 1), math.nan) for i, c in enumerate(outputs)]
    return np.array(recipes, RECIPE)


@kernel
def encoded(raw: Tile, recipe: Any) -> Tile:
    """`raw` is float64, so that a large centre does not eat a float32 network's digits."""
    if recipe["level"] >= 0:
        return where(raw == recipe["level"], raw * 0 + 1, 0.0)
    return (where(raw == raw, raw, recipe["fill"]) - recipe["center"]) * recipe["factor"]


def _entry(_: str) -> Callable[..., None]:
    def encode(raw: Any, recipes: Any, table: Any, first: int, width: int) -> None:
        for row in range(len(raw)):
            for i in range(len(recipes)):
                cell = np.float64(raw[row, recipes[i]["column"]])
                table[row * width + first + i] = encoded(cell, recipes[i])

    return encode


class Table(NamedTuple):
    flat: NDArray[Any]
    """What kernels read. It ends in some slack, since they fetch whole tiles."""
    rows: NDArray[Any]
    """The same memory, by row and column."""


def blank_table(n_rows: int, width: int, dtype: Any) -> Table:
    flat = np.zeros((n_rows + MOST_ROWS) * width + MOST_COLUMNS, dtype)
    return Table(flat, flat[: n_rows * width].reshape(n_rows, width))


def encode_table(parts: Sequence[tuple[NDArray[Any], NDArray[Any]]], dtype: Any) -> Table:
    """Put (raw values, recipes) side by side."""
    width, first = sum(len(recipes) for _, recipes in parts), 0
    table = blank_table(len(parts[0][0]), width, dtype)
    for raw, recipes in parts:
        arguments = (raw, recipes, table.flat, first, width)
        compiled(_entry, "", *arguments)(*arguments)
        first += len(recipes)
    return table
