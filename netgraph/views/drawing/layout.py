"""Columns from left to right, the order within each, and each slot's height on the page.

This is Sugiyama's method. `dot` has it too, but can take minutes on a dense graph, and cannot give
each weight a straight row of its own, which is what keeps a model with many terms legible.
"""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import accumulate, combinations, pairwise

from netgraph.views.drawing.panel import SMALL_SIZE, Link, Node, Panel, Slot
from netgraph.views.drawing.text import one_line

ROW = 15.0
"""The room for a link with a label."""
_TALLEST = 800.0
_MOST_LANES = 400
_MOST_CROSSINGS = 20
_SWEEPS = 4

Column = list[Slot]


def arrange(panel: Panel) -> list[Column]:
    """Give each node a column and a y, and each link its slots. Returns the live slots."""
    columns: list[Column] = [[] for _ in range(_assign_columns(panel))]
    for node in panel.nodes:
        if not node.removed:
            columns[node.column].append(node)
    for column in columns:
        _size([slot for slot in column if isinstance(slot, Node)], _TALLEST, panel.labelled)
    _thread([link for link in panel.links if not link.removed], columns, panel.labelled)
    _untangle(columns)
    if panel.labelled:
        if any(map(_tangled, columns)):
            _group(columns, panel.nodes)
        _align(columns)
    else:
        _spread(columns)
    _place_removed(panel, columns)
    return columns


def with_rails(column: Column) -> list[Node]:
    """The nodes that get a rail (see `wires`): in a tangle, the inputs and all that fork."""
    nodes = [slot for slot in column if isinstance(slot, Node)] if _tangled(column) else []
    return [node for node in nodes if len(node.after) > 1 or node.kind == "input"]


def _tangled(column: Column) -> bool:
    """Whether the links that leave a column cross too often to follow by eye."""
    ends = [(slot.y, following.y) for slot in column for following in slot.after]
    crossings = sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in combinations(ends, 2))
    return crossings > _MOST_CROSSINGS


def _assign_columns(panel: Panel) -> int:
    """Units of one rank share a column. Products, then labels, come between two such columns."""
    with_products = {
        link.target.rank
        for link in panel.links
        if link.source.kind == "product" and link.source.rank == link.target.rank - 1
    }
    deepest = max(node.rank for node in panel.nodes)
    steps = (1 + panel.labelled + (rank in with_products) for rank in range(1, deepest + 1))
    column_of = [0, *accumulate(steps)]
    for node in panel.nodes:
        node.column = column_of[node.rank] + (node.kind == "product")
    return max(node.column for node in panel.nodes) + 1


def _size(nodes: Sequence[Node], tallest: float, in_full: bool) -> None:
    """Fit a column's nodes into a height: in full, else a line each, else as dots."""
    for node in nodes:
        if not in_full:
            node.caption = node.caption.partition(",")[0]
        node.fit()
    if in_full or sum(node.room for node in nodes) <= tallest:
        return
    for node in nodes:
        parts = (node.name, node.detail, node.caption)
        node.name = " · ".join(one_line(part) for part in parts if part)
        node.detail, node.caption, node.round, node.size = "", "", False, SMALL_SIZE
        node.fit()
    widest = max(node.width for node in nodes)
    crowded = sum(node.room for node in nodes) > 2.25 * tallest
    for node in nodes:
        node.width = widest  # Or a link would vanish under a wider neighbour.
        if crowded:
            node.shrink(tallest / len(nodes))


def _thread(links: list[Link], columns: list[Column], labelled: bool) -> None:
    """Give each link a slot in the columns that it crosses, unless too many would need one."""
    crossings = sum(link.target.column - link.source.column - 1 for link in links)
    if labelled or crossings <= _MOST_LANES:
        for link in links:
            room = ROW if labelled and link.kind != "factor" else 4.0
            for index in range(link.source.column + 1, link.target.column):
                link.slots.append(Slot(index, room=room))
                columns[index].append(link.slots[-1])
    for link in links:
        for left, right in pairwise(link.stops):
            left.after.append(right)
            right.before.append(left)


def _untangle(columns: list[Column]) -> None:
    """Sort each column by where its neighbours are. Inputs and outputs keep the user's order."""
    for column in columns:
        _number(column)
    for _ in range(_SWEEPS):
        for column in columns[1:-1]:
            column.sort(key=lambda slot: _mean(slot.before, slot.y))
            _number(column)
        _gather(columns)


def _group(columns: list[Column], nodes: list[Node]) -> None:
    """Where crossings cannot be avoided, list a unit's terms: units, then inputs, then products."""
    kinds = {"input": 1, "product": 2}
    place: dict[Slot, tuple[int, int]] = {
        node: (kinds.get(node.kind, 0), index) for index, node in enumerate(nodes)
    }
    for column in columns[1:-1]:
        place |= {slot: place[slot.before[0]] for slot in column if slot not in place}
        column.sort(key=place.__getitem__)
        _number(column)
    _gather(columns)


def _gather(columns: list[Column]) -> None:
    """Sort from the outputs back, so that one unit's terms are together and never cross."""
    for column in reversed(columns[1:-1]):
        column.sort(key=lambda slot: _mean(slot.after, slot.y))
        _number(column)
    for column in columns[1:-1]:
        if not any(isinstance(slot, Node) for slot in column):
            column.sort(key=lambda slot: (slot.after[0].y, slot.before[0].y))
            _number(column)


def _number(column: Column) -> None:
    for index, slot in enumerate(column):
        slot.y = (index + 0.5) / len(column)


def _mean(slots: Sequence[Slot], otherwise: float) -> float:
    return sum(slot.y for slot in slots) / len(slots) if slots else otherwise


def _spread(columns: list[Column]) -> None:
    """Centre each column, and loosen the short ones."""
    tallest = max(sum(slot.room for slot in column) for column in columns)
    for column in filter(None, columns):
        needed = sum(slot.room for slot in column)
        stretch = min(3.0, (tallest / needed) ** 0.7)
        bottoms = accumulate(slot.room for slot in column)
        for slot, bottom in zip(column, bottoms, strict=True):
            slot.y = stretch * (bottom - slot.room / 2 - needed / 2)


def _align(columns: list[Column]) -> None:
    """Put each slot level with its neighbours, as far as its column has room."""
    for column in columns:
        railed = with_rails(column)
        for slot in column:
            # Beside a node there is room for a label, and more to fan out or to step off a row.
            roomy = len(slot.after) > 1 or slot in railed
            slot.room = max(slot.room, slot.height + (ROW + 2 if roomy else 6))
        _settle(column, [0.0] * len(column))
    for _ in range(_SWEEPS):
        for column in reversed(columns[:-1]):
            _settle(column, [_mean(slot.after, slot.y) for slot in column])
        for column in columns[1:]:
            _settle(column, [_mean(_level_with(slot), slot.y) for slot in column])
    _straighten(columns)
    _settle(columns[-1], [_mean(slot.before, slot.y) for slot in columns[-1]])
    inputs = columns[0]
    middle = _mean([following for slot in inputs for following in slot.after], 0.0)
    together = _tangled(inputs)
    _settle(inputs, [middle if together else _mean(slot.after, 0.0) for slot in inputs])


def _level_with(slot: Slot) -> list[Slot]:
    """A slot follows the neighbours that feed nothing else."""
    return [each for each in slot.before if len(each.after) == 1 and each.column]


def _settle(column: Column, wanted: list[float]) -> None:
    """The nearest positions that keep the order and the room, by pooling adjacent violators."""
    bottoms = accumulate(slot.room for slot in column)
    offsets = [bottom - slot.room / 2 for slot, bottom in zip(column, bottoms, strict=True)]
    pools: list[tuple[float, int]] = []
    for y, offset in zip(wanted, offsets, strict=True):
        total, count = y - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            more, many = pools.pop()
            total, count = total + more, count + many
        pools.append((total, count))
    tops = (total / count for total, count in pools for _ in range(count))
    for slot, top, offset in zip(column, tops, offsets, strict=True):
        slot.y = top + offset


def _straighten(columns: list[Column]) -> None:
    """Give one y to each run of slots that neither forks nor joins.

    Pushing overlapping runs down makes room, and so does pushing them up. So does the mean of the
    two, which favours neither side.
    """
    head: dict[Slot, Slot] = {}
    for column in columns:
        for slot in column:
            joined = len(slot.before) == 1 and _level_with(slot) and column is not columns[-1]
            head[slot] = head[slot.before[0]] if joined else slot
    above: dict[Slot, list[tuple[Slot, float]]] = {first: [] for first in head.values()}
    for column in columns:
        for upper, lower in pairwise(column):
            above[head[lower]].append((head[upper], (upper.room + lower.room) / 2))
    graph = {run: [upper for upper, _ in uppers] for run, uppers in above.items()}
    runs = list(TopologicalSorter(graph).static_order())
    down, up = {run: run.y for run in runs}, {run: run.y for run in runs}
    for run in runs:
        for upper, gap in above[run]:
            down[run] = max(down[run], down[upper] + gap)
    for run in reversed(runs):
        for upper, gap in above[run]:
            up[upper] = min(up[upper], up[run] - gap)
    for slot, run in head.items():
        slot.y = (down[run] + up[run]) / 2


def _place_removed(panel: Panel, columns: list[Column]) -> None:
    """Removed nodes go under the live ones, so that hiding them leaves no holes."""
    removed: dict[int, list[Node]] = defaultdict(list)
    for node in panel.nodes:
        if node.removed:
            node.caption = ""
            removed[node.column].append(node)
    for index, nodes in removed.items():
        _size(nodes, _TALLEST / 4, in_full=False)
        nearby = [slot for column in columns[max(0, index - 1) : index + 1] for slot in column]
        bottom = max((slot.y + slot.room / 2 for slot in columns[index] or nearby), default=0.0)
        for node in nodes:
            node.y = bottom + 4 + node.room / 2
            bottom += node.room
