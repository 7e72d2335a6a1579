"""The export to a Python file that imports only `math`."""

from collections.abc import Iterator

from netgraph.exchange.infix import activation_text, signed
from netgraph.exchange.plan import Plan, Reading
from netgraph.exchange.statements import guide, rescaled, slots, summation

# The first two lines hold no name of the user's: Python would obey a "coding:" in them.
_OPENING = '''\
"""A network exported by netgraph. `predict(row)` gives a list with a number for each output."""
'''
_HELPERS = '''

def exp(x):
    """math.exp raises an error where it would overflow."""
    return math.exp(min(x, 709.0))


def number(row, position, fill=math.nan):
    value = math.nan if row[position] is None else float(row[position])
    value = fill if math.isnan(value) else value
    if not math.isfinite(value):
        raise ValueError(f"{INPUTS[position]!r}: found {row[position]}, expected a finite number.")
    return value
'''
_LEVEL = '''
def level(row, position):
    """A label in place of its index would otherwise count as none of the levels."""
    if isinstance(row[position], str):
        name = INPUTS[position]
        raise ValueError(f"{name!r}: found {row[position]!r}, expected its index in LEVELS.")
    return row[position]
'''
_SOFTMAX = """
def softmax(*scores):
    top = max(scores)
    powers = [math.exp(score - top) for score in scores]
    total = sum(powers)
    return [power / total for power in powers]
"""
_PREDICT = """
def predict(row):
    row = list(row)
    if len(row) != len(INPUTS):
        raise ValueError(f"Found {len(row)} values, expected {len(INPUTS)}: see INPUTS.")
"""


def python_source(plan: Plan) -> Iterator[str]:
    """The lines of a module with `predict(row)`, and tables of its names, levels and classes."""
    targets = [result.column for result in plan.results]
    yield _OPENING
    yield from (f"# {line}" for line in guide(plan, repr))
    yield "\nimport math"
    yield "from math import sin, tanh"
    yield f"\nINPUTS = {[column.name for column in plan.inputs]!r}"
    yield f"LEVELS = { ({c.name: c.levels for c in plan.inputs if c.levels})!r}"
    yield f"OUTPUTS = {plan.output_names()!r}"
    yield f"CLASSES = { ({c.name: c.classes for c in targets if c.classes})!r}"
    yield _HELPERS
    if any(column.levels for column in plan.inputs):
        yield _LEVEL
    if any(result.softmax for result in plan.results):
        yield _SOFTMAX
    yield _PREDICT
    yield from (line and f"    {line}" for line in _body(plan))


def _body(plan: Plan) -> Iterator[str]:
    names = {factor: f"v{slot}" for factor, slot in slots(plan).items()}
    yield from (f"{names[each]} = {_read(each)}" for each in plan.readings())
    for index, step in enumerate(plan.steps):
        yield ""
        yield f"# {step.name!r}"
        yield from summation(step, names)
        yield f"{names[index]} = {activation_text(step.activation, relu='max({0}, 0.0)')}"
    yield ""
    yield "return ["
    for result in plan.results:
        values = ", ".join(rescaled(result, names[index]) for index in result.steps)
        yield f"    *softmax({values})," if result.softmax else f"    {values},"
    yield "]"


def _read(reading: Reading) -> str:
    if reading.level is not None:
        return f"float(level(row, {reading.position}) == {reading.level})"
    fill = "" if reading.fill is None else f", fill={reading.fill!r}"
    value = f"number(row, {reading.position}{fill})"
    if reading.center:
        value = f"({' '.join(signed([value, repr(-reading.center)]))})"
    return value if reading.scale == 1 else f"{value} / {reading.scale!r}"
