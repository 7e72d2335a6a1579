"""What the later stages ask of a graph: its columns, its live part and its size."""

from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

import networkx as nx

from netgraph.errors import SpecError, shown
from netgraph.graph.readonly import Edges, in_bulk
from netgraph.spec.columns import ENCODING, Input, Output
from netgraph.spec.products import Source


def input_columns(graph: nx.DiGraph) -> list[Input]:
    """The table columns behind the input nodes, in order."""
    columns: dict[str, dict[str, Any]] = {}
    for name in graph.graph["inputs"]:
        node = graph.nodes[name]
        if "level" in node:
            column = columns.setdefault(node["column"], {"levels": []})
            column["levels"].append(node["level"])
        else:
            columns[name] = {key: node.get(key) for key in ENCODING}
    return [Input(name=name, **encoding) for name, encoding in columns.items()]


def output_columns(graph: nx.DiGraph) -> list[Output]:
    """The target columns, in order."""
    return [Output.parse(target) for target in graph.graph["targets"]]


def units(graph: nx.DiGraph) -> list[str]:
    """The units' names, as listed."""
    return [name for name, kind in graph.nodes(data="kind") if kind == "unit"]


def live(graph: nx.DiGraph) -> dict[Source, Edges]:
    """The nodes with an unmasked path to an output, each after all that it reads.

    Each has its unmasked edges. The answer is kept with the graph, so it must not be changed.
    """
    kept: dict[str, dict[Source, Edges]] = graph.__networkx_cache__
    if __name__ not in kept:
        kept[__name__] = _live(graph)
    return kept[__name__]


@in_bulk()
def _live(graph: nx.DiGraph) -> dict[Source, Edges]:
    def opened(node: Source) -> tuple[Source, Edges, Iterator[Source]]:
        edges = graph._pred[node]  # The public views cost several times as much.
        if not all(edge.get("mask", True) for edge in edges.values()):
            edges = {source: edge for source, edge in edges.items() if edge["mask"]}
        return node, edges, filterfalse(done.__contains__, edges)

    done: dict[Source, Edges] = {}
    for output in graph.graph["outputs"]:
        stack = [opened(output)]
        while stack:
            node, edges, waiting = stack[-1]
            if source := next(waiting, None):
                stack.append(opened(source))
            else:
                done[node] = edges
                stack.pop()
    return done


def live_units(graph: nx.DiGraph) -> Iterator[tuple[str, dict[str, Any], Edges]]:
    """The units in `live`: each one's name, attributes and edges."""
    for name, edges in live(graph).items():
        if isinstance(name, str) and (node := graph._node[name])["kind"] == "unit":
            yield name, node, edges


def used_columns(graph: nx.DiGraph) -> list[str]:
    """The names of the input columns that still reach an output."""
    nodes = filter(live(graph).__contains__, graph.graph["inputs"])
    return list(dict.fromkeys(graph.nodes[name].get("column", name) for name in nodes))


def cut_off_outputs(graph: nx.DiGraph) -> list[str]:
    """The target columns that no input reaches, so that their prediction is a constant."""
    reached: set[Source] = set(graph.graph["inputs"])
    for node, edges in live(graph).items():
        if not reached.isdisjoint(edges):
            reached.add(node)
    return [column.name for column in output_columns(graph) if reached.isdisjoint(column.nodes)]


def count(graph: nx.DiGraph) -> tuple[int, int]:
    """The live weights, and those plus the live biases that are not known to be 0."""
    weights = biases = 0
    for _, node, edges in live_units(graph):
        weights += len(edges)
        biases += node.get("bias") != 0
    return weights, weights + biases


def first_unset(graph: nx.DiGraph) -> str | None:
    """Describe a live weight or bias that has no value yet, if there is one."""
    for name, node, edges in live_units(graph):
        for source, edge in edges.items():
            if "weight" not in edge:
                return f"the weight of {shown(source)} in {shown(name)}"
        if "bias" not in node:
            return f"the bias of {shown(name)}"
    return None


def require_numbers(graph: nx.DiGraph) -> None:
    """Refuse a network that cannot be evaluated yet."""
    if unset := first_unset(graph):
        raise SpecError(
            f"This network is not trained: {unset} is not set. "
            "Train it and use the model that training gives, or write the number in."
        )
