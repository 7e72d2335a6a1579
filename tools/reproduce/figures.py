"""The figures of docs/papers.md."""

from io import BytesIO
from pathlib import Path

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

import netgraph as ng
from netgraph.files import write_whole
from tools.reproduce import gain, zeroing
from tools.reproduce.common import quartiles

# From Okabe and Ito's colour-blind safe set.
BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#8C8C8C"
PAPER = {"marker": "D", "color": "black", "mfc": "white", "ms": 5, "ls": "", "label": "Paper's run"}
STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "netgraph",  # The same figure gives the same file.
}


@mpl.rc_context(STYLE)
def save(figure: Figure, path: Path) -> None:
    content = BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None})
    write_whole(path, content.getvalue())


@mpl.rc_context(STYLE)
def fits(columns: dict[str, tuple[str, dict[str, ng.Network]]]) -> Figure:
    """For each title, a table and two networks: their fits above, and their convergence below."""
    figure = Figure(figsize=(9, 4.8))
    axes = figure.subplots(2, len(columns), sharex="row", sharey="row", squeeze=False)
    line = np.linspace(0, 1, 120)[:, None]
    for (top, bottom), (title, (table, networks)) in zip(axes.T, columns.items(), strict=True):
        top.plot(*gain.points(table), "o", ms=3.5, mfc="none", mew=0.7, color=GREY, label="Data")
        styles = ({"color": BLUE, "ls": "-"}, {"color": VERMILION, "ls": (0, (3, 1.5))})
        for (label, network), style in zip(networks.items(), styles, strict=True):
            result = ng.train(network)
            top.plot(line, result.network.predict(line), label=label.capitalize(), **style)
            errors = _errors(network, result.epochs)
            bottom.loglog(errors["epochs"], errors["mse"], **style)
            bottom.plot(result.epochs, result.mse, "o", ms=4, color=style["color"])
        bottom.axhline(result.settings.stop.mse, color=GREY, lw=0.8, ls=":", label="Error target")
        top.set(title=title.capitalize(), xlabel="x", ylim=(0, 1), xticks=(0, 0.5, 1))
        bottom.set_xlabel("Epoch")
    _decades(axes[1, 0], 1)
    axes[0, 0].set_ylabel("y")
    axes[1, 0].set_ylabel("Mean squared error")
    _legend(figure)
    return figure


def _errors(network: ng.Network, epochs: int) -> pl.DataFrame:
    """The error that the stopping test sees, from one run stopped at many epochs.

    `history` has the loss of each row just before its update, which in sequential mode is lower.
    """
    stops = np.unique(np.geomspace(1, epochs, 96).round().astype(int))
    return ng.sweep(network, seeds=1, grid={"stop.epochs": stops}).table


@mpl.rc_context(STYLE)
def epochs(runs: dict[str, dict[str, pl.DataFrame]]) -> Figure:
    """Every run of every method on the curves, beside the paper's single runs."""
    figure = Figure(figsize=(9, 3.2))
    axes = figure.subplots(1, len(runs), sharex=True, sharey=True)
    for index, (ax, (case, tables)) in enumerate(zip(axes, runs.items(), strict=True)):
        for row, (method, table) in enumerate(tables.items()):
            met = table.filter("converged")["epochs"]
            heights = row + np.linspace(-0.2, 0.2, len(met))
            ax.plot(met, heights, ".", color=BLUE, ms=4, alpha=0.55, mew=0, label="One seed")
            ax.vlines(met.median() or [], row - 0.3, row + 0.3, VERMILION, label="Median", zorder=3)
            if method in gain.PAPER:
                ax.plot(gain.PAPER[method][index], row, zorder=4, **PAPER)
            if missed := len(table) - len(met):
                place = {"transform": ax.get_yaxis_transform(), "va": "center", "size": 8}
                ax.text(0.03, row, f"{missed} failed", color="0.3", **place)
        ax.set(title=case.capitalize(), xscale="log", xlabel="Epochs")
        ax.set_yticks(range(len(tables)), tables)
        ax.grid(axis="x", color="0.92")
    axes[0].invert_yaxis()
    _decades(axes[0], 100)
    _legend(figure)
    return figure


@mpl.rc_context(STYLE)
def thresholds(runs: dict[str, zeroing.Runs]) -> Figure:
    """Tables 1 to 3: weights, epochs and success against the threshold."""
    figure = Figure(figsize=(9, 6))
    axes = figure.subplots(3, len(zeroing.TABLES), sharex=True, sharey="row")
    for (weights, time, success), name in zip(axes.T, zeroing.TABLES, strict=True):
        levels, tables = list(runs[name]), runs[name].values()
        paper = {level: run for level, run in zeroing.EXPERIMENTS[name].paper.items() if run}
        for index, (ax, column) in enumerate(((time, "epochs"), (weights, "weights"))):
            low, median, high = np.array([quartiles(each, column) for each in tables], float).T
            ax.plot(levels, median, ".-", color=BLUE, label="Median of converged runs")
            ax.fill_between(levels, low, high, color=BLUE, alpha=0.18, lw=0, label="Quartiles")
            ax.plot(list(paper), [run[index] for run in paper.values()], **PAPER)
        for column, label, style in (
            ("converged", "Converged", {"color": "0.25"}),
            ("adds", "Converged, and adds once cut", {"color": VERMILION, "ls": "--"}),
        ):
            shares = [100 * table[column].sum() / len(table) for table in tables]
            success.plot(levels, shares, marker=".", label=label, **style)
        weights.set(title=name, ylim=(0, 52))
        time.set_yscale("log")
        success.set(xlabel="Zeroing threshold", ylim=(0, 104))
    for ax, label in zip(axes[:, 0], ("Weights left", "Epochs", "Share of seeds, %"), strict=True):
        ax.set_ylabel(label)
    figure.align_ylabels()
    _legend(figure)
    return figure


def _decades(ax: Axes, first: int) -> None:
    """Start a logarithmic x axis at `first`, and label each power of ten however narrow it is."""
    ax.set_xlim(left=first)
    ax.xaxis.set_major_locator(LogLocator(numticks=10))
    ax.xaxis.set_minor_locator(NullLocator())


def _legend(figure: Figure) -> None:
    """One legend under the figure, with each label once."""
    pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    handles = {label: handle for pair in pairs for handle, label in pair}
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=len(handles))
