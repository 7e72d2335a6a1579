"""`fit`: from a raw table to the smallest network that predicts it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from netgraph.errors import SpecError, shown, suggestion
from netgraph.files import StrPath
from netgraph.graph.queries import used_columns
from netgraph.network import Network
from netgraph.search.columns import Columns
from netgraph.search.folds import FAMILIES
from netgraph.search.run import PARTS, Found, Limits, search
from netgraph.spec.base import Count, Model, Positive, PositiveCount, fault, whole
from netgraph.spec.columns import Label
from netgraph.tables.describe import Described, Task, describe
from netgraph.training.monitor import Interrupted, Monitor, Progress, cores

if TYPE_CHECKING:
    import polars as pl


class FitSettings(Model):
    max_parameters: PositiveCount | None = None
    seconds: Positive | None = None
    families: Annotated[list[str], Field(min_length=1)] | None = None
    seed: Count = 0
    jobs: Annotated[int, *whole(1, 1024)] | None = None

    @field_validator("families")
    @classmethod
    def _known(cls, families: list[str] | None) -> list[str] | None:
        for family in families or ():
            if family not in FAMILIES:
                raise fault(f"no family is called {shown(family)}. {suggestion(family, FAMILIES)}")
        return families


class Fit:
    """The network that a search chose, and the curve that it was chosen on."""

    def __init__(self, columns: Columns, found: Found, settings: FitSettings) -> None:
        table = columns.table
        self.x, self.y = table.X.copy(), table.y[:, None]  # The caller may change their array.
        self.metric = "accuracy" if table.classes else "R2"
        self.baselines = found.baselines
        """The validation score and the parameters of a linear and of a dense network."""
        self.unfinished = found.unfinished
        """The families of networks that time ran out for."""
        networks = [Network._of(columns.graph(model)) for model in found.models]
        self.network = networks[found.chosen]
        self.score = found.scores[found.chosen]
        """The chosen size's score on held-out rows; `score_note` says how it was measured."""
        task = "classification" if table.classes else "regression"
        self.settings = {"target": table.target, "task": task} | settings.model_dump(
            exclude={"jobs"}, exclude_none=True
        )
        # A model can be smaller than its point allowed. One that is no larger than the last goes.
        self._points: list[tuple[Network, float, str]] = []
        for network, score, model in zip(networks, found.scores, found.models, strict=True):
            size = network.n_parameters
            kept = [p for p in self._points if p[0].n_parameters < size or p[0] is self.network]
            if not kept or kept[-1][0].n_parameters < size:
                self._points = [*kept, (network, score, model.design.family)]
        self.kept = used_columns(self.network.graph)
        """The columns that the network reads."""
        self.dropped = {c.name: "not needed" for c in table.inputs if c.name not in self.kept}
        """The other columns, each with the reason."""
        self.dropped |= table.left_out
        rows = f"{found.n_searched:,}" + f" of {len(self.x):,}" * (found.n_searched < len(self.x))
        self.score_note = (
            f"Validation scores, over {found.n_folds} folds that each held out 1/{PARTS} of {rows} "
            "rows. They guided the choice, so expect a little less on new rows."
        )

    def __repr__(self) -> str:
        size = self.network.n_parameters
        return f"<Fit: {size} parameters, validation {self.metric} {self.score:z.3f}>"

    @cached_property
    def training_score(self) -> float:
        """The chosen network's own score, on all rows."""
        actual = self.y[:, 0]
        if self.metric == "accuracy":
            return float((self._predicted == actual).mean())
        # In the target's own units, squares may be out of range.
        unit = self.network.outputs[0].scale or 1
        return float(1 - (((self._predicted - actual) / unit) ** 2).mean() / (actual / unit).var())

    @cached_property
    def never_predicted(self) -> list[Label]:
        """The classes that the chosen network gives to none of the rows that it was fitted to."""
        classes = self.network.outputs[0].classes or ()
        return [label for index, label in enumerate(classes) if index not in self._predicted]

    @cached_property
    def _predicted(self) -> NDArray[Any]:
        """For each row, as in `y`, the number or the likeliest class."""
        scores = self.network._prediction.of_values(self.x)
        return np.asarray(scores.argmax(axis=1) if self.metric == "accuracy" else scores[:, 0])

    @property
    def networks(self) -> list[Network]:
        """The network of each row of `curve`."""
        return [network for network, _, _ in self._points]

    @cached_property
    def curve(self) -> "pl.DataFrame":
        """A row for each size that predicted better than all smaller ones."""
        import polars as pl

        rows = [
            (n.n_parameters, n.n_weights, score, family, n is self.network)
            for n, score, family in self._points
        ]
        return pl.DataFrame(
            rows, ["n_parameters", "n_weights", "score", "family", "chosen"], orient="row"
        )

    def at(self, max_parameters: int) -> Network:
        """The largest network on the curve with no more parameters than this."""
        within = [network for network in self.networks if network.n_parameters <= max_parameters]
        if not within:
            least = self.networks[0].n_parameters
            raise SpecError(f"No network on the curve is that small. The least is {least}.")
        return within[-1]

    def report(self, path: StrPath) -> Path:
        """Write a self-contained HTML page about the search and its network."""
        from netgraph.reports import fit_report

        return fit_report(self, path)


def fit(
    table: Any,
    target: Any,
    *,
    task: Task | None = None,
    max_parameters: int | None = None,
    seconds: float | None = None,
    families: Sequence[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Fit:
    """Find the smallest network that predicts a column.

    `table` is a file, a data frame or an array; `target` is a column's name, or the values. Text
    targets, and integers with few values, are classes unless `task` says otherwise. `seconds` cuts
    the search short, `families` narrows it, and `jobs` is the number of threads. Ctrl-C raises
    `Interrupted`, with the best fit so far.
    """
    given = {"max_parameters": max_parameters, "seconds": seconds, "seed": seed, "jobs": jobs}
    settings = FitSettings.parse(given | {"families": families})
    return fit_described(describe(table, target, task), settings, Monitor(progress))


def fit_described(table: Described, settings: FitSettings, monitor: Monitor) -> Fit:
    """`fit`, on a table that is already read."""
    columns = Columns(table)
    families = [family for family in FAMILIES if family in (settings.families or FAMILIES)]
    # On a small table the steps are too short to share: threads would only queue for the GIL.
    jobs = settings.jobs or min(cores(), 1 + columns.sample.nodes.size // 50_000)
    limits = Limits(families, settings.max_parameters, settings.seconds, jobs)
    result = Fit(columns, search(columns.sample, limits, settings.seed, monitor), settings)
    if monitor.stopping:
        raise Interrupted(result)
    return result
