"""Placed panels as DOT, with their titles and the legend."""

from collections import Counter
from collections.abc import Iterator, Sequence

import graphviz

from netgraph.errors import counted
from netgraph.views.drawing.panel import SMALL_SIZE, Link, Node, Panel, Point, Slot
from netgraph.views.drawing.style import (
    FONT,
    GREY,
    INK,
    WIRE,
    Style,
    flush_left,
    link_style,
    node_style,
)
from netgraph.views.drawing.text import TIMES, number, one_line, width

_TITLE_SIZE = 11.0
_PANEL_GAP = 56.0
_LINE = 15.0
_DOT_RADIUS = 1.6
_ANCHOR = "anchor"
"""Rails and the legend's lines are loops on this hidden node. It is first, so they lie beneath."""


class Sheet:
    """The panels side by side on one weight scale, over one legend."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        text = {"fontname": FONT, "fontsize": f"{SMALL_SIZE:g}", "fontcolor": GREY}
        self.dot = graphviz.Digraph(
            "network",
            # With nop2, any Graphviz keeps the positions that the file gives.
            graph_attr={
                "layout": "nop2",
                "outputorder": "edgesfirst",
                "pad": "0.15",
                "margin": "0",
            },
            node_attr=text | {"fixedsize": "shape", "margin": "0", "shape": "box", "label": ""},
            edge_attr=text | {"dir": "none", "arrowtail": "dot", "arrowsize": "0.4"},
        )
        self.dot.node(_ANCHOR, pos="0,0", width="0", height="0", style="invis")
        self.tips: dict[str, str] = {}
        """The tooltip of each element, by its id."""
        weights = (link.weight for panel in panels for link in panel.links)
        self._largest = max(map(abs, filter(None, weights)), default=0.0)
        self.height = max(panel.bottom - panel.top for panel in panels)
        prefixes = ["Before: ", "After: "] if len(panels) == 2 else [""] * len(panels)
        x = 0.0
        for panel, prefix in zip(panels, prefixes, strict=True):
            self._origin = x, 0.0
            title = self._text(prefix + panel.title, (0, -18), _TITLE_SIZE, INK)
            self._origin = x, (self.height - panel.top - panel.bottom) / 2
            self._panel(panel)
            x += max(panel.width, title) + _PANEL_GAP
        self.width = x - _PANEL_GAP
        self._origin = 0.0, 0.0
        self._legend(panels)

    def _panel(self, panel: Panel) -> None:
        ids = {node: self._node(node) for node in panel.nodes}
        for path in panel.rails:
            style = {"class": "rail", "color": WIRE, "penwidth": "0.8"}
            self.dot.edge(_ANCHOR, _ANCHOR, pos=self._path(path), **style)
            joint = Slot(x=path[-1][0], y=path[-1][1], width=2.5, height=2.5)
            self._shape(joint, style | {"style": "filled", "fillcolor": "white", "color": GREY})
        crowds = Counter(
            (link.removed, gap)
            for link in panel.links
            if link.removed or not panel.labelled
            for gap in range(link.source.column, link.target.column)
        )
        for link in panel.links:
            crowd = crowds[link.removed, (link.source.column + link.target.column) // 2]
            style = link_style(link, self._largest, crowd)
            self._link(link, ids[link.source], ids[link.target], style)
        self._count_dots(panel)

    def _count_dots(self, panel: Panel) -> None:
        """Say under each column of nameless dots what they are."""
        columns: dict[int, list[Node]] = {}
        for node in panel.nodes:
            if not node.name and not node.removed:
                columns.setdefault(node.column, []).append(node)
        for nodes in columns.values():
            nouns = Counter(node.noun for node in nodes)
            text = ", ".join(counted(count, noun) for noun, count in nouns.items())
            start = nodes[0].x - width(text, SMALL_SIZE) / 2
            self._text(text, (start, panel.bottom + 8), SMALL_SIZE, INK)

    def _link(self, link: Link, tail: str, head: str, style: Style) -> None:
        style["pos"] = self._path(link.path)
        if link.tapped:
            x, y = link.path[0]
            rest = self._path([(x + _DOT_RADIUS, y), *link.path[1:]])
            style |= {"dir": "back", "pos": f"s,{self._point((x - _DOT_RADIUS, y))} {rest}"}
        lift = 4.4 + float(style["penwidth"]) / 2
        if link.label:
            slot = link.slots[-1]
            x = slot.right - width(link.label, SMALL_SIZE) / 2 - 2
            style |= {"label": link.label, "lp": self._point((x, slot.y - lift))}
        if link.named:
            slot = link.slots[0]
            name, half = flush_left(one_line(link.source.name), SMALL_SIZE, GREY)
            style |= {"taillabel": name, "tail_lp": self._point((slot.left + half, slot.y - lift))}
        self.dot.edge(tail, head, id=self._id(link.tip), **style)

    def _legend(self, panels: Sequence[Panel]) -> None:
        """A sample of each kind of thing in the panels, in rows no wider than the picture."""
        x, y = 0.0, self.height + 26
        for sample, text in _samples(panels, self._largest):
            across = width(text, SMALL_SIZE) + (23 if sample else 0)
            if x and x + across > max(self.width, 300):
                x, y = 0.0, y + _LINE
            classes = {"class": "legend" + " removed" * bool(sample and sample.removed)}
            if isinstance(sample, Link):
                path = self._path([(x, y), (x, y), (x + 18, y), (x + 18, y)])
                style = link_style(sample, self._largest) | classes
                self.dot.edge(_ANCHOR, _ANCHOR, pos=path, **style)
            elif sample:
                self._shape(Slot(x=x + 9, y=y, width=18, height=11), node_style(sample) | classes)
            self._text(text, (x + (23 if sample else 0), y), SMALL_SIZE, GREY, classes["class"])
            x += across + 13

    def _text(self, text: str, at: Point, size: float, colour: str, classes: str = "note") -> float:
        """Write one line from a point rightwards. Returns its width."""
        label, half = flush_left(text, size, colour)
        place = Slot(x=at[0] + half, y=at[1], height=size)
        self._shape(place, {"class": classes, "shape": "none", "label": label})
        return width(text, size)

    def _node(self, node: Node) -> str:
        style = node_style(node)
        if node.caption:
            below = node.x, node.y + node.height / 2 + 0.8 * SMALL_SIZE
            style |= {"xlabel": node.caption, "xlp": self._point(below)}
        return self._shape(node, style, node.tip)

    def _shape(self, slot: Slot, style: Style, tip: str = "") -> str:
        name = self._id(tip)
        size = {"width": f"{slot.width / 72:.3f}", "height": f"{slot.height / 72:.3f}"}
        self.dot.node(name, id=name, pos=self._point((slot.x, slot.y)), **size, **style)
        return name

    def _id(self, tip: str) -> str:
        name = f"n{len(self.tips)}"
        self.tips[name] = tip
        return name

    def _point(self, point: Point) -> str:
        return f"{self._origin[0] + point[0]:.1f},{-self._origin[1] - point[1]:.1f}"

    def _path(self, points: list[Point]) -> str:
        return " ".join(map(self._point, points))


def _samples(panels: Sequence[Panel], largest: float) -> Iterator[tuple[Link | Node | None, str]]:
    links = [link for panel in panels for link in panel.links]
    live = [link for link in links if not link.removed]
    product = Node(kind="product", rank=0, name=TIMES, size=SMALL_SIZE)
    if largest:
        yield None, "weight"
        for weight in (largest, largest / 4, -largest / 4, -largest):
            text = "+" * (weight > 0) + number(weight, 2)
            yield Link(product, product, "weight", weight=weight), text
    if any(link.kind == "weight" and link.weight is None for link in live):
        yield Link(product, product, "weight"), "weight not set"
    if any(link.kind == "factor" for link in live):
        yield product, "product"
        yield Link(product, product, "factor"), "factor"
    if any(link.repeated and not link.tapped for link in live):
        yield Link(product, product, "factor", repeated=True), "repeated factor"
    if largest and any(panel.scaled for panel in panels):
        yield None, "Weights act on standardized columns."
    if len(live) < len(links) or any(node.removed for panel in panels for node in panel.nodes):
        yield Link(product, product, "weight", removed=True), "removed"
