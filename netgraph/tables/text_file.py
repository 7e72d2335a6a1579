"""A file's bytes as text, in whole lines."""

import io
from functools import partial
from itertools import chain
from typing import BinaryIO

import chardet

from netgraph.errors import DataError
from netgraph.tables.table import warn

MAX_LINE = 2**26
# Among more code pages than these, chardet goes wrong on tables, which have so few words.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SAMPLE_BYTES = 2**20


class TextFile:
    def __init__(self, source: str, file: BinaryIO) -> None:
        self.source = source
        # Plain ASCII says nothing about the rest of a file.
        start, stretches = file.read(_SAMPLE_BYTES), iter(partial(file.read, _SAMPLE_BYTES), b"")
        sample = next((each for each in chain([start], stretches) if not each.isascii()), start)
        found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE_BYTES)
        if found["encoding"] is None:
            raise not_text(source)
        if found["encoding"] == "Windows-1252":
            warn(
                f"{source} is not UTF-8 and does not name its code page, so it was read as "
                "Windows-1252 (Western European). If it is in another, save it as UTF-8."
            )
        file.seek(0)
        self._text = io.TextIOWrapper(file, found["encoding"])

    def block(self, size: int) -> str:
        """So many characters and the rest of their last line; at the file's end, nothing."""
        try:
            start, rest = self._text.read(size), self._text.readline(MAX_LINE + 1)
        except UnicodeError:
            raise DataError(
                f"{self.source} is in an unknown text encoding, or in two. Save it as UTF-8."
            ) from None
        if len(rest) > MAX_LINE:
            raise DataError(
                f"{self.source} has a line longer than the limit of {MAX_LINE:,} characters. "
                "Give each row a line of its own."
            )
        return start + rest

    def line(self) -> str:
        return self.block(0)


def not_text(source: str) -> DataError:
    return DataError(f"{source} is not a text table. Save it as CSV, .xlsx or Parquet.")
