"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from typing import BinaryIO, Literal

import fastexcel
import numpy as np
import polars as pl

from netgraph.errors import DataError, listed, shown
from netgraph.tables.cells import decimal_mark
from netgraph.tables.header import HEAD_ROWS, find_header
from netgraph.tables.layout import Block, sheet_tables
from netgraph.tables.table import Column, Table, check_size, warn
from netgraph.tables.texts import frame_columns

MAX_SHEET_CELLS = 25_000_000
MAX_UNPACKED_BYTES = 2**30
_RANGE = re.compile(rb'<dimension ref="(?:[A-Z]+[0-9]+:)?([A-Z]{1,3})([0-9]{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,9})"[^<>/]*>')
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def read_workbook(source: str, file: BinaryIO, wanted: Sequence[str]) -> Table:
    """Read the first visible sheet that names the most of the columns wanted."""
    try:
        if file.read(2) == b"PK":
            _check_limits(source, zipfile.ZipFile(file))
        file.seek(0)
        return _best_sheet(source, fastexcel.read_excel(file.read()), wanted)
    except DataError:
        raise
    except _DAMAGE:
        raise DataError(
            f"{source} is not a readable workbook: it may be damaged or have a password. "
            "Save it again as .xlsx or CSV."
        ) from None


def _check_limits(source: str, archive: zipfile.ZipFile) -> None:
    """Refuse what would exhaust the memory: the reader allots a sheet's whole rectangle."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise DataError(
            f"{source} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20:,} MB. "
            "Save the table as CSV or Parquet."
        )
    for name in archive.namelist():
        if name.startswith("xl/worksheets/sheet"):
            with archive.open(name) as part:
                stated = _RANGE.search(start := part.read(4096))
                if stated and int(stated[2]) * _column_number(stated[1]) <= MAX_SHEET_CELLS:
                    continue
                # Formatting alone stretches the stated range, so look for the cells with content.
                rows, letters = 0, {b"A"}
                for cell in _FILLED_CELL.finditer(start + part.read()):
                    rows = max(rows, int(cell[2]))
                    letters.add(cell[1])
            check_size(source, rows, max(map(_column_number, letters)), MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def _best_sheet(source: str, book: fastexcel.ExcelReader, wanted: Sequence[str]) -> Table:
    sheets = []
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible != "visible" or not sheet.width:
            continue
        cells = sheet.to_polars().fill_null("")
        written = cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
        if head := written.arg_true().head(HEAD_ROWS).to_list():
            header = find_header(cells[head].rows(), wanted)
            sheets.append((name, header, head[header.row] + header.named, cells))
    if not sheets:
        raise DataError(f"{source} is empty. Give it a header and rows of data.")
    name, header, above, cells = max(sheets, key=lambda s: (s[1].matches, len(s[3]) > s[2]))
    rivals = [s for s in sheets if s[1].matches == header.matches > 0 and s[0] != name]
    if rivals:
        warn(
            f"{source}: read the sheet {shown(name)} only, and not the "
            f"{sum(len(s[3]) - s[2] for s in rivals):,} rows of {listed(s[0] for s in rivals)}."
        )
    block = Block(_columns(book, name, cells[above:], above), np.arange(above, len(cells)) + 1)
    source += f", sheet {shown(name)}" if len(sheets) > 1 else ""
    return next(sheet_tables(source, header, [block], "row", whole=True))


def _columns(
    book: fastexcel.ExcelReader, name: str, cells: pl.DataFrame, above: int
) -> list[Column]:
    """Convert a sheet's cells, which as text have their numbers rounded to nine decimals."""

    def loaded(kind: Literal["float", "boolean"]) -> pl.DataFrame:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()[above:]

    numbers = loaded("float")
    decimal: str | None = "."
    if any(text.str.contains(",", literal=True).any() for text in cells):
        # Numbers typed as text have a decimal mark of their own, and the reader has made 1.234 of
        # "1.234" regardless. Only as booleans are text cells told from the rest: they are null.
        is_text = [flag.is_null() for flag in loaded("boolean")]
        texts = (
            cell for text, mask in zip(cells, is_text, strict=True) for cell in text.filter(mask)
        )
        decimal = decimal_mark(texts, ".")
        numbers = pl.DataFrame(
            [own.set(mask, None) for own, mask in zip(numbers, is_text, strict=True)]
        )
    spelt = [
        own.cast(pl.String).zip_with(
            (text.cast(pl.Float64, strict=False) != own).fill_null(False), text
        )
        for text, own in zip(cells, numbers, strict=True)
    ]
    columns = frame_columns(pl.DataFrame(spelt), decimal, np.zeros(len(spelt), bool))
    return [
        column._replace(numbers=np.where(own.is_null(), column.numbers, own))
        for column, own in zip(columns, numbers, strict=True)
    ]
