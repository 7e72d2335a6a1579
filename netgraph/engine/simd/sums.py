"""Sums across the lanes of a tile, in as few shuffles as will do."""

import operator
from collections.abc import Callable
from math import prod

from netgraph.engine.layout import REGISTER_BYTES
from netgraph.engine.simd.vector import ROWS, UNITS, Shape, Vector, aligned, fma


def folded(x: Vector, axis: int, combine: Callable[[Vector, Vector], Vector]) -> Vector:
    """Reduce an axis by halves."""
    while x.shape[axis] > 1:
        x = combine(*x.split(2, axis))
    return x


def summed(x: Vector, shape: Shape) -> Vector:
    """Sum over the axes that have size 1 in `shape`."""
    (units, rows, runs), quarter = x.shape, 128 // x.bits
    if shape[UNITS] == units >= quarter and shape[ROWS] == runs == 1 < rows:
        # Shuffles within 128 bits are the cheap ones, so those bring neighbouring units together.
        for _ in range(quarter.bit_length() - 1):
            pairs = x.indices.reshape(-1, 2, rows // quarter, quarter // 2, 2).swapaxes(1, 2)
            even, odd = (x.take(pairs[..., side].reshape(-1, rows, 1)) for side in (0, 1))
            x = even + odd
        x = x.reshaped((units // quarter, rows // quarter, quarter))
        return folded(x, ROWS, operator.add).reshaped(shape)
    for axis in (UNITS, ROWS):
        x = folded(x, axis, operator.add) if shape[axis] == 1 else x
    return x


def add_products(c: Vector, a: Vector, b: Vector) -> Vector:
    """Whole registers are added up by the multiply-adds themselves, and only the rest shuffled."""
    a, b = aligned(a, b)
    axis = UNITS if c.shape[UNITS] < a.shape[UNITS] else ROWS
    registers = prod(a.shape[axis:]) * a.bits // (8 * REGISTER_BYTES)
    count = max(min(a.shape[axis] // c.shape[axis], registers), 1)
    (x, y), *rest = zip(a.split(count, axis), b.split(count, axis), strict=True)
    whole = x.shape == c.shape
    total = fma(x, y, c) if whole else x * y
    for x, y in rest:
        total = fma(x, y, total)
    return total if whole else c + summed(total, c.shape)
