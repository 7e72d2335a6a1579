"""From a spec to its graph."""

import os
from typing import Any

import networkx as nx

from netgraph.errors import SpecError, shown
from netgraph.graph.readonly import in_bulk, lock, lockable
from netgraph.spec.expand import CanonicalUnit, expand
from netgraph.spec.models import Spec

_MASKED = {"weight": 0.0, "mask": False}
_UNSET = {"mask": True}
_FLOAT32_MAX = 3.4028234e38


@in_bulk()
def build_graph(spec: Spec, folder: str = "") -> nx.DiGraph:
    """The read-only graph of a spec whose `data` is relative to `folder`."""
    inputs, outputs, units = expand(spec)
    graph = lockable()
    graph.graph.update(
        spec.model_dump(
            include={"schema_", "name", "description"}, by_alias=True, exclude_none=True
        ),
        dtype=spec.dtype,
        inputs=[node for column in inputs for node in column.nodes],
        outputs=[node for column in outputs for node in column.nodes],
        targets=[column.model_dump(exclude_none=True) for column in outputs],
        train=spec.train.given(),
    )
    if spec.data:
        if "\0" in spec.data:
            raise SpecError(f"data: found {shown(spec.data)}, expected the path of a table.")
        graph.graph["data"] = os.path.realpath(os.path.join(folder, spec.data))  # noqa: PTH118
    for column in inputs:
        if column.levels:
            for node, level in zip(column.nodes, column.levels, strict=True):
                graph.add_node(node, kind="input", column=column.name, level=level)
        else:
            encoding = column.model_dump(exclude={"name"}, exclude_none=True)
            graph.add_node(column.name, kind="input", **encoding)
    graph.add_nodes_from((unit.name, _attributes(unit)) for unit in units)
    for unit in units:
        if spec.dtype == "float32":
            _check_range(unit)
        for source in unit.terms:
            if isinstance(source, tuple) and source not in graph:
                graph.add_node(source, kind="product", factors=source)
                graph.add_edges_from((factor, source) for factor in source)
        graph.add_edges_from(
            (source, unit.name, _edge(weight)) for source, weight in unit.terms.items()
        )
    _check_acyclic(graph, units)
    return lock(graph)


def _attributes(unit: CanonicalUnit) -> dict[str, Any]:
    attributes = {
        "kind": "unit",
        "layer": unit.layer,
        "activation": unit.activation,
        "gain": unit.gain,
        "has_bias": unit.bias is not False,
        "frozen": unit.frozen,
    }
    return attributes if unit.bias is None else {**attributes, "bias": float(unit.bias)}


def _edge(weight: float | None) -> dict[str, Any]:
    if weight is None:
        return _UNSET
    return _MASKED if weight is False else {"weight": weight, "mask": True}


def _check_range(unit: CanonicalUnit) -> None:
    numbers = filter(None, [unit.bias, unit.gain, *unit.terms.values()])
    largest = max(map(abs, numbers), default=0.0)
    if largest > _FLOAT32_MAX:
        raise SpecError(
            f"{unit.place}: {shown(unit.name)} has a number of size {largest:g}, too large for "
            'float32. Make it smaller, or set "dtype": "float64".'
        )


def _check_acyclic(graph: nx.DiGraph, units: list[CanonicalUnit]) -> None:
    if nx.is_directed_acyclic_graph(graph):
        return
    tangle = next(
        nodes
        for nodes in nx.strongly_connected_components(graph)
        if len(nodes) > 1 or graph.has_edge(*nodes, *nodes)
    )
    first = next(unit for unit in units if unit.name in tangle)
    edges = nx.find_cycle(graph.subgraph(tangle), first.name)
    names = [shown(source) for source, _ in edges if isinstance(source, str)]
    path = " -> ".join([*names[:6], *["..."] * (len(names) > 6), names[0]])
    raise SpecError(
        f"{first.place}: the units form a cycle, {path}. A network flows one way: "
        'remove one of these links from "from" or "terms".'
    )
