"""neat-python's JSON export, as `neat.export.export_network_json` writes it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Annotated, Any, Literal

import networkx as nx
from pydantic import Field, StrictInt

from netgraph.errors import SpecError, shown
from netgraph.exchange.documents import Document, output_names, unit
from netgraph.spec.base import Flag, Model, Name, Number
from netgraph.spec.limits import MAX_UNITS, MAX_WEIGHTS
from netgraph.spec.names import input_names
from netgraph.spec.products import Source, source_of

_ACTIVATIONS = {  # Ours, and the steepness that neat-python builds into its own.
    "sigmoid": ("sigmoid", 5.0),
    "tanh": ("tanh", 2.5),
    "sin": ("sin", 5.0),
    "gauss": ("gaussian", math.sqrt(5.0)),
    "relu": ("relu", 1.0),
    "identity": ("linear", 1.0),
}
_SINE_ENDS = 12.0
"""neat-python clips the sum of a sin node to plus or minus this."""
_CHOICES = ("max", "min", "maxabs", "median")
"""Aggregations that netgraph does not have, but that equal a sum if there is nothing to choose."""

_Keys = Annotated[list[StrictInt], Field(min_length=1, max_length=MAX_UNITS, fail_fast=True)]


class _Function(Model):
    name: Name
    custom: Flag = False


class _Node(Model):
    id: StrictInt
    type: Literal["input", "hidden", "output"]
    activation: _Function
    aggregation: _Function
    bias: Number
    response: Number


class _Connection(Model):
    from_: Annotated[StrictInt, Field(alias="from")]
    to: StrictInt
    weight: Number
    enabled: Flag = True


class _Topology(Model):
    num_inputs: Any = None
    num_outputs: Any = None
    input_keys: _Keys
    output_keys: _Keys


class _Export(Model):
    format_version: Literal["1.0"]
    network_type: str
    metadata: Any = None
    topology: _Topology
    nodes: Annotated[list[_Node], Field(max_length=MAX_UNITS, fail_fast=True)]
    connections: Annotated[list[_Connection], Field(max_length=MAX_WEIGHTS, fail_fast=True)]


def neat_document(content: dict[str, Any]) -> Document:
    """A feed-forward network. Its hidden nodes keep their numbers, as `n<id>`."""
    if content["network_type"] != "feedforward":
        raise SpecError(
            f"network_type: found {shown(content['network_type'])}, but netgraph's networks have "
            "no memory. Export a FeedForwardNetwork."
        )
    export = _Export.parse(content)
    inputs, outputs = export.topology.input_keys, export.topology.output_keys
    computed = [node.id for node in export.nodes if node.type != "input"]
    for keys in (inputs + outputs, inputs + computed):
        key, count = Counter(keys).most_common(1)[0]
        if count > 1:
            raise SpecError(f"two nodes have the id {shown(key)}. Export the network again.")
    nodes = {node.id: node for node in export.nodes if node.type != "input"}
    names = {key: f"n{key}" for key in nodes}
    names |= zip(outputs, output_names(len(outputs)), strict=True)
    graph = nx.DiGraph()
    graph.add_nodes_from(names)
    names |= zip(inputs, input_names(len(inputs)), strict=True)
    links: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for index, link in enumerate(export.connections):
        if link.from_ not in names or link.to not in nodes:
            raise SpecError(
                f"connections[{index}]: found {link.from_} -> {link.to}, expected a link from one "
                "of the nodes to a hidden or output node. Export the network again."
            )
        if link.enabled:
            links[link.to].append((names[link.from_], link.weight))
            if link.from_ in graph:
                graph.add_edge(link.from_, link.to)
    if not nx.is_directed_acyclic_graph(graph):
        raise SpecError("connections: found a cycle. Evolve with feed_forward = True.")

    def layer(name: str, keys: list[int]) -> Document:
        units = [each for k in keys for each in _units(names[k], nodes.get(k), links[k])]
        return {"name": name, "units": units}

    ends = set(outputs)
    hidden = filter(None, (sorted(set(keys) - ends) for keys in nx.topological_generations(graph)))
    layers = [layer(f"h{depth}", keys) for depth, keys in enumerate(hidden, 1)]
    return {
        "dtype": "float64",
        "inputs": [names[key] for key in inputs],
        "outputs": [names[key] for key in outputs],
        "layers": [*layers, layer("y", outputs)],
    }


def _units(name: str, node: _Node | None, links: list[tuple[str, float]]) -> list[Document]:
    """neat-python's activation(bias + response * aggregation(weight * source, ...))."""
    if node is None:  # An output that neat-python never evaluates stays at 0.
        return [unit(name, "linear", 0.0, {})]
    aggregation = node.aggregation.name
    _require(node, "activation", node.activation, _ACTIVATIONS)
    if node.aggregation.custom or aggregation not in _CHOICES or len(links) > 1:
        _require(node, "aggregation", node.aggregation, ("sum", "mean", "product"))
    bias = node.bias
    weights: dict[Source, float] = defaultdict(float)
    if aggregation != "product":
        for source, weight in links:
            weights[source] += node.response * weight / (len(links) if aggregation == "mean" else 1)
    elif links:
        product = source_of([source for source, _ in links])
        weights[product] = node.response * math.prod(weight for _, weight in links)
    else:
        bias += node.response  # The product of nothing is 1.
    activation, steepness = _ACTIVATIONS[node.activation.name]
    guards = {f"{name}_above": 1.0, f"{name}_below": -1.0} if activation == "sin" else {}
    # Each guard takes back what the sum has beyond one end, and is 0 (so prunable) within them.
    return [
        *(
            unit(guard, "relu", bias - side * _SINE_ENDS, weights, side)
            for guard, side in guards.items()
        ),
        unit(name, activation, bias, weights | {g: -side for g, side in guards.items()}, steepness),
    ]


def _require(node: _Node, role: str, function: _Function, known: Collection[str]) -> None:
    if function.custom or function.name not in known:
        raise SpecError(
            f"node {node.id} uses the {'custom ' * function.custom}{role} {shown(function.name)}, "
            f"which netgraph does not have. Limit {role}_options to {', '.join(known)}."
        )
