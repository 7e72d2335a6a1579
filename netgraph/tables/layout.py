"""Where the table is in a sheet of text cells: under any titles, and above a row of totals."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netgraph.errors import DataError, counted, shown
from netgraph.tables.cells import file_text, is_gap, number
from netgraph.tables.table import Array, Column, Table, name_key, warn

if TYPE_CHECKING:
    import polars as pl

HEAD_ROWS = 100
"""The header is looked for in this many non-blank rows."""
_MOST_LABELS = 250
_CODE = r"^[+-]?0[0-9]|^[0-9]{16,}$"
"""Digits that a float would not keep."""
_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|somme|gesamt|合计|合計)\b.{0,12}")


class Header(NamedTuple):
    row: int
    """Its index among the rows given; without names, that of the first row of data."""
    cells: list[str]
    matches: int
    """How many of the wanted names it has."""
    named: bool


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell and not cell.isspace())


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """Choose, among non-blank rows, the first that names the most of the columns wanted."""
    keys = set(map(name_key, wanted))
    sizes = [filled(row) for row in rows]
    usual = max(Counter(sizes).items(), key=lambda item: item[::-1])[0]
    # A header may leave one cell empty, above an index; a title leaves more.
    wide = [size >= max(usual - 1, min(usual, 2)) for size in sizes]
    first = wide.index(True)
    best, best_rank = first, (0, False)
    for index, row in enumerate(rows):
        rank = (len(keys.intersection(name_key(file_text(cell)) for cell in row)), wide[index])
        # Below a likely header, a row with more numbers is data that happens to hold a name.
        if rank[0] and rank > best_rank and (index <= first or _data(row) <= _data(rows[first])):
            best, best_rank = index, rank
        if best_rank == (len(keys), True):
            break
    named = best_rank[0] > 0 or _data(rows[best]) < sizes[best]
    if not named and first and sizes[first - 1] > 1 and not _data(rows[first - 1]):
        best, named = first - 1, True
    return Header(best, [file_text(cell) for cell in rows[best]], best_rank[0], named)


def _data(row: Sequence[str]) -> int:
    """How many cells are numbers, or stand for missing ones."""
    cells = (cell for cell in row if cell.strip())
    return sum(not math.isnan(number(cell)) or is_gap(cell, among_numbers=False) for cell in cells)


def text_column(cells: Sequence[str], decimal: str | None) -> Column:
    """Convert a file's cells one by one."""
    index: dict[str, int] = {}
    codes = np.array([index.setdefault(cell, len(index)) for cell in cells], np.int32)
    return Column.of([file_text(cell) for cell in index], codes, decimal)


def frame_columns(frame: "pl.DataFrame", decimal: str | None) -> list[Column]:
    """Convert a file's cells as `text_column` does, with polars taking the plain numbers."""
    import polars as pl

    # A column with few different cells may be labels, so it keeps its spellings: 1.10 is not 1.1.
    counts = frame.head(4 * _MOST_LABELS).select(pl.all().n_unique()).row(0)
    varied = [name for name, n in zip(frame.columns, counts, strict=True) if n > _MOST_LABELS]
    text = pl.all().str.strip_chars()
    plain = text.str.replace(",", ".", literal=True) if decimal == "," else text
    doubtful = _CODE if decimal == "." else f"{_CODE}|{_THOUSANDS}"
    parsed = frame.select(varied).select(
        pl.when(~text.str.contains(doubtful)).then(plain.cast(pl.Float64, strict=False))
    )
    numbers = {values.name: values.to_numpy(writable=True) for values in parsed}
    return [
        _completed(cells, numbers.get(cells.name, np.full(len(cells), np.nan)), decimal)
        for cells in frame
    ]


def _completed(cells: "pl.Series", numbers: Array, decimal: str | None) -> Column:
    """Convert, one spelling at a time, the cells that have no number yet."""
    import polars as pl

    rest = np.isnan(numbers)
    if not rest.any():
        return Column(numbers)
    left = cells.filter(rest).fill_null("")
    spellings = left.unique(maintain_order=True)
    where = left.cast(pl.Enum(spellings)).to_physical().to_numpy()
    part = Column.of([file_text(cell) for cell in spellings.to_list()], where, decimal)
    codes = np.full(len(cells), -1, np.int32)
    numbers[rest] = part.numbers
    codes[rest] = np.asarray(part.codes)
    return Column(numbers, part.cells, codes)


def sheet_table(
    source: str, header: Header, columns: Sequence[Column], lines: Array, line_word: str
) -> Table:
    """Make a table of the cells below a header, without blank rows and columns or totals."""
    if header.row:
        warn(f"{source}: skipped {counted(header.row, 'row')} above the table.")
    blank = np.ones(len(lines), bool)
    names: list[str] = []
    kept = []
    for index, (name, column) in enumerate(zip(header.cells, columns, strict=True)):
        empty = column.blank()
        blank &= empty
        if name or not empty.all():
            # Named as pandas does, so that a file and its frame give the same model.
            names.append((name or f"Unnamed: {index}") if header.named else f"x{len(names)}")
            kept.append(column)
    if not header.named and len(names) > 1 and header.cells == list(map(str, range(len(names)))):
        raise DataError(
            f"{source}, {line_word} {lines[0]}: 0, 1, ... could be a header or data. "
            "Give the file a first row that names the columns."
        )
    if blank.any():
        kept, lines = [column.take(~blank) for column in kept], lines[~blank]
    if word := _total_word(kept):
        warn(f"{source}: skipped 1 row of totals, {line_word} {lines[-1]} ({shown(word)}).")
        kept, lines = [column.take(slice(-1)) for column in kept], lines[:-1]
    return Table(
        source,
        names,
        kept.__getitem__,
        len(lines),
        named=header.named,
        typed=False,
        lines=lines,
        line_form=line_word + " {}",
    )


def _total_word(columns: Sequence[Column]) -> str | None:
    """The word that marks the last row as totals, if a sum bears it out."""
    if not columns or len(columns[0].numbers) < 3:
        return None
    words = (str(column.cell(-1)) for column in columns)
    if word := next((word for word in words if _TOTAL.fullmatch(word.lower())), None):
        for column in columns:
            with np.errstate(all="ignore"):
                last, total = column.numbers[-1], np.nansum(column.numbers[:-1])
            if last and math.isclose(last, total, rel_tol=1e-3):
                return word
    return None
