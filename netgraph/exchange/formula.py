"""The exact formula, as SymPy expressions."""

from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import networkx as nx
import sympy

from netgraph.activations import ACTIVATIONS, FLOATS
from netgraph.errors import SpecError
from netgraph.exchange.equations import in_own_units
from netgraph.exchange.plan import Factor, Plan, Reading, plan_of, powers_of
from netgraph.graph.readonly import in_bulk
from netgraph.spec.names import unused_name

MAX_DEPTH = 100
"""SymPy walks an expression by recursion, so it can do nothing with a deeper one."""


class tanh(sympy.tanh):  # type: ignore[misc]
    """SymPy's, but for two questions on which it spends minutes when it prints a nested one."""

    def _eval_is_real(self) -> bool | None:
        return self.args[0].is_real or None

    _eval_is_finite = _eval_is_real


_SYMBOLS = SimpleNamespace(exp=sympy.exp, tanh=tanh, sin=sympy.sin, relu=lambda x: sympy.Max(0, x))
_Z = sympy.Symbol("z")


@in_bulk()
def formula(graph: nx.DiGraph) -> dict[str, sympy.Expr]:
    """Each output in symbols named as the input columns; a category stands for its level's index.

    A target with classes gives one probability for each, under the key `target=class`.
    """
    plan = in_own_units(plan_of(graph))
    if (depth := max(plan.depths())) > MAX_DEPTH:
        raise SpecError(
            f"This network is {depth:,} units deep; the limit for one SymPy expression is "
            f"{MAX_DEPTH}. Export it as .txt or .tex, which give each unit a line of its own."
        )
    values: dict[Factor, sympy.Expr] = {each: _column(plan, each) for each in plan.readings()}
    expressions: dict[str, sympy.Expr] = {}
    # Left to simplify, SymPy would multiply centred factors out, and take minutes over deep nets.
    with sympy.evaluate(False):
        for index, step in enumerate(plan.steps):
            if not step.terms:
                values[index] = _number(ACTIVATIONS[step.activation].value(FLOATS, step.bias))
                continue
            terms = [_product(weight, factors, values) for weight, factors in step.terms]
            total = sympy.Add(*[_number(step.bias)] * bool(step.bias), *terms)
            coefficient, rest = total.as_coeff_Mul()
            values[index] = curve(step.activation, coefficient).xreplace({_Z: rest})
        for result in plan.results:
            own = [values[index] for index in result.steps]
            numbers = _softmax(own) if result.softmax else own
            for name, value in zip(result.names, numbers, strict=True):
                expressions[unused_name(name, expressions)] = value
    return expressions


@lru_cache(typed=True)
def curve(activation: str, coefficient: Any = 1) -> sympy.Expr:
    """activation(coefficient * z), simplified."""
    with sympy.evaluate(True):
        return ACTIVATIONS[activation].value(_SYMBOLS, coefficient * _Z)


def _number(value: float) -> sympy.Expr:
    """SymPy's default of 15 digits would lose a float's last bits in `lambdify` and `str`."""
    return sympy.Integer(value) if abs(value) == 1 else sympy.Float(repr(value), 17)


def _column(plan: Plan, reading: Reading) -> sympy.Expr:
    symbol = sympy.Symbol(plan.inputs[reading.position].name)
    if reading.level is not None:
        holds = sympy.Eq(symbol, reading.level, evaluate=False)
        return sympy.Piecewise((1, holds), (0, True), evaluate=False)
    return symbol - _number(reading.center)


def _product(weight: float, factors: tuple[Factor, ...], values: dict[Factor, Any]) -> sympy.Expr:
    powers = [values[f] if n == 1 else values[f] ** n for f, n in powers_of(factors)]
    return sympy.Mul(*[_number(weight)] * (weight != 1), *powers)


def _softmax(scores: list[sympy.Expr]) -> list[sympy.Expr]:
    """Written in differences, so that large scores give 0 and 1, not infinity over infinity."""
    probabilities = []
    for at, own in enumerate(scores):
        less = sympy.Mul(-1, own)
        others = (sympy.Add(other, less) for other in scores[:at] + scores[at + 1 :])
        probabilities.append(sympy.Pow(sympy.Add(1, *map(sympy.exp, others)), -1))
    return probabilities
