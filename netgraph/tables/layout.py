"""The table in the rows under a header: without blanks, a row of units or a row of totals."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from netgraph.errors import DataError, counted, listed, shown
from netgraph.spec.names import input_names
from netgraph.tables.header import HEAD_ROWS, Header
from netgraph.tables.table import Array, Column, Table, check_size, warn

_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|somme|gesamt|合计|合計)\b.{0,12}")
_DASHES = re.compile(r"[\[(:]?[-=\u2013\u2014]+[\]):]?")


class Block(NamedTuple):
    """A run of rows, and the number that each has in its file."""

    columns: Sequence[Column]
    lines: Array

    def take(self, rows: Array | slice) -> "Block":
        return Block([column.take(rows) for column in self.columns], self.lines[rows])


def sheet_tables(
    source: str, header: Header, blocks: Iterable[Block], line_word: str, *, whole: bool
) -> Iterator[Table]:
    """The cells under a header as one table or, unless `whole`, as one for each block."""
    if header.row:
        warn(f"{source}: skipped {counted(header.row, 'row')} above the table.")
    # A column counts if it has a name or, from then on, once it has had a cell.
    counts = np.array([bool(name) for name in header.cells])
    held: list[Block] = []
    for block in _data_rows(source, _without_blank_rows(blocks), header.named, line_word):
        for index in np.flatnonzero(~counts).tolist():
            counts[index] = not block.columns[index].blank().all()
        if whole:
            held.append(block)
            check_size(source, sum(len(each.lines) for each in held), len(counts))
        else:
            yield _table(source, header, [block], counts, line_word)
    if whole:
        yield _table(source, header, held, counts, line_word)


def _table(
    source: str, header: Header, blocks: list[Block], counts: Array, line_word: str
) -> Table:
    kept, lines = np.flatnonzero(counts).tolist(), np.concatenate([b.lines for b in blocks])
    if header.named:  # Named as pandas does, so that a file and its frame give the same model.
        names = [header.cells[index] or f"Unnamed: {index}" for index in kept]
    elif len(kept) > 1 and header.cells == list(map(str, range(len(kept)))):
        raise DataError(
            f"{source}, {line_word} {lines[0]}: 0, 1, ... could be a header or data. "
            "Give the file a first row that names the columns."
        )
    else:
        names = input_names(len(kept))
    return Table(
        source,
        names,
        lambda index: Column.joined([block.columns[kept[index]] for block in blocks]),
        lines,
        named=header.named,
        typed=False,
        line_form=line_word + " {}",
    )


def _data_rows(
    source: str, blocks: Iterator[Block], named: bool, line_word: str
) -> Iterator[Block]:
    """The blocks, without a first row of units or a last row of totals."""
    block = next(blocks)
    if named and (units := _units(block)):
        warn(f"{source}: skipped 1 row of units, {line_word} {block.lines[0]} ({units}).")
        block = block.take(slice(1, None))
    sums, rows = np.zeros(len(block.columns)), len(block.lines)
    for following in blocks:
        yield block
        sums = _sums(block, sums)
        block, rows = following, rows + len(following.lines)
    if rows > 2 and (word := _total_word(block, sums)):
        warn(f"{source}: skipped 1 row of totals, {line_word} {block.lines[-1]} ({word}).")
        block = block.take(slice(-1))
    yield block


def _without_blank_rows(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks' other rows. Only a table without any gives an empty block."""
    given = False
    for block in blocks:
        blank = np.ones(len(block.lines), bool)
        for column in block.columns:
            blank &= column.blank()
            if not blank.any():
                break
        if not blank.all():
            given = True
            yield block.take(~blank) if blank.any() else block
    if not given:
        yield block.take(slice(0))


def _units(block: Block) -> str | None:
    """The first row's cells, for a note, if they are units or dashes above columns of numbers."""
    if len(block.lines) < 2 or not all(np.isnan(column.numbers[0]) for column in block.columns):
        return None
    heads = [column.take(slice(HEAD_ROWS)) for column in block.columns]
    heads = [head for head in heads if not head.blank()[0]]
    words = dashes = labels = 0
    for head in heads:
        is_word, dashed = head.words(), bool(_DASHES.fullmatch(str(head.cell(0))))
        if is_word[1:].any() or np.isnan(head.numbers).all():
            labels += not dashed
        elif dashed:
            dashes += 1
        elif is_word[0]:
            words += 1
        else:
            return None  # NA and its like are gaps in a row of data.
    # Beside a label, dashes alone are gaps, and one word alone is a slip.
    telling = words and words + dashes > 1 if labels else words + dashes and len(heads) > 1
    return listed((head.cell(0) for head in heads), 4) if telling else None


def _total_word(block: Block, sums_before: Array) -> str | None:
    """The word that marks the last row as totals, for a note, if a sum bears it out."""
    words = (str(column.cell(-1)) for column in block.columns)
    if word := next((word for word in words if _TOTAL.fullmatch(word.lower())), None):
        sums = _sums(block.take(slice(-1)), sums_before)
        for column, total in zip(block.columns, sums, strict=True):
            if (last := column.numbers[-1]) and math.isclose(last, total, rel_tol=1e-3):
                return shown(word)
    return None


def _sums(block: Block, before: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.add(before, [np.nansum(column.numbers) for column in block.columns]))
