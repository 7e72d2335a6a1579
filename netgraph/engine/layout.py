"""What the SIMD lanes hold: the units of one run, the rows of a batch, or many runs."""

from typing import NamedTuple

from llvmlite.binding import get_host_cpu_features


class Layout(NamedTuple):
    """The sizes of the tiles that one compiled kernel works on."""

    rows: int
    """Rows that pass through the network together."""
    runs: int
    """Runs that train together, each with its own weights."""
    narrow: int
    """Units that are activated together, and summed together where they are sparse."""
    wide: int
    """Units that are summed together where they share most of their sources."""
    flat: int
    """Parameters that a rule updates together."""
    columns: int
    """Table columns that are fetched together."""
    pitch: int = 1
    """Threads whose views are interleaved in memory, entry by entry."""


SCALAR = Layout(rows=1, runs=1, narrow=1, wide=1, flat=1, columns=1, pitch=32)
"""One thread of a GPU. It has no SIMD, and the threads of a warp read neighbouring addresses."""


def cpu_layout(lanes: str, itemsize: int) -> Layout:
    """The layout with "units", "rows", "more rows" or "runs" in lanes, for this processor."""
    roomy = bool(get_host_cpu_features().get("avx512f"))
    width = (64 if roomy else 32) // itemsize
    panel = 8 if roomy else 4  # Two registers a unit: half of all registers hold the sums.
    return {
        "units": Layout(rows=1, runs=1, narrow=width, wide=2 * width, flat=width, columns=width),
        "rows": Layout(rows=2 * width, runs=1, narrow=1, wide=panel, flat=width, columns=4),
        "more rows": Layout(4 * width, runs=1, narrow=1, wide=panel // 2, flat=width, columns=4),
        "runs": Layout(rows=1, runs=2 * width, narrow=1, wide=4, flat=1, columns=4),
    }[lanes]
