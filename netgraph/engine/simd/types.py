"""The numba types of tiles and views, and how a function on `Vector`s becomes part of a kernel."""

from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import types
from numba.core.types.misc import VarArg
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from netgraph.engine.layout import Layout
from netgraph.engine.simd.vector import ELEMENTS, Shape, Vector, as_vector

INDEX = ir.IntType(64)


class TileType(types.Type):
    def __init__(self, bits: int, shape: Shape) -> None:
        self.bits, self.shape = bits, shape
        self.llvm = ir.VectorType(ELEMENTS[bits], prod(shape))
        super().__init__(f"Tile{bits}{shape}")


class ViewType(types.Type):
    def __init__(self, bits: int, shape: Shape, layout: Layout) -> None:
        self.bits, self.shape, self.layout = bits, shape, layout
        self.llvm = ELEMENTS[bits].as_pointer()
        super().__init__(f"View{bits}{shape}{tuple(layout)}")


@register_model(TileType)
@register_model(ViewType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: TileType | ViewType) -> None:
        super().__init__(manager, kind, kind.llvm)


class Memory(NamedTuple):
    """A view while code is being generated. Each entry holds rows x runs numbers."""

    builder: Any
    pointer: Any
    kind: ViewType

    def address(self, index: Any, lane: Any = None) -> Any:
        _, rows, runs = self.kind.shape
        offset = self.builder.mul(index, INDEX(rows * runs * self.kind.layout.pitch))
        offset = offset if lane is None else self.builder.add(offset, lane)
        return self.builder.gep(self.pointer, [offset], inbounds=True)

    def load(self, index: Any) -> Vector:
        value = self.builder.load(self._tile_address(index), align=self.kind.bits // 8)
        if self.kind.bits == 8:  # Bytes are only compared, and LLVM then drops this conversion.
            value = self.builder.uitofp(value, TileType(32, self.kind.shape).llvm)
        return Vector(self.builder, value, self.kind.shape)

    def store(self, index: Any, x: Any) -> None:
        value = as_vector(self.builder, x, self.kind.shape, self.kind.bits).value
        self.builder.store(value, self._tile_address(index), align=self.kind.bits // 8)

    def _tile_address(self, index: Any) -> Any:
        tile = TileType(self.kind.bits, self.kind.shape)
        return self.builder.bitcast(self.address(index), tile.llvm.as_pointer())


def stage(primitive: Any, emit: Callable[..., Any], *scalars: Any) -> None:
    """Have kernels that call `primitive` on tiles or views run `emit` as they are compiled.

    `emit` gets tiles as `Vector`s and views as `Memory`. Other arguments are converted to their
    entry in `scalars` (float64 by default), and arrays become pointers.
    """

    def declared(kinds: tuple[Any, ...]) -> list[Any]:
        wanted = (*scalars, *[types.float64] * len(kinds))
        return [
            w if isinstance(kind, types.Number | types.Boolean) else kind
            for kind, w in zip(kinds, wanted, strict=False)
        ]

    @cache
    def result_type(*kinds: Any) -> Any:
        """Found by emitting the code into a scratch function."""
        function = ir.Function(
            ir.Module(), ir.FunctionType(ir.VoidType(), [_llvm(k) for k in kinds]), "scratch"
        )
        builder = ir.IRBuilder(function.append_basic_block())
        pairs = zip(kinds, function.args, strict=True)
        return _unwrapped(emit(*(_wrapped(builder, kind, value) for kind, value in pairs)))[0]

    @infer_global(primitive)
    class _Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: tuple[Any, ...], keywords: Any) -> Any:
            if keywords or not any(isinstance(kind, TileType | ViewType) for kind in kinds):
                return None
            return signature(result_type(*declared(kinds)), *declared(kinds))

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else _wrapped(builder, kind, value)
            for kind, value in zip(call.args, values, strict=True)
        ]
        value = _unwrapped(emit(*arguments))[1]
        return context.get_dummy_value() if value is None else value

    rest = VarArg(types.Any)
    lower_builtin(primitive, TileType, rest)(lower)
    lower_builtin(primitive, ViewType, rest)(lower)
    lower_builtin(primitive, types.Number, TileType, rest)(lower)


_SCALARS = {
    types.boolean: ir.IntType(1),
    types.uint32: ir.IntType(32),
    types.int64: INDEX,
    types.float32: ELEMENTS[32],
    types.float64: ELEMENTS[64],
}


def _llvm(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return _SCALARS[kind.dtype].as_pointer()
    return _SCALARS.get(kind) or kind.llvm


def _wrapped(builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, TileType):
        return Vector(builder, value, kind.shape)
    return Memory(builder, value, kind) if isinstance(kind, ViewType) else value


def _unwrapped(result: Any) -> tuple[Any, Any]:
    if result is None:
        return types.none, None
    if isinstance(result, Vector):
        return TileType(result.bits, result.shape), result.value
    if isinstance(result, Memory):
        return result.kind, result.pointer
    return next(kind for kind, llvm in _SCALARS.items() if llvm == result.type), result


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def view_of(typing: Any, array: Any, layout_name: Any, per_row: Any) -> Any:
    """View a flat array as entries with a lane for each run and, if `per_row`, for each row."""
    layout = Layout(*map(int, layout_name.literal_value.split("_")))
    shape = (1, layout.rows if per_row.literal_value else 1, layout.runs)

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return ViewType(array.dtype.bitwidth, shape, layout)(array, layout_name, per_row), lower


def name_of(layout: Layout) -> str:
    """A layout as text, which a kernel can close over as a compile-time constant."""
    return "_".join(map(str, layout))
