"""A plan rewritten as a person would write it: the same function, in the columns' own units.

Scales go into the coefficients, and so does a centre where that adds no term.
"""

from collections import defaultdict
from functools import lru_cache
from math import prod

from netgraph.exchange.plan import Factor, Plan, Reading, Result, Step, finite
from netgraph.spec.names import unused_name

_MOST_CANCELLATION = 50.0
"""Multiplying out (x - center) makes terms that cancel, and so costs digits: this many fold."""

Factors = tuple[Factor, ...]
_shared = lru_cache(2**14)
"""The units of a layer have the same terms, so each term is worked out once."""


def in_own_units(plan: Plan) -> Plan:
    """The same predictions with every scale 1, and a step named after each numeric target."""
    taken = {column.name for column in plan.inputs} | {r.column.name for r in plan.results}
    units = {step.name for step in plan.steps} | taken
    steps = [
        step._replace(name=unused_name(step.name, units, "_score")) if step.name in taken else step
        for step in map(_unscaled, plan.steps)
    ]
    read = plan.factors()
    results = []
    for result in plan.results:
        if not result.column.classes:
            result = Result(result.column, [_name_target(result, steps, result.steps[0] in read)])
        results.append(result)
    return Plan(plan.inputs, [finite(step) for step in steps], results)


def _name_target(result: Result, steps: list[Step], is_read: bool) -> int:
    """Make a step give the target itself: its own unit if that can be done, or else a new one."""
    (index,), name = result.steps, result.column.name
    step = steps[index]
    if (result.center, result.scale) == (0, 1) or (step.activation == "linear" and not is_read):
        terms = [(result.scale * weight, factors) for weight, factors in step.terms]
        steps[index] = Step(name, step.activation, result.center + result.scale * step.bias, terms)
        return index
    steps.append(Step(name, "linear", result.center, [(result.scale, (index,))]))
    return len(steps) - 1


def _unscaled(step: Step) -> Step:
    weights = {_ordered(factors): weight for weight, factors in step.terms if weight}
    if step.bias:
        weights[()] = step.bias
    expandable = _expandable(list(weights))
    sums: dict[Factors, float] = defaultdict(float)
    for factors, weight in weights.items():
        for part, coefficient in _multiplied_out(factors, factors in expandable).items():
            sums[part] += weight * coefficient
    bias = sums.pop((), 0.0)
    terms = [(weight, factors) for factors, weight in sums.items() if weight]
    return step._replace(bias=bias, terms=sorted(terms, key=lambda term: len(term[1])))


@_shared
def _ordered(factors: Factors) -> Factors:
    """Columns in their order, then units."""
    return tuple(sorted(factors, key=lambda f: (1, f) if isinstance(f, int) else (0, f.position)))


def _expandable(terms: list[Factors]) -> set[Factors]:
    """The terms that give, when multiplied out, only terms that the unit has anyway."""
    expandable: set[Factors] = set()
    for factors in sorted(terms, key=len):
        shorter = _by_products(factors)
        if shorter is not None and expandable.issuperset(shorter):
            expandable.add(factors)
    return expandable


@_shared
def _by_products(factors: Factors) -> list[Factors] | None:
    """The term less each centred column; or None, if multiplying out would cost too many digits."""
    centred = {at: f for at, f in enumerate(factors) if isinstance(f, Reading) and f.center}
    if prod(1 + abs(f.center) / f.scale for f in centred.values()) > _MOST_CANCELLATION:
        return None
    return [factors[:at] + factors[at + 1 :] for at in centred]


@_shared
def _multiplied_out(factors: Factors, expand: bool) -> dict[Factors, float]:
    """A product as a polynomial in unscaled columns, which stay centred unless `expand`."""
    polynomial: dict[Factors, float] = {(): 1.0}
    for factor in factors:
        parts: dict[Factors, float] = {(factor,): 1.0}
        if isinstance(factor, Reading):
            moved = factor.center if expand else 0.0
            parts = {(factor._replace(center=factor.center - moved, scale=1.0),): 1 / factor.scale}
            if moved:
                parts[()] = -moved / factor.scale
        longer: dict[Factors, float] = defaultdict(float)
        for head, coefficient in polynomial.items():
            for tail, multiplier in parts.items():
                longer[head + tail] += coefficient * multiplier
        polynomial = longer
    return polynomial
