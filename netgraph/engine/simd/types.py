"""The numba types of tiles and views, and how a function on `Vector`s becomes part of a kernel."""

from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.types.misc import VarArg
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from netgraph.engine.layout import Layout
from netgraph.engine.simd.memory import INDEX, Array, Index, Memory
from netgraph.engine.simd.vector import ELEMENTS, Shape, Vector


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


def stage(primitive: Any, emit: Callable[..., Any], *scalars: Any) -> None:
    """Have kernels that call `primitive` on tiles or views run `emit` as they are compiled.

    `emit` gets tiles as `Vector`s and views as `Memory`. Other arguments are converted to their
    entry in `scalars` (float64 by default). An int64 is an `Index`, and an array an `Array`.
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
            _wrapped(builder, kind, _data(context, builder, kind, value))
            for kind, value in zip(call.args, values, strict=True)
        ]
        value = _unwrapped(emit(*arguments))[1]
        return context.get_dummy_value() if value is None else value

    rest = VarArg(types.Any)
    lower_builtin(primitive, TileType, rest)(lower)
    lower_builtin(primitive, ViewType, rest)(lower)
    lower_builtin(primitive, types.Number, TileType, rest)(lower)
    lower_builtin(primitive, types.Number, ViewType, rest)(lower)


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


def _data(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """An array's pointer, and anything else as it is."""
    is_array = isinstance(kind, types.Array)
    return context.make_array(kind)(context, builder, value).data if is_array else value


def _wrapped(builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, TileType):
        return Vector(builder, value, kind.shape, kind.bits)
    if isinstance(kind, ViewType):
        return Memory(builder, value, kind.bits, kind.shape, kind.layout)
    if isinstance(kind, types.Array):
        return Array(builder, value)
    return Index(builder, value) if kind == types.int64 else value


def _unwrapped(result: Any) -> tuple[Any, Any]:
    if result is None:
        return types.none, None
    if isinstance(result, int):
        return types.int64, INDEX(result)
    if isinstance(result, Vector):
        return TileType(result.bits, result.shape), result.value
    if isinstance(result, Memory):
        return ViewType(result.bits, result.shape, result.layout), result.pointer
    return next(kind for kind, llvm in _SCALARS.items() if llvm == result.type), result


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def view_of(typing: Any, array: Any, layout_name: Any, per_row: Any) -> Any:
    """View a flat array as entries with a lane for each run and, if `per_row`, for each row."""
    layout = Layout(*map(int, layout_name.literal_value.split("_")))
    shape = (1, layout.rows if per_row.literal_value else 1, layout.runs)

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _data(context, builder, array, values[0])

    return ViewType(array.dtype.bitwidth, shape, layout)(array, layout_name, per_row), lower


def name_of(layout: Layout) -> str:
    """A layout as text, which a kernel can close over as a compile-time constant."""
    return "_".join(map(str, layout))
