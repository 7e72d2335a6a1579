"""Which row of a sheet of text cells names the columns."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from netgraph.tables.cells import file_text, is_gap, number
from netgraph.tables.table import name_key

HEAD_ROWS = 100
"""The header is looked for in this many non-blank rows."""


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
