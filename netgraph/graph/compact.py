"""The same function on the fewest nodes and edges."""

from math import prod
from typing import Any

import networkx as nx

from netgraph.activations import ACTIVATIONS, FLOATS
from netgraph.graph.queries import live_nodes, live_terms
from netgraph.graph.readonly import editable, lock
from netgraph.spec.products import Source, factors_of, source_of


def compact(graph: nx.DiGraph) -> nx.DiGraph:
    """Drop masked edges, dead units and unused products, and fold constant units away.

    Inputs stay, used or not, so that arrays keep their columns.
    """
    graph = editable(graph)
    graph.remove_edges_from([(u, v) for u, v, kept in graph.edges(data="mask") if kept is False])
    constants: dict[str, float] = {}
    for name in live_nodes(graph):
        node = graph.nodes[name]
        if isinstance(name, str) and node["kind"] == "unit":
            if constants:
                for source, edge in list(live_terms(graph, name)):
                    _fold(graph, name, source, edge, constants)
            if not graph.pred[name] and "bias" in node:
                activation = ACTIVATIONS[node["activation"]]
                constants[name] = activation.value(FLOATS, node["gain"] * node["bias"])
    kept = {*live_nodes(graph), *graph.graph["inputs"]}
    graph.remove_nodes_from([node for node in graph if node not in kept])
    return lock(graph)


def _fold(
    graph: nx.DiGraph, unit: str, source: Source, edge: dict[str, Any], constants: dict[str, float]
) -> None:
    """Move a term's constant factors into its weight. A number that is not set stays as it is."""
    factors = factors_of(source)
    rest = [factor for factor in factors if factor not in constants]
    if len(rest) == len(factors) or "weight" not in edge:
        return
    weight = edge["weight"] * prod(constants.get(factor, 1.0) for factor in factors)
    if not rest:
        node = graph.nodes[unit]
        if "bias" not in node:
            return
        node.update(bias=node["bias"] + weight, has_bias=node["has_bias"] or weight != 0)
    else:
        shorter = source_of(rest)
        if shorter not in graph:
            graph.add_node(shorter, kind="product", factors=shorter)
            graph.add_edges_from((factor, shorter) for factor in rest)
        present = graph.get_edge_data(shorter, unit, {"weight": 0.0})
        if "weight" not in present:
            return
        graph.add_edge(shorter, unit, weight=present["weight"] + weight, mask=True)
    graph.remove_edge(source, unit)
