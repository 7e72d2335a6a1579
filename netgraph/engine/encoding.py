"""From a table's raw values to the numbers at the network's nodes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.compiler import compiled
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


def encode_table(parts: Sequence[tuple[NDArray[Any], NDArray[Any]]], dtype: Any) -> NDArray[Any]:
    """Put (raw values, recipes) side by side in the flat table that kernels read.

    It ends in some slack, since a kernel fetches a whole tile of columns at a time.
    """
    width, first = sum(len(recipes) for _, recipes in parts), 0
    table = np.zeros(len(parts[0][0]) * width + 16, dtype)
    for raw, recipes in parts:
        arguments = (raw, recipes, table, first, width)
        compiled(_entry, "", *arguments)(*arguments)
        first += len(recipes)
    return table
