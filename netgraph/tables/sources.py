"""Whatever a caller holds, as a `Table`. No frame library is imported to recognise its frames."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from netgraph.errors import DataError, shown
from netgraph.tables.frames import Frame, array_frame, library, library_frame, series_frame
from netgraph.tables.reading import read_table, read_tables
from netgraph.tables.table import Array, Table


def load(source: Any, what: str, wanted: Sequence[str], width: int | None) -> Table:
    """Read a file, or wrap what is in memory.

    `what` is the source's name in messages. A flat source is one column if `width`, the number of
    columns expected, is 1 or unknown, and otherwise one row.
    """
    if isinstance(source, str | os.PathLike):
        return read_table(source, wanted)
    return _frame(source, what, wanted, width).table()


def load_runs(source: Any, what: str, wanted: Sequence[str], width: int) -> Iterator[Table]:
    """`load`, a run of rows at a time."""
    if isinstance(source, str | os.PathLike):
        return read_tables(source, wanted, whole=False)
    return _frame(source, what, wanted, width).tables()


def _frame(source: Any, what: str, wanted: Sequence[str], width: int | None) -> Frame:
    if library(source) and hasattr(source, "columns"):
        return library_frame(source, what)
    if library(source) == "pandas" and any(name in source.index for name in wanted):
        return _dict_frame(source.to_dict(), what)  # One row of a frame.
    if library(source):
        if width in (1, None):
            return series_frame(what, ["x0"], [source], named=False)
        source = source.to_list()
    if isinstance(source, Mapping):
        return _dict_frame(source, what)
    if isinstance(source, list) and source and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return _dict_frame({name: [row.get(name) for row in source] for name in names}, what)
    array = _array(source, what)
    if array.ndim < 2 and array.size == 0:
        array = array.reshape(0, width or 1)
    elif array.ndim < 2:
        array = array.reshape((-1, 1) if width in (1, None) else (1, -1))
    return array_frame(array, what)


def _array(source: Any, what: str) -> Array:
    if np.ma.isMaskedArray(source):
        source = np.ma.filled(
            source.astype(float if source.dtype.kind in "fiub" else object), np.nan
        )
    try:
        array = np.asarray(source)
    except (TypeError, ValueError):
        raise DataError(f"{what} has rows of different lengths. Give each every column.") from None
    if array.dtype.kind in "US" and not isinstance(source, np.ndarray):
        array = np.asarray(source, dtype=object)  # Or the numbers beside text would become text.
    if array.ndim == 0 and array.dtype == object:
        remedy = "Give a path, a data frame, a dict of columns or an array."
        if hasattr(source, "toarray"):
            remedy = "Sparse matrices are not supported: call .toarray() first."
        raise DataError(f"{what} is {shown(type(source).__name__)}, not a table. {remedy}")
    if array.ndim > 2:
        raise DataError(f"{what} has the shape {array.shape}. Reshape it to (rows, columns).")
    if array.dtype.kind in "cV":
        raise DataError(f"{what} holds {array.dtype} values. Give real numbers or labels.")
    return array


def _dict_frame(source: Mapping[Any, Any], what: str) -> Frame:
    names = [str(name) for name in source]
    columns = []
    for name, values in zip(names, source.values(), strict=True):
        if not library(values):
            flat = isinstance(values, Sequence | np.ndarray) and not isinstance(values, str)
            values = _array(values if flat or hasattr(values, "shape") else [values], what)
            values = np.atleast_1d(values)
        if len(values.shape) != 1:
            raise DataError(f"{what}[{name!r}] has the shape {values.shape}. Give a flat column.")
        columns.append(values)
        if len(values) != len(columns[0]):
            raise DataError(
                f"{what}: column {shown(name)} has {len(values):,} rows but {shown(names[0])} has "
                f"{len(columns[0]):,}. Give each the same rows."
            )
    return series_frame(what, names, columns, named=True)
