"""What a report is made of, and writing it as HTML or its charts as SVG."""

import textwrap
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import networkx as nx
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from netgraph.exchange.printed import Printed
from netgraph.views.drawing.text import printable
from netgraph.views.picture import svg
from netgraph.views.report.chart import FONT_SIZE, ROW_HEIGHT, Chart

_REMOVED = 'class="edge legend removed"'
"""A picture has this legend entry if it shows anything that was removed."""


class Table(NamedTuple):
    """The first row and the first `headings` columns are headings."""

    title: str
    rows: Sequence[Sequence[str]]
    note: str = ""
    headings: int = 1
    shades: Sequence[Sequence[float]] = ()
    """For each cell that is no heading: blue up to 1, vermilion down to -1."""


class Section(NamedTuple):
    """A heading and whichever parts it has, in this order."""

    title: str
    note: str = ""
    pictures: Sequence[Markup] = ()
    formula: Printed | None = None
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    codes: Sequence[tuple[str, str]] = ()
    """Texts to copy, each after its caption."""


class Page(NamedTuple):
    title: str
    lead: str
    trouble: str | None
    facts: dict[str, str]
    sections: Sequence[Section]


def pictures(graph: nx.DiGraph) -> list[Markup]:
    """The network and, if anything was removed, the network with that.

    Each has its own layout, so that what was removed leaves no holes in the first.
    """
    whole = svg([graph], removed=True)
    return [Markup(each) for each in ([svg([graph]), whole] if _REMOVED in whole else [whole])]


def page_html(page: Page) -> str:
    """One file that needs no other."""
    return _templates().get_template("page.html").render(page=page, version=version("netgraph-nn"))


def sheet_svg(title: str, charts: Sequence[Chart], note: str) -> str:
    """Charts of one height as a picture of their own, under one title, legend and note."""
    columns = 2 if len(charts) == 4 else min(len(charts), 3)
    legend = {mark.legend: mark.colour for chart in charts for mark in chart.legend}
    return (
        _templates()
        .get_template("sheet.svg")
        .render(
            title=title,
            grid=[charts[first : first + columns] for first in range(0, len(charts), columns)],
            legend=legend,
            lines=textwrap.wrap(note, 58 * columns),
        )
    )


def _spelt(value: object) -> object:
    """Neither HTML nor XML may hold a control character, even escaped."""
    return printable(value) if type(value) is str else value


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_spelt,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(FONT_SIZE=FONT_SIZE, ROW_HEIGHT=ROW_HEIGHT)
    return templates
