"""The fewest significant digits that keep a formula's predictions."""

import math
from collections.abc import Mapping
from functools import reduce
from operator import mul
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.activations import ACTIVATIONS
from netgraph.exchange.plan import Plan, Reading, Step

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
        readings = plan.readings()
        exact = _evaluate(plan, {each: _column(each, rows) for each in readings}, len(rows))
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
            shorter = {each: _short_reading(plan, each, digits) for each in readings}
            rounded = plan._replace(steps=_short_steps(plan, digits))
            values = {each: _column(short, rows) for each, short in shorter.items()}
            changes = np.abs(_evaluate(rounded, values, len(rows)) - exact).max(axis=1)
            if (changes <= allowed).all():
                break
    errors: dict[str, float] = {}
    for column, change in zip(columns, changes.tolist(), strict=True):
        errors[column.name] = max(change, errors.get(column.name, 0.0))
    return Rounded(_reading(rounded, shorter), digits, errors)


def typical_rows(plan: Plan, count: int) -> Floats:
    """Seeded rows: each number normal about its centre with its scale, each level as likely."""
    random = np.random.default_rng(0)
    return np.array(
        [
            random.integers(len(column.levels), size=count).astype(float)
            if column.levels
            else random.normal(column.center or 0, column.scale or 1, count)
            for column in plan.inputs
        ]
    ).T


def _spread(predictions: Floats, scale: float | None) -> float:
    """A constant has no spread, so its column's scale stands in, or else its own size."""
    if np.ptp(predictions):
        return float(predictions.std())
    return scale or abs(float(predictions[0]))


def _short(value: float, digits: int, scale: float | None = None) -> float:
    """A centre, such as a year, is only as good as its last digit is beside the scale."""
    if scale and value:
        digits += max(_exponent(value) - _exponent(scale), 0)
    return float(f"{value:.{digits}g}")


def _short_reading(plan: Plan, reading: Reading, digits: int) -> Reading:
    scale = plan.inputs[reading.position].scale or 1.0
    fill = reading.fill and _short(reading.fill, digits, scale)
    return reading._replace(center=_short(reading.center, digits, scale), fill=fill)


def _short_steps(plan: Plan, digits: int) -> list[Step]:
    scales = {result.steps[0]: result.column.scale for result in plan.results}
    return [
        Step(
            name,
            activation,
            _short(bias, digits, scales.get(index)),
            [(_short(weight, digits), factors) for weight, factors in terms],
        )
        for index, (name, activation, bias, terms) in enumerate(plan.steps)
    ]


def _reading(plan: Plan, others: Mapping[Any, Reading]) -> Plan:
    """The plan with its readings swapped for others."""
    steps = [
        step._replace(terms=[(w, tuple(map(others.get, term, term))) for w, term in step.terms])
        for step in plan.steps
    ]
    return plan._replace(steps=steps)


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _evaluate(plan: Plan, values: dict[Any, Floats], count: int) -> Floats:
    """The outputs, as (outputs, rows). `values` has the readings', and gets the steps'."""
    for index, step in enumerate(plan.steps):
        total = np.full(count, step.bias)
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
