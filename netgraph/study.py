"""The `Study` that a sweep gives: its runs as a table, as networks and in summary."""

import json
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.errors import NetgraphError, shown
from netgraph.files import StrPath
from netgraph.network import Network
from netgraph.result import Excerpt, Result
from netgraph.training.blocks import Setting
from netgraph.training.sweep import Harvest

if TYPE_CHECKING:
    import polars as pl


class Point(NamedTuple):
    """One combination of the grid's values."""

    leaves: dict[str, Any]
    network: Network
    setting: Setting


class Study:
    """Every run of a sweep, ordered by setting and then by seed."""

    def __init__(
        self, points: Sequence[Point], seeds: NDArray[np.int64], harvest: Harvest, data: Excerpt
    ) -> None:
        self._points, self._seeds, self._harvest, self._data = points, seeds, harvest, data
        self._runs = np.flatnonzero(harvest.done)
        self._summary = harvest.summary[self._runs]

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        return f"<Study: {len(self)} runs of {len(self._points)} settings>"

    def _place(self, row: int) -> tuple[Point, int]:
        if not isinstance(row, Integral) or not -len(self) <= row < len(self):
            raise NetgraphError(f"There is no run {shown(row)}. Choose 0 to {len(self) - 1}.")
        index, position = divmod(self._runs[row], len(self._seeds))
        return self._points[index], int(self._seeds[position])

    def leaves(self, row: int) -> dict[str, Any]:
        """The grid's values and the seed of the run in this row of the table."""
        point, seed = self._place(row)
        return {**point.leaves, "seed": seed}

    def result(self, row: int) -> Result:
        """The run in this row of the table. A sweep keeps no history."""
        (_, network, (train, problem)), seed = self._place(row)
        outcome = self._harvest.outcome(self._runs[row])
        return Result._of(network, train.changed({"seed": seed}), problem, outcome, [], self._data)

    def network(self, row: int) -> Network:
        """The trained network of the run in this row of the table."""
        return self.result(row).network

    @cached_property
    def best_row(self) -> int:
        """The row of the smallest network that met its target, else of the lowest loss."""
        runs = self._summary
        sizes = (runs["n_parameters"] * runs["met"], runs["n_weights"] * runs["met"])
        # Losses of different kinds, or on differently scaled targets, cannot be compared.
        kinds = {(p.setting.train.loss, p.setting.train.standardize) for p in self._points}
        error = runs["loss" if len(kinds) == 1 else "mse"]
        return int(np.lexsort((error, *sizes, runs["diverged"], ~runs["met"]))[0])

    @cached_property
    def best(self) -> Network:
        """The network of `best_row`."""
        return self.network(self.best_row)

    @cached_property
    def _settings(self) -> "pl.DataFrame":
        import polars as pl

        keys = self._points[0].leaves
        columns = {key: _plain([point.leaves[key] for point in self._points]) for key in keys}
        return pl.DataFrame(columns, strict=False)

    @cached_property
    def table(self) -> "pl.DataFrame":
        """A row for each run. `converged` is null where there was no error target."""
        import polars as pl

        index, position = np.divmod(self._runs, len(self._seeds))
        trains = [point.setting.train for point in self._points]
        targeted = np.array([bool(train.stop.targets) for train in trains])[index]
        converged = pl.Series(self._summary["met"]).scatter(np.flatnonzero(~targeted), None)
        names = ["epochs", "loss", "n_weights", "n_parameters", "mse", "max_error", "diverged"]
        names += ["validation_loss"] * any(train.validation for train in trains)
        return pl.DataFrame(
            {column.name: column[index] for column in self._settings}
            | {"seed": self._seeds[position], "converged": converged}
            | {name: self._summary[name] for name in names}
        )

    @cached_property
    def summary(self) -> "pl.DataFrame":
        """A row for each setting.

        The quartiles and the factor are over the `counted` runs: those that converged or, without
        an error target, did not diverge. `epochs_all` is the median over all runs.
        `performance_factor` is the first setting's median epochs x median weights over this one's.
        """
        import polars as pl

        index = self._runs // len(self._seeds)
        counted = pl.col("converged").fill_null(~pl.col("diverged"))
        quartiles = [
            pl.col(column).filter(counted).quantile(share, "linear").alias(name + suffix)
            for column, name in (("epochs", "epochs"), ("n_weights", "weights"), ("loss", "loss"))
            for share, suffix in ((0.25, "_q1"), (0.5, ""), (0.75, "_q3"))
        ]
        statistics = self.table.group_by(pl.Series("setting", index), maintain_order=True).agg(
            pl.len().alias("runs"),
            counted.sum().alias("counted"),
            pl.col("converged").mean(),
            pl.col("diverged").sum(),
            *quartiles,
            pl.col("epochs").median().alias("epochs_all"),
        )
        cost = pl.col("epochs") * pl.col("weights")
        return statistics.select(
            *(column[statistics["setting"]] for column in self._settings),
            pl.exclude("setting"),
            performance_factor=pl.when(cost > 0).then(cost.first() / cost),
        )

    def report(self, path: StrPath) -> Path:
        """Write one `.html` file with the settings compared, and the best run."""
        from netgraph.reports import study_report

        return study_report(self, path)

    def plot(self, path: StrPath) -> Path:
        """Write each setting's share converged, epochs, weights, loss and factor as an `.svg`."""
        from netgraph.reports import study_plot

        return study_plot(self, path)


def _plain(values: list[Any]) -> list[Any]:
    """A grid key's values as one column: as they are if they are of one kind, else as text."""
    for kind in (bool, Integral, Real, str):
        if all(isinstance(value, kind) for value in values):
            return [float(value) for value in values] if kind is Real else values
    return [leaf_text(value) for value in values]


def leaf_text(value: Any) -> str:
    """A value as it is typed after `--set KEY=`."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
