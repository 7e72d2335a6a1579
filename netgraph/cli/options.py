"""The options that commands share, and what their text means."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from netgraph.errors import SpecError, shown
from netgraph.network import Network, load
from netgraph.spec.grid import split_leaves
from netgraph.spec.text import parse_json

SpecPath = Annotated[Path, Argument(metavar="SPEC", help="A JSON spec, or a saved model.")]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A trained model.")]
TablePath = Annotated[
    Path, Argument(metavar="TABLE", help="A CSV, TSV, xlsx, Parquet or FANN .train file.")
]
Data = Annotated[Path | None, Option(metavar="TABLE", help="Train on this, not the spec's table.")]
Seed = Annotated[int | None, Option(metavar="N", help="Use this seed, not the spec's.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one setting, as in stop.epochs=50."),
]
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="DIR", help="Where to write. By default a new folder in runs/."),
]
Resume = Annotated[bool, Option("--resume", help="Carry on the interrupted work in --out.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier result.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def _pairs(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        key, _, value = (part.strip() for part in text.partition("="))
        if not key or not value:
            raise SpecError(f"{option}: found {shown(text)}, expected KEY=VALUE, as in {example}.")
        if key in pairs:
            raise SpecError(f"{option}: {shown(key)} is given twice. Give it once.")
        pairs[key] = value
    return pairs


def _value(text: str) -> Any:
    """JSON, or else a number as people type it (`.5`), or else a bare word such as `full`."""
    try:
        return parse_json(text)
    except SpecError:
        try:
            return float(text)
        except ValueError:
            return text


def set_leaves(texts: list[str] | None, seed: int | None) -> dict[str, Any]:
    leaves = {key: _value(text) for key, text in _pairs(texts, "--set", "stop.epochs=50").items()}
    return leaves if seed is None else leaves | {"seed": seed}


def grid_axes(texts: list[str] | None) -> dict[str, list[Any]]:
    axes = {}
    for key, text in _pairs(texts, "--grid", "optimizer.rate=0.1,0.3").items():
        values = _value(f"[{text}]")  # Objects and lists hold commas of their own.
        axes[key] = (
            values if isinstance(values, list) else [_value(v.strip()) for v in text.split(",")]
        )
    return axes


def varied_network(spec: Path, data: Path | None, leaves: dict[str, Any]) -> Network:
    """The spec with `--data`, `--seed` and `--set` applied."""
    train, topology = split_leaves(leaves)
    network = load(spec)._reshaped(topology)
    about = {"train": network.settings.changed(train).given()} if train else {}
    return network._amended(**about, **({"data": str(data.resolve())} if data else {}))
