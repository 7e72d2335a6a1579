"""The one form that every file, frame and array takes on its way in."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.errors import DataError, NetgraphWarning, listed, shown, suggestion
from netgraph.spec.columns import Label
from netgraph.tables.cells import is_ambiguous, is_gap, number, tidy

Array = NDArray[Any]
MAX_CELLS = 100_000_000


class Column(NamedTuple):
    """A column's cells as numbers and, where a number does not say it all, as they were written."""

    numbers: Array
    """Of any real type. NaN at gaps and words."""
    cells: Sequence[Label] = ()
    """Distinct cells."""
    codes: Array | None = None
    """Each row's index in `cells`, or -1 if `numbers` holds all there is."""

    @classmethod
    def of(cls, cells: Sequence[Label | None], values: ArrayLike, codes: Array) -> "Column":
        """Make a column of `cells[codes]`, in which None and "" are blank and cells may repeat."""
        index: dict[Label, int] = {}
        moved = [-1 if c is None or c == "" else index.setdefault(c, len(index)) for c in cells]
        numbers = np.append(values, np.nan)[codes]
        return cls(numbers, list(index), np.array([*moved, -1], np.int32)[codes])

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        """Stack runs of rows."""
        if len(parts) == 1:
            return parts[0]
        numbers = np.concatenate([part.numbers for part in parts])
        if not any(part.cells for part in parts):
            return cls(numbers)
        index: dict[Label, int] = {}
        codes = []
        for part in parts:
            moved = [index.setdefault(cell, len(index)) for cell in part.cells]
            own = np.full(len(part.numbers), -1) if part.codes is None else part.codes
            codes.append(np.array([*moved, -1], np.int32)[own])
        return cls(numbers, list(index), np.concatenate(codes))

    def take(self, rows: Array | slice) -> "Column":
        codes = None if self.codes is None else self.codes[rows]
        return Column(self.numbers[rows], self.cells, codes)

    def cell(self, row: int) -> Label:
        if self.codes is not None and self.codes[row] >= 0:
            return self.cells[int(self.codes[row])]
        return _label(self.numbers[row])

    def blank(self) -> Array:
        """Which rows hold nothing at all."""
        gaps: Array = np.isnan(self.numbers)
        return gaps if self.codes is None else gaps & (self.codes < 0)

    def words(self) -> Array:
        """Which rows hold something that is neither a number nor a gap among numbers."""
        if self.codes is None:
            return np.zeros(len(self.numbers), bool)
        is_word = np.zeros(len(self.cells) + 1, bool)
        is_word[self.codes[np.isnan(self.numbers)]] = True
        for code in np.flatnonzero(is_word[:-1]).tolist():
            is_word[code] = not is_gap(self.cells[code], among_numbers=True)
        return is_word[self.codes] & (self.codes >= 0)

    def distinct(self) -> tuple[list[Label], Array, Array]:
        """The cells that occur, their values, and each row's index among them (-1 if blank)."""
        codes = np.full(len(self.numbers), -1) if self.codes is None else self.codes.astype(int)
        bare = (codes < 0) & ~np.isnan(self.numbers)
        numbers, where = np.unique(self.numbers[bare], return_inverse=True)
        codes[bare] = where + len(self.cells)
        cells = [*self.cells, *map(_label, numbers)]
        values = np.empty(len(cells) + 1)
        values[codes] = self.numbers
        occurs = np.bincount(codes + 1, minlength=len(cells) + 1)[1:] > 0
        moved = np.append(np.cumsum(occurs) - 1, -1)
        return [cells[i] for i in np.flatnonzero(occurs)], values[:-1][occurs], moved[codes]


def _label(value: np.generic) -> Label:
    # Through its shortest spelling, a float32 0.1 is 0.1 and not 0.10000000149.
    label: Label = float(str(value)) if isinstance(value, np.floating) else value.item()
    return label


@dataclass(frozen=True)
class Table:
    """Columns of equal length, and what a message needs to point at one cell."""

    source: str
    """The file's path, or what to call data in memory."""
    names: Sequence[str]
    column: Callable[[int], Column]
    """Fetches a column by index, so that those of a frame that nobody reads cost nothing."""
    lines: Array | range
    """Each row's number in its file or frame."""
    named: bool = True
    """False if `names` were made up, and columns go by position."""
    typed: bool = True
    """False if the format cannot tell the text "1" from the number 1."""
    n_inputs: int | None = None
    """How many of the columns are inputs, if the format says so."""
    line_form: str = "row {} (counting from 0)"
    array: Array | None = None
    """The whole table, if it came as one array of real numbers."""

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    @cached_property
    def _indices(self) -> list[tuple[Callable[[str], str], dict[str, list[int]]]]:
        """The columns under each spelling of their names, strictest first."""
        spellings: list[tuple[Callable[[str], str], dict[str, list[int]]]]
        spellings = [(str, {}), (tidy, {}), (name_key, {})]
        for spelling, indices in spellings:
            for index, name in enumerate(self.names):
                indices.setdefault(spelling(name), []).append(index)
        return spellings

    def find(self, name: str) -> int:
        """The index of the column with this name or, failing that, with it in another case."""
        for spelling, indices in self._indices:
            found = indices.get(spelling(name), [])
            if len(found) == 1:
                return found[0]
            if found:
                raise DataError(
                    f"{self.source}: columns {found[0] + 1} and {found[1] + 1} are both called "
                    f"{shown(name)}. Rename or remove one."
                )
        raise DataError(
            f"{self.source} has no column {shown(name)}. {suggestion(name, self.names)}"
        )

    def find_all(self, names: Iterable[str]) -> list[int]:
        """The indices of these columns, each of which must be a different one."""
        owners: dict[int, str] = {}
        for name in names:
            if (other := owners.setdefault(self.find(name), name)) != name:
                raise DataError(
                    f"{self.source} has one column for both of {listed([other, name])}. "
                    "Give each its own, spelt exactly so."
                )
        return list(owners)

    def place(self, row: int, name: str) -> str:
        """Where a cell is, in the words of the program that shows the table."""
        line = self.line_form.format(self.lines[row])
        return f"{self.source}, {line}, column {shown(name)}"

    def numbers(self, column: Column, name: str, gap_remedy: str | None = None) -> Array:
        """A column's numbers, refusing words, infinities and, given a remedy for them, gaps."""
        if np.isfinite(column.numbers).all():
            return column.numbers
        words = column.words()
        bad = words | (~np.isfinite(column.numbers) if gap_remedy else np.isinf(column.numbers))
        if not bad.any():
            return column.numbers
        row = int(bad.argmax())
        cell = column.cell(row)
        if np.isinf(column.numbers[row]):
            fault = "found an infinite value. Replace it with a finite number, or remove the row."
        elif not words[row]:
            fault = f"the value is missing (NaN). {gap_remedy}"
        elif is_ambiguous(cell):
            low, high = sorted(number(cell, mark) for mark in ".,")
            fault = (
                f"{shown(cell)} could be {low:g} or {high:g}, and no other cell shows the decimal "
                f"mark. Write it as {low:.4f} or as {high:g}."
            )
        else:
            count = int(words.sum())
            fault = f"found {shown(cell)}, expected a number. Correct the cell, or empty it."
            if count > 1:
                fault += f" The column has {count:,} or more such cells."
            elif row == 0 and not self.typed:
                fault += " If this is a row of units or a second header, remove it."
        raise DataError(f"{self.place(row, name)}: {fault}")


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return " ".join(tidy(name).casefold().split())


def check_size(source: str, rows: int, columns: int, limit: int = MAX_CELLS) -> None:
    if rows * columns > limit:
        raise DataError(
            f"{source} has at least {rows:,} rows of {columns:,} columns; the limit is "
            f"{limit:,} cells. Use fewer rows or columns."
        )


def warn(message: str) -> None:
    warnings.warn(message, NetgraphWarning, stacklevel=3)
