"""What the later stages ask of a graph: its columns, its live part and its size."""

from collections.abc import Iterator
from typing import Any

import networkx as nx

from netgraph.errors import SpecError, shown
from netgraph.spec.columns import Input, Output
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
            columns[name] = {key: node.get(key) for key in ("center", "scale", "fill")}
    return [Input(name=name, **encoding) for name, encoding in columns.items()]


def output_columns(graph: nx.DiGraph) -> list[Output]:
    """The target columns, in order."""
    return [Output.parse(target) for target in graph.graph["targets"]]


def units(graph: nx.DiGraph) -> list[str]:
    """The units' names, as listed."""
    return [name for name, kind in graph.nodes(data="kind") if kind == "unit"]


def live_terms(graph: nx.DiGraph, node: Source) -> Iterator[tuple[Source, dict[str, Any]]]:
    """The unmasked edges into a node, as (source, attributes)."""
    # The public views cost several times as much, for each node or for each edge.
    return (term for term in graph._pred[node].items() if term[1].get("mask", True))


def live_nodes(graph: nx.DiGraph) -> list[Source]:
    """The nodes with an unmasked path to an output, each after all that it reads."""
    done: dict[Source, None] = {}
    for output in graph.graph["outputs"]:
        stack = [(output, live_terms(graph, output))]
        while stack:
            node, terms = stack[-1]
            for source, _ in terms:
                if source not in done:
                    stack.append((source, live_terms(graph, source)))
                    break
            else:
                done[node] = None
                stack.pop()
    return list(done)


def used_columns(graph: nx.DiGraph) -> list[str]:
    """The names of the input columns that still reach an output."""
    live = set(live_nodes(graph))
    return [column.name for column in input_columns(graph) if live.intersection(column.nodes)]


def cut_off_outputs(graph: nx.DiGraph) -> list[str]:
    """The target columns that no input reaches, so that their prediction is a constant."""
    reached: set[Source] = set(graph.graph["inputs"])
    for node in live_nodes(graph):
        if any(source in reached for source, _ in live_terms(graph, node)):
            reached.add(node)
    return [column.name for column in output_columns(graph) if reached.isdisjoint(column.nodes)]


def count(graph: nx.DiGraph) -> tuple[int, int]:
    """The live weights, and those plus the live biases that are not known to be 0."""
    live = [node for node in live_nodes(graph) if graph.nodes[node]["kind"] == "unit"]
    weights = sum(1 for unit in live for _ in live_terms(graph, unit))
    return weights, weights + sum(graph.nodes[unit].get("bias") != 0 for unit in live)


def first_unset(graph: nx.DiGraph) -> str | None:
    """Describe a live weight or bias that has no value yet, if there is one."""
    for node in live_nodes(graph):
        if graph.nodes[node]["kind"] == "unit":
            for source, edge in live_terms(graph, node):
                if "weight" not in edge:
                    return f"the weight of {shown(source)} in {shown(node)}"
            if "bias" not in graph.nodes[node]:
                return f"the bias of {shown(node)}"
    return None


def require_numbers(graph: nx.DiGraph) -> None:
    """Refuse a network that cannot be evaluated yet."""
    if unset := first_unset(graph):
        raise SpecError(
            f"This network is not trained: {unset} is not set. "
            "Train it and use the model that training gives, or write the number in."
        )
