"""Columns of pandas, polars and NumPy, whose cells have types of their own."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from netgraph.spec.columns import Label
from netgraph.spec.names import input_names
from netgraph.tables.cells import decimal_mark, is_ambiguous, number
from netgraph.tables.table import Array, Column, Table
from netgraph.tables.texts import distinct_texts, numbered

_RUN_CELLS, _LEAST_ROWS = 2**20, 2000
"""A run has about so many cells, but enough rows to be worth a call for each column."""


class Frame(NamedTuple):
    """Columns of which any rows can be fetched, so that none needs converting as a whole."""

    source: str
    names: Sequence[str]
    fetch: Callable[[int, slice], Any]
    """A series or flat array: some rows of the column with this index."""
    n_rows: int
    named: bool = True
    in_file: bool = False
    array: Array | None = None

    def table(self, start: int = 0, count: int | None = None) -> Table:
        """All rows, or `count` of them."""
        stop = self.n_rows if count is None else min(start + count, self.n_rows)
        lines = range(start + self.in_file, stop + self.in_file)
        column = partial(self._column, slice(start, stop))
        array = self.array[start:stop] if self.array is not None and _is_real(self.array) else None
        table = Table(self.source, self.names, column, lines, self.named, array=array)
        return replace(table, line_form="row {}") if self.in_file else table

    def tables(self) -> Iterator[Table]:
        """The rows in runs, of which there is at least one."""
        step = max(_RUN_CELLS // (len(self.names) or 1), _LEAST_ROWS)
        return (self.table(start, step) for start in range(0, self.n_rows or 1, step))

    def _column(self, rows: slice, index: int) -> Column:
        values = _native(self.fetch(index, rows))
        if _is_real(values):
            return Column(values)
        cells, codes = _distinct(values)
        mark: str | None = "."
        if any(is_ambiguous(cell) for cell in cells if isinstance(cell, str)):
            # As in a file, the top settles the decimal mark, so it is the same for every run.
            top = _distinct(_native(self.fetch(index, slice(0, _LEAST_ROWS))))[0]
            mark = decimal_mark(filter(None, top), ".")
        return Column.of(cells, [np.nan if c is None else number(c, mark) for c in cells], codes)


def library(source: object) -> str | None:
    """Which library a frame or series comes from; None for anything else."""
    for kind in type(source).__mro__:
        name = kind.__module__.partition(".")[0]
        if name in ("pandas", "polars") and kind.__name__ in ("DataFrame", "Series"):
            return name
    return None


def library_frame(frame: Any, what: str) -> Frame:
    if library(frame) == "polars":
        return Frame(what, frame.columns, lambda i, rows: frame.to_series(i)[rows], len(frame))
    labels = list(frame.columns)
    named = labels != list(range(len(labels)))
    names = [str(label) if named else f"x{label}" for label in labels]
    series = cache(lambda i: frame.iloc[:, i])
    return Frame(what, names, lambda i, rows: series(i).iloc[rows], len(frame), named)


def array_frame(array: Array, what: str) -> Frame:
    names = input_names(array.shape[1])
    return Frame(what, names, lambda i, rows: array[rows, i], len(array), False, array=array)


def series_frame(what: str, names: Sequence[str], columns: Sequence[Any], named: bool) -> Frame:
    """A frame of series or flat arrays of equal length."""
    positional = [getattr(column, "iloc", column) for column in columns]
    n_rows = len(columns[0]) if len(columns) else 0
    return Frame(what, names, lambda index, rows: positional[index][rows], n_rows, named)


def _is_real(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "fiub"


def _native(values: Any) -> Any:
    """An array in place of a series of numbers, where NumPy can hold them as they are."""
    if library(values) == "polars":
        # NumPy has no 128-bit integers, and would make floats of integer labels with gaps.
        whole = values.dtype.is_integer() and "128" not in str(values.dtype)
        native = values.dtype.is_float() or (whole and not values.has_nulls())
        return values.to_numpy() if native else values
    if library(values) == "pandas" and isinstance(values.dtype, np.dtype):
        return values.to_numpy() if values.dtype.kind in "fiub" else values
    return values


def _distinct(values: Any) -> tuple[Sequence[Label | None], Array]:
    """The different cells of a series or array, and each row's index among them or -1."""
    if library(values) == "polars":
        # Dates are taken as text, since Python's own span fewer years.
        if str(values.dtype).startswith(("String", "Categorical", "Enum", "Date")):
            return distinct_texts(values.cast(str).fill_null(""))
        values = values.to_list()
    elif library(values) == "pandas":
        if values.dtype != object:  # Objects may be unhashable.
            codes, cells = values.factorize()
            return list(map(_cell, cells.astype(object))), codes
        values = values.to_numpy(na_value=None)
    if isinstance(values, np.ndarray):
        values = (values.astype(str) if values.dtype.kind in "mM" else values).tolist()
    return numbered([value if type(value) is str else _cell(value) for value in values])


def _cell(value: object) -> Label | None:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float | Real | Decimal):
        if isinstance(value, Integral):
            return int(value)
        number = float(value)
        if math.isfinite(number):
            return number
        return None if math.isnan(number) else str(number)  # A label cannot be infinite.
    if isinstance(value, np.bool_):
        return bool(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
