"""Writing columns as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from netgraph.spec.columns import label_text
from netgraph.tables.cells import guarded
from netgraph.tables.table import Array

# Semicolons and tabs are quoted too, since some spreadsheets split a line at them.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_MANY_CELLS = 10_000
"""polars spells floats several times sooner than Python does, but is slow to import."""


def csv_text(columns: Mapping[str, Sequence[Any] | Array], header: bool = True) -> str:
    """Spell columns of equal length. Floats keep every digit; None and NaN are empty cells."""
    many = sum(map(len, columns.values())) > _MANY_CELLS
    cells = [_cells(values, many) for values in columns.values()]
    lines = [",".join(map(_quoted, columns))] * header + [*map(",".join, zip(*cells, strict=True))]
    # A lone empty cell is quoted, or its row would be a blank line.
    return "\n".join([*(line or '""' for line in lines), ""])


def _cells(values: Sequence[Any] | Array, many: bool) -> list[str]:
    if isinstance(values, np.ndarray):
        if many and values.dtype in (np.float32, np.float64):
            import polars as pl

            return pl.Series(values, nan_to_null=True).cast(pl.String).fill_null("").to_list()
        values = list(values) if values.dtype.kind == "f" else values.tolist()
    quoted = cache(_quoted)
    return [quoted(value) if isinstance(value, str) else _scalar(value) for value in values]


def _scalar(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return label_text(bool(value))
    if isinstance(value, int | float | np.number):
        return str(value) if value == value else ""
    return "" if value is None else _quoted(str(value))


def _quoted(text: str) -> str:
    text = guarded(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
