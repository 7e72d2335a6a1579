"""The operations that kernels are written in, with their meaning for a single lane.

A *view* is an array of nodes or parameters, and indexing it gives a *tile* of
(units, rows, runs) numbers. Tiles broadcast as NumPy arrays do. With one lane a view is a plain
array and a tile is a NumPy number, and the CUDA simulator runs these bodies as they stand. In
compiled code `simd.lowering` replaces each with vector instructions, one lane wide on a GPU.
`simd.tracing` gets those instructions by calling the primitives on staged tiles.
"""

from collections.abc import Callable, Iterable
from functools import wraps
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba.extending import register_jitable

from netgraph.activations import ACTIVATIONS

Tile: TypeAlias = Any
View: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class Staged:
    """A tile or view that stands for code still being generated."""


EMITTERS: dict[Callable[..., Any], Callable[..., Any]] = {}
"""What each primitive does with staged arguments."""


def kernel(function: Function) -> Function:
    """Mark a plain function as part of the engine, to be compiled into its callers."""
    register_jitable(forceinline=True, **KERNEL_OPTIONS)(function)
    return function


def _primitive(plain: Function) -> Function:
    @wraps(plain)
    def primitive(*arguments: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, Staged):
                return EMITTERS[primitive](*arguments)
        return plain(*arguments)

    return cast(Function, primitive)


# Arithmetic


@_primitive
def fma(a: Tile, b: Tile, c: Tile) -> Tile:
    """a * b + c, rounded once. Nothing else is fused, so that a compiler has no say in a result."""
    return a * b + c


@_primitive
def where(condition: Tile, then: Tile, otherwise: Tile) -> Tile:
    return then if condition else otherwise


@_primitive
def at_least(x: Tile, low: Tile) -> Tile:
    """The larger of the two. A NaN in `x` stays, so that divergence is seen."""
    return low if x < low else x


@_primitive
def at_most(x: Tile, high: Tile) -> Tile:
    return high if x > high else x


@_primitive
def widened(x: Tile) -> Tile:
    """In float64."""
    return np.float64(x)


@_primitive
def sqrt(x: Tile) -> Tile:
    return np.sqrt(x)


@_primitive
def exp(x: Tile) -> Tile:
    return np.exp(x)


@_primitive
def log(x: Tile) -> Tile:
    """The logarithm of a positive, finite number."""
    return np.log(x)


_MATHS = SimpleNamespace(
    exp=np.exp,
    tanh=np.tanh,
    sin=np.sin,
    cos=np.cos,
    relu=lambda z: at_least(z, 0),
    step=lambda z: z > 0,
)


@_primitive
def activate(code: int, z: Tile) -> Tile:
    """f(z) for the activation at this position in `ACTIVATIONS`."""
    return list(ACTIVATIONS.values())[code].value(_MATHS, z)


@_primitive
def slope(code: int, z: Tile, o: Tile) -> Tile:
    """f'(z), given o = f(z)."""
    return list(ACTIVATIONS.values())[code].slope(_MATHS, z, o)


# Across lanes


@_primitive
def anyone(condition: Tile) -> bool:
    return bool(condition)


@_primitive
def sum_for(view: View, x: Tile) -> Tile:
    """`x`, summed over the axes that this view's tiles lack."""
    return x


@_primitive
def add_products(c: Tile, a: Tile, b: Tile) -> Tile:
    """c + a * b, with the products summed over the axes that `c` lacks."""
    return c + a * b


@_primitive
def max_rows(x: Tile) -> Tile:
    return x


@_primitive
def first_rows(view: View, count: int) -> Tile:
    """True in the first `count` rows of a tile of this view."""
    return count > 0


@_primitive
def row_before(x: Tile, previous: Tile) -> Tile:
    """For each row of `x`, the row before it. Before the first comes `previous`."""
    return previous


# Views


@_primitive
def narrow(view: View) -> View:
    """The same memory, indexed in tiles of `Layout.narrow` consecutive entries."""
    return view


@_primitive
def wide(view: View) -> View:
    return view


@_primitive
def terms(view: View) -> View:
    return view


@_primitive
def flat(view: View) -> View:
    return view


@_primitive
def columns(view: View) -> View:
    return view


@_primitive
def like(model: View, view: View) -> View:
    """The view in tiles of as many entries as the model's."""
    return view


@_primitive
def one_row(view: View) -> View:
    """A plain view itself, for code that runs only on tiles of one row but must compile for all."""
    return view


@_primitive
def after(view: View, count: int) -> View:
    """The view without its first `count` entries."""
    return view[count:]


@_primitive
def n_units(view: View) -> int:
    return 1


@_primitive
def n_rows(view: View) -> int:
    return 1


@_primitive
def n_runs(view: View) -> int:
    return 1


@_primitive
def n_chained(view: View) -> int:
    return 2**32


@_primitive
def peek(view: View, index: int, lane: int) -> Any:
    """One lane of one entry, as a plain number."""
    return view[index]


@_primitive
def poke(view: View, index: int, lane: int, number: Any) -> None:
    view[index] = number


@_primitive
def take(view: View, nodes: Any, first: int, k: int) -> Tile:
    """The k-th tile that is listed in `nodes[first:]`. It has an entry for each narrow piece."""
    return view[nodes[first + k]]


@_primitive
def put(view: View, nodes: Any, first: int, k: int, x: Tile) -> None:
    """Store a tile where `take` finds it."""
    view[nodes[first + k]] = x


@_primitive
def fetch(
    view: View, column: int, table: Any, width: int, order: Any, first: int, pitch: int
) -> None:
    """Copy a tile of columns from a flat table. The runs' lists of rows are `pitch` apart."""
    view[column] = table[order[first] * width + column]


@_primitive
def fetch_in_turn(view: View, column: int, table: Any, width: int, position: int) -> None:
    """`fetch`, with the rows as they stand."""
    view[column] = table[position * width + column]


@_primitive
def prefetch(view: View, table: Any, index: int) -> None:
    """Start to bring a cell of the table, which need not exist, into the cache."""


# Control. `simd.tracing` can keep these as loops and branches; it unrolls all others.


@_primitive
def each(view: View, start: int, stop: int, step: int) -> Iterable[int]:
    """A `range` whose passes hand nothing on to each other, except through views."""
    return range(start, stop, step)


@_primitive
def if_anyone(condition: Tile) -> Iterable[int]:
    """One pass if the condition holds in some lane, or else none."""
    return range(1 if anyone(condition) else 0)


@_primitive
def take_shortcut(address: int, *arguments: Any) -> None:
    """Call the machine code at this address with views, arrays and whole numbers."""
    raise NotImplementedError("Only compiled code for a processor has shortcuts.")
