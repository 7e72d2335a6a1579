"""What to show of a graph: each node and edge, or a summary if there are too many."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import networkx as nx

from netgraph.errors import counted
from netgraph.graph import queries
from netgraph.spec.columns import ENCODING, Output, label_text
from netgraph.spec.products import Source
from netgraph.views.drawing.panel import SMALL_SIZE, Link, Node, Panel
from netgraph.views.drawing.summary import Terms, summary
from netgraph.views.drawing.text import label, number, one_line, term

_MOST_ROWS = 80
_MOST_ROWS_WITH_PRODUCTS = 150
_MOST_PARTS_IN_ROWS = 600
_MOST_EDGES = 5_000
_DEEPEST = 100


def panel_of(graph: nx.DiGraph, removed: bool) -> Panel:
    """The live part of a graph. With `removed`, the rest too, where it fits within the limits."""
    live = queries.live(graph)
    weights, parameters = queries.count(graph)
    title = _title(graph, weights, parameters - weights)
    ranks = _ranks(graph, live)
    edges = sum(map(len, live.values()))
    if edges > _MOST_EDGES or len(live) > 2 * _MOST_EDGES or max(ranks.values()) > _DEEPEST:
        return summary(graph, live, ranks, f"{title}; summarised by layer")
    shown = live
    if removed:
        everything = _everything(graph)
        if everything and max((deeper := _ranks(graph, everything)).values()) <= _DEEPEST:
            shown, ranks = everything, deeper
        else:
            title += "; too much was removed to show"
    # Rows are there to carry numbers and to untangle products. Plain layers need neither.
    if edges > weights:
        most = _MOST_ROWS_WITH_PRODUCTS
    else:
        given = ("weight" in edge for terms in live.values() for edge in terms.values())
        most = _MOST_ROWS if any(given) else 0
    labelled = weights <= most and edges + len(live) <= _MOST_PARTS_IN_ROWS
    targets: dict[Source, Output] = {
        unit: column for column in queries.output_columns(graph) for unit in column.nodes
    }
    nodes = {
        key: _node(key, graph.nodes[key], ranks[key], targets.get(key), key not in live)
        for key in _listed(graph, shown)
    }
    links = [
        _link(source, target, nodes, edge, source not in live.get(target, ()), labelled)
        for target in nodes
        for source, edge in shown[target].items()
    ]
    encodings = [*(graph.nodes[node] for node in live), *graph.graph["targets"]]
    scaled = any(each.get("center") or each.get("scale", 1) != 1 for each in encodings)
    return Panel(title, list(nodes.values()), links, labelled, scaled)


def _everything(graph: nx.DiGraph) -> Terms:
    """All edges, live or not, in topological order; or nothing if there are too many."""
    if len(graph) > 2 * _MOST_EDGES or graph.number_of_edges() > _MOST_EDGES:
        return {}
    return {node: dict(graph.pred[node]) for node in nx.topological_sort(graph)}


def _ranks(graph: nx.DiGraph, terms: Terms) -> dict[Source, int]:
    """The most units on a path to each node. Outputs that nothing reads all come last."""
    ranks: dict[Source, int] = {}
    ends = set(graph.graph["outputs"])
    for node, sources in terms.items():
        deepest = max(map(ranks.__getitem__, sources), default=0)
        ranks[node] = deepest + (graph.nodes[node]["kind"] == "unit")
        ends.difference_update(sources)
    return ranks | dict.fromkeys(ends, max(ranks.values()))


def _listed(graph: nx.DiGraph, shown: Terms) -> list[Source]:
    """The nodes in the user's order, then the products in the order of their factors."""
    inputs, outputs = graph.graph["inputs"], graph.graph["outputs"]
    names = dict.fromkeys(filter(shown.__contains__, chain(inputs, outputs, queries.units(graph))))
    place = {name: index for index, name in enumerate(names)}
    products = [node for node in shown if isinstance(node, tuple)]
    products.sort(key=lambda factors: (len(factors), sorted(map(place.__getitem__, factors))))
    return [*names, *products]


def _title(graph: nx.DiGraph, weights: int, biases: int) -> str:
    inputs = graph.graph["inputs"]
    used = len(queries.live(graph).keys() & inputs)
    parts = [counted(weights, "weight"), counted(biases, "bias", "biases")]
    if used < len(inputs):
        parts.append(f"{used:,} of {counted(len(inputs), 'input')} used")
    name = graph.graph.get("name")
    return (f"{one_line(name)}: " if name else "") + ", ".join(parts)


def _node(
    key: Source, about: Mapping[str, Any], rank: int, target: Output | None, removed: bool
) -> Node:
    name, kind = term(key), about["kind"]
    node = Node(kind=kind, rank=rank, name=label(name), noun=kind, removed=removed)
    facts = []
    if kind == "product":
        node.name, node.size = one_line(name), SMALL_SIZE
    elif "level" in about:
        facts.append(f"1 if {about['column']} is {label_text(about['level'])}, else 0")
    elif kind == "input":
        facts += _numbers(about, ENCODING, 6)
    else:
        node.detail, node.round = about["activation"], target is None
        node.noun = f"{node.detail} {'output' if target else 'unit'}"
        keys = ("gain", "bias") if about["has_bias"] else ("gain",)
        node.caption = ", ".join(_numbers(about, keys, 3))
        facts += _numbers(about, keys, 6)
        if len(facts) == 1:
            facts.append("bias not set" if about["has_bias"] else "no bias")
        if about["frozen"]:
            facts.append(f"frozen: {', '.join(about['frozen'])}")
    if target:
        predicted, how = _prediction(target, name)
        own_name = "" if name in (predicted, predicted.replace(" = ", "=")) else name
        node.kind, node.name = "output", label(predicted)
        node.detail = " · ".join(one_line(part) for part in (own_name, node.detail, how) if part)
        facts.append(f"predicts {predicted}" + (f" ({how})" if how else ""))
        facts += _numbers(dict(target), ("center", "scale"), 6)
    node.tip = "\n".join([name, node.noun, *facts, *["removed"] * removed])
    return node


def _prediction(column: Output, unit: str) -> tuple[str, str]:
    """What an output unit predicts, and how."""
    if not column.classes:
        return column.name, ""
    if len(column.nodes) == 1:
        return f"{column.name} = {label_text(column.classes[1])}", "log-odds"
    return f"{column.name} = {label_text(column.classes[column.nodes.index(unit)])}", "softmax"


def _numbers(about: Mapping[str, Any], keys: Iterable[str], digits: int) -> list[str]:
    return [f"{key} {number(about[key], digits)}" for key in keys if about.get(key) is not None]


def _link(
    source: Source,
    target: Source,
    nodes: Mapping[Source, Node],
    edge: Mapping[str, Any],
    removed: bool,
    labelled: bool,
) -> Link:
    tip = f"{term(source)} → {term(target)}"
    link = Link(nodes[source], nodes[target], "weight", tip, removed=removed)
    if isinstance(target, tuple):
        link.kind, link.repeated = "factor", target.count(source) > 1
        link.tip += "\nrepeated factor" if link.repeated else "\nfactor"
    elif "weight" not in edge:
        link.tip += "\nweight not set"
    elif edge["mask"]:
        link.tip += f"\nweight {number(edge['weight'], 6)}"
        if not removed:
            link.weight = edge["weight"]
            link.label = number(edge["weight"]) if labelled else ""
    link.tip += "\nremoved" * removed
    return link
