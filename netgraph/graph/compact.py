"""The same function on the fewest nodes and edges."""

from math import prod
from typing import Any

import networkx as nx

from netgraph.activations import ACTIVATIONS, FLOATS
from netgraph.graph.queries import live, live_units
from netgraph.graph.readonly import Edges, assembled, in_bulk, term_edge
from netgraph.spec.products import Source, factors_of, source_of


@in_bulk()
def compact(graph: nx.DiGraph) -> nx.DiGraph:
    """Drop masked edges, dead units and unused products, and fold constant units away.

    Inputs stay, used or not, so that arrays keep their columns.
    """
    graph = without_constants(graph)
    kept = {*live(graph), *graph.graph["inputs"]}
    nodes = {name: node for name, node in graph.nodes.items() if name in kept}
    return assembled(graph.graph, nodes, live(graph))


def without_constants(graph: nx.DiGraph) -> nx.DiGraph:
    """The graph with each constant unit folded into those that read it."""
    if all(edges for _, _, edges in live_units(graph)):
        return graph
    nodes, terms = dict(graph.nodes.items()), dict(live(graph))
    constants: dict[str, float] = {}
    for name, attributes, edges in live_units(graph):
        node = nodes[name] = dict(attributes)
        terms[name] = dict(edges)
        for source in edges:
            _fold(node, terms[name], source, constants)
        if not terms[name] and "bias" in node:
            activation = ACTIVATIONS[node["activation"]]
            constants[name] = activation.value(FLOATS, node["gain"] * node["bias"])
    return assembled(graph.graph, nodes, terms)


def _fold(node: dict[str, Any], edges: Edges, source: Source, constants: dict[str, float]) -> None:
    """Move a term's constant factors into its weight. A number that is not set stays as it is."""
    factors = factors_of(source)
    if constants.keys().isdisjoint(factors) or "weight" not in edges[source]:
        return
    weight = edges[source]["weight"] * prod(constants.get(factor, 1.0) for factor in factors)
    if rest := [factor for factor in factors if factor not in constants]:
        shorter = source_of(rest)
        present = edges.get(shorter, {"weight": 0.0})
        if "weight" not in present:
            return
        edges[shorter] = term_edge(present["weight"] + weight)
    elif "bias" in node:
        node.update(bias=node["bias"] + weight, has_bias=node["has_bias"] or weight != 0)
    else:
        return
    del edges[source]
