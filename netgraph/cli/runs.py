"""The commands that train a spec: `train` and `sweep`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from netgraph.cli import options
from netgraph.cli.folders import MODEL_FILES, discard, output_folder
from netgraph.cli.options import Data, Force, Json, Out, Resume, Seed, Set, SpecPath
from netgraph.cli.results import finish, say_formula, write_model
from netgraph.cli.terminal import command_line, progress_shown, say, say_files, say_json, say_table
from netgraph.errors import counted
from netgraph.files import write_whole
from netgraph.spec.grid import split_leaves

if TYPE_CHECKING:
    from netgraph.result import Result
    from netgraph.study import Study


def train(
    spec: SpecPath,
    data: Data = None,
    seed: Seed = None,
    changes: Set = None,
    resume: Resume = False,
    out: Out = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train a spec, and write its model, picture and report."""
    leaves = options.set_leaves(changes, seed)
    network = options.varied_network(spec, data, leaves)
    from netgraph import result as training
    from netgraph.reports import result_report
    from netgraph.training.monitor import Interrupted

    claim = output_folder(
        out, spec, force, (*MODEL_FILES, "checkpoint"), "checkpoint" if resume else None
    )
    with claim as folder, progress_shown() as show:
        interrupted = False
        if force and not resume:
            discard(folder, "checkpoint")
        try:
            rows = training.training_data(network, None, None)
            result, _ = training.run(network, rows, {}, folder, resume, show)
        except Interrupted as stop:
            result, interrupted = stop.result, True
        names = [*write_model(result.network, folder), "report.html"]
        repeat = _repeat("train", spec, data, leaves, {"seed": result.settings.seed})
        result_report(result, folder / "report.html", repeat)
        if not interrupted:
            discard(folder, "checkpoint")
    if as_json:
        say_json(_facts(result) | {"out": str(folder)})
    else:
        say(_reached(result))
        if not result.trouble:
            say_formula(result.network, result._data.x, result._data.n_rows)
        say_files(folder, names)
    finish(interrupted, result.trouble, folder)


def sweep(
    spec: SpecPath,
    seeds: Annotated[int, Option(metavar="N", help="Runs for each setting.")] = 32,
    grid: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="An axis, as in optimizer.rate=0.1,0.3 or h.units=3,4."),
    ] = None,
    data: Data = None,
    seed: Annotated[int | None, Option(metavar="N", help="The first seed.")] = None,
    changes: Set = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Threads. By default all cores.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    device: Annotated[str, Option(metavar="NAME", help="cpu, or cuda for an NVIDIA GPU.")] = "cpu",
    resume: Resume = False,
    out: Out = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train many seeds for each setting of a grid, and compare them."""
    leaves, axes = options.set_leaves(changes, seed), options.grid_axes(grid)
    network = options.varied_network(spec, data, leaves)
    from netgraph import sweeping
    from netgraph.reports import study_report
    from netgraph.tables.writing import csv_text
    from netgraph.training.monitor import Interrupted

    own = (*MODEL_FILES, "runs.csv", "summary.svg", "blocks")
    claim = output_folder(out, spec, force, own, "blocks" if resume else None)
    with claim as folder, progress_shown() as show:
        fixed, interrupted = split_leaves(leaves)[0], False
        planned = sweeping.plan(network, None, None, seeds, axes, fixed)
        place = sweeping.Place(jobs, cluster, device)
        place.check(planned)
        if force and not resume:
            discard(folder, "blocks")
        try:
            study = sweeping.run(planned, place, folder, resume, show)
        except Interrupted as stop:
            if stop.result is None:
                raise
            study, interrupted = stop.result, True
        best = study.result(study.best_row)
        write_whole(folder / "runs.csv", csv_text(study.table.to_dict(as_series=False)))
        on = ["--device", device] * (device != "cpu")
        best_leaves = study.leaves(study.best_row)
        repeat = _repeat("sweep", spec, data, leaves, best_leaves, *on, "--seeds", 1)
        names = ["runs.csv", *write_model(best.network, folder), "summary.svg", "report.html"]
        study.plot(folder / "summary.svg")
        scope = ["--seeds", seeds, *(word for axis in grid or () for word in ("--grid", axis))]
        whole = _repeat("sweep", spec, data, leaves, {"seed": network.settings.seed}, *on, *scope)
        study_report(study, folder / "report.html", whole, repeat)
    if as_json:
        counts = {"runs": len(study), "best": study.leaves(study.best_row), "repeat": repeat}
        say_json(_facts(best) | counts | {"summary": study.summary.to_dicts(), "out": str(folder)})
    else:
        _say_summary(study, list(planned.points[0].leaves))
        say(f"\nBest run: {_reached(best)}\nRepeat it: {repeat}")
        say_files(folder, names)
    finish(interrupted, best.trouble and f"The best run failed. {best.trouble}", folder)


def _repeat(
    command: str,
    spec: Path,
    data: Path | None,
    leaves: dict[str, Any],
    run: dict[str, Any],
    *more: object,
) -> str:
    from netgraph.study import leaf_text

    point = dict(run)
    table = ["--data", data] if data else []
    words = [command, spec, *table, *more, "--seed", point.pop("seed")]
    # A grid's values stay with --grid, since one may undo a --set, as zeroing=null does.
    for option, pairs in (("--set", leaves), ("--grid", point)):
        for key in (key for key in pairs if key != "seed"):
            words += [option, f"{key}={leaf_text(pairs[key])}"]
    return command_line(*words)


def _facts(result: "Result") -> dict[str, Any]:
    keys = ("converged", "diverged", "epochs", "loss", "mse", "max_error", "validation_loss")
    return {key: getattr(result, key) for key in keys} | {
        "n_weights": result.network.n_weights,
        "n_parameters": result.network.n_parameters,
        "n_weights_before": result.start.n_weights,
    }


def _reached(result: "Result") -> str:
    verdict = {True: "Met the error target in", False: "Stopped after", None: "Trained for"}
    held = (
        "" if result.validation_loss is None else f", validation loss {result.validation_loss:.4g}"
    )
    return (
        f"{verdict[result.converged]} {counted(result.epochs, 'epoch')}: loss {result.loss:.4g}, "
        f"mse {result.mse:.4g}, max error {result.max_error:.4g}{held}.\n"
        f"Weights: {result.start.n_weights:,} before, {result.network.n_weights:,} after "
        f"({counted(result.network.n_parameters, 'parameter')} with biases)."
    )


def _say_summary(study: "Study", keys: list[str]) -> None:
    from netgraph.reports import summary_rows

    say_table(summary_rows(study.summary.to_dicts(), keys), left=len(keys))
    say("\nMedians and quartiles. Factor: the first setting's epochs x weights over this one's.")
    if missed := len(study) - study.summary["counted"].sum():
        say(
            f"These figures leave out {counted(int(missed), 'run')} that did not converge "
            f"({study.summary['diverged'].sum()} diverged). runs.csv has them all."
        )
