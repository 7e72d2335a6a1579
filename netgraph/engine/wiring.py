"""From a graph to a circuit and its numbers, and from new numbers back to a graph."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import FREE, FROZEN, MASKED, WEIGHT, Cell, Circuit, Factors, Head
from netgraph.graph.queries import live_nodes, live_terms, output_columns
from netgraph.graph.readonly import editable, in_bulk, lock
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
        return {self.graph.nodes[name].get("column", name) for name in self.inputs}

    @in_bulk()
    def filled(
        self,
        numbers: NDArray[Any],
        roles: NDArray[np.uint8],
        columns: Iterable[Input | Output],
        train: dict[str, Any],
    ) -> nx.DiGraph:
        """The graph with trained numbers, masks, column encodings and the settings used."""
        graph, circuit = editable(self.graph), self.circuit
        # A number that training did not move keeps the digits that it was given with.
        moved = numbers != self.numbers.astype(numbers.dtype)
        values = np.where(moved, shortest(numbers), self.numbers).tolist()
        masked = (roles == MASKED).tolist()
        for index, name in enumerate(self.units):
            first, end = circuit.starts[index : index + 2].tolist()
            node, edges = graph.nodes[name], graph.pred[name]
            node["gain"] = values[circuit.n_terms + index]
            node["bias"], node["has_bias"] = values[first], not masked[first]
            for term in range(first + 1, end):
                edges[self.sources[term]].update(weight=values[term], mask=not masked[term])
        graph.graph.update(train=train, targets=[])
        for column in columns:
            if isinstance(column, Output):
                graph.graph["targets"].append(column.model_dump(exclude_none=True))
            elif not column.levels:
                encoding = column.model_dump(exclude={"name"}, exclude_none=True)
                graph.nodes[column.name].update(encoding)
        return lock(graph)


@in_bulk()
def wire(graph: nx.DiGraph) -> Wiring:
    """Lower a graph. The result does not depend on the order in which terms are listed."""
    terms = {node: list(live_terms(graph, node)) for node in live_nodes(graph)}
    depth: dict[Source, int] = {}
    for node, reads in terms.items():
        depth[node] = max((depth[source] + 1 for source, _ in reads), default=0)
    kinds = dict(graph.nodes(data="kind"))
    inputs = [name for name in graph.graph["inputs"] if name in terms]
    units = sorted((n for n in kinds if kinds[n] == "unit" and n in terms), key=depth.__getitem__)
    index = {name: position for position, name in enumerate([*inputs, *units])}
    factors: dict[Source, Factors] = {
        node: tuple(sorted(index[name] for name in factors_of(node))) for node in terms
    }
    rank = {s: k for k, s in enumerate(sorted(terms, key=lambda s: (len(factors[s]), factors[s])))}
    cells, numbers, roles = [], [], []
    sources: list[Source | None] = []
    for name in units:
        node, reads = graph.nodes[name], sorted(terms[name], key=lambda term: rank[term[0]])
        cells.append(Cell(node["activation"], [(), *(factors[source] for source, _ in reads)]))
        sources += [None, *(source for source, _ in reads)]
        numbers += [node.get("bias", np.nan), *(edge.get("weight", np.nan) for _, edge in reads)]
        roles.append(_role(node, "bias", FREE) if node["has_bias"] else MASKED)
        roles += [_role(node, "weights", WEIGHT)] * len(reads)
    numbers += [graph.nodes[name]["gain"] for name in units]
    roles += [_role(graph.nodes[name], "gain", FREE) for name in units]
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
