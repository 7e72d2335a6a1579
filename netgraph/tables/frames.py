"""Columns of pandas, polars and NumPy, whose cells have types of their own."""

import math
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from netgraph.spec.columns import Label
from netgraph.tables.cells import decimal_mark
from netgraph.tables.table import Column, Table


def library(source: object) -> str | None:
    """Which library a frame or series comes from; None for anything else."""
    for kind in type(source).__mro__:
        name = kind.__module__.partition(".")[0]
        if name in ("pandas", "polars") and kind.__name__ in ("DataFrame", "Series"):
            return name
    return None


def frame_table(frame: Any, what: str) -> Table:
    if library(frame) == "polars":
        return Table(what, frame.columns, lambda i: memory_column(frame[:, i]), len(frame))
    labels = list(frame.columns)
    named = labels != list(range(len(labels)))
    names = [str(label) if named else f"x{label}" for label in labels]
    return Table(what, names, lambda i: memory_column(frame.iloc[:, i]), len(frame), named)


def memory_column(values: Any) -> Column:
    """Convert a series or a flat array."""
    if library(values) == "polars":
        if str(values.dtype).startswith("Date"):  # Python's own dates span fewer years.
            values = values.cast(str)
        # NumPy has no 128-bit integers, and would make floats of integer labels with gaps.
        whole = values.dtype.is_integer() and "128" not in str(values.dtype)
        native = values.dtype.is_float() or (whole and not values.has_nulls())
        values = values.to_numpy() if native else values.to_list()
    elif library(values) == "pandas":
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiub":
            values = values.to_numpy()
        else:
            values = values.astype(object).to_numpy(na_value=None)
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiub":
            return Column(values)
        values = (values.astype(str) if values.dtype.kind in "mM" else values).tolist()
    index: dict[Label | None, int] = {}
    codes = [index.setdefault(v if type(v) is str else _cell(v), len(index)) for v in values]
    mark = decimal_mark((cell for cell in index if cell is not None), ".")
    return Column.of(list(index), np.array(codes, np.int32), mark)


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
