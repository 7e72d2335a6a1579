"""From a spec to its graph."""

import os
from typing import Any

import networkx as nx

from netgraph.errors import SpecError, shown
from netgraph.graph.cycles import cycle_in, cycle_text
from netgraph.graph.readonly import Edges, assembled, in_bulk, term_edge
from netgraph.spec.expand import CanonicalUnit, expand
from netgraph.spec.models import Spec
from netgraph.spec.products import Source

_FLOAT32_MAX = 3.4028234e38


@in_bulk()
def build_graph(spec: Spec, folder: str = "") -> nx.DiGraph:
    """The read-only graph of a spec whose `data` is relative to `folder`."""
    inputs, outputs, units = expand(spec)
    about = dict(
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
        about["data"] = os.path.realpath(os.path.join(folder, spec.data))  # noqa: PTH118
    nodes: dict[Source, dict[str, Any]] = {}
    for column in inputs:
        if column.levels:
            for node, level in zip(column.nodes, column.levels, strict=True):
                nodes[node] = {"kind": "input", "column": column.name, "level": level}
        else:
            nodes[column.name] = {"kind": "input", **column.encoding}
    terms: dict[Source, Edges] = {}
    for unit in units:
        if spec.dtype == "float32":
            _check_range(unit)
        nodes[unit.name] = _attributes(unit)
        terms[unit.name] = dict(zip(unit.terms, map(term_edge, unit.terms.values()), strict=True))
    graph = assembled(about, nodes, terms)
    _check_acyclic(graph, units)
    return graph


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


def _check_range(unit: CanonicalUnit) -> None:
    numbers = filter(None, [unit.bias, unit.gain, *unit.terms.values()])
    largest = max(map(abs, numbers), default=0.0)
    if largest > _FLOAT32_MAX:
        raise SpecError(
            f"{unit.place}: {shown(unit.name)} has a number of size {largest:g}, too large for "
            'float32. Make it smaller, or set "dtype": "float64".'
        )


def _check_acyclic(graph: nx.DiGraph, units: list[CanonicalUnit]) -> None:
    if names := [node for node in cycle_in(graph._pred) if isinstance(node, str)]:
        place = next(unit.place for unit in units if unit.name == names[0])
        raise SpecError(
            f"{place}: the units form a cycle, {cycle_text(names)}. A network flows one way: "
            'remove one of these links from "from" or "terms".'
        )
