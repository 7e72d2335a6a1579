"""Views, arrays and their indices while code is being generated."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

from llvmlite import ir
from numba.core import cgutils

from netgraph.engine.layout import Layout
from netgraph.engine.primitives import Staged
from netgraph.engine.simd.vector import ELEMENTS, ROWS, UNITS, Shape, Vector, as_vector, joined

INDEX = ir.IntType(64)


def index_value(index: "Index | int") -> Any:
    return index.value if isinstance(index, Index) else INDEX(index)


def _operation(name: str) -> Callable[["Index", Any], "Index"]:
    def method(self: "Index", other: Any) -> "Index":
        return Index(self.builder, getattr(self.builder, name)(self.value, index_value(other)))

    return method


@dataclass(frozen=True)
class Index(Staged):
    """A whole number that only the running code will know."""

    builder: Any
    value: Any

    __add__ = __radd__ = _operation("add")
    __mul__ = __rmul__ = _operation("mul")


@dataclass(frozen=True)
class Array:
    """A flat NumPy array: the table, or unsigned indices."""

    builder: Any
    pointer: Any

    def __getitem__(self, index: Index | int) -> Index:
        entry = self.builder.load(self.builder.gep(self.pointer, [index_value(index)]))
        return Index(self.builder, self.builder.zext(entry, INDEX))


@dataclass(frozen=True)
class Memory(Staged):
    """A view. Each entry holds rows x runs numbers, and a tile holds `shape[UNITS]` entries."""

    builder: Any
    pointer: Any
    bits: int
    shape: Shape
    layout: Layout

    def tiled(self, units: int) -> Self:
        return replace(self, shape=(units, *self.shape[1:]))

    def after(self, count: Index | int) -> Self:
        return replace(self, pointer=self.address(count))

    def address(self, index: Index | int, lane: Index | int = 0) -> Any:
        offset = index * (prod(self.shape[1:]) * self.layout.pitch) + lane
        return self.builder.gep(self.pointer, [index_value(offset)], inbounds=True)

    def __getitem__(self, index: Index | int) -> Vector:
        value = self.builder.load(self._tile_address(index), align=self.bits // 8)
        if self.bits == 8:  # Bytes are only compared, and LLVM then drops this conversion.
            value = self.builder.uitofp(value, ir.VectorType(ELEMENTS[32], prod(self.shape)))
        return Vector(self.builder, value, self.shape, max(self.bits, 32))

    def __setitem__(self, index: Index | int, x: Any) -> None:
        value = as_vector(self.builder, x, self.shape, self.bits).value
        self.builder.store(value, self._tile_address(index), align=self.bits // 8)

    def each(self, start: Any, stop: Any, step: int) -> Iterator[Any]:
        """Emits a loop around whatever the one pass of the caller's `for` emits.

        It tests at its end, so that the code after it may use what it has computed.
        """
        if isinstance(stop, int) and stop - start <= step:
            yield from range(start, stop, step)
            return
        builder, before = self.builder, self.builder.block
        body, done = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(INDEX)
        index.add_incoming(index_value(start), before)
        yield Index(builder, index)
        following = builder.add(index, INDEX(step))
        index.add_incoming(following, builder.block)
        builder.cbranch(builder.icmp_signed("<", following, index_value(stop)), body, done)
        builder.position_at_end(done)

    def _tile_address(self, index: Index | int) -> Any:
        tile = ir.VectorType(ELEMENTS[self.bits], prod(self.shape))
        return self.builder.bitcast(self.address(index), tile.as_pointer())


def _pieces(view: Memory, nodes: Any, first: Any, k: Any) -> tuple[Memory, list[Any]]:
    piece = view.tiled(min(view.shape[UNITS], view.layout.narrow))
    count = view.shape[UNITS] // piece.shape[UNITS]
    return piece, [nodes[first + k * count + i] for i in range(count)]


def take(view: Memory, nodes: Any, first: Any, k: Any) -> Vector:
    piece, listed = _pieces(view, nodes, first, k)
    return joined([piece[node] for node in listed])


def put(view: Memory, nodes: Any, first: Any, k: Any, x: Vector) -> None:
    piece, listed = _pieces(view, nodes, first, k)
    for node, part in zip(listed, x.split(len(listed), UNITS), strict=True):
        piece[node] = part


def fetch(
    view: Memory, column: Any, table: Array, width: Any, order: Any, first: Any, pitch: Any
) -> None:
    _, rows, runs = view.shape
    places = [first + row + pitch * run for row in range(rows) for run in range(runs)]
    starts = [order[place] * width + column for place in places]
    view[column] = _transposed(view, table, starts).reshaped(view.shape)


def fetch_in_turn(view: Memory, column: Any, table: Array, width: Any, position: Any) -> None:
    count, rows, runs = view.shape
    starts = [position * width + column]
    for i in range(count if runs > 1 else 0):  # A load can broadcast at no cost.
        view.tiled(1)[column + i] = _transposed(view.tiled(1), table, [starts[0] + i])
    for _ in range(rows - 1):
        starts.append(starts[-1] + width)
    if runs == 1:
        view[column] = _transposed(view, table, starts)


def prefetch(view: Memory, table: Array, index: Index) -> None:
    if view.shape[ROWS] > 1:  # Kernels ask for no others, and a GPU's compiler would refuse it.
        builder, word = view.builder, ir.IntType(32)
        address = builder.bitcast(builder.gep(table.pointer, [index.value]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(2), word(1)])  # To read, from level 2.


def _transposed(view: Memory, table: Array, starts: list[Any]) -> Vector:
    """Load a few neighbouring columns from each start, as a tile of (columns, starts, 1)."""
    count, lanes = view.shape[UNITS], len(starts)
    cells = Memory(view.builder, table.pointer, view.bits, (count, 1, 1), Layout())
    tile = joined([cells[start] for start in starts])
    for _ in range(count.bit_length() - 1 if lanes > 1 else 0):
        tile = tile.take(tile.indices.reshape(-1, 2).T.reshape(tile.shape))  # Evens, then odds.
    return tile.reshaped((count, lanes, 1))
