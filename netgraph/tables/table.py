"""The one form that every file, frame and array takes on its way in."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.errors import DataError, NetgraphWarning, listed, shown, suggestion
from netgraph.spec.columns import Label
from netgraph.tables.cells import AMBIGUOUS, is_gap, number, tidy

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
    def of(cls, cells: Sequence[Label | None], codes: Array, decimal: str | None) -> "Column":
        """Make a column of `cells[codes]`, in which None and "" are blank and cells may repeat."""
        index: dict[Label, int] = {}
        moved = [-1 if c is None or c == "" else index.setdefault(c, len(index)) for c in cells]
        codes = np.array([*moved, -1], np.int32)[codes]
        values = np.array([*(number(cell, decimal) for cell in index), np.nan])
        return cls(values[codes], list(index), codes)

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        """Stack runs of rows."""
        numbers = np.concatenate([np.empty(0), *(part.numbers for part in parts)])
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
        real = np.array([*(not is_gap(cell, among_numbers=True) for cell in self.cells), False])
        words: Array = real[self.codes] & np.isnan(self.numbers)
        return words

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
    n_rows: int
    named: bool = True
    """False if `names` were made up, and columns go by position."""
    typed: bool = True
    """False if the format cannot tell the text "1" from the number 1."""
    n_inputs: int | None = None
    """How many of the columns are inputs, if the format says so."""
    lines: Array | None = None
    """Each row's number in its file."""
    line_word: str = "row"

    def find(self, name: str) -> int:
        """The index of the column with this name or, failing that, with it in another case."""
        for spelling in (str, tidy, name_key):
            key = spelling(name)
            found = [index for index, own in enumerate(self.names) if spelling(own) == key]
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
        index = {name: i for i, name in enumerate(self.names)}
        unique = index if len(index) == len(self.names) else {}
        found: dict[int, str] = {}
        indices = []
        for name in names:
            indices.append(unique[name] if name in unique else self.find(name))
            if (other := found.setdefault(indices[-1], name)) != name:
                raise DataError(
                    f"{self.source} has one column for both of {listed([other, name])}. "
                    "Give each its own, spelt exactly so."
                )
        return indices

    def place(self, row: int, name: str) -> str:
        """Where a cell is, in the words of the program that shows the table."""
        if self.lines is None:
            return f"{self.source}, row {row} (counting from 0), column {shown(name)}"
        return f"{self.source}, {self.line_word} {self.lines[row]}, column {shown(name)}"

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
        elif re.search(AMBIGUOUS, digits := re.sub(r"^[$€£¥ ]+|[$€£¥% ]+$", "", str(cell))):
            whole, fraction = re.split("[.,]", digits)
            fault = (
                f"{shown(cell)} could be {whole}{fraction} or {whole}.{fraction}0, and no other "
                "cell shows the decimal mark. Write it in one of those two ways."
            )
        else:
            count = int(words.sum())
            fault = f"found {shown(cell)}, expected a number. Correct the cell, or empty it."
            if count > 1:
                fault += f" The column has {count:,} such cells."
            elif row == 0 and self.lines is not None:
                fault += " If this is a row of units or a second header, remove it."
        raise DataError(f"{self.place(row, name)}: {fault}")


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return " ".join(tidy(name).casefold().split())


def check_size(source: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{source} has at least {rows:,} rows of {columns:,} columns; the limit is "
            f"{MAX_CELLS:,} cells. Use fewer rows or columns."
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def warn(message: str) -> None:
    warnings.warn(message, NetgraphWarning, stacklevel=3)
