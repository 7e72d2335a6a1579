"""A tile while code is being generated: arithmetic on a `Vector` emits LLVM instructions."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

Shape = tuple[int, int, int]
UNITS, ROWS, RUNS = range(3)
ELEMENTS = {1: ir.IntType(1), 8: ir.IntType(8), 32: ir.FloatType(), 64: ir.DoubleType()}

# A multiplication and an addition may fuse. Full fastmath would assume that nothing is NaN.
_FUSE = ("contract",)


def _arithmetic(name: str, reflected: bool = False) -> Callable[["Vector", Any], "Vector"]:
    def method(self: "Vector", other: Any) -> "Vector":
        a, b = aligned(other, self) if reflected else aligned(self, other)
        flags = {} if a.bits == 1 else {"flags": _FUSE}
        return a.like(getattr(a.builder, name)(a.value, b.value, **flags))

    return method


def _comparison(symbol: str) -> Callable[["Vector", Any], "Vector"]:
    def method(self: "Vector", other: Any) -> "Vector":
        a, b = aligned(self, other)
        return a.like(a.builder.fcmp_ordered(symbol, a.value, b.value))

    return method


class Vector:
    """An LLVM vector that stands for an array of `shape`, in C order."""

    def __init__(self, builder: Any, value: Any, shape: Shape) -> None:
        self.builder, self.value, self.shape = builder, value, shape

    __add__, __radd__ = _arithmetic("fadd"), _arithmetic("fadd", True)
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", True)
    __mul__, __rmul__ = _arithmetic("fmul"), _arithmetic("fmul", True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", True)
    __and__ = _arithmetic("and_")
    __lt__, __le__ = _comparison("<"), _comparison("<=")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")
    __eq__ = _comparison("==")  # type: ignore[assignment]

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
    def bits(self) -> int:
        """32 or 64 for floats, and 1 for conditions."""
        return next(bits for bits, kind in ELEMENTS.items() if kind == self.value.type.element)

    @property
    def indices(self) -> Any:
        """Each element's position in the vector, arranged in the tile's shape."""
        return np.arange(prod(self.shape)).reshape(self.shape)

    def like(self, value: Any) -> "Vector":
        return Vector(self.builder, value, self.shape)

    def call(self, name: str) -> "Vector":
        """Apply one of LLVM's elementwise intrinsics."""
        kind = self.value.type
        function = cgutils.get_or_insert_function(
            self.builder.module,
            ir.FunctionType(kind, [kind]),
            f"llvm.{name}.v{kind.count}f{self.bits}",
        )
        return self.like(self.builder.call(function, [self.value]))

    def take(self, indices: Any, more: "Vector | None" = None) -> "Vector":
        """The tile made of these positions. Those of `more` follow this vector's own."""
        mask = ir.Constant(ir.VectorType(ir.IntType(32), indices.size), indices.ravel().tolist())
        value = self.builder.shuffle_vector(self.value, (more or self).value, mask)
        return Vector(self.builder, value, indices.shape)

    def to(self, shape: Shape, bits: int) -> "Vector":
        """Convert to a precision, and broadcast to a shape."""
        result = self
        if self.bits not in (1, bits):
            convert = self.builder.fpext if bits > self.bits else self.builder.fptrunc
            result = self.like(convert(self.value, ir.VectorType(ELEMENTS[bits], prod(self.shape))))
        return result if shape == self.shape else result.take(np.broadcast_to(self.indices, shape))

    def reduce(self, axis: int, combine: Callable[["Vector", "Vector"], "Vector"]) -> "Vector":
        """Fold an axis by halves. With several units in a tile, this shares the shuffles."""
        result = self
        while result.shape[axis] > 1:
            low, high = np.split(result.indices, 2, axis)
            result = combine(result.take(low), result.take(high))
        return result


def as_vector(builder: Any, x: Any, shape: Shape, bits: int) -> Vector:
    """Broadcast a vector, an LLVM double or a Python number."""
    if isinstance(x, Vector):
        return x.to(shape, bits)
    if isinstance(x, int | float):
        kind = ir.VectorType(ELEMENTS[bits], prod(shape))
        return Vector(builder, ir.Constant(kind, [float(x)] * kind.count), shape)
    empty = ir.Constant(ir.VectorType(x.type, 1), ir.Undefined)
    single = builder.insert_element(empty, x, ir.IntType(32)(0))
    return Vector(builder, single, (1, 1, 1)).to(shape, bits)


def aligned(*operands: Any) -> list[Vector]:
    """Bring operands to one shape and precision. Plain numbers take the tiles' precision."""
    vectors = [x for x in operands if isinstance(x, Vector)]
    units, rows, runs = np.broadcast_shapes(*(vector.shape for vector in vectors))
    bits = max(vector.bits for vector in vectors)
    return [as_vector(vectors[0].builder, x, (units, rows, runs), bits) for x in operands]


def where(condition: Vector, then: Any, otherwise: Any) -> Vector:
    condition, then, otherwise = aligned(condition, then, otherwise)
    return condition.like(condition.builder.select(condition.value, then.value, otherwise.value))


def at_least(x: Vector, low: Any) -> Vector:
    return where(x < low, low, x)


def at_most(x: Vector, high: Any) -> Vector:
    return where(x > high, high, x)
