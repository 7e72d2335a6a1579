"""CSV, TSV and other text with a row to a line.

Python's `csv` module defines what a file means. Long runs of regular lines go to polars instead,
which is many times faster but takes longer to import than a small file takes to read.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from netgraph.errors import DataError, counted, listed
from netgraph.tables.cells import decimal_mark, is_ambiguous
from netgraph.tables.header import HEAD_ROWS, Header, filled, find_header
from netgraph.tables.layout import Block, sheet_tables
from netgraph.tables.table import Array, Column, Table
from netgraph.tables.text_file import TextFile, not_text
from netgraph.tables.texts import frame_columns, text_column

_SEPARATORS = "\t;,| "
_HEAD_CHARACTERS = 200_000
_BLOCK_CHARACTERS = 2_000_000
_POLARS_CHARACTERS = 600_000


class _Record(NamedTuple):
    line: int
    """The number of its first line, from 1."""
    end: int
    """The number of its last line: a quoted cell may span several."""
    cells: list[str]


class _Dialect(NamedTuple):
    source: str
    separator: str
    header: Header
    decimal: str | None
    lines_above: int
    varied: Array
    """The columns that have had too many different numbers to be labels."""


def delimited_tables(text: TextFile, wanted: Sequence[str], whole: bool) -> Iterator[Table]:
    """The file as one table, or as one for each run of rows."""
    head = [*io.StringIO(text.block(_HEAD_CHARACTERS)), *islice(iter(text.line, ""), 10)]
    dialect = _dialect(text.source, head, wanted)
    blocks = _blocks(dialect, "".join(head[dialect.lines_above :]), text)
    return sheet_tables(text.source, dialect.header, blocks, "line", whole=whole)


def _blocks(dialect: _Dialect, start: str, text: TextFile) -> Iterator[Block]:
    """The rows of `start` and of the rest of the text, as at least one block."""
    width, done = len(dialect.header.cells), dialect.lines_above
    size = max(_BLOCK_CHARACTERS, min(4000 * width, 40 * _BLOCK_CHARACTERS))  # Hundreds of rows.
    lines = start + text.block(size)
    long = len(lines) > _POLARS_CHARACTERS
    while True:
        count = lines.count("\n") + (lines[-1:] not in "\n")
        if long and (columns := _regular_columns(dialect, lines, count)):
            block, done = Block(columns, np.arange(count) + done + 1), done + count
        else:
            more = chain(io.StringIO(lines), iter(text.line, ""))
            block, done = _any_block(dialect, more, done, done + count, long)
        yield block
        if not (lines := text.block(size)):
            return


def _records(source: str, lines: Iterable[str], separator: str, done: int) -> Iterator[_Record]:
    """Split the lines that follow line number `done`, blank ones too."""
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line.strip(" \n") + "\n" if separator == " " else line)
            yield taken[-1]

    start = done + 1
    try:
        for cells in _split(noted(), separator):
            # Stray quotes within a line do no harm, but one that swallows lines would lose rows.
            if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
                next(_split(taken, separator, strict=True))
            yield _Record(start, start + len(taken) - 1, cells)
            start += len(taken)
            taken.clear()
    except csv.Error:
        raise DataError(
            f'{source}, line {start}: a quote (") is never closed, or a cell is longer than '
            f"{csv.field_size_limit():,} characters. Close the quote, or shorten the cell."
        ) from None


def _dialect(source: str, head: list[str], wanted: Sequence[str]) -> _Dialect:
    """Choose the separator under which a header has the wanted names and the rows fit it."""
    if any("\0\0" in line for line in head[:HEAD_ROWS]):
        raise not_text(source)
    choices = []
    failure = DataError(f"{source} is empty. Give it a header and rows of data.")
    for separator in _SEPARATORS:
        records: list[_Record] = []
        try:
            every = _records(source, head, separator, 0)
            records.extend(islice((each for each in every if filled(each.cells)), HEAD_ROWS))
        except DataError as error:  # The head may end inside a cell. A real fault is met again.
            failure = error
        else:
            if not records:
                raise failure
        if records:
            header = find_header([record.cells for record in records], wanted)
            width, body = len(header.cells), records[header.row + 1 :]
            fit = sum(len(record.cells) == width for record in body) / len(body) if body else 1
            # Spaces occur in any table, so they separate only where nothing else does.
            plausible = separator != " " or fit > 0.5
            rank = (
                plausible,
                header.matches,
                width > 1 and fit > 0,
                width > 1 and separator != " ",
            )
            choices.append(((*rank, fit), separator, header, records[header.row]))
    if not choices:
        raise failure
    _, separator, header, record = max(choices, key=lambda choice: choice[0])
    above = record.end if header.named else record.line - 1
    cells = [cell for line in head[above:] for cell in _line_cells(line, separator)]
    # Commas separate where the decimal mark is a point, and semicolons mostly where it is not.
    commas = separator != "," and any("," in cell and is_ambiguous(cell) for cell in cells)
    usual = None if commas or (separator == ";" and len(header.cells) > 1) else "."
    varied = np.zeros(len(header.cells), bool)
    return _Dialect(source, separator, header, decimal_mark(cells, usual), above, varied)


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _line_cells(line: str, separator: str) -> list[str]:
    return next(_split([line[: csv.field_size_limit()]], separator))


def _any_block(
    dialect: _Dialect, text: Iterable[str], done: int, last: int, long: bool
) -> tuple[Block, int]:
    """Read on to the end of the record that holds line `last`. Also returns where that is."""
    names = dialect.header.cells
    width = len(names)
    least = max(index for index, name in enumerate(names) if name or not index) + 1
    rows, lines = [], []
    for line, end, cells in _records(dialect.source, text, dialect.separator, done):
        if len(cells) != width and filled(cells):
            if len(cells) < least or filled(cells[width:]):
                raise _ragged(dialect, line, cells)
            cells = cells[:width] + [""] * (width - len(cells))
        if len(cells) == width:
            rows.append(cells)
            lines.append(line)
        if end >= last:
            last = end
            break
    texts = list(zip(*rows, strict=True)) or [()] * width
    if long:
        import polars as pl

        frame = pl.DataFrame([pl.Series(str(i), cells, pl.String) for i, cells in enumerate(texts)])
        columns = frame_columns(frame, dialect.decimal, dialect.varied)
    else:
        columns = [text_column(cells, dialect.decimal) for cells in texts]
    return Block(columns, np.array(lines, int)), last


def _ragged(dialect: _Dialect, line: int, cells: list[str]) -> DataError:
    width = len(dialect.header.cells)
    remedy = "Add the missing cells, empty if need be, or remove the line."
    if len(cells) > width:
        remedy = "Name every column, and put quotes around a cell that holds the separator."
    return DataError(
        f"{dialect.source}, line {line}: found {counted(len(cells), 'cell')} ({listed(cells, 4)}) "
        f"where the first row has {width:,}. {remedy}"
    )


def _regular_columns(dialect: _Dialect, text: str, count: int) -> list[Column] | None:
    """Read `count` lines with polars, or return None unless each is one whole row."""
    separator = dialect.separator
    if separator == " ":
        if '"' in text:
            return None
        text = "\n".join(" ".join(filter(None, line.split(" "))) for line in text.split("\n"))
    if '"' in text and (f'{separator} "' in text or '\n "' in text or text.startswith(" ")):
        return None
    import polars as pl

    width = len(dialect.header.cells)
    schema = {str(index): pl.String for index in range(width)}
    try:
        frame = pl.read_csv(text.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if len(frame) != count:
        return None
    # polars pads a short row without a word, so rows that end in a gap are counted here.
    doubtful = frame[:, -1].is_null().arg_true().to_list()
    lines = text.split("\n") if doubtful else []
    for line in map(lines.__getitem__, doubtful):
        cells = len(_line_cells(line, separator)) if '"' in line else line.count(separator) + 1
        if cells != width and line.strip():
            return None
    return frame_columns(frame, dialect.decimal, dialect.varied)
