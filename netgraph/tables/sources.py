"""Whatever a caller holds, as a `Table`. No frame library is imported to recognise its frames."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from netgraph.errors import DataError, shown
from netgraph.tables.frames import frame_table, library, memory_column
from netgraph.tables.reading import read_table
from netgraph.tables.table import Array, Table


def load(source: Any, what: str, wanted: Sequence[str], width: int | None) -> Table | Array:
    """A table, or a 2-D array if the source has no names.

    `what` is the source's name in messages. A flat source is one column if `width`, the number of
    columns expected, is 1 or unknown, and otherwise one row.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(source, wanted)
    if library(source) and hasattr(source, "columns"):
        return frame_table(source, what)
    if library(source) == "pandas" and any(name in source.index for name in wanted):
        return _dict_table(source.to_dict(), what)  # One row of a frame.
    if library(source):
        if width in (1, None):
            return Table(what, ["x0"], lambda _: memory_column(source), len(source), named=False)
        source = source.to_list()
    if isinstance(source, Mapping):
        return _dict_table(source, what)
    if isinstance(source, list) and source and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return _dict_table({name: [row.get(name) for row in source] for name in names}, what)
    array = _array(source, what)
    if array.ndim == 2:
        return array
    if array.size == 0:
        return array.reshape(0, width or 1)
    return array.reshape((-1, 1) if width in (1, None) else (1, -1))


def as_table(loaded: Table | Array, what: str) -> Table:
    if isinstance(loaded, Table):
        return loaded
    names = [f"x{index}" for index in range(loaded.shape[1])]
    return Table(what, names, lambda i: memory_column(loaded[:, i]), len(loaded), named=False)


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


def _dict_table(source: Mapping[Any, Any], what: str) -> Table:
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
    rows = len(columns[0]) if columns else 0
    return Table(what, names, lambda index: memory_column(columns[index]), rows)
