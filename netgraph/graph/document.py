"""From a graph to its canonical spec, as JSON data."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import networkx as nx

from netgraph.graph.queries import input_columns, output_columns, units
from netgraph.graph.readonly import in_bulk
from netgraph.spec.columns import Input, Output
from netgraph.spec.limits import FORMAT
from netgraph.spec.products import Source
from netgraph.spec.settings import Train


@in_bulk()
def to_document(
    graph: nx.DiGraph, resolved: bool = False, gather: Callable[[Any], Iterable[Any]] = list
) -> dict[str, Any]:
    """The canonical spec. With `resolved`, `train` spells out its defaults too.

    With `iter` as `gather`, each unit's terms are made only as they are read.
    """
    about, outputs = graph.graph, output_columns(graph)
    layers: dict[str, list[dict[str, Any]]] = {}
    for name in units(graph):
        node, edges = graph._node[name], graph._pred[name]
        unit = unit_document(name, node, gather(map(term_document, edges, edges.values())))
        layers.setdefault(node["layer"], []).append(unit)
    settings = Train.parse(about["train"], "train")
    train = settings.model_dump() if resolved else settings.given()
    losses = {"cross_entropy" if output.classes else "squared" for output in outputs}
    if resolved and settings.loss is None and len(losses) == 1:
        train["loss"] = losses.pop()
    document = {
        "$schema": about.get("$schema"),
        "format": FORMAT,
        "name": about.get("name"),
        "description": about.get("description"),
        "dtype": about["dtype"],
        "inputs": [column_document(column) for column in input_columns(graph)],
        "outputs": [column_document(column) for column in outputs],
        "layers": [{"name": name, "units": members} for name, members in layers.items()],
        "data": about.get("data"),
        "train": train,
    }
    return {key: value for key, value in document.items() if value is not None}


def column_document(column: Input | Output) -> str | dict[str, Any]:
    fields = column.model_dump(exclude_none=True)
    return column.name if len(fields) == 1 else fields


def unit_document(name: str, node: Mapping[str, Any], terms: Iterable[Any]) -> dict[str, Any]:
    unit = {"name": name, "activation": node.get("activation", "sigmoid")}
    if not node.get("has_bias", True):
        unit["bias"] = False
    elif "bias" in node:
        unit["bias"] = node["bias"]
    unit["gain"] = node.get("gain", 1.0)
    if frozen := node.get("frozen"):
        unit["frozen"] = list(frozen) if isinstance(frozen, tuple | list | set) else frozen
    unit["terms"] = terms
    return unit


def term_document(source: Source, edge: Mapping[str, Any]) -> dict[str, Any]:
    of = source if isinstance(source, str) else list(source)
    if not edge.get("mask", True):
        return {"of": of, "mask": False}
    return {"of": of, "weight": edge["weight"]} if "weight" in edge else {"of": of}
