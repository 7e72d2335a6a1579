"""From a graph that the user built or edited to a spec, which is then checked like any other."""

from collections.abc import Collection, Hashable
from math import isfinite
from typing import Any

import networkx as nx

from netgraph.errors import SpecError, listed, shown
from netgraph.graph.cycles import cycle_in, cycle_text
from netgraph.graph.document import term_document, unit_document
from netgraph.spec.base import Flag, Model, Number
from netgraph.spec.columns import ENCODING, Output
from netgraph.spec.models import Unit
from netgraph.spec.products import Source, source_of


class _Edge(Model):
    weight: Number | None = None
    mask: Flag = True


def foreign_document(graph: nx.DiGraph) -> dict[str, Any]:
    """Sources are inputs and sinks are outputs, unless the attributes say otherwise."""
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise SpecError(f"Expected a networkx.DiGraph, found a {type(graph).__name__}.")
    for key, item in (("inputs", Hashable), ("outputs", Hashable), ("targets", object)):
        value = graph.graph.get(key, ())
        listing = isinstance(value, Collection) and not isinstance(value, str)
        if not (listing and all(isinstance(each, item) for each in value)):
            raise SpecError(f'graph.graph["{key}"]: found {shown(value)}, expected a list.')
    kinds = {node: _kind(graph, node) for node in graph}
    factors = {node: _factors(graph, node, kinds) for node in graph if kinds[node] == "product"}
    _check_shape(graph, kinds, factors)
    sources: dict[Hashable, Source] = {node: str(node) for node in graph}
    sources |= {node: source_of(list(map(str, own))) for node, own in factors.items()}
    layers: dict[str, list[dict[str, Any]]] = {}
    for node in (node for node in graph if kinds[node] == "unit"):
        name, attributes = str(node), _plain(graph.nodes[node])
        if attributes.get("bias"):  # Writing a bias onto a unit that had none gives it one.
            attributes["has_bias"] = True
        unit = unit_document(name, attributes, [])
        Unit.parse(unit, f"graph.nodes[{shown(node)}]")
        for source, edge in graph.pred[node].items():
            weight, mask = edge.get("weight", 0.0), edge.get("mask", True)
            if not (type(weight) is float and isfinite(weight) and type(mask) is bool):
                known = _plain({key: edge[key] for key in ("weight", "mask") if key in edge})
                place = f"graph.edges[{shown(source)}, {shown(node)}]"
                edge = _Edge.parse(known, place).model_dump(exclude_none=True)
            unit["terms"].append(term_document(sources[source], edge))
        layers.setdefault(str(attributes.get("layer", name)), []).append(unit)
    keys = ("$schema", "name", "description", "dtype", "data", "train")
    return {
        **{key: graph.graph[key] for key in keys if key in graph.graph},
        "inputs": _inputs(graph, kinds),
        "outputs": _outputs(graph),
        "layers": [{"name": name, "units": members} for name, members in layers.items()],
    }


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    """NumPy's scalars and arrays as Python's numbers and lists."""
    return {
        key: value.tolist() if hasattr(value, "tolist") else value
        for key, value in attributes.items()
    }


def _kind(graph: nx.DiGraph, node: Hashable) -> str:
    attributes, fed = _plain(graph.nodes[node]), bool(graph.pred[node])
    # A tuple such as (layer, index) is only a label. One of names, some of them nodes, is not.
    parts = node if isinstance(node, tuple) else ()
    enough = any if not fed and all(isinstance(part, str) for part in parts) else all
    if "factors" in attributes or (parts and enough(part in graph for part in parts)):
        guess = "product"
    else:
        guess = "unit" if fed else "input"
    kind: str = attributes.get("kind", guess)
    if kind not in ("input", "unit", "product"):
        raise SpecError(
            f'Node {shown(node)}: found kind {shown(kind)}, expected "input", "unit" or "product".'
        )
    if kind == "input" and fed:
        raise SpecError(
            f"Node {shown(node)} is an input, but has edges from {listed(graph.pred[node])}. "
            'Remove them, or give it kind="unit".'
        )
    return kind


def _factors(graph: nx.DiGraph, node: Hashable, kinds: dict[Hashable, str]) -> list[Hashable]:
    feeding = list(graph.pred[node])
    factors = graph.nodes[node].get("factors", node if isinstance(node, tuple) else feeding)
    if not isinstance(factors, tuple | list) or not factors:
        raise SpecError(f"Product {shown(node)} has no factors. Add an edge from each.")
    if feeding and set(map(str, feeding)) != set(map(str, factors)):
        raise SpecError(
            f"Product {shown(node)} has the factors {listed(factors)} but edges from "
            f"{listed(feeding)}. Make them agree, or remove the product."
        )
    if any(kinds[factor] == "product" for factor in feeding):
        raise SpecError(f"Product {shown(node)} reads a product. List all its factors directly.")
    return list(factors)


def _check_shape(
    graph: nx.DiGraph, kinds: dict[Hashable, str], factors: dict[Hashable, list[Hashable]]
) -> None:
    """The spec would be refused too, but in terms of layers, which the user never wrote."""
    named: dict[str, Hashable] = {}
    for node in (node for node in graph if node not in factors):
        if (first := named.setdefault(str(node), node)) != node:
            raise SpecError(
                f"The nodes {first!r:.60} and {node!r:.60} would both be called "
                f"{shown(str(node))}. Relabel one."
            )
    reads = {node: list(graph.pred[node]) for node in graph}
    for node, own in factors.items():  # A product needs no edges from its factors.
        if missing := [factor for factor in own if str(factor) not in named]:
            raise SpecError(
                f"Product {shown(node)} has the factor {shown(missing[0])}, which is no input or "
                "unit of the graph. Add that node, or remove the product."
            )
        reads[node] = [named[str(factor)] for factor in own]
    if cycle := cycle_in(reads):
        raise SpecError(
            f"The graph has a cycle, {cycle_text(cycle)}. A network flows one way: "
            "remove one of these edges."
        )
    for kind, which in (("input", "no edge leads to"), ("unit", "an edge leads to")):
        if kind not in kinds.values():
            raise SpecError(f"The graph has no {kind}s. Add a node that {which}.")
    for node in graph.graph.get("outputs", ()):
        if kinds.get(named.get(str(node))) != "unit":
            raise SpecError(
                f'graph.graph["outputs"] lists {shown(node)}, which is no unit of the graph. '
                "Update that list, or delete it to make each sink an output."
            )


def _inputs(graph: nx.DiGraph, kinds: dict[Hashable, str]) -> list[dict[str, Any]]:
    columns: list[dict[str, Any]] = []
    categories: dict[str, list[Any]] = {}
    # A new input takes the place of one that is gone, so that relabelling keeps arrays' columns.
    order = dict.fromkeys(graph.graph.get("inputs", ()))
    new = (node for node in graph if kinds[node] == "input" and node not in order)
    for node in [*(node if node in graph else next(new, None) for node in order), *new]:
        if kinds.get(node) != "input":
            continue
        attributes = _plain(graph.nodes[node])
        if "level" in attributes:
            name = str(attributes.get("column", str(node).partition("=")[0]))
            if name not in categories:
                columns.append({"name": name, "levels": categories.setdefault(name, [])})
            categories[name].append(attributes["level"])
        else:
            encoding = {key: attributes.get(key) for key in ENCODING}
            columns.append({"name": str(node), **encoding})
    return columns


def _outputs(graph: nx.DiGraph) -> list[Output | str] | None:
    """`outputs` says which units are outputs; `targets` keeps the columns that still fit it."""
    if "outputs" not in graph.graph:
        return None
    targets = [Output.parse(target, "graph.targets") for target in graph.graph.get("targets", ())]
    target_of = {node: target for target in targets for node in target.nodes}
    outputs: dict[str, Output | str] = {}
    for node in map(str, graph.graph["outputs"]):
        target = target_of.get(node)
        outputs[target.name if target else node] = target or node
    return list(outputs.values())
