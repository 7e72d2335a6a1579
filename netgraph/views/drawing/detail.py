"""What to show of a graph: each node and edge, or a summary if there are too many."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx

from netgraph.graph import queries
from netgraph.spec.columns import label_text
from netgraph.spec.products import Source
from netgraph.views.drawing.panel import SMALL_SIZE, Link, Node, Panel
from netgraph.views.drawing.summary import Terms, summary
from netgraph.views.drawing.text import counted, label, number, one_line, term

MOST_LABELLED = 80
MOST_EDGES = 5_000
MOST_NODES = 5_001
DEEPEST = 100


def panel_of(graph: nx.DiGraph, removed: bool) -> Panel:
    """The live part of a graph. With `removed`, the rest too, where it fits within the limits."""
    live = {node: dict(queries.live_terms(graph, node)) for node in queries.live_nodes(graph)}
    units = [node for node in live if graph.nodes[node]["kind"] == "unit"]
    weights = sum(len(live[unit]) for unit in units)
    title = _title(graph, live, units, weights)
    ranks = _ranks(graph, live)
    if not _fits(ranks, sum(map(len, live.values()))):
        return summary(graph, live, ranks, f"{title}; summarised by layer")
    shown = live
    if removed:
        everything = _everything(graph)
        if everything and _fits(deeper := _ranks(graph, everything), 0):
            shown, ranks = everything, deeper
        else:
            title += "; too much was removed to show"
    labelled = weights <= MOST_LABELLED
    targets = _targets(graph)
    nodes = {
        key: _node(key, graph.nodes[key], ranks[key], targets.get(key), key not in live)
        for key in _listed(graph, shown)
    }
    links = [
        _link(source, target, nodes, edge, source not in live.get(target, ()), labelled)
        for target in nodes
        for source, edge in shown[target].items()
    ]
    return Panel(title, list(nodes.values()), links, labelled)


def _everything(graph: nx.DiGraph) -> Terms:
    """All edges, live or not, in topological order; or nothing if there are too many."""
    if len(graph) > MOST_NODES or graph.number_of_edges() > MOST_EDGES:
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


def _fits(ranks: Mapping[Source, int], edges: int) -> bool:
    return edges <= MOST_EDGES and len(ranks) <= MOST_NODES and max(ranks.values()) <= DEEPEST


def _listed(graph: nx.DiGraph, shown: Terms) -> Iterable[Source]:
    """The nodes in the user's order: inputs and outputs as the columns are listed."""
    order = dict.fromkeys([*graph.graph["inputs"], *graph.graph["outputs"], *graph])
    return filter(shown.__contains__, order)


def _title(graph: nx.DiGraph, live: Terms, units: list[Source], weights: int) -> str:
    inputs = graph.graph["inputs"]
    used = sum(node in live for node in inputs)
    biases = sum(graph.nodes[unit].get("bias") != 0 for unit in units)
    parts = [counted(weights, "weight"), counted(biases, "bias", "biases")]
    if used < len(inputs):
        parts.append(f"{used:,} of {counted(len(inputs), 'input')} used")
    name = graph.graph.get("name")
    return (f"{one_line(name)}: " if name else "") + ", ".join(parts)


def _targets(graph: nx.DiGraph) -> dict[Source, tuple[str, str]]:
    """For each output unit, what it predicts and how."""
    targets: dict[Source, tuple[str, str]] = {}
    for column in queries.output_columns(graph):
        if column.classes:
            how = "softmax" if len(column.nodes) > 1 else "log-odds"
            classes = column.classes[-len(column.nodes) :]
            for unit, each in zip(column.nodes, classes, strict=True):
                targets[unit] = f"{column.name} = {label_text(each)}", how
        else:
            targets[column.nodes[0]] = column.name, ""
    return targets


def _node(
    key: Source, about: Mapping[str, Any], rank: int, target: tuple[str, str] | None, removed: bool
) -> Node:
    name = term(key)
    node = Node(kind=about["kind"], rank=rank, name=label(name), removed=removed)
    facts = []
    if about["kind"] == "product":
        node.name, node.size = one_line(name), SMALL_SIZE
        facts.append("product")
    elif "level" in about:
        facts.append(f"input: 1 if {about['column']} is {label_text(about['level'])}, else 0")
    elif about["kind"] == "input":
        facts += ["input", *_numbers(about, ("center", "scale", "fill"), 6)]
    else:
        node.detail, node.round = about["activation"], target is None
        keys = ("gain", "bias") if about["has_bias"] else ("gain",)
        node.caption = ", ".join(_numbers(about, keys, 3))
        facts += [f"{about['activation']} unit", *_numbers(about, keys, 6)]
        if not about["has_bias"] or "bias" not in about:
            facts.append("bias not set" if about["has_bias"] else "no bias")
        if about["frozen"]:
            facts.append(f"frozen: {', '.join(about['frozen'])}")
    if target:
        predicted, how = target
        node.kind, node.name = "output", label(predicted)
        own_name = [] if name.replace("=", " = ", 1) == predicted else [name]
        parts = [*own_name * (name != predicted), node.detail, how]
        node.detail = " · ".join(one_line(part) for part in parts if part)
        facts.append(f"predicts {predicted}" + (f" ({how})" if how else ""))
    node.tip = "\n".join([name, *facts, *["removed"] * removed])
    return node


def _numbers(about: Mapping[str, Any], keys: Iterable[str], digits: int) -> list[str]:
    return [f"{key} {number(about[key], digits)}" for key in keys if key in about]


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
