"""The one walk over the graph: a trained network as a list of steps, for every export."""

import math
from itertools import filterfalse
from typing import NamedTuple

import networkx as nx

from netgraph.errors import SpecError, shown
from netgraph.graph import queries
from netgraph.graph.compact import without_constants
from netgraph.spec.columns import Input, Output, label_text
from netgraph.spec.products import Source, factors_of


class Reading(NamedTuple):
    """What one input node makes of the raw value at `position` in a row.

    A number gives (x - center) / scale. A category gives 1 if x is `level`, else 0.
    """

    position: int
    level: int | None = None
    center: float = 0.0
    scale: float = 1.0
    fill: float | None = None


Factor = Reading | int
"""An input node, or the index of an earlier step."""
Term = tuple[float, tuple[Factor, ...]]


class Step(NamedTuple):
    """activation(bias + the weighted products), with the unit's gain already in its numbers."""

    name: str
    activation: str
    bias: float
    terms: list[Term]


class Result(NamedTuple):
    """A target column: softmax over `steps`, or else center + scale * each of them."""

    column: Output
    steps: list[int]
    softmax: bool = False
    center: float = 0.0
    scale: float = 1.0

    @property
    def names(self) -> list[str]:
        """What each number is called: the column's name, or name=class for a probability."""
        name, classes = self.column.name, self.column.classes
        return [f"{name}={label_text(label)}" for label in classes] if classes else [name]


class Plan(NamedTuple):
    """Every input column, the live steps in an order that works, and the results."""

    inputs: list[Input]
    steps: list[Step]
    results: list[Result]

    def factors(self) -> set[Factor]:
        """All that some step reads."""
        return {factor for step in self.steps for _, factors in step.terms for factor in factors}

    def readings(self) -> list[Reading]:
        """The input nodes that are still read, in the order of their columns."""
        readings = (factor for factor in self.factors() if isinstance(factor, Reading))
        return sorted(readings, key=lambda each: (each.position, each.level or 0, each.center))

    def output_names(self) -> list[str]:
        """One name for each number that an export gives."""
        return [name for result in self.results for name in result.names]

    def depths(self) -> list[int]:
        """For each step, how many steps lie on the longest path to it, itself included."""
        depths: list[int] = []
        for step in self.steps:
            earlier = (depths[f] for _, term in step.terms for f in term if isinstance(f, int))
            depths.append(1 + max(earlier, default=0))
        return depths


def plan_of(graph: nx.DiGraph) -> Plan:
    """Lay out the live part of a trained network."""
    queries.require_numbers(graph)
    graph = without_constants(graph)
    inputs = queries.input_columns(graph)
    known: dict[str, Factor] = {}
    for position, column in enumerate(inputs):
        number = Reading(position, None, column.center or 0.0, column.scale or 1.0, column.fill)
        for level, name in enumerate(column.nodes):
            known[name] = Reading(position, level) if column.levels else number
    steps: list[Step] = []
    places: dict[str, int] = {}
    products: dict[Source, tuple[Factor, ...]] = {}
    for unit, node, edges in queries.live_units(graph):
        for source in filterfalse(products.__contains__, edges):
            products[source] = tuple(map(known.__getitem__, factors_of(source)))
        gain = node["gain"]
        terms = [(gain * edge["weight"], products[source]) for source, edge in edges.items()]
        known[unit] = places[unit] = len(steps)
        steps.append(finite(Step(unit, node["activation"], gain * node["bias"], terms)))
    results = []
    for target in queries.output_columns(graph):
        own = [places[name] for name in target.nodes]
        if target.classes and len(own) == 1:
            # The unit is the second class's log-odds, and its negative is the first's.
            result = Result(target, [len(steps), len(steps) + 1])
            for name, sign in zip(result.names, (-1.0, 1.0), strict=True):
                steps.append(Step(name, "sigmoid", 0.0, [(sign, (own[0],))]))
        else:
            result = Result(target, own, len(own) > 1, target.center or 0.0, target.scale or 1.0)
        results.append(result)
    return Plan(inputs, steps, results)


def powers_of(factors: tuple[Factor, ...]) -> list[tuple[Factor, int]]:
    """Each distinct factor of a term, with how often it occurs."""
    return [(factor, factors.count(factor)) for factor in dict.fromkeys(factors)]


def finite(step: Step) -> Step:
    """Refuse a step whose numbers overflowed when a gain, scale or constant went into them."""
    if not math.isfinite(step.bias + sum(weight for weight, _ in step.terms)):
        raise SpecError(
            f"The numbers of {shown(step.name)} overflow once its gain and scales are multiplied "
            "in. Check them, or train again with a lower rate."
        )
    return step
