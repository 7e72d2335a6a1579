"""From a graph that the user built or edited to a spec, which is then checked like any other."""

from collections.abc import Hashable
from typing import Any

import networkx as nx

from netgraph.errors import SpecError, listed, shown
from netgraph.graph.document import term_document, unit_document
from netgraph.spec.base import Flag, Model, Number
from netgraph.spec.columns import Output
from netgraph.spec.models import Unit
from netgraph.spec.products import Source, source_of


class _Edge(Model):
    weight: Number | None = None
    mask: Flag = True


def foreign_document(graph: nx.DiGraph) -> dict[str, Any]:
    """Sources are inputs and sinks are outputs, unless the attributes say otherwise."""
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise SpecError(f"Expected a networkx.DiGraph, found a {type(graph).__name__}.")
    kinds = {node: _kind(graph, node) for node in graph}
    sources = {node: _source(graph, node, kinds) for node in graph}
    layers: dict[str, list[dict[str, Any]]] = {}
    for node in (node for node in graph if kinds[node] == "unit"):
        name, attributes = str(node), _plain(graph.nodes[node])
        if attributes.get("bias"):  # Writing a bias onto a unit that had none gives it one.
            attributes["has_bias"] = True
        unit = unit_document(name, attributes, [])
        Unit.parse(unit, f"graph.nodes[{shown(name)}]")
        for source, edge in graph.pred[node].items():
            known = {key: value for key, value in _plain(edge).items() if key in _Edge.model_fields}
            if type(known.get("weight", 0.0)) is not float or type(known.get("mask")) is not bool:
                _Edge.parse(known, f"graph.edges[{shown(source)}, {shown(name)}]")
            unit["terms"].append(term_document(sources[source], known))
        layers.setdefault(str(attributes.get("layer", name)), []).append(unit)
    keys = ("$schema", "name", "description", "dtype", "data", "train")
    return {
        **{key: graph.graph[key] for key in keys if key in graph.graph},
        "inputs": _inputs(graph, kinds),
        "outputs": _outputs(graph),
        "layers": [{"name": name, "units": members} for name, members in layers.items()],
    }


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    """NumPy's scalars as Python's."""
    return {
        key: value.item() if getattr(value, "shape", None) == () else value
        for key, value in attributes.items()
    }


def _kind(graph: nx.DiGraph, node: Hashable) -> str:
    attributes, fed = graph.nodes[node], bool(graph.pred[node])
    if "factors" in attributes or (isinstance(node, tuple) and all(f in graph for f in node)):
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


def _source(graph: nx.DiGraph, node: Hashable, kinds: dict[Hashable, str]) -> Source:
    if kinds[node] != "product":
        return str(node)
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
    return source_of([str(factor) for factor in factors])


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
            encoding = {key: attributes.get(key) for key in ("center", "scale", "fill")}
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
