"""`train`, and the `Result` that it gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.errors import DataError, SpecError, listed, shown
from netgraph.files import StrPath
from netgraph.graph.queries import cut_off_outputs
from netgraph.network import Network
from netgraph.spec.settings import Train
from netgraph.tables.values import training_values
from netgraph.training.checkpoint import Checkpointed
from netgraph.training.monitor import Interrupted, Monitor, Progress, cores
from netgraph.training.problem import Problem, prepare
from netgraph.training.recipe import Recipe, mode_of
from netgraph.training.runner import Runner, Stretch, cpu_trainer, leaves_lanes_empty
from netgraph.training.runs import Outcomes, train_all
from netgraph.training.store import Store, identity

if TYPE_CHECKING:
    import polars as pl

Data = tuple[NDArray[Any], NDArray[Any]]
"""Raw inputs and targets."""
_KEPT_ROWS = 100_000


class Excerpt(NamedTuple):
    """The rows that a report shows: a copy, since the caller may change their own arrays."""

    x: NDArray[Any]
    y: NDArray[Any]
    n_rows: int
    """Of the whole table."""

    @classmethod
    def of(cls, x: NDArray[Any], y: NDArray[Any], most: int = _KEPT_ROWS) -> "Excerpt":
        if len(x) <= most:
            return cls(x.copy(), y.copy(), len(x))
        picked = np.random.default_rng(0).choice(len(x), most, replace=False)
        return cls(x[picked], y[picked], len(x))


@dataclass(frozen=True, eq=False)
class Result:
    """One finished run. Its scores are those of `network`, on the training rows."""

    converged: bool | None
    """Whether the error targets were met; None if there were none."""
    diverged: bool
    """Whether the numbers overflowed. `network` is then the last finite one."""
    epochs: int
    """All epochs, with restarts and repairs."""
    loss: float
    """The mean loss of a row, on the scaled targets and without penalties."""
    mse: float
    max_error: float
    validation_loss: float | None
    settings: Train = field(repr=False)
    start: Network = field(repr=False)
    """The network that training began from."""
    _problem: Problem = field(repr=False)
    _outcome: Outcomes = field(repr=False)
    _stretches: list[Stretch] = field(repr=False)
    _data: Excerpt = field(repr=False)
    _interrupted: bool = field(default=False, repr=False)

    @classmethod
    def _of(
        cls,
        start: Network,
        settings: Train,
        problem: Problem,
        outcome: Outcomes,
        stretches: list[Stretch],
        data: Excerpt,
    ) -> "Result":
        met, diverged, epochs, loss, mse, max_error, held, *_ = outcome.summary.item()
        converged = met if settings.stop.targets else None
        scores = (epochs, loss, mse, max_error, held if settings.validation else None)
        return cls(converged, diverged, *scores, settings, start, problem, outcome, stretches, data)

    @cached_property
    def network(self) -> Network:
        """The trained network, with its column encodings and the settings that made it."""
        columns: list[Any] = [*self._problem.inputs, *self._problem.outputs]
        _, (numbers,), (roles,) = self._outcome
        return Network._of(
            self.start._wiring.filled(numbers, roles, columns, self.settings.given())
        )

    @cached_property
    def history(self) -> "pl.DataFrame":
        """A row for each epoch: its stage, and the mean loss of its batches as they were met."""
        import polars as pl

        losses = np.concatenate([np.empty((0, 2)), *(each.losses for each in self._stretches)])
        stages = pl.Series([each.stage for each in self._stretches], dtype=pl.Categorical)
        owners = np.repeat(np.arange(len(stages)), [len(each.losses) for each in self._stretches])
        columns = {
            "epoch": np.arange(len(losses)) + 1,
            "stage": stages[owners],
            "loss": losses[:, 0],
        }
        held = {"validation_loss": losses[:, 1]} if self.settings.validation else {}
        return pl.DataFrame(columns | held)

    @cached_property
    def trouble(self) -> str | None:
        """What went wrong and what to try, or None if nothing did."""
        settings = self.settings
        if self.diverged:
            scaling = "" if settings.standardize else ', or turn "standardize" on'
            return (
                f"Training diverged in epoch {self.epochs}; the model is the last finite one. "
                f"Lower optimizer.rate{scaling}."
            )
        if settings.zeroing and not self.converged:
            before = cut_off_outputs(self.start.graph)
            if lost := [name for name in cut_off_outputs(self.network.graph) if name not in before]:
                return (
                    f"Zeroing cut {listed(lost)} off from every input, so it predicts a constant. "
                    "Lower zeroing.threshold, or raise zeroing.after."
                )
        if self.converged is False:
            sse = self.mse * self._problem.n_train * self._problem.circuit.n_predictions
            reached = {"mse": self.mse, "sse": sse, "max_error": self.max_error}
            missed = ", ".join(
                f"{name} is {reached[name]:.4g}, not {target:g}"
                for name, target in settings.stop.targets.items()
                if not reached[name] <= target
            )
            retry = "more units" if settings.prune else 'another seed, or "prune": {} to restart'
            return f"Missed the error target: {missed}. Try more stop.epochs, {retry}."
        return None

    def report(self, path: StrPath) -> Path:
        """Write one `.html` file with the network, its formula, its predictions and its history."""
        from netgraph.reports import result_report

        return result_report(self, path)


def training_data(network: Network, X: Any, Y: Any) -> Data:
    """The raw inputs and targets, from the arguments or else from the spec's `data`."""
    if not isinstance(network, Network):
        raise SpecError(f"Expected a Network, found {shown(network)}. Use load() or Network().")
    if X is None and (Y is not None or (X := network.graph.graph.get("data")) is None):
        raise DataError('There is no table to train on. Pass one, or add "data" to the spec.')
    return training_values(X, Y, network.inputs, network.outputs, network._wiring.used_columns)


def train(
    network: Network,
    X: Any = None,
    Y: Any = None,
    *,
    out: StrPath | None = None,
    resume: bool = False,
    progress: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> Result:
    """Train a network, drawing the numbers that it lacks and continuing from those it has.

    `X` and `Y` are arrays (by position) or data frames (by name). Without `Y`, `X` is a frame or
    a file that holds both; without either, the spec's `data` is read. Each other keyword replaces
    that whole key of the spec's `train`. With the folder `out`, a long run keeps checkpoints there,
    and `resume` carries on from them. Ctrl-C raises `Interrupted`, with the result so far.
    """
    result, store = run(network, training_data(network, X, Y), settings, out, resume, progress)
    if store:
        store.remove()
    return result


def run(
    network: Network,
    data: Data,
    settings: dict[str, Any],
    out: StrPath | None,
    resume: bool,
    progress: Callable[[Progress], None] | None,
) -> tuple[Result, Store | None]:
    """`train`, which leaves its checkpoints for the caller to remove once the result is safe."""
    if resume and out is None:
        raise SpecError("resume needs out, the folder of the run to carry on.")
    chosen, monitor = network.settings.changed(settings), Monitor(progress)
    problem, seeds = prepare(network._wiring, chosen, *data), np.array([chosen.seed])
    small = leaves_lanes_empty(mode_of(chosen, problem), problem.circuit.n_numbers)
    trainer, store = cpu_trainer(problem, chosen, bool(chosen.prune) and small, cores()), None
    if out is not None:
        store = Store(Path(out, "checkpoint"), "run", identity([(chosen, problem)], seeds), resume)
        trainer = Checkpointed(trainer, store)
    with monitor.catching_ctrl_c():
        runner = Runner(problem, trainer, monitor, history=True)
        outcome, stretches = train_all(runner, [(Recipe(chosen, problem), seeds)])
    result = Result._of(network, chosen, problem, outcome, stretches, Excerpt.of(*data))
    if monitor.stopping:
        raise Interrupted(replace(result, _interrupted=True))
    return result, store
