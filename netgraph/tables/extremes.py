"""Values so far from the rest of their column, such as 9999 for unknown, that they flatten it."""

import numpy as np

from netgraph.errors import counted, listed
from netgraph.tables.kinds import FEW
from netgraph.tables.table import Array, Table, warn

_SAMPLE_ROWS = 10_000
_FEW_ROWS, _GULF = 0.02, 10
"""At most this share of a column is set apart, and only by this many times the next distance."""


def ordinary_rows(table: Table, columns: dict[str, Array]) -> Array:
    """Which rows to learn from: all but those with an isolated slip. A long tail is only noted."""
    ordinary = np.ones(table.n_rows, bool)
    slips: dict[str, str] = {}
    tails: dict[str, str] = {}
    for name, values in columns.items():
        sample = values[:: len(values) // _SAMPLE_ROWS + 1]
        sample = np.sort(sample[~np.isnan(sample)]).astype(float)
        usual = np.unique(sample[len(sample) // 20 : -(len(sample) // 20) or None])
        with np.errstate(all="ignore"):
            if len(usual) <= FEW or not np.nanstd(values / np.ptp(usual)) > 1:
                continue
            distance = np.nan_to_num(np.abs(values - np.median(usual)) / np.ptp(usual))
            farthest = np.argsort(-distance)[: int(len(values) * _FEW_ROWS) + 2]
            gulfs = distance[farthest[:-1]] > _GULF * np.maximum(distance[farthest[1:]], 1)
        row = int(farthest[0])
        found = (
            f"{table.place(row, name)}: {values[row]:g} is so far from the usual {usual[0]:g} to "
            f"{usual[-1]:g} that it"
        )
        if gulfs.any():
            ordinary[farthest[: np.flatnonzero(gulfs)[-1] + 1]] = False
        (slips if gulfs.any() else tails)[name] = found
    if slips:
        count = counted(int((~ordinary).sum()), "row")
        _note(slips, f"looks like a slip. Left out {count} with such values.")
    if tails:
        remedy = "If such values are slips, correct or blank them; if not, use the logarithm."
        _note(tails, f"can spoil the fit. {remedy}")
    return ordinary


def _note(found: dict[str, str], ending: str) -> None:
    first, *others = found
    also = f" Such values are also in {listed(others)}." if others else ""
    warn(f"{found[first]} {ending}{also}")
