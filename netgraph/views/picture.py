"""The picture of a network, or of two side by side, as SVG, PNG, PDF or DOT."""

import html
import locale
import os
import re
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import networkx as nx
import pygraphviz

from netgraph.files import StrPath, suffix_of, write_whole
from netgraph.graph.readonly import in_bulk
from netgraph.views.drawing.detail import panel_of
from netgraph.views.drawing.dot import Sheet
from netgraph.views.drawing.layout import arrange
from netgraph.views.drawing.style import FONT
from netgraph.views.drawing.text import printable
from netgraph.views.drawing.wires import route

_DPI = 192
_MOST_PIXELS = 5_000_000
_GRAPHVIZ = threading.Lock()
"""Graphviz keeps its parser's and its renderers' state in globals."""
_GROUP = re.compile(r'<g id="([^"]*)"( class="[^"]*"[^>]*)>\n(?:<title>[^<]*</title>\n)?')


def draw(graphs: Sequence[nx.DiGraph], path: StrPath, *, removed: bool = False) -> Path:
    """Write the picture in the format that the path's suffix names.

    Two graphs are shown as before and after. `removed` adds, faintly, what reaches no output.
    """
    suffix = suffix_of(path, ".svg", ".png", ".pdf", ".dot")
    if suffix == ".svg":
        return write_whole(path, svg(graphs, removed=removed))
    sheet = _sheet(graphs, removed)
    if suffix == ".dot":
        return write_whole(path, sheet.dot.source)
    if suffix == ".png":
        area = (sheet.width + 100) * (sheet.height + 100) / 72**2
        sheet.dot.graph_attr["dpi"] = f"{min(_DPI, (_MOST_PIXELS / area) ** 0.5):.0f}"
    return write_whole(path, _render(sheet, suffix[1:]))


def svg(graphs: Sequence[nx.DiGraph], *, removed: bool = False) -> str:
    """The picture as an `<svg>` element with no ids, so that a page can hold several.

    Each node and edge is a group with a `<title>`. What `removed` adds has the class `removed`.
    """
    sheet = _sheet(graphs, removed)

    def group(found: re.Match[str]) -> str:
        tip = html.escape(printable(sheet.tips.get(found[1], "")))
        return f"<g{found[2]}>" + (f"<title>{tip}</title>\n" if tip else "\n")

    text = _render(sheet, "svg").decode()
    return _GROUP.sub(group, re.sub(r"<!--.*?-->\n", "", text[text.index("<svg") :]))


@in_bulk()
def _sheet(graphs: Sequence[nx.DiGraph], removed: bool) -> Sheet:
    panels = [panel_of(graph, removed) for graph in graphs]
    for panel in panels:
        route(panel, arrange(panel))
    return Sheet(panels)


def _render(sheet: Sheet, form: str) -> bytes:
    with _GRAPHVIZ:
        # Graphviz reads numbers by the locale, so under a decimal comma it would misplace all.
        before = locale.setlocale(locale.LC_NUMERIC)
        locale.setlocale(locale.LC_NUMERIC, "C")
        try:
            _load_fonts()
            return _graphviz(sheet.dot.source, form)
        finally:
            locale.setlocale(locale.LC_NUMERIC, before)


@cache
def _load_fonts() -> None:
    """Measure a first text with standard error muted.

    The fontconfig in pygraphviz's wheel is older than most systems' configuration, and prints a
    warning for each element that it does not know. No user can act on those.
    """
    with Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(2), "wb") as original:
        os.dup2(nowhere.fileno(), 2)
        try:
            _graphviz(f'graph {{ a [pos="0,0" fontname="{FONT}"] }}', "svg")
        finally:
            os.dup2(original.fileno(), 2)


def _graphviz(source: str, form: str) -> bytes:
    graph = pygraphviz.AGraph(string=source)
    graph.has_layout = True
    try:
        return bytes(graph.draw(format=form))
    finally:
        graph.close()
