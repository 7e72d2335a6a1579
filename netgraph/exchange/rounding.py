"""The fewest significant digits that keep a formula's predictions."""

import math
from functools import reduce
from operator import mul
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.activations import ACTIVATIONS
from netgraph.exchange.plan import Factor, Plan, Reading

Floats = NDArray[np.float64]

SHARE_OF_SPREAD = 0.005
"""No number may move by more than this share of its standard deviation."""
PROBABILITY_CHANGE = 0.002
_ALL_DIGITS = 17
_ARRAYS = SimpleNamespace(exp=np.exp, tanh=np.tanh, sin=np.sin, relu=lambda x: np.maximum(x, 0))


class Rounded(NamedTuple):
    """A rounded plan, and the most that rounding moved each target column."""

    plan: Plan
    digits: int
    errors: dict[str, float]


def fewest_digits(plan: Plan, rows: Floats) -> Rounded:
    """Round a plan from `in_own_units` as far as its predictions on `rows` allow."""
    with np.errstate(all="ignore"):
        exact = _evaluate(plan, rows)
        usable = np.isfinite(exact).all(axis=0)
        if not usable.any():
            return Rounded(plan, _ALL_DIGITS, {r.column.name: 0.0 for r in plan.results})
        rows, exact = rows[usable], exact[:, usable]
        columns = [result.column for result in plan.results for _ in result.steps]
        allowed = [
            PROBABILITY_CHANGE if column.classes else SHARE_OF_SPREAD * _spread(row, column.scale)
            for column, row in zip(columns, exact, strict=True)
        ]
        for digits in range(1, _ALL_DIGITS + 1):
            rounded = _rounded(plan, digits)
            changes = np.abs(_evaluate(rounded, rows) - exact).max(axis=1)
            if (changes <= allowed).all():
                break
    errors: dict[str, float] = {}
    for column, change in zip(columns, changes.tolist(), strict=True):
        errors[column.name] = max(change, errors.get(column.name, 0.0))
    return Rounded(rounded, digits, errors)


def typical_rows(plan: Plan, count: int) -> Floats:
    """Seeded rows: each number normal about its centre with its scale, each level as likely."""
    random = np.random.default_rng(0)
    return np.column_stack(
        [
            random.integers(len(column.levels), size=count).astype(float)
            if column.levels
            else random.normal(column.center or 0, column.scale or 1, count)
            for column in plan.inputs
        ]
    )


def _spread(predictions: Floats, scale: float | None) -> float:
    """A constant has no spread, so its column's scale stands in, or else its own size."""
    if np.ptp(predictions):
        return float(predictions.std())
    return scale or abs(float(predictions[0]))


def _rounded(plan: Plan, digits: int) -> Plan:
    def short(value: float, scale: float | None = None) -> float:
        """A centre, such as a year, is only as good as its last digit is beside the scale."""
        extra = max(_exponent(value) - _exponent(scale), 0) if scale and value else 0
        return float(f"{value:.{digits + extra}g}")

    readings: dict[Factor, Factor] = {}
    for reading in plan.readings():
        scale = plan.inputs[reading.position].scale or 1.0
        fill = reading.fill and short(reading.fill, scale)
        readings[reading] = reading._replace(center=short(reading.center, scale), fill=fill)
    scales = {result.steps[0]: result.column.scale for result in plan.results}
    steps = [
        step._replace(
            bias=short(step.bias, scales.get(index)),
            terms=[(short(w), tuple(readings.get(f, f) for f in term)) for w, term in step.terms],
        )
        for index, step in enumerate(plan.steps)
    ]
    return plan._replace(steps=steps)


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _evaluate(plan: Plan, rows: Floats) -> Floats:
    """The outputs, as (outputs, rows)."""
    values: dict[Factor, Floats] = {each: _column(each, rows) for each in plan.readings()}
    for index, step in enumerate(plan.steps):
        total = np.full(len(rows), step.bias)
        for weight, factors in step.terms:
            total += weight * reduce(mul, map(values.__getitem__, factors))
        values[index] = ACTIVATIONS[step.activation].value(_ARRAYS, total)
    outputs = []
    for result in plan.results:
        own = np.array([values[index] for index in result.steps])
        if result.softmax:
            own = np.exp(own - own.max(axis=0))
            own /= own.sum(axis=0)
        outputs.append(own)
    return np.concatenate(outputs)


def _column(reading: Reading, rows: Floats) -> Floats:
    raw = rows[:, reading.position]
    if reading.level is not None:
        return np.where(raw == reading.level, 1.0, 0.0)
    if reading.fill is not None:
        raw = np.where(np.isnan(raw), reading.fill, raw)
    return raw - reading.center
