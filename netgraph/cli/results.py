"""How the commands that make a model end: its files, its formula and the exit status."""

from pathlib import Path
from typing import Any

from typer import Exit

from netgraph.cli.terminal import say
from netgraph.network import Network

_SHORT_FORMULA = 40
"""The most weights of a formula that is printed."""


def write_model(network: Network, folder: Path) -> list[str]:
    network.save(folder / "model.json")
    network.draw(folder / "graph.svg")
    return ["model.json", "graph.svg"]


def say_formula(network: Network, rows: Any, n_rows: int = 0) -> None:
    from netgraph.exchange.printed import printed

    if network.n_weights <= _SHORT_FORMULA:
        say("\n" + printed(network.graph, rows, n_rows=n_rows).text())


def finish(interrupted: bool, trouble: str | None, resumable: Path | None = None) -> None:
    if interrupted:
        advice = f" To go on, add --resume --out {resumable}." if resumable else ""
        say(f"Interrupted. The model is the best so far.{advice}", error=True)
        raise Exit(130)
    if trouble:
        say(trouble, error=True)
        raise Exit(1)
