"""The command that finds a network for a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from netgraph.cli.folders import MODEL_FILES, discard, output_folder
from netgraph.cli.options import Force, Json, Out, TablePath
from netgraph.cli.results import finish, say_formula, write_model
from netgraph.cli.terminal import command_line, progress_shown, say, say_files, say_json, say_table
from netgraph.errors import counted, listed

if TYPE_CHECKING:
    from netgraph.fitting import Fit

_MOST_NAMES = 30


def fit(
    table: TablePath,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    task: Annotated[
        Literal["regression", "classification"] | None,
        Option(help="By default text, and integers with few values, are classes."),
    ] = None,
    max_parameters: Annotated[
        int | None, Option(metavar="N", help="Allow no more weights and biases than this.")
    ] = None,
    seconds: Annotated[float | None, Option(metavar="N", help="Cut the search short.")] = None,
    family: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Try only this kind of network, such as polynomial."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the folds and starting weights.")] = 0,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Threads. By default more for a larger table.")
    ] = None,
    out: Out = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find the smallest network that predicts a column of a table."""
    from netgraph.fitting import FitSettings, fit_described
    from netgraph.reports import fit_report
    from netgraph.tables.describe import describe
    from netgraph.training.monitor import Interrupted, Monitor

    limits = {"max_parameters": max_parameters, "seconds": seconds, "seed": seed}
    settings = FitSettings.parse(limits | {"families": family or None, "jobs": jobs})
    with (
        output_folder(out, table, force, (*MODEL_FILES, "curve")) as folder,
        progress_shown() as show,
    ):
        described, interrupted = describe(table, target, task), False
        try:
            found = fit_described(described, settings, Monitor(show))
        except Interrupted as stop:
            if stop.result is None:
                say("Interrupted before any network was found. Nothing is written.", error=True)
                raise
            found, interrupted = stop.result, True
        words = ["fit", table, "--target", described.target, "--task", found.settings["task"]]
        for key, value in [*limits.items(), *(("family", name) for name in family or ())]:
            words += [] if value is None else [f"--{key.replace('_', '-')}", value]
        names = write_model(found.network, folder)
        fit_report(found, folder / "report.html", command_line(*words))
        discard(folder, "curve")
        for network in found.networks:
            network.save(folder / "curve" / f"{network.n_parameters}.json")
    if as_json:
        say_json(_facts(found, folder))
    else:
        _say_summary(found, overridden=task is not None)
        say_formula(found.network, found.x)
        say_files(folder, [*names, "report.html", "curve/"])
    finish(interrupted, None)


def _facts(found: "Fit", folder: Path) -> dict[str, object]:
    baselines = {name: {"score": s, "n_parameters": n} for name, (s, n) in found.baselines.items()}
    return {
        "n_weights": found.network.n_weights,
        "n_parameters": found.network.n_parameters,
        **found.settings,
        "metric": found.metric,
        "score": found.score,
        "score_note": found.score_note,
        "training_score": found.training_score,
        "baselines": baselines,
        "kept": found.kept,
        "dropped": found.dropped,
        "curve": found.curve.to_dicts(),
        "unfinished": found.unfinished,
        "out": str(folder),
    }


def _say_summary(found: "Fit", overridden: bool) -> None:
    output = found.network.outputs[0]
    task, other = "Regression", "classification"
    if output.classes:
        task, other = f"Classification into {listed(output.classes)}", "regression"
    numeric = all(isinstance(label, int | float) for label in output.classes or [""])
    hint = f" (--task {other} overrides that)" if numeric and not overridden else ""
    say(f"{task}{hint}: {listed([output.name])} from {counted(len(found.x), 'row')}.\n")
    rivals = {"chosen": (found.score, found.network.n_parameters)} | found.baselines
    rows = [[name, f"{size:,}", f"{score:z.3f}"] for name, (score, size) in rivals.items()]
    say_table([["network", "parameters", f"validation {found.metric}"], *rows], left=1)
    say(f"\n{found.score_note}")
    say(f"The saved network is refitted, and scores {found.training_score:z.3f} on all rows.")
    if output.classes:
        commonest = max((found.y == index).mean() for index in range(len(output.classes)))
        say(f"Always answering the commonest class would score {commonest:.3f}.")
    if found.never_predicted:
        say(f"The network predicts {listed(found.never_predicted)} for none of the rows.")
    if found.unfinished:
        say(f"There was no time to try these families: {listed(found.unfinished)}.")
    say(f"\nKept: {listed(found.kept, _MOST_NAMES) or 'no column; none predicts the target'}")
    for reason in dict.fromkeys(found.dropped.values()):
        names = [name for name, why in found.dropped.items() if why == reason]
        more = f" ({len(names):,} in all)" if len(names) > _MOST_NAMES else ""
        say(f"Dropped, {reason}: {listed(names, _MOST_NAMES)}{more}")
