"""Each of `primitives`, and each operator, as vector instructions."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.types import Boolean, int64
from numba.extending import overload

from netgraph.activations import ACTIVATIONS
from netgraph.engine import primitives
from netgraph.engine.simd import maths, memory, sums, vector
from netgraph.engine.simd.memory import INDEX, Index, Memory, index_value
from netgraph.engine.simd.types import stage
from netgraph.engine.simd.vector import ELEMENTS, ROWS, RUNS, UNITS, Vector, aligned, constant


def _by_activation(part: str, code: Index | int, z: Vector, *more: Vector) -> Vector:
    """The activation's formula or, if it is not known yet, a switch with a branch for each."""
    if isinstance(code, int):
        return aligned(getattr(list(ACTIVATIONS.values())[code], part)(maths, z, *more), z)[0]
    builder, results = z.builder, []
    blocks = [builder.append_basic_block(name) for name in ACTIVATIONS]
    end = builder.append_basic_block("activated")
    switch = builder.switch(code.value, blocks[0])
    for number, block in enumerate(blocks):
        switch.add_case(INDEX(number), block)
        builder.position_at_end(block)
        results.append(_by_activation(part, number, z, *more).value)
        builder.branch(end)
    builder.position_at_end(end)
    chosen = builder.phi(z.value.type)
    for result, block in zip(results, blocks, strict=True):
        chosen.add_incoming(result, block)
    return z.like(chosen)


def _anyone(condition: Vector) -> Any:
    packed = condition.builder.bitcast(condition.value, ir.IntType(condition.value.type.count))
    return condition.builder.icmp_unsigned("!=", packed, packed.type(0))


def _first_rows(view: Memory, count: Index | int) -> Vector:
    rows, element = view.shape[ROWS], ELEMENTS[view.bits]
    numbers = constant(element, tuple(map(float, range(rows))))
    limit: object = view.builder.sitofp(index_value(count), element)
    return Vector(view.builder, numbers, (1, rows, 1), view.bits) < limit


def _row_before(x: Vector, previous: Vector) -> Vector:
    own = x.indices
    indices = np.concatenate([own[:, :1] + own.size, own[:, :-1]], axis=ROWS)
    return x.take(indices, previous.to(x.shape, x.bits))


def _poke(view: Memory, index: Index, lane: Index, number: Any) -> None:
    if view.bits < 64:
        convert = view.builder.fptoui if view.bits == 8 else view.builder.fptrunc
        number = convert(number, ELEMENTS[view.bits])
    view.builder.store(number, view.address(index, lane))


def _if_anyone(condition: Vector) -> Iterator[int]:
    with condition.builder.if_then(_anyone(condition)):
        yield 0


def _call(address: Index, *arguments: Any) -> None:
    values = [each.value if isinstance(each, Index) else each.pointer for each in arguments]
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    address.builder.call(address.builder.inttoptr(address.value, kind.as_pointer()), values)


_INTEGERS = (int64,) * 8
_EMITTERS: dict[Any, tuple[Any, ...]] = {
    # Each primitive's emitter, and the types of its leading arguments where those are scalars.
    primitives.fma: (vector.fma,),
    primitives.where: (vector.where,),
    primitives.at_least: (vector.at_least,),
    primitives.at_most: (vector.at_most,),
    primitives.widened: (lambda x: x.to(x.shape, 64),),
    primitives.sqrt: (lambda x: x.call("sqrt"),),
    primitives.exp: (maths.exp,),
    primitives.log: (maths.log,),
    primitives.activate: (partial(_by_activation, "value"), int64),
    primitives.slope: (partial(_by_activation, "slope"), int64),
    primitives.anyone: (_anyone,),
    primitives.sum_for: (lambda view, x: sums.summed(x, view.shape),),
    primitives.add_products: (sums.add_products,),
    primitives.max_rows: (lambda x: sums.folded(x, ROWS, vector.at_least),),
    primitives.first_rows: (_first_rows, *_INTEGERS),
    primitives.row_before: (_row_before,),
    primitives.narrow: (lambda view: view.tiled(view.layout.narrow),),
    primitives.wide: (lambda view: view.tiled(view.layout.wide),),
    primitives.terms: (lambda view: view.tiled(view.layout.terms),),
    primitives.flat: (lambda view: view.tiled(view.layout.flat),),
    primitives.columns: (lambda view: view.tiled(view.layout.columns),),
    primitives.like: (lambda model, view: view.tiled(model.shape[UNITS]),),
    primitives.one_row: (lambda view: replace(view, shape=(1, 1, view.shape[RUNS])),),
    primitives.after: (lambda view, count: view.after(count), *_INTEGERS),
    primitives.n_units: (lambda view: view.shape[UNITS],),
    primitives.n_rows: (lambda view: view.shape[ROWS],),
    primitives.n_runs: (lambda view: view.shape[RUNS],),
    primitives.n_chained: (lambda view: view.layout.chain,),
    primitives.peek: (lambda view, *at: view.builder.load(view.address(*at)), *_INTEGERS),
    primitives.poke: (_poke, int64, int64, int64),
    primitives.take: (memory.take, *_INTEGERS),
    primitives.put: (memory.put, *_INTEGERS),
    primitives.fetch: (memory.fetch, *_INTEGERS),
    primitives.fetch_in_turn: (memory.fetch_in_turn, *_INTEGERS),
    primitives.prefetch: (memory.prefetch, *_INTEGERS),
    primitives.take_shortcut: (_call, *_INTEGERS),
}


def register() -> None:
    """Teach numba and the primitives these meanings. Call it once, before compiling a kernel."""
    for name in ("neg", "and_", "lt", "le", "gt", "ge", "eq", "add", "sub", "mul", "truediv"):
        stage(getattr(operator, name), partial(_operate, getattr(operator, name)))
    for name in ("add", "sub", "mul", "truediv"):
        stage(getattr(operator, f"i{name}"), partial(_operate, getattr(operator, name)))
    stage(abs, abs)
    stage(operator.getitem, Memory.__getitem__, None, int64)
    stage(operator.setitem, Memory.__setitem__, None, int64)
    for primitive, (emit, *scalars) in _EMITTERS.items():
        primitives.EMITTERS[primitive] = emit
        stage(primitive, emit, *scalars)
    primitives.EMITTERS[primitives.each] = lambda view, *bounds: view.each(*bounds)
    primitives.EMITTERS[primitives.if_anyone] = _if_anyone
    _keep_plain(primitives.each)
    _keep_plain(primitives.if_anyone)
    _keep_plain(primitives.where, Boolean)


def _keep_plain(primitive: Any, first: type = object) -> None:
    """Have numba compile the primitive's own body, if its first argument is of this type."""

    def body(*kinds: Any) -> Any:
        return primitive.__wrapped__ if isinstance(kinds[0], first) else None

    overload(primitive, {"forceinline": True, **primitives.KERNEL_OPTIONS}, strict=False)(body)


def _operate(operation: Callable[..., Vector], *operands: Any) -> Vector:
    return operation(*aligned(*operands))
