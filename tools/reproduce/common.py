"""What the experiments share: their specs, and the way that results are printed."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

import netgraph as ng

SPECS = Path(__file__).parents[2] / "specs"


def spec(name: str) -> ng.Network:
    return ng.load(SPECS / f"{name}.json")


def quartiles(runs: pl.DataFrame, column: str) -> list[float]:
    """The lower quartile, median and upper quartile over the runs that converged."""
    values = runs.filter("converged")[column]
    return [values.quantile(share, "linear") for share in (0.25, 0.5, 0.75)]


def spread(runs: pl.DataFrame, column: str = "epochs") -> str:
    low, median, high = quartiles(runs, column)
    return "none" if median is None else f"{median:,.0f} ({low:,.0f} to {high:,.0f})"


def share(flags: pl.Series) -> str:
    return f"{flags.mean():.0%}" if len(flags) else ""


def epochs_and_share(runs: pl.DataFrame) -> str:
    """The spread of epochs, followed by the share of the runs in it unless that is all of them."""
    converged = runs["converged"]
    some = converged.any() and not converged.all()
    return spread(runs) + f", {share(converged)}" * some


def markdown(rows: Iterable[Mapping[str, object]]) -> str:
    """Rows with the same keys as a table, aligned so that it reads in a terminal too."""
    rows = list(rows)
    columns = [[key, *(str(row[key]) for row in rows)] for key in rows[0]]
    widths = [max(map(len, column)) for column in columns]
    lines = [list(map(str.ljust, line, widths)) for line in zip(*columns, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
