"""Straight-line code for one network, made by running the kernels in Python on staged tiles.

The program and the mode are plain values here, so every loop over steps and sources unrolls and
every test of a setting is decided. Nodes live in registers. The arithmetic is the same operations
in the same order, so the results are the same to the last bit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from llvmlite import ir

from netgraph.engine.batches import train_batch
from netgraph.engine.layout import Layout
from netgraph.engine.program import Program
from netgraph.engine.simd.memory import INDEX, Array, Index, Memory
from netgraph.engine.simd.vector import ELEMENTS, UNITS, Vector, as_vector
from netgraph.engine.state import Mode, nodes_in, slots_in


@dataclass(frozen=True)
class _Registers(Memory):
    """A view that is never stored. Its `pointer` is a count of entries, which all start as 0."""

    entries: dict[int, tuple[Vector, int]] = field(default_factory=dict)
    """The tile that holds each entry, and its place there."""

    def after(self, count: Any) -> Self:
        return replace(self, pointer=self.pointer + count)

    def each(self, start: Any, stop: Any, step: int) -> Iterator[Any]:
        return iter(range(start, stop, step))

    def __setitem__(self, index: Any, x: Any) -> None:
        tile = as_vector(self.builder, x, self.shape, self.bits)
        for unit in range(self.shape[UNITS]):
            self.entries[self.pointer + index + unit] = tile, unit

    def __getitem__(self, index: Any) -> Vector:
        result = zero = as_vector(self.builder, 0, self.shape, self.bits)
        start = self.pointer + index
        held = [self.entries.get(start + unit, (zero, unit)) for unit in range(self.shape[UNITS])]
        if len(held) == 1 and isinstance((cell := held[0][0].value), ir.LoadInstr):
            # Only the table's cells are held as they were loaded. Loading again frees a register.
            row = self.builder.bitcast(cell.operands[0], ELEMENTS[self.bits].as_pointer())
            return Memory(self.builder, row, self.bits, self.shape, self.layout)[held[0][1]]
        for tile in {id(tile): tile for tile, _ in held if tile is not zero}.values():
            own = np.array([each is tile for each, _ in held])
            spread = tile.take(tile.indices[own * [unit for _, unit in held]])
            places = zero.indices + own[:, None, None] * zero.indices.size
            result = spread if own.all() else result.take(places, spread)
        return result


@dataclass(frozen=True)
class _GainsOfOne(Memory):
    """The weights and gains, where LLVM may drop each multiplication by a gain."""

    first_gain: int

    def __getitem__(self, index: Any) -> Vector:
        if isinstance(index, int) and index >= self.first_gain:
            return as_vector(self.builder, 1, self.shape, self.bits)
        return super().__getitem__(index)


def traced(program: Program, layout: Layout, mode: Mode, bits: int) -> str:
    """LLVM for `train(slots, roles, scores, table, order, begin, end)`, on whole batches."""
    arrays = [ELEMENTS[bits], ELEMENTS[8], ELEMENTS[64], ELEMENTS[bits], ir.IntType(32)]
    kind = ir.FunctionType(ir.VoidType(), [*(a.as_pointer() for a in arrays), INDEX, INDEX])
    function = ir.Function(ir.Module(), kind, "train")
    function.attributes.alignstack = 64  # Or a spilled register may straddle two cache lines.
    builder = ir.IRBuilder(function.append_basic_block())
    for argument in function.args[:5]:
        argument.add_attribute("noalias")
    numbers, roles, scores = (
        Memory(builder, pointer, size, (1, 1, layout.runs), layout)
        for pointer, size in zip(function.args, (bits, 8, 64), strict=False)
    )
    table, order = (Array(builder, pointer) for pointer in function.args[3:5])
    begin, end = (Index(builder, value) for value in function.args[5:])
    program = program._replace(
        steps=list(_records(program.steps)),
        sources=program.sources.tolist(),
        predictions=list(_records(program.predictions)),
    )
    registers = partial(_Registers, builder, 0, bits, (1, 1, layout.runs), layout)
    nodes, slots = nodes_in(registers(), program), slots_in(numbers, roles, program)
    if mode.batch == 1:  # Nothing is summed from one row to the next.
        slots = slots._replace(direction=registers(), unrest=registers(), limit=registers())
    if mode.gains_of_one:
        slots = slots._replace(weights=_GainsOfOne(**vars(numbers), first_gain=program.first_gain))
    nodes.value[program.one] = 1
    for first in scores.each(begin, end, mode.batch):
        train_batch(program, mode, nodes, slots, scores, table, order, first, mode.batch)
    builder.ret_void()
    # Loads are volatile, or LLVM would keep each weight for the next pass and run out of registers.
    return str(function.module).replace("= load <", "= load volatile <")


def _records(array: Any) -> Iterator[dict[str, Any]]:
    return (dict(zip(array.dtype.names, record, strict=True)) for record in array.tolist())
