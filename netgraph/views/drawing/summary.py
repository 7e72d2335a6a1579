"""A large network as a box for each layer and a band for each bundle of weights."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import networkx as nx

from netgraph.errors import counted
from netgraph.graph.queries import output_columns
from netgraph.spec.products import Source
from netgraph.views.drawing.panel import Kind, Link, Node, Panel
from netgraph.views.drawing.text import number, one_line

Terms = dict[Source, dict[Source, Any]]
"""The edges into each node, with the nodes in topological order."""

_ENDS = 3
"""The ranks kept apart at each end of a deep network. Those between share a box."""
_WIDEST = 4
"""The layers kept apart within one rank."""


class _Group(NamedTuple):
    rank: int
    kind: Kind
    layer: str = ""


def summary(graph: nx.DiGraph, live: Terms, ranks: Mapping[Source, int], title: str) -> Panel:
    members = _groups(graph, ranks)
    boxes = [_box(graph, group, nodes) for group, nodes in members.items()]
    box_of = {n: box for box, nodes in zip(boxes, members.values(), strict=True) for n in nodes}
    links = []
    for target, nodes in zip(boxes, members.values(), strict=True):
        feeding: dict[str, Counter[Node]] = {"weight": Counter(), "factor": Counter()}
        for node in nodes:
            noun = "factor" if isinstance(node, tuple) else "weight"
            feeding[noun].update(map(box_of.__getitem__, live[node]))
        if within := feeding["weight"][target]:
            target.detail += f"\n{counted(within, 'weight')} within"
        for noun, counts in feeding.items():
            links += [_band(box, target, n, noun) for box, n in counts.items() if box is not target]
        target.tip = f"{target.name}\n{target.detail}"
    return Panel(title, boxes, links, labelled=True)


def _band(source: Node, target: Node, count: int, noun: str) -> Link:
    tip = f"{source.name} → {target.name}\n{counted(count, noun)}"
    if noun == "factor":
        return Link(source, target, "factor", tip)
    return Link(source, target, "bundle", tip, label=counted(count, noun))


def _groups(graph: nx.DiGraph, ranks: Mapping[Source, int]) -> dict[_Group, list[Source]]:
    """The nodes of each box. A box never mixes ranks, but for the middle one, so no cycle forms."""
    deepest, outputs = max(ranks.values()), set(graph.graph["outputs"])
    folded = max(0, deepest - 2 * _ENDS - 1)
    layers: dict[_Group, list[Source]] = defaultdict(list)
    for node, rank in ranks.items():
        about = graph.nodes[node]
        if folded and _ENDS < rank <= deepest - _ENDS:
            group = _Group(_ENDS + 1, "unit")
        else:
            kind: Any = "output" if node in outputs else about["kind"]
            group = _Group(rank - folded * (rank > _ENDS), kind, about.get("layer", ""))
        layers[group].append(node)
    abreast = Counter(group[:2] for group in layers)
    groups: dict[_Group, list[Source]] = defaultdict(list)
    for group, nodes in layers.items():
        groups[group._replace(layer="") if abreast[group[:2]] > _WIDEST else group] += nodes
    return groups


def _box(graph: nx.DiGraph, group: _Group, nodes: list[Source]) -> Node:
    names = [node for node in nodes if isinstance(node, str)]
    if group.kind == "input":
        name, lines = counted(len(nodes), "input"), _named(names)
    elif group.kind == "product":
        name, lines = counted(len(nodes), "product"), [f"order {_range(set(map(len, nodes)))}"]
    else:
        units = [graph.nodes[name] for name in names]
        layers = {unit["layer"] for unit in units}
        name = one_line(*layers) if len(layers) == 1 else counted(len(layers), "layer")
        activations = Counter(unit["activation"] for unit in units)
        lines = [counted(count, f"{each} unit") for each, count in activations.items()]
        lines.append(f"gain {_range({unit['gain'] for unit in units})}")
        if len(names) < len(nodes):
            lines.append(counted(len(nodes) - len(names), "product"))
        if group.kind == "output":
            lines += _named(_predicted(graph, set(names)))
    return Node(kind=group.kind, rank=group.rank, name=name, detail="\n".join(lines))


def _predicted(graph: nx.DiGraph, units: set[str]) -> list[str]:
    return [column.name for column in output_columns(graph) if units.intersection(column.nodes)]


def _named(names: list[str]) -> list[str]:
    if len(names) > 3:
        return [f"{one_line(names[0])} … {one_line(names[-1])}"]
    return [one_line(name) for name in names]


def _range(values: set[float]) -> str:
    return " to ".join(dict.fromkeys([number(min(values)), number(max(values))]))
