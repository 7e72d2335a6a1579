"""Placed panels as DOT: shapes, colours, titles and the legend."""

import html
from collections.abc import Sequence

import graphviz

from netgraph.views.drawing.panel import NAME_SIZE, SMALL_SIZE, Link, Node, Panel, Point
from netgraph.views.drawing.text import TIMES, number, one_line, width

# Okabe and Ito's blue and vermilion stay apart under each kind of colour blindness.
_POSITIVE, _NEGATIVE, _UNSET = "#0072b2", "#d55e00", "#6b7280"
_INK, _GREY, _WIRE, _FAINT = "#1f2933", "#5b6572", "#98a1ac", "#b4bac2"
_FILLS = {"input": "#eef1f4", "product": "#fdf3d0", "unit": "#ffffff", "output": "#2f3b4a"}
_OUTLINES = {"input": _WIRE, "product": "#c4a23c", "unit": _INK, "output": "#2f3b4a"}
_FONT = "Helvetica,Arial,sans-serif"
_TITLE_SIZE = 11.0
_PANEL_GAP = 56.0


class Sheet:
    """The panels side by side on one weight scale, over one legend."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self.dot = graphviz.Digraph(
            "network",
            # With nop2, any Graphviz keeps the positions that the file gives.
            graph_attr={"layout": "nop2", "outputorder": "edgesfirst", "pad": "0.17"},
            node_attr={"fontname": _FONT, "fontsize": str(SMALL_SIZE), "fontcolor": _GREY}
            | {"fixedsize": "shape", "margin": "0", "shape": "box", "label": ""},
            edge_attr={"fontname": _FONT, "fontsize": str(SMALL_SIZE), "dir": "none"}
            | {"labelfontcolor": _GREY, "arrowtail": "dot"},
        )
        self.tips: dict[str, str] = {}
        """The tooltip of each element, by its id."""
        weights = (link.weight for panel in panels for link in panel.links)
        self._largest = max(map(abs, filter(None, weights)), default=0.0)
        self._count = 0
        self._origin = (0.0, 0.0)
        tallest = max(panel.height for panel in panels)
        prefixes = ["Before: ", "After: "] if len(panels) == 2 else [""] * len(panels)
        x = 0.0
        for panel, prefix in zip(panels, prefixes, strict=True):
            self._origin = x, 0.0
            title = self._text(prefix + panel.title, 0, top(panels) - 18, _TITLE_SIZE, _INK)
            self._origin = x, (tallest - panel.height) / 2
            self._panel(panel)
            x += max(panel.width, title) + _PANEL_GAP
        self.width = x - _PANEL_GAP
        self._origin = 0.0, 0.0
        self.height = tallest
        self._legend(panels, bottom(panels, tallest) + 22)

    def _panel(self, panel: Panel) -> None:
        ids = {node: self._node(node) for node in panel.nodes}
        for node, path in panel.rails.items():
            style = {"class": "rail", "color": _WIRE, "penwidth": "0.9"}
            self.dot.edge(ids[node], ids[node], pos=self._path(path), **style)
        live = sum(not link.removed for link in panel.links)
        for link in panel.links:
            crowd = len(panel.links) - live if link.removed else live
            style = self._style(link, 1.0 if panel.labelled and not link.removed else _thin(crowd))
            self._link(link, ids[link.source], ids[link.target], style)

    def _node(self, node: Node) -> str:
        dark = node.kind == "output"
        ink, grey = ("#ffffff", "#d3d9e0") if dark else (_INK, _GREY)
        style = {
            "class": node.kind + " removed" * node.removed,
            "style": "filled" if node.kind == "input" else "filled,rounded",
            "fillcolor": _FILLS[node.kind],
            "color": _OUTLINES[node.kind],
            "penwidth": "1.1" if node.round else "0.6",
        }
        if node.round or (not node.name and node.kind != "input"):
            style |= {"shape": "diamond" if node.kind == "product" else "ellipse"}
            style["style"] = "filled"
        if node.removed:
            ink = grey = _WIRE
            style |= {"color": _FAINT, "fillcolor": "#ffffff", "penwidth": "0.5"}
        if node.name:
            lines = [_markup(node.name, node.size, ink), _markup(node.detail, SMALL_SIZE, grey)]
            style["label"] = f"<{'<br/>'.join(filter(None, lines))}>"
        if node.caption:
            below = node.x, node.y + node.height / 2 + 0.8 * SMALL_SIZE
            style |= {"xlabel": node.caption, "xlp": self._point(below)}
        return self._add((node.x, node.y), node.width, node.height, node.tip, style)

    def _style(self, link: Link, thin: float) -> dict[str, str]:
        """Colour and width. `thin` falls from 1 as the panel gets more crowded."""
        opacity = thin
        if link.removed:
            colour, across, opacity = _FAINT, 0.6, 0.75 * thin
        elif link.kind == "bundle":
            colour, across = _FAINT, 3.0
        elif link.kind == "factor":
            colour, across = _WIRE, 0.8
        elif not link.weight:
            colour, across = _UNSET, 0.9
        else:
            share = abs(link.weight) / self._largest
            colour, across = (_POSITIVE if link.weight > 0 else _NEGATIVE), 0.6 + 3.4 * share
            opacity = thin + (1 - thin) * share**2
        style = {"fontcolor": colour if link.weight else _GREY} if link.label else {}
        if opacity < 1:
            colour += f"{round(255 * opacity):02x}"
        across *= thin**0.5
        if link.tapped:
            style |= {"dir": "back", "arrowsize": "0.4"}
        elif link.repeated:
            colour = f"{colour}:invis:{colour}"
        return style | {"color": colour, "penwidth": f"{across:.2f}"}

    def _link(self, link: Link, tail: str, head: str, style: dict[str, str]) -> None:
        style["class"] = link.kind + " removed" * link.removed
        path = self._path(link.path)
        if link.tapped:
            x, y = link.path[0]
            path = f"s,{self._point((x - 1.6, y))} {self._path([(x + 1.6, y), *link.path[1:]])}"
        lift = 4.4 + float(style["penwidth"]) / 2
        if link.label:
            slot = link.slots[-1]
            x = slot.right - width(link.label, SMALL_SIZE) / 2 - 2
            style |= {"label": link.label, "lp": self._point((x, slot.y - lift))}
        if link.named:
            slot, name = link.slots[0], one_line(link.source.name)
            x = slot.left + width(name, SMALL_SIZE) / 2
            style["taillabel"] = f"<{_markup(name, SMALL_SIZE, _GREY)}>"
            style["tail_lp"] = self._point((x, slot.y - lift))
        self.dot.edge(tail, head, id=self._id(link.tip), pos=path, **style)

    def _legend(self, panels: Sequence[Panel], y: float) -> None:
        """A sample of each kind of thing that the panels hold, in rows as wide as the picture."""
        links = [link for panel in panels for link in panel.links]
        x = 0.0
        for sample, text in _samples(links, self._largest):
            if x and x + 24 + width(text, SMALL_SIZE) > max(self.width, 300):
                x, y = 0.0, y + 15
            style = self._style(sample, 1.0) | {"class": "legend" + " removed" * sample.removed}
            anchor = self._add((x, y), 1, 1, "", {"style": "invis"})
            path = self._path([(x, y), (x, y), (x + 18, y), (x + 18, y)])
            middle = self._point((x + 23 + width(text, SMALL_SIZE) / 2, y))
            self.dot.edge(anchor, anchor, text, pos=path, lp=middle, **style, fontcolor=_GREY)
            x += 36 + width(text, SMALL_SIZE)

    def _text(self, text: str, x: float, y: float, size: float, colour: str) -> float:
        """Write one line from `x` rightwards. Returns its width."""
        across = width(text, size)
        style = {"class": "note", "shape": "none", "label": f"<{_markup(text, size, colour)}>"}
        self._add((x + across / 2, y), across, size, "", style)
        return across

    def _add(self, at: Point, across: float, down: float, tip: str, style: dict[str, str]) -> str:
        name = self._id(tip)
        size = {"width": f"{across / 72:.3f}", "height": f"{down / 72:.3f}"}
        self.dot.node(name, id=name, pos=self._point(at), **size, **style)
        return name

    def _id(self, tip: str) -> str:
        name = f"n{len(self.tips)}"
        self.tips[name] = tip
        return name

    def _point(self, point: Point) -> str:
        return f"{self._origin[0] + point[0]:.1f},{-self._origin[1] - point[1]:.1f}"

    def _path(self, points: list[Point]) -> str:
        return " ".join(map(self._point, points))


def top(panels):
    return min(0, *(y for p in panels for l in p.links for _, y in l.path))


def bottom(panels, tallest):
    return max([tallest, *(y for p in panels for l in p.links for _, y in l.path)])


def _thin(links: int) -> float:
    return float(min(1.0, (60 / max(links, 1)) ** 0.45))


def _samples(links: list[Link], largest: float) -> list[tuple[Link, str]]:
    nowhere = Node(kind="input", rank=0, name="")

    def sample(text: str, kind, **keys):
        return Link(nowhere, nowhere, kind, "", **keys), text

    live = [link for link in links if not link.removed]
    samples = []
    if largest:
        for weight in (largest, largest / 4, -largest / 4, -largest):
            samples.append(sample(f"{'+' * (weight > 0)}{number(weight, 2)}", "weight", weight=weight))
    if any(link.kind == "weight" and link.weight is None for link in live):
        samples.append(sample("weight not set", "weight"))
    if any(link.kind == "factor" for link in live):
        samples.append(sample("factor of a product", "factor"))
    if len(live) < len(links):
        samples.append(sample("removed", "weight", removed=True))
    return samples


def _markup(text: str, size: float, colour: str) -> str:
    """Text for an HTML-like label, in which Graphviz still expands a backslash."""
    escaped = html.escape(text).replace("\\", "\\\\")
    lines = (f'<font point-size="{size}" color="{colour}">{line or " "}</font>' for line in escaped.split("\n"))
    return "<br/>".join(lines) if text else ""
