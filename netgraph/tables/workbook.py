"""Excel workbooks."""

from collections.abc import Sequence

import fastexcel
import numpy as np
import polars as pl

from netgraph.errors import DataError, listed, shown
from netgraph.tables.cells import decimal_mark
from netgraph.tables.layout import HEAD_ROWS, find_header, series_column, sheet_table
from netgraph.tables.table import Table, check_size, warn


def read_workbook(source: str, content: bytes, wanted: Sequence[str]) -> Table:
    """Read the first visible sheet that names the most of the columns wanted."""
    try:
        return _best_sheet(source, fastexcel.read_excel(content), wanted)
    except fastexcel.FastExcelError:
        raise DataError(
            f"{source} is not a readable workbook: it may be damaged or have a password. "
            "Save it again as .xlsx or CSV."
        ) from None


def _best_sheet(source: str, book: fastexcel.ExcelReader, wanted: Sequence[str]) -> Table:
    sheets = []
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        check_size(source, sheet.height, sheet.width)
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
    # As text, numbers come rounded to nine decimals, so the sheet is read as numbers too.
    exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, numbers in zip(cells[above:], exact[above:], strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        spelt = numbers.cast(pl.String).zip_with(rounded, text)
        commas = text.filter(text.str.contains(",", literal=True))
        column = series_column(spelt, decimal_mark(commas, "."))
        values = np.where(numbers.is_finite().fill_null(False), numbers, column.numbers)
        columns.append(column._replace(numbers=values))
    source += f", sheet {shown(name)}" if len(sheets) > 1 else ""
    return sheet_table(source, header, columns, np.arange(above, len(cells)) + 1, "row")
