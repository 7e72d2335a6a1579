"""Each of `primitives`, and each operator, as vector instructions."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.types import Boolean, int64
from numba.extending import overload

from netgraph.activations import ACTIVATIONS
from netgraph.engine import primitives
from netgraph.engine.simd import maths, vector
from netgraph.engine.simd.types import INDEX, Memory, ViewType, stage
from netgraph.engine.simd.vector import ELEMENTS, ROWS, UNITS, Vector, aligned


def _by_activation(part: str, code: Any, z: Vector, *more: Vector) -> Vector:
    """A switch with a branch for each activation."""
    builder, results = z.builder, []
    blocks = [builder.append_basic_block(name) for name in ACTIVATIONS]
    end = builder.append_basic_block("activated")
    switch = builder.switch(code, blocks[0])
    for number, (block, activation) in enumerate(zip(blocks, ACTIVATIONS.values(), strict=True)):
        switch.add_case(INDEX(number), block)
        builder.position_at_end(block)
        results.append(aligned(getattr(activation, part)(maths, z, *more), z)[0].value)
        builder.branch(end)
    builder.position_at_end(end)
    chosen = builder.phi(z.value.type)
    for result, block in zip(results, blocks, strict=True):
        chosen.add_incoming(result, block)
    return z.like(chosen)


def _anyone(condition: Vector) -> Any:
    packed = condition.builder.bitcast(condition.value, ir.IntType(condition.value.type.count))
    return condition.builder.icmp_unsigned("!=", packed, packed.type(0))


def _first_rows(view: Memory, count: Any) -> Vector:
    rows, element = view.kind.shape[ROWS], ELEMENTS[view.kind.bits]
    numbers = ir.Constant(ir.VectorType(element, rows), [float(row) for row in range(rows)])
    limit: object = view.builder.sitofp(count, element)
    return Vector(view.builder, numbers, (1, rows, 1)) < limit


def _row_before(x: Vector, previous: Vector) -> Vector:
    own = x.indices
    indices = np.concatenate([own[:, :1] + own.size, own[:, :-1]], axis=ROWS)
    return x.take(indices, previous.to(x.shape, x.bits))


def _retiled(size: str, view: Memory) -> Memory:
    bits, (_, rows, runs), layout = view.kind.bits, view.kind.shape, view.kind.layout
    return view._replace(kind=ViewType(bits, (getattr(layout, size), rows, runs), layout))


def _size(axis: int, view: Memory) -> Any:
    return INDEX(view.kind.shape[axis])


def _poke(view: Memory, index: Any, lane: Any, number: Any) -> None:
    if view.kind.bits < 64:
        convert = view.builder.fptoui if view.kind.bits == 8 else view.builder.fptrunc
        number = convert(number, ELEMENTS[view.kind.bits])
    view.builder.store(number, view.address(index, lane))


def _fetch(view: Memory, column: Any, table: Any, width: Any, order: Any, position: Any) -> None:
    """Load a few neighbouring columns from each lane's row, and transpose them in registers."""
    builder, (count, rows, runs) = view.builder, view.kind.shape
    piece = ir.VectorType(ELEMENTS[view.kind.bits], count).as_pointer()
    first = builder.gep(order, [builder.mul(position, INDEX(runs))])
    parts = []
    for lane in range(rows * runs):
        row = builder.zext(builder.load(builder.gep(first, [INDEX(lane)])), INDEX)
        address = builder.gep(builder.gep(table, [column]), [builder.mul(row, width)])
        value = builder.load(builder.bitcast(address, piece), align=view.kind.bits // 8)
        parts.append(Vector(builder, value, (1, 1, count)))
    while len(parts) > 1:
        both = np.arange(2 * parts[0].shape[2]).reshape(1, 1, -1)
        parts = [a.take(both, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    tile = parts[0]
    for _ in range(count.bit_length() - 1 if rows * runs > 1 else 0):
        tile = tile.take(tile.indices.reshape(-1, 2).T.reshape(tile.shape))  # Evens, then odds.
    view.store(column, Vector(builder, tile.value, view.kind.shape))


_ON_TILES: dict[Any, Callable[..., Any]] = {
    abs: abs,
    primitives.where: vector.where,
    primitives.at_least: vector.at_least,
    primitives.at_most: vector.at_most,
    primitives.widened: lambda x: x.to(x.shape, 64),
    primitives.sqrt: lambda x: x.call("sqrt"),
    primitives.exp: maths.exp,
    primitives.log: maths.log,
    primitives.anyone: _anyone,
    primitives.sum_units: lambda x: x.reduce(UNITS, operator.add),
    primitives.sum_rows: lambda x: x.reduce(ROWS, operator.add),
    primitives.max_rows: lambda x: x.reduce(ROWS, vector.at_least),
    primitives.row_before: _row_before,
}


def register() -> None:
    """Teach numba the primitives. Call it once, before the first kernel is compiled."""
    for name in ("neg", "and_", "lt", "le", "gt", "ge", "eq", "add", "sub", "mul", "truediv"):
        stage(getattr(operator, name), partial(_operate, getattr(operator, name)))
    for name in ("add", "sub", "mul", "truediv"):
        stage(getattr(operator, f"i{name}"), partial(_operate, getattr(operator, name)))
    overload(primitives.where, strict=False)(_plain_where)
    for primitive, emit in _ON_TILES.items():
        stage(primitive, emit)
    for size in ("narrow", "wide", "flat", "columns"):
        stage(getattr(primitives, size), partial(_retiled, size))
    for axis, size in enumerate(("n_units", "n_rows", "n_runs")):
        stage(getattr(primitives, size), partial(_size, axis))
    stage(primitives.activate, partial(_by_activation, "value"), int64)
    stage(primitives.slope, partial(_by_activation, "slope"), int64)
    stage(operator.getitem, Memory.load, None, int64)
    stage(operator.setitem, Memory.store, None, int64)
    stage(primitives.first_rows, _first_rows, None, int64)
    stage(primitives.after, lambda view, n: view._replace(pointer=view.address(n)), None, int64)
    stage(
        primitives.peek, lambda v, i, lane: v.builder.load(v.address(i, lane)), None, *[int64] * 2
    )
    stage(primitives.poke, _poke, None, int64, int64)
    stage(primitives.fetch, _fetch, None, *[int64] * 5)


def _plain_where(condition: Any, then: Any, otherwise: Any) -> Any:
    return primitives.where if isinstance(condition, Boolean) else None


def _operate(operation: Callable[..., Vector], *operands: Any) -> Vector:
    return operation(*aligned(*operands))
