"""A tile while code is being generated: arithmetic on a `Vector` emits LLVM instructions."""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from netgraph.engine.primitives import Staged

Shape = tuple[int, int, int]
UNITS, ROWS, RUNS = range(3)
ELEMENTS = {1: ir.IntType(1), 8: ir.IntType(8), 32: ir.FloatType(), 64: ir.DoubleType()}


def _arithmetic(name: str, reflected: bool = False) -> Callable[["Vector", Any], "Vector"]:
    def method(self: "Vector", other: Any) -> "Vector":
        a, b = aligned(other, self) if reflected else aligned(self, other)
        return a.like(getattr(a.builder, name)(a.value, b.value))

    return method


def _comparison(symbol: str) -> Callable[["Vector", Any], "Vector"]:
    def method(self: "Vector", other: Any) -> "Vector":
        a, b = aligned(self, other)
        return Vector(a.builder, a.builder.fcmp_ordered(symbol, a.value, b.value), a.shape, 1)

    return method


@lru_cache(4096)
def constant(element: Any, numbers: tuple[Any, ...]) -> Any:
    """Spelling out a vector constant is the slowest part of emitting most instructions."""
    return ir.Constant(ir.VectorType(element, len(numbers)), list(numbers))


class Vector(Staged):
    """An LLVM vector that stands for an array of `shape`, in C order. Conditions have 1 bit."""

    def __init__(self, builder: Any, value: Any, shape: Shape, bits: int) -> None:
        self.builder, self.value, self.shape, self.bits = builder, value, shape, bits

    __add__, __radd__ = _arithmetic("fadd"), _arithmetic("fadd", True)
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", True)
    __mul__, __rmul__ = _arithmetic("fmul"), _arithmetic("fmul", True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", True)
    __and__ = _arithmetic("and_")
    __lt__, __le__ = _comparison("<"), _comparison("<=")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")
    __eq__ = _comparison("==")  # type: ignore[assignment]

    def __bool__(self) -> bool:
        raise TypeError("A tile has many lanes. Choose with `where`, or use `if_anyone`.")

    def __neg__(self) -> "Vector":
        return self * -1 if self.single else self.like(self.builder.fneg(self.value))

    def __abs__(self) -> "Vector":
        return where(self < 0, -self, self) if self.single else self.call("fabs")

    def rounded(self) -> "Vector":
        """To the nearest whole number. Adding a large one does that too, unless this is huge."""
        large = 1.5 * 2.0 ** (23 if self.bits == 32 else 52)
        return self + large - large if self.single else self.call("rint")

    @property
    def single(self) -> bool:
        """One lane, as on a GPU, whose compiler takes no `fneg`, `llvm.fabs` or `llvm.rint`."""
        return prod(self.shape) == 1

    @property
    def indices(self) -> Any:
        """Each element's position in the vector, arranged in the tile's shape."""
        return np.arange(prod(self.shape)).reshape(self.shape)

    def like(self, value: Any) -> "Vector":
        return Vector(self.builder, value, self.shape, self.bits)

    def reshaped(self, shape: Shape) -> "Vector":
        return Vector(self.builder, self.value, shape, self.bits)

    def call(self, name: str, *more: "Vector") -> "Vector":
        """Apply one of LLVM's elementwise intrinsics."""
        kind, values = self.value.type, [each.value for each in (self, *more)]
        function = cgutils.get_or_insert_function(
            self.builder.module,
            ir.FunctionType(kind, [kind] * len(values)),
            f"llvm.{name}.v{kind.count}f{self.bits}",
        )
        return self.like(self.builder.call(function, values))

    def take(self, indices: Any, more: "Vector | None" = None) -> "Vector":
        """The tile made of these positions. Those of `more` follow this vector's own."""
        positions = tuple(indices.ravel().tolist())
        if positions == tuple(range(prod(self.shape))):
            return self.reshaped(indices.shape)
        second = self if more is None else more
        mask = constant(ir.IntType(32), positions)
        value = self.builder.shuffle_vector(self.value, second.value, mask)
        return Vector(self.builder, value, indices.shape, self.bits)

    def split(self, count: int, axis: int) -> list["Vector"]:
        return [self.take(part) for part in np.split(self.indices, count, axis)]

    def to(self, shape: Shape, bits: int) -> "Vector":
        """Convert to a precision, and broadcast to a shape."""
        result = self
        if self.bits not in (1, bits):
            convert = self.builder.fpext if bits > self.bits else self.builder.fptrunc
            value = convert(self.value, ir.VectorType(ELEMENTS[bits], prod(self.shape)))
            result = Vector(self.builder, value, self.shape, bits)
        return result if shape == self.shape else result.take(np.broadcast_to(self.indices, shape))


def as_vector(builder: Any, x: Any, shape: Shape, bits: int) -> Vector:
    """Broadcast a vector, an LLVM float or double, or a Python number."""
    if isinstance(x, Vector):
        return x.to(shape, bits)
    if isinstance(x, int | float):
        return Vector(builder, constant(ELEMENTS[bits], (float(x),) * prod(shape)), shape, bits)
    empty = ir.Constant(ir.VectorType(x.type, 1), ir.Undefined)
    single = builder.insert_element(empty, x, ir.IntType(32)(0))
    return Vector(builder, single, (1, 1, 1), 32 if x.type == ELEMENTS[32] else 64).to(shape, bits)


def aligned(*operands: Any) -> list[Vector]:
    """Bring operands to one shape and precision. Plain numbers take the tiles' precision."""
    vectors = [x for x in operands if isinstance(x, Vector)]
    units, rows, runs = map(max, zip(*(vector.shape for vector in vectors), strict=True))
    bits = max(vector.bits for vector in vectors)
    return [as_vector(vectors[0].builder, x, (units, rows, runs), bits) for x in operands]


def joined(parts: list[Vector]) -> Vector:
    """Tiles of one shape, one after another along the units. Their count is a power of two."""
    while len(parts) > 1:
        own = parts[0].indices
        both = np.concatenate([own, own + own.size])
        parts = [a.take(both, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def fma(a: Any, b: Any, c: Any) -> Vector:
    first, *rest = aligned(a, b, c)
    return first.call("fmuladd", *rest)  # Two roundings only on a processor that cannot fuse them.


def where(condition: Vector, then: Any, otherwise: Any) -> Vector:
    condition, yes, no = aligned(condition, then, otherwise)
    return yes.like(condition.builder.select(condition.value, yes.value, no.value))


def at_least(x: Vector, low: Any) -> Vector:
    return where(x < low, low, x)


def at_most(x: Vector, high: Any) -> Vector:
    return where(x > high, high, x)
