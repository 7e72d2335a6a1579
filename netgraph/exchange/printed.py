"""The formula for people: a line for each unit, rounded as far as the predictions allow."""

from decimal import ROUND_UP, Context
from typing import NamedTuple

import networkx as nx
import numpy as np

from netgraph.activations import ACTIVATIONS
from netgraph.errors import SpecError, counted
from netgraph.exchange.equations import in_own_units
from netgraph.exchange.infix import activation_text, packed, printable, signed
from netgraph.exchange.plan import Factor, Plan, Reading, Step, plan_of, powers_of
from netgraph.exchange.rounding import Floats, Rounded, fewest_digits, typical_rows
from netgraph.graph.queries import count
from netgraph.spec.columns import Label, label_text
from netgraph.spec.names import unused_name

MAX_WEIGHTS = 200_000
_MOST_ROWS = 10_000
_POINTS = 1_000
_MOST_CELLS = 10**7
"""The points x the columns and units: a value is held for each."""
_WIDTH = 100


class Line(NamedTuple):
    """name = right, where `pieces` are the parts of `right` between which a line may break."""

    name: str
    pieces: list[str]


class Printed(NamedTuple):
    """A rounded formula. `errors` has the most that rounding moved each target, in its units."""

    lines: list[Line]
    digits: int
    errors: dict[str, float]
    legend: list[str]
    """Sentences that explain the notation and the gaps."""
    rounding: str
    """A sentence with the digits, the errors and the rows on which they were measured."""

    def text(self) -> str:
        """The lines, wrapped between terms, and then the sentences."""
        rows = []
        for name, pieces in self.lines:
            indent = " " * min(len(name) + 3, 16)
            first, *rest = pieces
            wrapped = packed([f"{name} = {first}", *rest], _WIDTH - len(indent))
            rows.append(f"\n{indent}".join(wrapped))
        sentences = [
            row for s in [*self.legend, self.rounding] for row in packed(s.split(" "), _WIDTH)
        ]
        return "\n".join([*rows, "", *sentences]) + "\n"


class Notation:
    """How a formula is spelt in plain text. LaTeX overrides this."""

    times = "*"
    power = "{}^{}"
    quotient = "{} / {}"
    term = "{}"
    inline = "{}"
    exponent = "{}e{}"

    def name(self, text: str) -> str:
        if text.isidentifier() and text.isprintable() and text not in (*ACTIVATIONS, "exp", "P"):
            return text
        return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'

    def function(self, name: str) -> str:
        return name

    def curve(self, activation: str) -> str:
        return activation_text(activation, relu="max(0, {0})")

    def number(self, value: float) -> str:
        digits, _, exponent = repr(value + 0.0).removesuffix(".0").partition("e")
        return self.exponent.format(digits, int(exponent)) if exponent else digits

    def equals(self, column: str, label: Label) -> str:
        spelt = self.name(label) if isinstance(label, str) else label_text(label)
        return f"{self.name(column)} = {spelt}"


def printed(
    graph: nx.DiGraph, rows: Floats | None = None, notation: Notation | None = None, n_rows: int = 0
) -> Printed:
    """The formula in the columns' names and units, with the error that rounding it causes.

    The error is measured on `rows`, raw values as the exports take them, or else on seeded points.
    If `rows` are a sample, `n_rows` is the size of their table.
    """
    if (weights := count(graph)[0]) > MAX_WEIGHTS:
        raise SpecError(
            f"This network has {weights:,} weights; the limit for a printed formula is "
            f"{MAX_WEIGHTS:,}. Prune it, or export it as .c, .py or .onnx."
        )
    plan = in_own_units(plan_of(graph))
    if rows is None or not len(rows):
        points = min(_POINTS, _MOST_CELLS // (len(plan.inputs) + len(plan.steps)))
        rows = typical_rows(plan, points)
        where = f"{points:,} random points spread as the inputs' centres and scales suggest"
    elif len(rows) > _MOST_ROWS:
        where = f"{_MOST_ROWS:,} of the {n_rows or len(rows):,} rows of data"
        rows = rows[np.random.default_rng(0).choice(len(rows), _MOST_ROWS, replace=False)]
    else:
        where = f"the {len(rows):,} rows of data" if len(rows) > 1 else "the row of data"
    rounded = fewest_digits(plan, np.asarray(rows, dtype=np.float64))
    notation = notation or Notation()
    return Printed(
        _lines(rounded.plan, notation),
        rounded.digits,
        rounded.errors,
        _legend(rounded.plan, notation),
        _rounding(rounded, where, notation),
    )


def _lines(plan: Plan, spell: Notation) -> list[Line]:
    names: dict[Factor, str] = {each: _column(plan, each, spell) for each in plan.readings()}
    names |= {index: spell.name(step.name) for index, step in enumerate(plan.steps)}
    taken = {step.name for step in plan.steps} | {column.name for column in plan.inputs}
    closing = []
    for result in plan.results:
        target, labels = result.column.name, result.column.classes or []
        chances = [f"P({spell.equals(target, label)})" for label in labels]
        if result.softmax:
            taken.add(fresh := unused_name("total", taken))
            total = spell.name(fresh)
            powers = [f"{spell.function('exp')}({names[index]})" for index in result.steps]
            closing.append(Line(total, signed(powers)))
            for chance, power in zip(chances, powers, strict=True):
                closing.append(Line(chance, [spell.quotient.format(power, total)]))
        elif chances:
            names.update(zip(result.steps, chances, strict=True))
    lines = [Line(names[at], _right(step, names, spell)) for at, step in enumerate(plan.steps)]
    return lines + closing


def _column(plan: Plan, reading: Reading, spell: Notation) -> str:
    column = plan.inputs[reading.position]
    if column.levels and reading.level is not None:
        return f"[{spell.equals(column.name, column.levels[reading.level])}]"
    name = spell.name(column.name)
    if reading.center:
        return f"({' '.join(signed([name, spell.number(-reading.center)]))})"
    return name


def _right(step: Step, names: dict[Factor, str], spell: Notation) -> list[str]:
    terms = [spell.number(step.bias)] if step.bias or not step.terms else []
    for weight, factors in step.terms:
        parts = [spell.number(abs(weight))] if abs(weight) != 1 else []
        for factor, power in powers_of(factors):
            parts.append(spell.power.format(names[factor], power) if power > 1 else names[factor])
        terms.append("-" * (weight < 0) + spell.term.format(spell.times.join(parts)))
    pieces = signed(terms)
    if step.activation != "linear":
        pieces[0] = f"{spell.function(step.activation)}({pieces[0]}"
        pieces[-1] += ")"
    return pieces


def _legend(plan: Plan, spell: Notation) -> list[str]:
    inline, sentences = spell.inline.format, []
    for activation in dict.fromkeys(step.activation for step in plan.steps):
        if activation not in ("linear", "tanh", "sin"):
            sentences.append(inline(f"{spell.function(activation)}(z) = {spell.curve(activation)}"))
    readings = plan.readings()
    if levels := [each for each in readings if each.level is not None]:
        example = inline(_column(plan, levels[0], spell))
        sentences.append(f"A bracket such as {example} is 1 if it holds, and otherwise 0.")
    fills = {plan.inputs[r.position].name: r.fill for r in readings if r.fill is not None}
    if fills:
        pairs = (f"{inline(spell.number(f))} in {inline(spell.name(n))}" for n, f in fills.items())
        sentences.append(f"A gap counts as {', '.join(pairs)}.")
    return sentences


def _rounding(rounded: Rounded, where: str, spell: Notation) -> str:
    inline, changes = spell.inline.format, []
    upwards = Context(prec=2, rounding=ROUND_UP).create_decimal
    for result in rounded.plan.results:
        name = result.column.name
        what = "the probabilities of " * bool(result.column.classes) + inline(spell.name(name))
        most = float(upwards(repr(rounded.errors[name])))
        changes.append(f"{what} by at most {inline(spell.number(most))}")
    moved = ", ".join(changes) if any(rounded.errors.values()) else "nothing"
    digits = counted(rounded.digits, "significant digit")
    return f"Rounded to {digits}. On {where}, that changes {moved}."
