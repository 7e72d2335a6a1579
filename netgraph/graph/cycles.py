"""Finding a cycle, and spelling it for a message."""

from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from netgraph.errors import shown

_MOST_SHOWN = 6


def cycle_in(reads: Mapping[Any, Collection[Any]]) -> list[Any]:
    """The nodes of one cycle, each read by the next, given what every node reads."""
    # Most nodes are listed after all that they read, and a set clears those far quicker.
    cleared: set[Any] = set()
    doubtful = {}
    for node, sources in reads.items():
        if cleared.issuperset(sources):
            cleared.add(node)
        else:
            doubtful[node] = sources
    try:
        TopologicalSorter(doubtful).prepare()
    except CycleError as error:
        return list(error.args[1][:-1])
    return []


def cycle_text(nodes: Sequence[object]) -> str:
    first = [shown(node) for node in nodes[:_MOST_SHOWN]]
    return " -> ".join([*first, *["..."] * (len(nodes) > _MOST_SHOWN), first[0]])
