"""Random numbers as pure functions of a seed, so that a run is the same wherever it is made.

Thousands of runs draw at once, with no generator to set up for each.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.engine.circuit import MASKED, Circuit
from netgraph.spec.settings import FanIn, Normal, Uniform

WEIGHTS, START, REPAIR, TRIAL = range(4)
"""What a key is for."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_PIECE = 2**14
"""Numbers that are drawn at a time, so that the arrays between the steps stay in the cache."""


def _mixed(z: NDArray[Any]) -> NDArray[np.uint64]:
    """SplitMix64's output function (Steele, Lea and Flood, 2014)."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: NDArray[np.uint64] = z ^ (z >> np.uint64(31))
    return mixed


def keys(seeds: ArrayLike, purpose: int, attempts: ArrayLike = 0) -> NDArray[np.uint64]:
    """An independent key for each seed and attempt."""
    base = _mixed(np.atleast_1d(seeds).astype(np.uint64) + _GOLDEN)
    stream = np.atleast_1d(attempts).astype(np.uint64) * np.uint64(4) + np.uint64(purpose + 1)
    return _mixed(base + stream * _GOLDEN)


def uniform(keys: NDArray[np.uint64], count: int) -> NDArray[np.float64]:
    """(keys, count) numbers strictly between 0 and 1."""
    bits = _mixed(keys[:, None] + np.arange(1, count + 1, dtype=np.uint64) * _GOLDEN)
    return ((bits >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52


def starting_numbers(
    circuit: Circuit,
    given: NDArray[np.float64],
    roles: NDArray[np.uint8],
    init: FanIn | Uniform | Normal,
    keys: NDArray[np.uint64],
    dtype: Any,
) -> NDArray[Any]:
    """(keys, parameters): the given numbers, with a draw wherever they are NaN."""
    count, draw = circuit.n_terms, _drawing(circuit, roles, init)
    numbers, missing = np.empty((len(keys), len(given)), dtype), np.isnan(given[:count])
    step = -(-_PIECE // count)
    for first in range(0, len(keys), step):
        own = numbers[first : first + step]
        own[:] = given
        np.copyto(own[:, :count], draw(keys[first : first + step]), where=missing)
    return numbers


def _drawing(
    circuit: Circuit, roles: NDArray[np.uint8], init: FanIn | Uniform | Normal
) -> Callable[[NDArray[np.uint64]], NDArray[Any]]:
    count = circuit.n_terms
    if isinstance(init, Normal):

        def normal(keys: NDArray[np.uint64]) -> Any:
            radius, angle = np.split(uniform(keys, 2 * count), 2, axis=1)
            return init.mean + init.std * np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)

        return normal
    if isinstance(init, Uniform):
        return lambda keys: init.low + (init.high - init.low) * uniform(keys, count)
    present = roles[:count] != MASKED
    present[circuit.starts[:-1]] = False
    fan_in = np.maximum(np.add.reduceat(present, circuit.starts[:-1], dtype=int), 1)
    reach = np.sqrt(3 / fan_in)[circuit.owners]
    return lambda keys: (2 * uniform(keys, count) - 1) * reach
