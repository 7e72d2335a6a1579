"""An axis: its range, its ticks, and where a value falls on it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.views.drawing.text import MINUS, number

Floats = NDArray[np.float64]

_MOST_TICKS = 6
_MARGIN = 0.04
_LOG_RATIO = 50
"""Values that differ by less than this factor read better on a linear axis."""
_LARGEST = 1e300
"""Leaves room to subtract and pad what a diverging run gives."""


class Axis(NamedTuple):
    """`low` and `high` are powers of ten if the axis is logarithmic."""

    low: float
    high: float
    ticks: dict[float, str]
    floor: float | None = None
    """On a logarithmic axis, the least positive value. A zero is drawn there."""

    def shares(self, values: ArrayLike) -> Floats:
        """How far along each value lies, from 0 to 1. NaN for what is not finite."""
        plain = np.asarray(values, np.float64)
        plain = np.where(np.isfinite(plain), plain, np.nan).clip(-_LARGEST, _LARGEST)
        if self.floor:
            plain = np.log10(np.maximum(plain, self.floor))
        return (plain - self.low) / (self.high - self.low)


def axis_over(values: Floats, may_be_log: bool) -> Axis:
    """An axis that holds every finite value."""
    values = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    floor = max(float(values.min(where=values > 0, initial=np.inf)), 1 / _LARGEST)
    if may_be_log and low >= 0 and high > _LOG_RATIO * floor:
        low, high = _padded(math.log10(floor), math.log10(high))
        return Axis(low, high, _log_ticks(low, high), floor)
    if high - low <= 1e-12 * abs(high) + 1e-300:
        room = max(abs(high) / 10, 1e-290) if high else 1.0
        low, high = low - room * (low != 0), high + room
    low, high = _padded(low, high)
    ticks, step = _round_values(low, high, least_step=float((values == values.round()).all()))
    return Axis(low, high, {tick: _tick(tick, step, max(-low, high)) for tick in ticks})


def _padded(low: float, high: float) -> tuple[float, float]:
    margin = _MARGIN * (high - low)
    return low - margin, high + margin


def _round_values(low: float, high: float, least_step: float) -> tuple[list[float], float]:
    """The multiples of a round step that lie in a range, and that step."""
    rough = max((high - low) / _MOST_TICKS, least_step)
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough)
    return [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)], step


def _tick(value: float, step: float, largest: float) -> str:
    last_place = math.floor(math.log10(step) + 1e-9)
    if last_place >= -4 and largest < 1e6:
        return f"{value:,.{max(-last_place, 0)}f}".replace("-", MINUS)
    return number(value, max(math.floor(math.log10(largest)) - last_place, 0) + 1)


def _log_ticks(low: float, high: float) -> dict[float, str]:
    """Powers of ten and, where those are few, their triples."""
    values = [10.0**power for power in _round_values(low, min(high, 300), least_step=1)[0]]
    if len(values) < 3:
        triples = [3 * 10.0**power for power in range(math.floor(low), math.ceil(high))]
        values += [value for value in triples if low <= math.log10(value) <= high]
    return {value: _tick(value, value, value) for value in sorted(values)}
