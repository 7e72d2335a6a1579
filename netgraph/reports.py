"""What goes into the report of a run, a sweep or a fit. `views.report` draws it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.errors import DataError, counted, listed, shown
from netgraph.exchange.printed import printed
from netgraph.files import StrPath, suffix_of, write_whole
from netgraph.network import Network
from netgraph.result import Excerpt, Result
from netgraph.study import Study, leaf_text
from netgraph.views.drawing.text import TIMES, number, one_line
from netgraph.views.report import learning, scores, spreads
from netgraph.views.report.page import Page, Section, Table, page_html, pictures, sheet_svg

_MOST_CELLS, _MOST_PRODUCTS = 10**7, 10**10
"""The rows that are predicted x the columns, and those rows x the weights."""
_MOST_OUTPUTS, _MOST_SETTINGS, _MOST_COLUMNS, _MOST_CHARACTERS = 9, 24, 200, 20_000
_LONGEST_FORMULA = 200
_VERDICTS = {True: "Met its error target", False: "Did not meet its error target", None: "Trained"}


def result_report(result: Result, path: StrPath, command: str | None = None) -> Path:
    """Write the report of one run. `command` is the command line that made it, if any."""
    codes = {"Command": command, "Settings": _json(result.settings.model_dump())}
    sections = [*_model(result.network, result._data), _learning(result), _repeating(codes)]
    title = _name(result.network, "Training run")
    trouble = "Interrupted. The model is the best so far." if result._interrupted else None
    trouble = trouble or result.trouble
    return _write(path, Page(title, _lead(result), trouble, _facts(result), sections))


def study_report(
    study: Study, path: StrPath, command: str | None = None, best_command: str | None = None
) -> Path:
    """Write the report of a sweep: its settings compared, and then its best run."""
    best, (groups, rows, note) = study.result(study.best_row), _compared(study)
    keys = list(study._points[0].leaves)
    table = Table("Medians and quartiles", summary_rows(rows, keys), note, headings=len(keys))
    leaves = _spelt(study.leaves(study.best_row))
    met, diverged = (np.count_nonzero(study._summary[key]) for key in ("met", "diverged"))
    facts = {"runs": f"{len(study):,}", "settings": f"{len(study.summary):,}"}
    if any(point.setting.train.stop.targets for point in study._points):
        facts["converged"] = f"{met:,}"
    facts |= {"diverged": f"{diverged:,}"} if diverged else {}
    facts |= {f"best run's {key}": _facts(best)[key] for key in ("weights", "epochs", "loss")}
    codes = {
        "Command for the sweep": command,
        "Command for the best run": best_command,
        "Grid and seeds": _json({"grid": _grid(study), "seeds": _seeds(study._seeds)}),
        "Settings of the best run": _json(best.settings.model_dump()),
    }
    sections = [
        Section("Settings compared", tables=[table]),
        Section("Distributions", _key(study), charts=spreads.sweep_charts(groups)),
        *(s._replace(title=f"{s.title} of the best run") for s in _model(best.network, best._data)),
        _repeating(codes),
    ]
    why = "the smallest that met its target" if best.converged else "the one of lowest loss"
    lead = f"A sweep of {counted(len(study), 'run')}. The best run is {why}: {leaves}."
    if (planned := len(study._harvest.done)) > len(study):
        lead += f" The sweep was stopped short of its {planned:,} runs."
    trouble = best.trouble and f"The best run failed. {best.trouble}"
    return _write(path, Page(_name(best.network, "Sweep"), lead, trouble, facts, sections))


def study_plot(study: Study, path: StrPath) -> Path:
    """Write a sweep's distributions as a picture."""
    suffix_of(path, ".svg")
    groups, _, note = _compared(study)
    title = f"{_name(study._points[0].network, 'Sweep')}: {counted(len(study), 'run')}"
    charts = spreads.sweep_charts(groups)
    return write_whole(path, sheet_svg(title, charts, f"{_key(study)} {note}"))


def fit_report(fit: Any, path: StrPath, command: str | None = None) -> Path:
    """Write the report of a search for the smallest network."""
    network, metric = fit.network, fit.metric.replace("R2", "R²")
    points = fit.curve.select("n_parameters", "score", "chosen").rows()
    curve = scores.size_against_score(points, fit.baselines, metric, fit.score_note)
    rivals = {"chosen network": (fit.score, network.n_parameters)}
    rivals |= {f"{name} baseline": each for name, each in fit.baselines.items()}
    rows = [[name, number(score, 4), f"{size:,}"] for name, (score, size) in rivals.items()]
    compared = Table("Against the baselines", [["model", metric, "parameters"], *rows])
    fates = [*((name, "kept") for name in fit.kept), *fit.dropped.items()]
    columns = Table(
        f"{len(fit.kept):,} of {counted(len(fates), 'column')} kept",
        [["column", "outcome"], *([one_line(c), fate] for c, fate in fates[:_MOST_COLUMNS])],
        _only(_MOST_COLUMNS, len(fates), "columns"),
    )
    facts = {
        metric: number(fit.score, 4),
        "parameters": f"{network.n_parameters:,}",
        "weights": f"{network.n_weights:,}",
        "columns used": f"{len(fit.kept):,} of {len(fates):,}",
        "rows": f"{len(fit.x):,}",
    }
    sections = [
        *_model(network, Excerpt.of(fit.x, fit.y)),
        Section("Choice of size", tables=[compared], charts=[curve]),
        Section("Columns", tables=[columns]),
        _repeating({"Command": command, "Settings": _json(fit.settings)}),
    ]
    title = f"A network for {one_line(network.outputs[0].name)}"
    cut = f"The search was cut short, without these families: {listed(fit.unfinished)}."
    return _write(
        path, Page(title, fit.score_note, cut if fit.unfinished else None, facts, sections)
    )


def summary_rows(summary: Iterable[Mapping[str, Any]], keys: Sequence[str]) -> list[list[str]]:
    """Rows of `Study.summary` as text, under a header. `keys` are the grid's."""

    def spread(row: Mapping[str, Any], name: str, form: str) -> str:
        if row[name] is None:
            return "-"
        return f"{row[name]:{form}} ({row[name + '_q1']:{form}}-{row[name + '_q3']:{form}})"

    lines = [[*keys, "runs", "converged", "epochs", "weights", "loss", "factor"]]
    for row in summary:
        share, factor = row["converged"], row["performance_factor"]
        lines.append(
            [
                *(str(row[key]) for key in keys),
                f"{row['runs']:,}",
                "no target" if share is None else f"{share:.0%}",
                *(spread(row, name, ".0f") for name in ("epochs", "weights")),
                spread(row, "loss", ".3g"),
                "-" if factor is None else f"{factor:.2f}",
            ]
        )
    return lines


def _write(path: StrPath, page: Page) -> Path:
    suffix_of(path, ".html", ".htm")
    return write_whole(path, page_html(page))


def _name(network: Network, otherwise: str) -> str:
    return one_line(network.graph.graph.get("name") or otherwise)


def _only(most: int, total: int, what: str) -> str:
    return f"Only the first {most:,} of the {total:,} {what} are shown." * (total > most)


# One network


def _model(network: Network, data: Excerpt) -> list[Section]:
    hint = "Hover over a line or a node for its numbers. Drag to move; Ctrl and the wheel zoom."
    if network.n_weights <= _LONGEST_FORMULA:
        formula = Section("Formula", formula=printed(network.graph, data.x, n_rows=data.n_rows))
    else:
        why = f"With more than {_LONGEST_FORMULA} weights, it is too long to show here."
        formula = Section("Formula", f"{why} Export the model to get it.")
    picture = Section("Network", hint, pictures=pictures(network.graph))
    return [picture, formula, _predictions(network, data)]


def _predictions(network: Network, data: Excerpt) -> Section:
    across = data.x.shape[1] + len(network.graph.graph["outputs"])
    most = min(_MOST_CELLS // across, _MOST_PRODUCTS // (network.n_weights + 1))
    x, y, _ = Excerpt.of(data.x, data.y, most)
    rows = f"a random {len(x):,} of " * (len(x) < data.n_rows)
    rows += f"the {counted(data.n_rows, 'row')} of data"
    try:
        columns = network._prediction.columns(network._prediction.of_values(x))
    except DataError:
        return Section("Predictions", "The network overflows on the data, so there are none.")
    charts, tables = [], []
    for (output, own), actual in zip(columns[:_MOST_OUTPUTS], y.T, strict=False):
        if output.classes:
            tables.append(scores.confusion_matrix(output, actual, own))
        else:
            charts.append(scores.predicted_against_actual(output, actual.astype(float), own[:, 0]))
    note = f"On {rows} given for training. New rows may do worse. "
    note += _only(_MOST_OUTPUTS, len(columns), "outputs")
    return Section("Predictions", note, tables=tables, charts=charts)


def _repeating(codes: Mapping[str, str | None]) -> Section:
    return Section("How to repeat it", codes=[(key, code) for key, code in codes.items() if code])


def _json(fields: Mapping[str, Any]) -> str:
    """An object with a key to a line."""
    lines = (f"  {shown(key)}: {shown(value, _MOST_CHARACTERS)}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}"


# One run


def _lead(result: Result) -> str:
    verdict = "Diverged" if result.diverged else _VERDICTS[result.converged]
    targets = ", ".join(f"{k} {v:g}" for k, v in result.settings.stop.targets.items())
    verdict += f" ({targets})" if targets and not result.diverged else ""
    rows = counted(result._problem.n_train, "row")
    if held := result._problem.n_rows - result._problem.n_train:
        rows += f", with {held:,} more held out"
    return f"{result.network.graph.graph.get('description', '')} {verdict} on {rows}."


def _facts(result: Result) -> dict[str, str]:
    before, after = result.start.n_weights, result.network.n_weights
    errors = {"loss": result.loss, "mse": result.mse, "max error": result.max_error}
    if result.validation_loss is not None:
        errors["validation loss"] = result.validation_loss
    return {
        "weights": f"{after:,}" if after == before else f"{after:,} of {before:,}",
        "parameters": f"{result.network.n_parameters:,}",
        "epochs": f"{result.epochs:,}",
    } | {
        name: number(value, 4) if np.isfinite(value) else "overflow"
        for name, value in errors.items()
    }


def _learning(result: Result) -> Section:
    if not result.epochs or not result._stretches:
        why = "A sweep keeps no history." if result.epochs else "No epoch was run."
        return Section("Learning", why)
    run = result.start._wiring, result._problem, result._outcome
    courses = learning.courses(result._stretches, *run, gain=result.settings.gain is not None)
    restarted = result.settings.prune and (result.diverged or result.converged is False)
    note = "No start succeeded, so the model is the best of them." if restarted else ""
    return Section("Learning", note, charts=[learning.learning_curve(result._stretches), *courses])


# A sweep


def _compared(study: Study) -> tuple[list[spreads.Group], list[dict[str, Any]], str]:
    """The settings to show: their runs, their rows of the summary, and what is left out."""
    summary = study.summary
    ends = summary["runs"].cum_sum().to_numpy()
    ranked = summary.with_row_index().sort(
        "counted", "loss", descending=[True, False], nulls_last=True
    )
    best = int(np.searchsorted(ends, study.best_row, "right"))
    picked = sorted(
        list(dict.fromkeys([0, best, *ranked["index"][:_MOST_SETTINGS]]))[:_MOST_SETTINGS]
    )
    rows, groups = summary[picked].to_dicts(), []
    for end, row in zip(ends[picked].tolist(), rows, strict=True):
        runs, leaves = study._summary[end - row["runs"] : end], study._place(end - 1)[0].leaves
        names = _spelt(leaves) or "all runs", ", ".join(map(leaf_text, leaves.values()))
        targeted = row["converged"] is not None
        groups.append(spreads.Group(*names, runs, targeted, row["performance_factor"]))
    note = f"The factor is the first setting's median epochs {TIMES} weights over this one's."
    if missed := int(len(study) - summary["counted"].sum()):
        note += (
            f" It and the medians leave out {counted(missed, 'run')} that did not converge "
            f"({summary['diverged'].sum():,} diverged)."
        )
    if len(picked) < len(summary):
        note += (
            f" Only {len(picked)} of the {len(summary):,} settings are shown: the first, the best "
            "run's, and those that converged most often, with the lowest loss."
        )
    return groups, rows, note


def _key(study: Study) -> str:
    """How to read the charts."""
    keys = ", ".join(study._points[0].leaves)
    return f"Each row is a setting of {keys}. " * bool(keys) + spreads.BOXES


def _spelt(leaves: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={leaf_text(value)}" for key, value in leaves.items())


def _grid(study: Study) -> dict[str, list[Any]]:
    points = [point.leaves for point in study._points]
    return {
        key: list({repr(each[key]): each[key] for each in points}.values()) for key in points[0]
    }


def _seeds(seeds: NDArray[np.int64]) -> str | list[int]:
    if len(seeds) > 1 and (np.diff(seeds) == 1).all():
        return f"{seeds[0]} to {seeds[-1]}"
    return [int(seed) for seed in seeds[:_MOST_CHARACTERS]]
