"""The activations, each declared once for the engine, the formula and the exports.

A formula takes `m`, a namespace with `exp`, `tanh`, `sin`, `cos`, `relu` and `step`, so the same
line runs on SIMD lanes, on plain floats and on symbols.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple


class Activation(NamedTuple):
    """`value(m, z)` is f(z). `slope(m, z, o)` is f'(z), given o = f(z). f stays in low..high."""

    value: Callable[[Any, Any], Any]
    slope: Callable[[Any, Any, Any], Any]
    low: float = -math.inf
    high: float = math.inf


ACTIVATIONS = {
    "sigmoid": Activation(lambda m, z: 1 / (1 + m.exp(-z)), lambda m, z, o: o * (1 - o), 0, 1),
    "tanh": Activation(lambda m, z: m.tanh(z), lambda m, z, o: 1 - o * o, -1, 1),
    "linear": Activation(lambda m, z: z, lambda m, z, o: 1),
    "relu": Activation(lambda m, z: m.relu(z), lambda m, z, o: m.step(z), 0),
    "sin": Activation(lambda m, z: m.sin(z), lambda m, z, o: m.cos(z), -1, 1),
    "gaussian": Activation(lambda m, z: m.exp(-(z * z)), lambda m, z, o: -2 * z * o, 0, 1),
}

FLOATS = SimpleNamespace(
    exp=lambda x: math.exp(min(x, 709.0)),
    tanh=math.tanh,
    sin=math.sin,
    relu=lambda x: max(x, 0.0),
)
"""The namespace that evaluates an activation's value on one Python float."""
