"""What kind of thing a column holds: numbers, a category, or nothing to learn from."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice

import numpy as np

from netgraph.errors import counted, listed, shown
from netgraph.spec.columns import Input, Label, label_text
from netgraph.tables.cells import is_ambiguous, is_gap, tidy
from netgraph.tables.table import Array, Column, Table, name_key, warn

MAX_LEVELS = 50
FEW = 10
"""So many distinct numbers may still be labels, and so many levels are kept however rare."""
_SAMPLE_ROWS = 20_000

_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|identifier)|id .*")
_COUNTER_NAME = re.compile(
    r"|(.+ )?(no|nr)|index|idx|key|number|num|rowid|rownames|unnamed \d+|index level \d+"
    r"|(row|record|serial|case|obs|observation|sample|customer|patient)( number| num)?"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?[-. ]+{_MONTH}[-, ]+\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}})([t ].*)?",
    re.I,
)
_NEARLY_NUMBER = re.compile(r"[<>=~≤≥( ]*[-+]?[\d.,]*\d\D{0,8}")


def holds_numbers(table: Table, column: Column, name: str) -> bool:
    """Whether a column is meant to be numbers, so that any word in it is a mistake."""
    words = column.words()
    if words.any() and is_ambiguous(column.cell(int(words.argmax()))):
        return True
    known = ~np.isnan(column.numbers)
    n_words, n_numbers = int(words.sum()), int(known.sum())
    if not (n_words and n_numbers):
        return n_numbers > 0 and not _merges_codes(column)
    spellings = column.take(words).distinct()[0]
    values = len(np.unique(column.numbers[known]))
    if values > FEW:
        # Many different words, as among ticket numbers, are codes and not slips.
        codes = sum(not _NEARLY_NUMBER.fullmatch(str(word)) for word in spellings[:1000])
        return (n_numbers > n_words or values > len(spellings)) and (
            codes <= FEW or n_words < 0.1 * n_numbers
        )
    if n_words < n_numbers and n_words < max(3 * len(spellings), 0.1 * n_numbers):
        return True
    if values > 1 or n_numbers > n_words:
        warn(
            f"{table.source}, column {shown(name)}: read as labels, since it has text "
            f"({listed(spellings, 4)}) among its numbers in {counted(n_words, 'row')}."
        )
    return False


def _merges_codes(column: Column) -> bool:
    """Whether numbers would make one of two codes: 01 and 1, or two too long for a float."""
    codes = set(filter(str.isdecimal, map(str.strip, map(str, column.cells))))
    return len(set(map(float, codes))) < len(codes)


def counted_labels(column: Column, *, as_written: bool) -> dict[Label, int]:
    """The labels of a column, without its gaps, and how many rows have each."""
    cells, _, codes = column.distinct()
    counts: dict[str, int] = {}
    labels: dict[str, Label] = {}
    for cell, count in zip(cells, np.bincount(codes + 1)[1:].tolist(), strict=True):
        label = tidy(cell) if isinstance(cell, str) and not as_written else cell
        text = label_text(label)
        labels.setdefault(text, label)
        counts[text] = counts.get(text, 0) + count
    # Among codes such as EU and AS, NA is North America or Namibia.
    coded = any(re.fullmatch("[A-Z]{2}", text) and text not in ("NA", "NO") for text in labels)
    return {
        label: counts[text]
        for text, label in labels.items()
        if not is_gap(label, among_numbers=False) or (coded and text == "NA")
    }


def in_order(labels: Sequence[Label]) -> list[Label]:
    """Sort labels, numbers before text."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def report_lookalikes(table: Table, name: str, labels: Sequence[Label]) -> None:
    """Point out labels such as male and MALE. They are not merged: Aa and AA are two genotypes."""
    first: dict[str, Label] = {}
    for label in labels:
        key = name_key(unicodedata.normalize("NFKC", label_text(label))).rstrip(".")
        if (other := first.setdefault(key, label)) != label:
            warn(
                f"{table.source}, column {shown(name)}: {shown(other)} and {shown(label)} are "
                "kept apart. If they mean the same, spell them the same."
            )
            return


def input_for(table: Table, column: Column, name: str) -> tuple[Input, str | None]:
    """Choose how to encode a column, and say why it is of no use if it is not."""
    if not holds_numbers(table, column, name):
        return _category(table, column, name)
    numbers = table.numbers(column, name)
    known = numbers[~np.isnan(numbers)].astype(float, copy=False)
    median = 2 * float(np.median(known / 2))  # Halves cannot overflow.
    numeric = Input(name=name, fill=float(f"{median:.15g}") if abs(median) < 1e308 else median)
    if known.min() == known.max():
        return numeric, "constant"
    return numeric, "identifier" if _is_identifier(name, known) else None


def _is_identifier(name: str, known: Array) -> bool:
    """Values alone cannot tell a row number from a dose or a year, so the name must say so."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    if _ID_NAME.fullmatch(words):
        share = 0.5
    elif _COUNTER_NAME.fullmatch(words) and (words or name == "#"):
        share = 1.0
    else:
        return False
    return bool((known == np.round(known)).all()) and len(np.unique(known)) >= share * len(known)


def _category(table: Table, column: Column, name: str) -> tuple[Input, str | None]:
    n_rows = len(column.numbers)
    if len(column.cells) > _SAMPLE_ROWS:  # A sample dismisses a million identifiers much sooner.
        sample = column.take(np.random.default_rng(0).permutation(n_rows)[:_SAMPLE_ROWS])
        if reason := _why_useless(counted_labels(sample, as_written=False), _SAMPLE_ROWS):
            return Input(name=name, fill=0.0), reason
    counts = counted_labels(column, as_written=False)
    if reason := _why_useless(counts, n_rows):
        return Input(name=name, fill=0.0), reason
    levels = _common(counts)
    report_lookalikes(table, name, levels)
    if lost := sum(counts.values()) - sum(counts[level] for level in levels):
        warn(
            f"{table.source}, column {shown(name)}: kept the {len(levels)} commonest of "
            f"{len(counts):,} levels. The others, in {counted(lost, 'row')}, are treated as gaps."
        )
    return Input(name=name, levels=in_order(levels)), None


def _common(counts: dict[Label, int]) -> list[Label]:
    """The levels worth a node each."""
    if len(counts) <= FEW:
        return list(counts)
    repeated = in_order([label for label, count in counts.items() if count > 1])
    return sorted(repeated, key=lambda label: -counts[label])[:MAX_LEVELS]


def _why_useless(counts: dict[Label, int], n_rows: int) -> str | None:
    rows = sum(counts.values())
    sample = [label_text(label) for label in islice(counts, 200)]
    if not counts:
        return "empty"
    if len(counts) == 1 and rows > 0.95 * n_rows:
        return "constant"  # With more gaps than that, it is a column of ticks.
    if sum(bool(_DATE.fullmatch(text)) for text in sample) > len(sample) / 2:
        return "dates"
    if not len(counts) == rows > 2 and 2 * sum(map(counts.__getitem__, _common(counts))) >= rows:
        return None
    if sum(bool(_NEARLY_NUMBER.fullmatch(text)) for text in sample) > 0.9 * len(sample):
        return f"numbers mixed with text, such as {shown(max(sample, key=len), 20)}"
    if sum(text.count(" ") for text in sample) >= 2 * len(sample):
        return "free text"
    return "identifier" if len(counts) > 0.9 * rows else "too many levels"
