"""What the SIMD lanes hold: the units of one run, the rows of a batch, or many runs."""

from typing import NamedTuple

from llvmlite.binding import get_host_cpu_features

_ROOMY = bool(get_host_cpu_features().get("avx512f"))
REGISTER_BYTES = 64 if _ROOMY else 32
MOST_ROWS, MOST_COLUMNS = 64, 16
"""In a tile of any layout."""


class Layout(NamedTuple):
    """The sizes of the tiles that one compiled kernel works on."""

    rows: int = 1
    """Rows that pass through the network together."""
    runs: int = 1
    """Runs that train together, each with its own weights."""
    narrow: int = 1
    """Neighbouring nodes that share a register."""
    wide: int = 1
    """Units that are summed together, where they share most of their sources."""
    terms: int = 1
    """Terms of one unit that are summed together, where they do not."""
    flat: int = 1
    """Parameters that a rule updates together."""
    columns: int = 1
    """Table columns that are fetched together."""
    chain: int = 2**32
    """Additions that may wait for each other, before a sum is split into parts that need not."""
    pitch: int = 1
    """Threads whose views are interleaved in memory, entry by entry."""


SCALAR = Layout(pitch=32)
"""One thread of a GPU. It has no SIMD, and the threads of a warp read neighbouring addresses."""


def cpu_layout(lanes: str, itemsize: int) -> Layout:
    """The layout with "units", "few runs", "runs", "rows" or "more rows" in its lanes."""
    width = REGISTER_BYTES // itemsize
    sums = 16 if _ROOMY else 8  # Half of all registers.

    def shared(runs: int) -> Layout:
        n = width // runs
        return Layout(runs=runs, narrow=n, wide=n, terms=n, flat=n, columns=max(n, 4), chain=6)

    def rows(registers: int) -> Layout:
        wide = sums // registers
        return Layout(registers * width, wide=wide, terms=sums // 4, flat=width, columns=4)

    return {
        "units": shared(1),
        "few runs": shared(4),
        "runs": Layout(runs=2 * width, wide=4, columns=4),
        "rows": rows(2),
        "more rows": rows(4),
    }[lanes]
