"""What one cell means: a number, a gap or a label, however people and spreadsheets spell it."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from netgraph.spec.columns import Label, label_text

FLAGS = {"false": 0, "true": 1}

_MISSING = {"", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "\\n"}
_MISSING |= {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
# Among numbers these can only be gaps, but among words they may well be answers.
_MISSING_NUMBER = _MISSING | {"none", "missing", ".", "..", "-", "--", "\u2013", "\u2014"}

_PLAIN = re.compile(r"[+-]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)", re.I)
_PADDED = re.compile(r"[+-]?0[0-9]")
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?([0-9]*|[1-9][0-9]{{0,2}}([{groups} '\u2019][0-9]{{3}})+)"
        rf"([{mark}][0-9]+)?([eE][+-]?[0-9]+)?"
    )
    for mark, groups in ((".", ","), (",", "."))
}
_CURRENCY = re.compile(r"^([+-]?)[$€£¥] ?| ?[$€£¥%]$")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TYPOGRAPHY = _FULL_WIDTH | str.maketrans("\u2212\xa0\u202f\u2009", "-   ")
_NUMERAL = re.compile(r"[-+0-9.,eE '\u2019$€£¥%()]+|[+-]?inf(inity)?", re.I)
# An accountant's (1.50) and 1.50-. Without decimals, (1) may be a footnote and 1- a grade.
_DEBIT = re.compile(r"\(([^-+()]*[.,][^-+()]*)\)|([^-+()]*[.,][^-+()]*)-")
NEEDS_READING = rf"[^ -~]|^'|^(?i:{_NUMERAL.pattern}|{'|'.join(FLAGS)})$"
"""Stripped text that does not match is no number, and `file_text` would leave it as it is."""
_FORMULA = re.compile(r"'*\s*[=+\-@].", re.S)


def number(cell: Label, decimal: str | None = ".") -> float:
    """A cell's value, or NaN. `decimal` is the mark that settles cells like 1,234, if known."""
    if not isinstance(cell, str):
        too_big = isinstance(cell, int) and cell.bit_length() > 1023
        return math.inf if too_big else float(cell)
    text = cell.strip()
    if decimal == "." and _PLAIN.fullmatch(text) and text.isascii():
        return float(text)
    readings = _readings(text)
    if not readings:
        return FLAGS.get(text.lower(), math.nan)
    if len(set(readings.values())) > 1:
        return readings[decimal] if decimal else math.nan
    return next(iter(readings.values()))


def is_ambiguous(cell: Label) -> bool:
    """Whether a cell is a number whose value depends on the decimal mark."""
    return isinstance(cell, str) and len(set(_readings(cell.strip()).values())) > 1


def _readings(text: str) -> dict[str, float]:
    """The value of a text under each decimal mark that makes a number of it."""
    text = text if text.isascii() else text.translate(_TYPOGRAPHY)
    if not _NUMERAL.fullmatch(text):
        return {}
    if debit := _DEBIT.fullmatch(text):
        text = "-" + (debit[1] or debit[2])
    divisor = 100 if text.endswith("%") else 1
    text = _CURRENCY.sub(r"\1", text, count=1)
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        plain = text if mark == "." else ""
        if spelling.fullmatch(text):
            plain = re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(mark, ".")
        if _PLAIN.fullmatch(plain) and plain.isascii():
            readings[mark] = float(plain) / divisor
    return readings


def decimal_mark(cells: Iterable[Label], usual: str | None) -> str | None:
    """The mark that most of the telling cells use; `usual` if none tells."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            readings = _readings(cell.strip())
            if len(readings) == 1:
                votes[next(iter(readings))] += 1
                if max(votes.values()) == 200:
                    break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else usual


def is_gap(cell: Label, *, among_numbers: bool) -> bool:
    """Whether a cell is one of the usual ways to write that a value is missing."""
    markers = _MISSING_NUMBER if among_numbers else _MISSING
    return isinstance(cell, str) and cell.strip().lower() in markers


def tidy(text: str) -> str:
    """Text without the differences that nobody can see: padding and split accents."""
    return unicodedata.normalize("NFC", text.strip().strip("\0\u200b\ufeff").strip())


def plain_label(cell: Label) -> Label:
    """The number that a cell spells, unless its spelling says more than that, as in `01`."""
    if not isinstance(cell, str):
        return cell
    text = tidy(cell)
    if not _PLAIN.fullmatch(text) or _PADDED.match(text) or not text.isascii() or len(text) > 40:
        return text
    if text.lstrip("+-").isdigit():
        return int(text)
    return float(text) if math.isfinite(float(text)) else text


def _meaning(cell: Label) -> Label:
    label = plain_label(cell)
    return FLAGS.get(label.lower(), label) if isinstance(label, str) else label


def label_finder(labels: Sequence[Label]) -> Callable[[Label, float], int | None]:
    """Make a function from a cell and its value to the index of the label that it stands for.

    The same spelling wins. Failing that, the same meaning does, if only one label has it.
    """
    exact = {label_text(label): index for index, label in enumerate(labels)}
    loose: dict[Label, int | None] = {}
    for index, meaning in enumerate(map(_meaning, labels)):
        loose[meaning] = None if meaning in loose else index

    def find(cell: Label, value: float) -> int | None:
        text = label_text(cell)
        if (index := exact.get(text, exact.get(tidy(text)))) is not None:
            return index
        # Only the table knows its decimal mark, so `value` speaks for cells such as 1,5.
        marked = isinstance(cell, str) and ("," in text or "." in text) and not math.isnan(value)
        return loose.get(value if marked else _meaning(cell))

    return find


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _PLAIN.fullmatch(text) else text


def file_text(text: str) -> str:
    """A file's cell as it was meant: tidy, and without the apostrophe of `guarded`."""
    text = tidy(text)
    return tidy(text[1:]) if text[:1] == "'" and guarded(text[1:]) == text else text
