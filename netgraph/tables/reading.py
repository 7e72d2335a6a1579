"""Reading a table from a file of any supported kind."""

import io
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from netgraph.errors import DataError, shown
from netgraph.files import StrPath, read_bytes
from netgraph.tables.delimited import read_delimited
from netgraph.tables.frames import frame_table
from netgraph.tables.layout import text_column
from netgraph.tables.table import Column, Table, check_size

MAX_TABLE_BYTES = 2**30
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: StrPath, wanted: Sequence[str]) -> Table:
    """Read CSV, TSV or other delimited text, a workbook, Parquet, or FANN's `.train`.

    `wanted` are the names by which the header is told from titles above it. All columns are read,
    and whether those wanted are among them is for the caller to ask.
    """
    source = os.fspath(path)
    content = read_bytes(path, MAX_TABLE_BYTES)
    if content.startswith(_WORKBOOK_STARTS):
        from netgraph.tables.workbook import read_workbook

        return read_workbook(source, content, wanted)
    if content.startswith(b"PAR1\x15") or Path(path).suffix.lower() == ".parquet":
        return _read_parquet(source, content)

    import chardet

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    if found["encoding"] is None:
        raise DataError(f"{source} is not a text table. Save it as CSV, .xlsx or Parquet.")
    text = io.TextIOWrapper(io.BytesIO(content), found["encoding"])
    try:
        if Path(path).suffix.lower() in (".train", ".test"):
            return _read_fann(source, text)
        return read_delimited(source, text, wanted)
    except UnicodeError:
        raise DataError(f"{source} is not in a known text encoding. Save it as UTF-8.") from None


def _read_parquet(source: str, content: bytes) -> Table:
    import polars as pl

    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        check_size(source, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise DataError(f"{source} is not a readable Parquet file. Write it again.") from None
    table = frame_table(frame, source)
    return replace(table, lines=np.arange(len(frame)) + 1, line_form="row {}")


def _read_fann(source: str, text: TextIO) -> Table:
    """Read three counts, then each row's inputs and outputs, however they are laid out in lines."""
    first = text.readline()
    counts = first.split()
    if len(counts) != 3 or not all(each.isdecimal() and len(each) < 10 for each in counts):
        raise DataError(
            f"{source}, line 1: found {shown(first.strip())}, expected FANN's counts of rows, "
            "inputs and outputs. If this is a CSV file, give it the ending .csv."
        )
    rows, inputs, outputs = map(int, counts)
    width = inputs + outputs
    check_size(source, rows, width)
    if not (rows and inputs):
        raise DataError(f"{source} is empty: line 1 promises no rows or no inputs. Add some.")
    parts = []
    sizes: list[int] = []
    while block := text.readlines(2**22):
        # FANN writes decimal commas in some locales, and never groups thousands.
        lines = [line.replace(",", ".").split() for line in block]
        sizes += map(len, lines)
        cells = [cell for line in lines for cell in line]
        try:
            parts.append(Column(np.array(cells, float)))
        except ValueError:  # The word is kept, for the message that names its place.
            parts.append(text_column(cells, "."))
    every = Column.joined(parts)
    if len(every.numbers) != rows * width:
        raise DataError(
            f"{source}: line 1 promises {rows:,} rows of {inputs:,} + {outputs:,} values, "
            f"{rows * width:,} in all, but {len(every.numbers):,} follow. Correct the counts."
        )
    return Table(
        source,
        [f"x{index}" for index in range(inputs)] + [f"y{index}" for index in range(outputs)],
        lambda index: every.take(slice(index, None, width)),
        rows,
        named=False,
        typed=False,
        n_inputs=inputs,
        lines=np.digitize(np.arange(rows) * width, np.cumsum(sizes)) + 2,
        line_form="the row that starts on line {}",
    )
