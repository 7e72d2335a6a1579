"""The export to ONNX.

Values are held as (nodes, rows), so that choosing nodes copies whole runs of memory, and the
units of one depth and activation are a single matrix product.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import mul
from types import SimpleNamespace

import numpy as np

from netgraph.activations import ACTIVATIONS
from netgraph.exchange.onnx_graph import Graph, Tensor, stacked
from netgraph.exchange.plan import Factor, Plan, Reading, Step

_TENSORS = SimpleNamespace(
    exp=lambda x: x.op("Exp"),
    tanh=lambda x: x.op("Tanh"),
    sin=lambda x: x.op("Sin"),
    relu=lambda x: x.op("Relu"),
)


class _Values:
    """Which tensor, and which line of it, holds each input node and step."""

    def __init__(self) -> None:
        self.places: dict[Factor, tuple[int, int]] = {}
        self._tensors: list[Tensor] = []

    def add(self, factors: Iterable[Factor], tensor: Tensor) -> None:
        self.places |= {factor: (len(self._tensors), at) for at, factor in enumerate(factors)}
        self._tensors.append(tensor)

    def take(self, factors: Sequence[Factor]) -> Tensor:
        """One tensor with a line for each factor."""
        order = {place: at for at, place in enumerate(sorted({self.places[f] for f in factors}))}
        lines: dict[int, list[int]] = defaultdict(list)
        for tensor, line in order:
            lines[tensor].append(line)
        pool = stacked([self._tensors[tensor].pick(own) for tensor, own in lines.items()])
        return pool.pick([order[self.places[factor]] for factor in factors])


def onnx_model(plan: Plan, dtype: str) -> bytes:
    """Raw values go in and come out as float64; the units between work in `dtype`."""
    graph, values = Graph(len(plan.inputs)), _Values()
    raw = graph.input.op("Transpose", perm=[1, 0])
    blank = _read_inputs(plan.readings(), raw, dtype, values)
    for indices in _blocks(plan):
        steps = [plan.steps[index] for index in indices]
        total = _sums(steps, values, blank, dtype)
        values.add(indices, ACTIVATIONS[steps[0].activation].value(_TENSORS, total))
    parts = [values.take(result.steps) for result in plan.results]
    outputs = stacked(
        [_softmax(part) if r.softmax else part for r, part in zip(plan.results, parts, strict=True)]
    ).cast(np.float64)
    encodings = [(r.center, r.scale) for r in plan.results for _ in r.steps]
    if set(encodings) != {(0, 1)}:
        outputs = outputs * [[scale] for _, scale in encodings] + [[c] for c, _ in encodings]
    targets = [result.column for result in plan.results]
    metadata = {
        "inputs": [column.name for column in plan.inputs],
        "levels": {column.name: column.levels for column in plan.inputs if column.levels},
        "outputs": plan.output_names(),
        "classes": {column.name: column.classes for column in targets if column.classes},
    }
    return graph.serialized(
        outputs + blank, {key: json.dumps(v, ensure_ascii=False) for key, v in metadata.items()}
    )


def _read_inputs(readings: list[Reading], raw: Tensor, dtype: str, values: _Values) -> Tensor:
    """Encode the used columns. Returns a line that is 0, or NaN in a row that has no answer."""
    if levels := [each for each in readings if each.level is not None]:
        chosen = raw.pick([each.position for each in levels])
        equal = chosen.op("Equal", chosen, [[each.level] for each in levels])
        values.add(levels, Tensor(raw.graph, equal.name, bool, len(levels)).cast(dtype))
    numbers = [each for each in readings if each.level is None]
    if not numbers:
        first = raw.pick([0])
        return first.op("Expand", 0.0, first.op("Shape"))
    x = raw.pick([each.position for each in numbers])
    if any(each.fill is not None for each in numbers):
        fills = [[np.nan if each.fill is None else each.fill] for each in numbers]
        x = x.op("Where", x.op("Equal", x, x), x, fills)
    if any((each.center, each.scale) != (0, 1) for each in numbers):
        x = (x - [[each.center] for each in numbers]) / [[each.scale] for each in numbers]
    values.add(numbers, x := x.cast(dtype))
    # A runtime's Relu or Tanh may turn NaN into a number, so it is carried round them.
    return x.op("Mul", x.total(), 0).resized(1).cast(np.float64)


def _blocks(plan: Plan) -> Iterator[list[int]]:
    """Steps that can share a matrix, so long as that is not mostly zeros."""
    groups: dict[tuple[int, str], list[int]] = defaultdict(list)
    for index, depth in enumerate(plan.depths()):
        groups[depth, plan.steps[index].activation].append(index)
    for key in sorted(groups):
        block: list[int] = []
        sources: set[tuple[Factor, ...]] = set()
        weights = 0
        for index in groups[key]:
            block.append(index)
            sources.update(factors for _, factors in plan.steps[index].terms)
            weights += len(plan.steps[index].terms)
            if len(block) * len(sources) > 16 * weights:
                yield block
                block, sources, weights = [], set(), 0
        if block:
            yield block


def _sums(steps: list[Step], values: _Values, blank: Tensor, dtype: str) -> Tensor:
    """bias + weights @ sources, with one matrix for the terms of each degree."""
    by_degree: dict[int, list[tuple[Factor, ...]]] = defaultdict(list)
    distinct = {factors for step in steps for _, factors in step.terms}
    for factors in sorted(distinct, key=lambda term: [values.places[f] for f in term]):
        by_degree[len(factors)].append(factors)
    total: Tensor | list[list[float]] = [[step.bias] for step in steps]
    for degree, terms in by_degree.items():
        column = {factors: at for at, factors in enumerate(terms)}
        weights = np.zeros((len(steps), len(terms)), dtype)
        for line, step in enumerate(steps):
            for weight, factors in step.terms:
                if len(factors) == degree:
                    weights[line, column[factors]] += weight
        sources = reduce(mul, map(values.take, zip(*terms, strict=True)))
        total = sources.op("Gemm", weights, sources, total)
    if not isinstance(total, Tensor):
        total = blank.cast(dtype) + total
    return total.resized(len(steps))


def _softmax(scores: Tensor) -> Tensor:
    """Spelt out, because the Softmax operator transposes to work along this axis."""
    powers = scores.op("Sub", scores, scores.op("ReduceMax", axes=[0])).op("Exp")
    return powers.op("Div", powers, powers.total())
