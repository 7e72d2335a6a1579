"""The operations that kernels are written in, with their meaning for a single lane.

A *view* is an array of nodes or parameters, and indexing it gives a *tile* of
(units, rows, runs) numbers. Tiles broadcast as NumPy arrays do. With one lane a view is a plain
array and a tile is a NumPy number, and the CUDA simulator runs these bodies as they stand. In
compiled code `simd.lowering` replaces each with vector instructions, one lane wide on a GPU.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba.extending import register_jitable

from netgraph.activations import ACTIVATIONS

Tile: TypeAlias = Any
View: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Mark a plain function as part of the engine, to be compiled into its callers."""
    register_jitable(forceinline=True, **KERNEL_OPTIONS)(function)
    return function


# Arithmetic


def where(condition: Tile, then: Tile, otherwise: Tile) -> Tile:
    return then if condition else otherwise


def at_least(x: Tile, low: Tile) -> Tile:
    """The larger of the two. A NaN in `x` stays, so that divergence is seen."""
    return low if x < low else x


def at_most(x: Tile, high: Tile) -> Tile:
    return high if x > high else x


def widened(x: Tile) -> Tile:
    """In float64."""
    return np.float64(x)


def sqrt(x: Tile) -> Tile:
    return np.sqrt(x)


def exp(x: Tile) -> Tile:
    return np.exp(x)


def log(x: Tile) -> Tile:
    """The logarithm of a positive, finite number."""
    return np.log(x)


_MATHS = SimpleNamespace(
    exp=exp,
    tanh=np.tanh,
    sin=np.sin,
    cos=np.cos,
    relu=lambda z: at_least(z, 0),
    step=lambda z: z > 0,
)


def activate(code: int, z: Tile) -> Tile:
    """f(z) for the activation at this position in `ACTIVATIONS`."""
    return list(ACTIVATIONS.values())[code].value(_MATHS, z)


def slope(code: int, z: Tile, o: Tile) -> Tile:
    """f'(z), given o = f(z)."""
    return list(ACTIVATIONS.values())[code].slope(_MATHS, z, o)


# Across lanes


def anyone(condition: Tile) -> bool:
    return bool(condition)


def sum_units(x: Tile) -> Tile:
    return x


def sum_rows(x: Tile) -> Tile:
    return x


def max_rows(x: Tile) -> Tile:
    return x


def first_rows(view: View, count: int) -> Tile:
    """True in the first `count` rows of a tile of this view."""
    return count > 0


def row_before(x: Tile, previous: Tile) -> Tile:
    """For each row of `x`, the row before it. Before the first comes `previous`."""
    return previous


# Views


def narrow(view: View) -> View:
    """The same memory, indexed in tiles of `Layout.narrow` consecutive entries."""
    return view


def wide(view: View) -> View:
    return view


def flat(view: View) -> View:
    return view


def columns(view: View) -> View:
    return view


def after(view: View, count: int) -> View:
    """The view without its first `count` entries."""
    return view[count:]


def n_units(view: View) -> int:
    return 1


def n_rows(view: View) -> int:
    return 1


def n_runs(view: View) -> int:
    return 1


def peek(view: View, index: int, lane: int) -> Any:
    """One lane of one entry, as a plain number."""
    return view[index]


def poke(view: View, index: int, lane: int, number: Any) -> None:
    view[index] = number


def fetch(view: View, column: int, table: Any, width: int, order: Any, position: int) -> None:
    """Copy a tile of columns from a flat table to the view. Each lane's row is given by `order`."""
    view[column] = table[order[position] * width + column]
