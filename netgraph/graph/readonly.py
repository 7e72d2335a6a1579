"""Graphs that cannot be changed, attributes included, and copies of them that can."""

import copy
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import networkx as nx

from netgraph.errors import NetgraphError


class ReadOnlyError(NetgraphError, TypeError):
    """An attempt to change a network's graph in place."""


def _refuse(*_: object, **__: object) -> NoReturn:
    raise ReadOnlyError(
        "A network's graph is read-only. Edit the copy that to_networkx() gives, "
        "and pass it to from_networkx()."
    )


class _Open(dict[str, Any]):
    """Attributes while a graph is built. Swapping the class then locks them without a copy."""

    __slots__ = ()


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


def lockable() -> nx.DiGraph:
    """An empty graph to fill and then pass to `lock`."""
    graph = nx.DiGraph()
    graph.node_attr_dict_factory = graph.edge_attr_dict_factory = _Open
    return graph


def lock(graph: nx.DiGraph) -> nx.DiGraph:
    """Make a graph from `lockable` or `editable` read-only, in place."""
    for node, successors in graph.adjacency():
        graph.nodes[node].__class__ = _LockedDict
        for edge in successors.values():
            edge.__class__ = _LockedDict
    graph.graph = _rebuilt(graph.graph, _LockedDict, _LockedList)
    return nx.freeze(graph)


def amended(graph: nx.DiGraph, about: dict[str, Any]) -> nx.DiGraph:
    """A read-only graph with other graph attributes. It shares the nodes and edges."""
    twin = copy.copy(graph)
    twin.graph = _rebuilt({**graph.graph, **about}, _LockedDict, _LockedList)
    return twin


@in_bulk()
def editable(graph: nx.DiGraph) -> nx.DiGraph:
    """A copy that shares nothing with the graph, and keeps the order of each unit's terms."""
    twin = lockable()
    twin.graph.update(_rebuilt(graph.graph, dict, list))
    twin.add_nodes_from(graph.nodes.items())
    twin.add_edges_from(graph.in_edges(data=True))
    return twin
