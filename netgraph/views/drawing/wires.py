"""The columns' places from left to right, and the path of each link.

Where links would cross too often to follow, a node that feeds several sends its signal down a
vertical rail, as in a circuit diagram. Each link taps the rail in its own row.
"""

from bisect import bisect
from collections import defaultdict
from itertools import combinations, pairwise

from netgraph.views.drawing.layout import ROW, Column
from netgraph.views.drawing.panel import SMALL_SIZE, Link, Node, Panel, Point, Slot
from netgraph.views.drawing.text import one_line, width

_MOST_CROSSINGS = 24
_RAIL_PITCH = 8.0


def route(panel: Panel, columns: list[Column]) -> None:
    """Set each x, move the panel's corner to the origin, and give each link its path."""
    railed = [_railed(column) if panel.labelled else [] for column in columns]
    for sources, following in reversed(list(zip(railed, columns[1:], strict=False))):
        for source in sources:
            _step_between_rows(source, following)
    _make_room_for_labels(panel.links, {source for sources in railed for source in sources})
    slots: list[Slot] = [*panel.nodes, *(slot for link in panel.links for slot in link.slots)]
    top = min(slot.y - slot.room / 2 for slot in slots)
    members: list[Column] = [[] for _ in columns]
    for slot in slots:
        slot.y -= top
        members[slot.column].append(slot)
    panel.height = max(slot.y + slot.room / 2 for slot in slots)
    spans = _place_columns(panel, members, railed)
    panel.width = spans[-1][1]
    taps = {
        source: spans[source.column][1] + _RAIL_PITCH * (index + 2)
        for sources in railed
        for index, source in enumerate(sources)
    }
    panel.rails = {source: _rail(source, x) for source, x in taps.items()}
    for link in panel.links:
        if len(link.slots) < link.target.column - link.source.column - 1:
            link.path = _arc(link, panel.height)
        else:
            link.path = _through(link, spans, taps, panel.labelled)


def _railed(column: Column) -> list[Node]:
    """The nodes of a column that get a rail."""
    ends = [(slot.y, following.y) for slot in column for following in slot.after]
    crossings = sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in combinations(ends, 2))
    if crossings <= _MOST_CROSSINGS:
        return []
    return [
        slot
        for slot in column
        if isinstance(slot, Node) and len(slot.after) > (slot.kind != "input")
    ]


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
        link.named = link.tapped and link.kind != "factor" and link.source.kind != "product"
        if link.label:
            link.slots[-1].width += width(link.label, SMALL_SIZE) + 4
        if link.named:
            link.slots[0].width += width(one_line(link.source.name), SMALL_SIZE) + 10


def _place_columns(
    panel: Panel, members: list[Column], railed: list[list[Node]]
) -> list[tuple[float, float]]:
    """Each column's left and right edge. A gap is wider where its links are steeper."""
    drops: dict[int, float] = defaultdict(float)
    for link in panel.links:
        if not link.removed:
            for left, right in list(pairwise([link.source, *link.slots, link.target]))[link.tapped :]:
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
            gap = 30 + min(0.45, 1.6 / len(members)) * max(drops[index], 0.4 * panel.height)
        x += across + max(gap, _RAIL_PITCH * (len(railed[index]) + 2.5) * bool(railed[index]))
    return spans


def _rail(source: Node, x: float) -> list[Point]:
    rows = [source.y, *(slot.y for slot in source.after)]
    path = [(source.right, source.y)]
    for point in ((x, source.y), (x, min(rows)), (x, max(rows))):
        path += _line(path[-1], point)
    return path


def _through(
    link: Link, spans: list[tuple[float, float]], taps: dict[Node, float], curved: bool
) -> list[Point]:
    """Level within each column, and a curve or a line across each gap."""
    source, stops = link.source, [*link.slots, link.target]
    if link.tapped:
        path = [(taps[source], stops[0].y)]
    else:
        path = [(source.right, source.y)]
    for stop in stops:
        if stop.y != path[-1][1]:
            if curved or link.slots:
                leave, arrive = spans[stop.column - 1][1], spans[stop.column][0]
                path += _line(path[-1], (leave, path[-1][1]))
                path += _bend(path[-1], (arrive, stop.y))
    return path + _line(path[-1], (link.target.left, link.target.y))


def _arc(link: Link, height: float) -> list[Point]:
    """For a link with no slots: a bow, so that it does not hide along the links that it skips."""
    (x0, y0), (x1, y1) = (link.source.right, link.source.y), (link.target.left, link.target.y)
    if link.removed and abs(y1 - y0) > ROW:
        return [(x0, y0), *_bend((x0, y0), (x1, y1))]
    reach = (x1 - x0) / 4
    bow = min(reach / 2, 0.3 * height + 20) * (1 if y0 + y1 > height else -1)
    return [(x0, y0), (x0 + reach, y0 + bow), (x1 - reach, y1 + bow), (x1, y1)]


def _line(start: Point, end: Point) -> list[Point]:
    return [] if start == end else [start, end, end]


def _bend(start: Point, end: Point) -> list[Point]:
    middle = (start[0] + end[0]) / 2
    return [(middle, start[1]), (middle, end[1]), end]
