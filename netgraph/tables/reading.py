"""Reading a table from a file of any supported kind, whole or a run of rows at a time."""

import io
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from netgraph.errors import DataError
from netgraph.files import StrPath, read_bytes
from netgraph.tables.frames import Frame
from netgraph.tables.table import Table, check_size

MAX_TABLE_BYTES = 2**30
"""Of a file that is held in memory."""
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: StrPath, wanted: Sequence[str]) -> Table:
    """Read CSV, TSV or other delimited text, a workbook, Parquet, or FANN's `.train`.

    `wanted` are the names by which the header is told from titles above it. All columns are read,
    and whether those wanted are among them is for the caller to ask.
    """
    [table] = read_tables(path, wanted, whole=True)
    return table


def read_tables(path: StrPath, wanted: Sequence[str], *, whole: bool) -> Iterator[Table]:
    """`read_table` or, unless `whole`, its rows in runs. Only a workbook is always one run."""
    source, suffix = os.fspath(path), Path(path).suffix.lower()
    with _opened(path, MAX_TABLE_BYTES if whole else math.inf) as file:
        start = file.read(5)
        file.seek(0)
        if start.startswith(_WORKBOOK_STARTS):
            from netgraph.tables.workbook import read_workbook

            yield read_workbook(source, file, wanted)
        elif start == b"PAR1\x15" or suffix == ".parquet":
            yield from _parquet_tables(source, file, whole)
        else:
            from netgraph.tables.delimited import delimited_tables
            from netgraph.tables.fann import fann_tables
            from netgraph.tables.text_file import TextFile

            text = TextFile(source, file)
            fann = suffix in (".train", ".test")
            yield from fann_tables(text, whole) if fann else delimited_tables(text, wanted, whole)


def _opened(path: StrPath, limit: float) -> BinaryIO:
    with suppress(OSError, ValueError):
        if Path(path).is_file() and Path(path).stat().st_size <= limit:
            return Path(path).open("rb")
    # A pipe cannot be read twice, so it is held. Anything else gets its message here.
    return io.BytesIO(read_bytes(path, MAX_TABLE_BYTES))


def _parquet_tables(source: str, file: BinaryIO, whole: bool) -> Iterator[Table]:
    import polars as pl

    damage = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
    fault = DataError(f"{source} is not a readable Parquet file. Write it again.")

    @lru_cache(2)
    def collected(start: int, stop: int) -> Any:
        try:
            return scan.slice(start, stop - start).collect()
        except damage:
            raise fault from None

    try:
        scan = pl.scan_parquet(file)
        names, rows = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    except damage:
        raise fault from None
    check_size(source, rows if whole else 1, len(names))
    frame = Frame(source, names, lambda i, r: collected(r.start, r.stop)[:, i], rows, in_file=True)
    yield from [frame.table()] if whole else frame.tables()
