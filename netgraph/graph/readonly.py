"""Graphs that cannot be changed, attributes included, and copies of them that can."""

import copy
import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, NoReturn

import networkx as nx

from netgraph.errors import NetgraphError
from netgraph.spec.products import Source

Edges = dict[Source, dict[str, Any]]
"""The edges into one node: each source, with the edge's attributes."""


class ReadOnlyError(NetgraphError, TypeError):
    """An attempt to change a network's graph in place."""


def _refuse(*_: object, **__: object) -> NoReturn:
    raise ReadOnlyError(
        "A network's graph is read-only. Edit the copy that to_networkx() gives, "
        "and pass it to from_networkx()."
    )


class _LockedDict(dict[str, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _LockedList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = append = clear = extend = _refuse
    insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _rebuilt(value: Any, as_dict: type, as_list: type) -> Any:
    if isinstance(value, dict):
        return as_dict({key: _rebuilt(item, as_dict, as_list) for key, item in value.items()})
    if isinstance(value, list):
        return as_list(_rebuilt(item, as_dict, as_list) for item in value)
    return value


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the cycle collector, which would otherwise double the time to make a large graph."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def term_edge(weight: float | Literal[False] | None) -> dict[str, Any]:
    """The attributes of an edge into a unit. None is a weight that is not set; False, masked."""
    if weight is None:
        return _LockedDict(mask=True)
    if weight is False:
        return _LockedDict(weight=0.0, mask=False)
    return _LockedDict(weight=weight, mask=True)


def assembled(
    about: Mapping[str, Any], nodes: Mapping[Source, Any], terms: Mapping[Source, Edges]
) -> nx.DiGraph:
    """The read-only graph of some inputs and units, with the products that their terms need.

    The edges come from `term_edge` or from another such graph, and are shared, not copied.
    """
    graph = nx.DiGraph()
    graph.graph = _rebuilt(dict(about), _LockedDict, _LockedList)
    # `add_edges_from` would copy each edge's attributes, and take three times as long.
    attributes, into, out_of = graph._node, graph._pred, graph._succ
    names = [name for name in nodes if isinstance(name, str)]
    for name in names:
        attributes[name], out_of[name] = _LockedDict(nodes[name]), {}
        into[name] = terms.get(name, {})
    for name in names:
        for source, edge in into[name].items():
            if source not in out_of:
                attributes[source], out_of[source] = _LockedDict(kind="product", factors=source), {}
                into[source] = {}
                for factor in source:
                    into[source][factor] = out_of[factor][source] = _LockedDict()
            out_of[source][name] = edge
    return nx.freeze(graph)


def amended(graph: nx.DiGraph, about: dict[str, Any]) -> nx.DiGraph:
    """A read-only graph with other graph attributes. It shares the nodes and edges."""
    twin = copy.copy(graph)
    twin.graph = _rebuilt({**graph.graph, **about}, _LockedDict, _LockedList)
    return twin


@in_bulk()
def editable(graph: nx.DiGraph) -> nx.DiGraph:
    """A copy that shares nothing with the graph, and keeps the order of each unit's terms."""
    twin = nx.DiGraph()
    twin.graph.update(_rebuilt(graph.graph, dict, list))
    twin.add_nodes_from(graph.nodes.items())
    twin.add_edges_from(graph.in_edges(data=True))
    return twin
