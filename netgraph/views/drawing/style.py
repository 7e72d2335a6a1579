"""The look of each node and link, as Graphviz attributes."""

import html

from netgraph.views.drawing.panel import SMALL_SIZE, Link, Node
from netgraph.views.drawing.text import width

FONT = "Helvetica,Arial,sans-serif"
INK, GREY, WIRE = "#1f2933", "#566170", "#98a1ac"
_FAINT, _WHITE, _SLATE = "#b4bac2", "#ffffff", "#2f3b4a"
# Okabe and Ito's blue and vermilion stay apart under each kind of colour blindness.
_POSITIVE, _NEGATIVE = "#0072b2", "#d55e00"
_FILL_AND_OUTLINE = {
    "input": ("#eef1f4", WIRE),
    "product": ("#fdf3d0", "#b8952b"),
    "unit": (_WHITE, INK),
    "output": (_SLATE, _SLATE),
}

Style = dict[str, str]


def node_style(node: Node) -> Style:
    fill, outline = (_WHITE, _FAINT) if node.removed else _FILL_AND_OUTLINE[node.kind]
    style = {
        "class": node.kind + " removed" * node.removed,
        "fillcolor": fill,
        "color": outline,
        "penwidth": "1.1" if node.round and not node.removed else "0.6",
        "style": "filled",
    }
    if node.round:
        style["shape"] = "ellipse"
    elif node.kind != "input":
        style |= {"style": "filled,rounded"} if node.name else {"shape": "ellipse"}
    if node.name:
        inks = (_WHITE, "#d3d9e0") if node.kind == "output" else (INK, GREY)
        name_ink, detail_ink = (WIRE, WIRE) if node.removed else inks
        cells = _cells(node.name, node.size, name_ink) + _cells(node.detail, SMALL_SIZE, detail_ink)
        style["label"] = _table(cells)
    return style


def link_style(link: Link, largest: float, crowd: int = 0) -> Style:
    """Width follows the weight. Among a crowd of links, the weak ones fade."""
    opacity = min(1.0, (50 / max(crowd, 1)) ** 0.65)
    if link.removed:
        colour, across, opacity = GREY, 0.6, 0.25 * opacity**0.7
    elif link.kind == "bundle":
        colour, across = _FAINT, 3.0
    elif link.kind == "factor":
        colour, across = WIRE, 0.8
    elif not link.weight:
        colour, across = GREY, 0.9
    else:
        share = abs(link.weight) / largest
        colour, across = (_POSITIVE if link.weight > 0 else _NEGATIVE), 0.5 + 3.3 * share
        opacity += (1 - opacity) * share**3
    style = {
        "class": link.kind + " removed" * link.removed,
        "penwidth": f"{across:.2f}",
    }
    if link.label and link.weight:
        style["fontcolor"] = colour
    if opacity < 1:
        colour += f"{round(255 * opacity):02x}"
    doubled = link.repeated and not link.tapped
    return style | {"color": f"{colour}:invis:{colour}" if doubled else colour}


def flush_left(text: str, size: float, colour: str) -> tuple[str, float]:
    """A label for one line, and how far its centre is from its start.

    Graphviz centres a label. Some slack on the right keeps the start in place in any font.
    """
    across = round(1.1 * width(text, size)) + 2
    return _table(_cells(text, size, colour, f' align="left" width="{across}"')), across / 2


def _cells(text: str, size: float, colour: str, attributes: str = "") -> list[str]:
    # Graphviz expands \N and the like even in an HTML-like label, and refuses an empty <font>.
    lines = html.escape(text).replace("\\", "\\\\").split("\n") if text else []
    font = f'<font point-size="{size:g}" color="{colour}">'
    return [f"<tr><td{attributes}>{font}{line or ' '}</font></td></tr>" for line in lines]


def _table(cells: list[str]) -> str:
    return f'<<table border="0" cellpadding="0" cellspacing="0">{"".join(cells)}</table>>'
