"""The columns' places from left to right, and the path of each link.

Where links would cross too often to follow, a node that feeds several sends its signal down a
vertical rail, as in a circuit diagram. Each link taps the rail in its own row.
"""

from bisect import bisect
from collections import defaultdict
from itertools import pairwise

from netgraph.views.drawing.layout import ROW, Column, with_rails
from netgraph.views.drawing.panel import SMALL_SIZE, Link, Node, Panel, Point, Slot
from netgraph.views.drawing.text import one_line, width

_RAIL_PITCH = 8.0


def route(panel: Panel, columns: list[Column]) -> None:
    """Set each slot's x, each link's path, and the panel's bounds."""
    railed = [with_rails(column) if panel.labelled else [] for column in columns]
    for sources, following in reversed(list(zip(railed, columns[1:], strict=False))):
        for source in sources:
            _step_between_rows(source, following)
    _make_room_for_labels(panel.links, {source for sources in railed for source in sources})
    slots: list[Slot] = [*panel.nodes, *(slot for link in panel.links for slot in link.slots)]
    panel.top = min(slot.y - slot.room / 2 for slot in slots)
    panel.bottom = max(slot.y + slot.room / 2 for slot in slots)
    spans = _place_columns(panel, slots, railed)
    panel.width = spans[-1][1]
    taps = {
        source: spans[source.column][1] + _RAIL_PITCH * (index + 2)
        for sources in railed
        for index, source in enumerate(sources)
    }
    panel.rails = [_rail(source, x) for source, x in taps.items()]
    for link in panel.links:
        if len(link.slots) < link.target.column - link.source.column - 1:
            link.path = _arc(link, panel)
        elif link.removed or not (panel.labelled or link.slots):
            link.path = _along(
                [(link.source.right, link.source.y), (link.target.left, link.target.y)]
            )
        else:
            link.path = _through(link, spans, taps, panel.labelled)
    ys = [panel.top, panel.bottom, *(y for link in panel.links for _, y in link.path)]
    panel.top, panel.bottom = min(ys), max(ys)


def _step_between_rows(source: Node, following: Column) -> None:
    """Move a node off the rows' lines, so that the lead to its rail is not taken for a row."""
    rows = [source.y - 2 * ROW, *(slot.y for slot in following), source.y + 2 * ROW]
    rows.sort()
    index = bisect(rows, source.y)
    upper, lower = rows[index - 1], rows[index]
    clear = min(ROW, lower - upper) / 2
    source.y = min(max(source.y, upper + clear), lower - clear)


def _make_room_for_labels(links: list[Link], railed: set[Node]) -> None:
    for link in links:
        link.tapped = link.source in railed and not link.removed
        link.named = link.tapped and link.kind != "factor"
        if link.label:
            link.slots[-1].width += width(link.label, SMALL_SIZE) + 4
        if link.named:
            link.slots[0].width += width(one_line(link.source.name), SMALL_SIZE) + 10


def _place_columns(
    panel: Panel, slots: list[Slot], railed: list[list[Node]]
) -> list[tuple[float, float]]:
    """Each column's left and right edge. A gap is wider where its links are steeper."""
    members: list[Column] = [[] for _ in railed]
    for slot in slots:
        members[slot.column].append(slot)
    drops: dict[int, float] = defaultdict(float)
    for link in panel.links:
        if not link.removed:
            for left, right in pairwise(link.stops[link.tapped :]):
                drops[left.column] = max(drops[left.column], abs(left.y - right.y))
    spans, x = [], 0.0
    for index, column in enumerate(members):
        captions = (width(each.caption, SMALL_SIZE) for each in column if isinstance(each, Node))
        across = max([0.0, *(slot.width for slot in column), *captions])
        spans.append((x, x + across))
        for slot in column:
            if not isinstance(slot, Node):
                slot.width = across
            slot.x = x + across - slot.width / 2 if index == 0 else x + across / 2
        if panel.labelled:
            gap = 12 + 3.6 * drops[index] ** 0.6
        else:
            gap = 30 + min(0.45, 1.6 / len(members)) * max(
                drops[index], 0.5 * (panel.bottom - panel.top)
            )
        x += across + max(gap, _RAIL_PITCH * (len(railed[index]) + 2.5) * bool(railed[index]))
    return spans


def _rail(source: Node, x: float) -> list[Point]:
    """From the node to its rail, along the whole rail, and back to the joint."""
    rows = [source.y, *(slot.y for slot in source.after)]
    ys = (source.y, min(rows), max(rows), source.y)
    return _along([(source.right, source.y), *((x, y) for y in ys)])


def _through(
    link: Link, spans: list[tuple[float, float]], taps: dict[Node, float], fanned: bool
) -> list[Point]:
    """Level within each column, and a curve across each gap."""
    stops = link.stops
    ys = [stop.y for stop in stops]
    start, end = (link.source.right, ys[0]), (link.target.left, ys[-1])
    if fanned:
        start = _port(link.source, link.source.after, stops[1], 1)
        end = _port(link.target, link.target.before, stops[-2], -1)
    if link.tapped:
        start = taps[link.source], ys[1] if link.slots else end[1]
    path = [start]
    for stop, y in zip(stops[1:], [*ys[1:-1], end[1]], strict=True):
        if y != path[-1][1]:
            leave, arrive = spans[stop.column - 1][1], spans[stop.column][0]
            path += _along([path[-1], (leave, path[-1][1])])[1:]
            path += _bend(path[-1], (arrive, y))
    return path + _along([path[-1], end])[1:]


def _port(node: Node, neighbours: list[Slot], neighbour: Slot, side: int) -> Point:
    """Where a link meets a node. Links lie side by side there, so that each keeps its colour."""
    if node.kind == "product" and side < 0:
        return node.left, node.y
    place = sum(each.y < neighbour.y for each in neighbours) - (len(neighbours) - 1) / 2
    offset = place * min(3.5, 0.7 * node.height / len(neighbours))
    # A little inside, as the node is drawn over its links and its side may be round.
    return node.x + side * (node.width / 2 - abs(offset) / 2), node.y + offset


def _arc(link: Link, panel: Panel) -> list[Point]:
    """For a link with no slots: a bow, so that it does not hide along the links that it skips."""
    (x0, y0), (x1, y1) = (link.source.right, link.source.y), (link.target.left, link.target.y)
    if link.removed and abs(y1 - y0) > 1:
        return [(x0, y0), *_bend((x0, y0), (x1, y1))]
    step = (x1 - x0) / 6
    peak = (y0 + y1) / 2 + 0.7 * step * (1 if y0 + y1 > panel.top + panel.bottom else -1)
    ys = (y0, (y0 + 2 * peak) / 3, peak, peak, peak, (y1 + 2 * peak) / 3, y1)
    return [(x0 + index * step, y) for index, y in enumerate(ys)]


def _along(points: list[Point]) -> list[Point]:
    """Straight lines through points, as Bézier segments."""
    return [points[0], *(p for a, b in pairwise(points) if a != b for p in (a, b, b))]


def _bend(start: Point, end: Point) -> list[Point]:
    middle = (start[0] + end[0]) / 2
    return [(middle, start[1]), (middle, end[1]), end]
