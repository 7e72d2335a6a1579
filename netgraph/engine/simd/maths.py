"""Elementary functions on vectors, as range reduction and a polynomial.

The C library's versions take one number at a time. These are good to a few units in the last
place, and pass NaN through.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import ir
from numpy.polynomial.polynomial import polyfit, polyval

from netgraph.engine.simd.vector import Vector, at_least, at_most, constant, fma, where


class _Precision(NamedTuple):
    mantissa: int
    offset: int
    """What the exponent field holds for 2^0."""
    exp_limit: float
    exp_tail: list[float]
    ln2: tuple[float, ...]
    """In pieces, so that whole multiples of it can be taken away exactly enough."""
    log_terms: int
    sin_terms: int


def _exp_tail(count: int) -> list[float]:
    """(e^r - 1 - r) / r^2 for 2 |r| < ln 2: Taylor's first terms, bent to fit the rest."""
    taylor = np.array([1 / math.factorial(k) for k in range(2, 18)])
    r = 0.35 * np.cos(np.linspace(0, np.pi, 64))
    rest = r**count * polyval(r, taylor[count:])
    return list(map(float, taylor[:count] + polyfit(r, rest, count - 1, w=abs(r))))


_PRECISIONS = {
    32: _Precision(23, 127, 80.0, _exp_tail(4), (math.log(2),), 5, 7),
    64: _Precision(
        52, 1023, 700.0, _exp_tail(10), (0.693145751953125, 1.4286068203094173e-06), 10, 11
    ),
}
_PI = (3.140625, 0.0009675025939941406, 1.509957990978376e-07)


def _series(x: Vector, coefficients: Sequence[float]) -> Vector:
    """A polynomial by Estrin's scheme, whose chain of dependent steps is shorter than Horner's."""
    terms: list[Any] = list(coefficients)
    while len(terms) > 1:
        pairs = [fma(x, terms[i + 1], terms[i]) for i in range(0, len(terms) - 1, 2)]
        terms, x = pairs + terms[2 * len(pairs) :], x * x
    return cast(Vector, terms[0])


def _integers(x: Vector) -> Any:
    return x.builder.bitcast(x.value, ir.VectorType(ir.IntType(x.bits), x.value.type.count))


def _constant(integers: Any, number: int) -> Any:
    return constant(integers.type.element, (number,) * integers.type.count)


def _exp_parts(x: Vector) -> tuple[Vector, Vector]:
    """2^n and e^r - 1, where x = n ln 2 + r."""
    precision, builder = _PRECISIONS[x.bits], x.builder
    x = at_most(at_least(x, -precision.exp_limit), precision.exp_limit)
    # Adding a large number rounds to a whole one, and leaves 2^n's exponent field in the low bits.
    shift = 1.5 * 2**precision.mantissa + precision.offset
    shifted = fma(x, 1 / math.log(2), shift)
    n, field = shifted - shift, _integers(shifted)
    power = builder.bitcast(builder.shl(field, _constant(field, precision.mantissa)), x.value.type)
    for piece in precision.ln2:
        x = fma(n, -piece, x)
    return x.like(power), fma(x * x, _series(x, precision.exp_tail), x)


def exp(x: Vector) -> Vector:
    """Saturates near the ends of the range, where infinities and denormals would begin."""
    power, rest = _exp_parts(x)
    return fma(power, rest, power)


def tanh(x: Vector) -> Vector:
    power, rest = _exp_parts(x + x)
    less_one = fma(power, rest, power - 1)
    return less_one / (less_one + 2)


def log(x: Vector) -> Vector:
    """n ln 2 + 2 artanh((m - 1) / (m + 1)), where x = 2^n m and m is near 1."""
    precision, builder = _PRECISIONS[x.bits], x.builder
    bits = _integers(x)
    mantissa = _constant(bits, precision.mantissa)
    field = builder.lshr(_integers(x * math.sqrt(2)), mantissa)
    n = builder.sub(field, _constant(bits, precision.offset))
    m = x.like(builder.bitcast(builder.sub(bits, builder.shl(n, mantissa)), x.value.type))
    s = (m - 1) / (m + 1)
    artanh = s * _series(s * s, [1 / (2 * k + 1) for k in range(precision.log_terms)])
    return x.like(builder.sitofp(n, x.value.type)) * math.log(2) + 2 * artanh + (x - x)


def _wave(x: Vector, phase: float) -> Vector:
    """sin(x + phase * pi)."""
    n = (x * (1 / math.pi) + phase).rounded()
    r = x
    for piece in _PI:
        r = fma(n - phase, -piece, r)
    r = at_most(at_least(r, -2), 2)  # For a huge x no digit of r is right, but the wave is bounded.
    terms = range(_PRECISIONS[x.bits].sin_terms)
    wave = r * _series(r * r, [(-1) ** k / math.factorial(2 * k + 1) for k in terms])
    return where((n * 0.5).rounded() * 2 == n, wave, -wave)


def sin(x: Vector) -> Vector:
    return _wave(x, 0.0)


def cos(x: Vector) -> Vector:
    return _wave(x, 0.5)


def relu(x: Vector) -> Vector:
    return at_least(x, 0)


def step(x: Vector) -> Vector:
    return where(x > 0, x * 0 + 1, 0)
