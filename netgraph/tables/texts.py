"""A file's text cells as columns: one by one in a small file, and through polars in a long one."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from netgraph.tables.cells import NEEDS_READING, file_text, number
from netgraph.tables.table import Array, Column

if TYPE_CHECKING:
    import polars as pl

_Cell = TypeVar("_Cell")
_MOST_LABELS = 250
_FEW_ROWS = 2000
"""Python numbers so few cells in less time than polars takes to start."""
_CODE = r"^[+-]?0[0-9]|^[0-9]{16,}$"
"""Digits that a float would not keep."""
_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"


def text_column(cells: Sequence[str], decimal: str | None) -> Column:
    """Convert a file's cells one by one."""
    distinct, codes = numbered(cells)
    spellings = list(map(file_text, distinct))
    return Column.of(spellings, [number(cell, decimal) for cell in spellings], codes)


def frame_columns(frame: "pl.DataFrame", decimal: str | None, varied: Array) -> list[Column]:
    """Convert a file's cells as `text_column` does, with polars taking the plain numbers.

    A column with few different numbers may be labels, so it keeps its spellings: 1.10 is not 1.1.
    `varied` marks those that have had many, and is updated for the file's next rows.
    """
    import polars as pl

    # The columns go through polars as one, or a wide table would pay for thousands of calls.
    text = pl.concat(frame.get_columns(), rechunk=True).str.strip_chars().fill_null("")
    plain = text.str.replace(",", ".", literal=True) if decimal == "," else text
    numbers = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
    doubtful = text.str.contains(_CODE if decimal == "." else f"{_CODE}|{_THOUSANDS}")
    numbers[doubtful.to_numpy()] = np.nan
    columns = []
    for index, own in enumerate(numbers.reshape(frame.width, len(frame))):
        varied[index] = varied[index] or len(np.unique(own[: 4 * _MOST_LABELS])) > _MOST_LABELS
        if (spelt := np.isnan(own) | ~varied[index]).any():
            cells = text.slice(index * len(frame), len(frame)).filter(spelt)
            columns.append(_spelt(cells, spelt, own, decimal))
        else:
            columns.append(Column(own))
    return columns


def _spelt(cells: "pl.Series", spelt: Array, numbers: Array, decimal: str | None) -> Column:
    """A column that keeps the `cells` of its `spelt` rows. Those without a number are converted."""
    spellings, where = distinct_texts(cells)
    values = np.empty(len(spellings))
    values[where] = numbers[spelt]
    unread = np.isnan(values)
    if unread.sum() > _MOST_LABELS:  # Such as a million names.
        unread[where] &= cells.str.contains(NEEDS_READING).to_numpy()
    for index in np.flatnonzero(unread).tolist():
        spellings[index] = cell = file_text(spellings[index])
        values[index] = number(cell, decimal)
    codes = np.full(len(numbers), -1, np.int32)
    codes[spelt] = where
    column = Column.of(spellings, values, codes)
    return column._replace(numbers=np.where(spelt, column.numbers, numbers))


def numbered(cells: Iterable[_Cell]) -> tuple[list[_Cell], Array]:
    """The different cells, and each row's index among them."""
    index: dict[_Cell, int] = {}
    codes = [index.setdefault(cell, len(index)) for cell in cells]
    return list(index), np.array(codes, np.int32)


def distinct_texts(cells: "pl.Series") -> tuple[list[str], Array]:
    """`numbered`, for texts of which none is null."""
    if len(cells) < _FEW_ROWS:
        return numbered(cells.to_list())
    import polars as pl

    texts = cells.unique(maintain_order=True)
    return texts.to_list(), cells.cast(pl.Enum(texts)).to_physical().to_numpy()
