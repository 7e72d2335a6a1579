"""From a graph to a circuit and its numbers, and from new numbers back to a graph."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import nan
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import FREE, FROZEN, MASKED, WEIGHT, Cell, Circuit, Factors, Head
from netgraph.graph.queries import live, output_columns, used_columns
from netgraph.graph.readonly import assembled, in_bulk, term_edge
from netgraph.spec.columns import Input, Output
from netgraph.spec.products import Source, factors_of


@dataclass(frozen=True, eq=False)
class Wiring:
    """The live part of a graph. Masked edges and dead units cost the engine nothing."""

    graph: nx.DiGraph
    circuit: Circuit
    inputs: list[str]
    units: list[str]
    sources: list[Source | None]
    """Each term's node in the graph; None for a bias."""
    numbers: NDArray[np.float64]
    """NaN where a number is not set."""
    roles: NDArray[np.uint8]

    @property
    def used_columns(self) -> set[str]:
        """The table columns behind the live inputs."""
        return set(used_columns(self.graph))

    @in_bulk()
    def filled(
        self,
        numbers: NDArray[Any],
        roles: NDArray[np.uint8],
        columns: Iterable[Input | Output],
        train: dict[str, Any],
    ) -> nx.DiGraph:
        """The graph with trained numbers, masks, column encodings and the settings used."""
        graph, circuit = self.graph, self.circuit
        # A number that training did not move keeps the digits that it was given with.
        moved = numbers != self.numbers.astype(numbers.dtype)
        values = np.where(moved, shortest(numbers), self.numbers).tolist()
        for term in np.flatnonzero(roles[: circuit.n_terms] == MASKED).tolist():
            values[term] = False
        nodes, terms = dict(graph._node), dict(graph._pred)
        spans, gains = pairwise(circuit.starts.tolist()), values[circuit.n_terms :]
        for name, (first, end), gain in zip(self.units, spans, gains, strict=True):
            bias, weights = values[first], map(term_edge, values[first + 1 : end])
            nodes[name] = dict(nodes[name], gain=gain, bias=float(bias), has_bias=bias is not False)
            terms[name] = terms[name].copy()
            terms[name].update(zip(self.sources[first + 1 : end], weights, strict=True))
        targets = []
        for column in columns:
            if isinstance(column, Output):
                targets.append(column.model_dump(exclude_none=True))
            elif not column.levels:
                nodes[column.name] = nodes[column.name] | column.encoding
        return assembled(graph.graph | {"train": train, "targets": targets}, nodes, terms)


@in_bulk()
def wire(graph: nx.DiGraph) -> Wiring:
    """Lower a graph. The result does not depend on the order in which terms are listed."""
    terms, nodes = live(graph), graph._node
    depth: dict[Source, int] = {}
    for source, edges in terms.items():
        depth[source] = max(map(depth.__getitem__, edges), default=-1) + 1
    inputs = [name for name in graph.graph["inputs"] if name in terms]
    units = [name for name, node in nodes.items() if node["kind"] == "unit" and name in terms]
    units.sort(key=depth.__getitem__)
    index = {name: position for position, name in enumerate([*inputs, *units])}
    factors: dict[Source, Factors] = {
        source: tuple(sorted(map(index.__getitem__, factors_of(source)))) for source in terms
    }
    rank = {s: k for k, s in enumerate(sorted(terms, key=lambda s: (len(factors[s]), factors[s])))}
    cells, numbers, roles = [], [], bytearray()
    sources: list[Source | None] = []
    for name in units:
        node, edges = nodes[name], terms[name]
        reads = sorted(edges, key=rank.__getitem__)
        cells.append(Cell(node["activation"], [(), *map(factors.__getitem__, reads)]))
        sources += [None, *reads]
        numbers += [node.get("bias", nan), *[edges[source].get("weight", nan) for source in reads]]
        roles.append(_role(node, "bias", FREE) if node["has_bias"] else MASKED)
        roles += bytes([_role(node, "weights", WEIGHT)]) * len(reads)
    numbers += [nodes[name]["gain"] for name in units]
    roles.extend(_role(nodes[name], "gain", FREE) for name in units)
    heads = [
        Head(tuple(index[n] - len(inputs) for n in c.nodes), len(c.classes or ()), bool(c.classes))
        for c in output_columns(graph)
    ]
    circuit = Circuit(len(inputs), cells, heads)
    return Wiring(graph, circuit, inputs, units, sources, np.array(numbers), np.array(roles, "u1"))


def _role(node: dict[str, Any], part: str, otherwise: int) -> int:
    return FROZEN if part in node["frozen"] else otherwise


def shortest(numbers: NDArray[Any]) -> NDArray[np.float64]:
    """Each float32 as the shortest decimal that reads back as it: 0.1, not 0.10000000149."""
    exact = result = numbers.astype(np.float64)
    if numbers.dtype == np.float32:
        with np.errstate(all="ignore"):
            magnitude = np.floor(np.log10(np.abs(exact)))
            for digits in (9, 8, 7, 6):
                shift = 10.0 ** (digits - 1 - magnitude)
                rounded = np.round(exact * shift) / shift
                result = np.where(rounded.astype(np.float32) == numbers, rounded, result)
    return result
