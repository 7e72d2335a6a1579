"""The commands that read a spec or model and print or write one thing."""

import json
import shutil
import sys
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Annotated

from typer import Argument, Option

from netgraph.cli.options import Force, Json, ModelPath, SpecPath, TablePath
from netgraph.cli.terminal import progress_shown, say, say_json
from netgraph.errors import FileError, counted
from netgraph.graph import queries
from netgraph.network import import_network, load
from netgraph.spec.models import json_schema

_HELD_BYTES = 2**23


def check(spec: SpecPath, as_json: Json = False) -> None:
    """Validate a spec or model, and print its size."""
    network = load(spec)
    sizes = {
        "n_inputs": len(network.inputs),
        "n_units": len(queries.units(network.graph)),
        "n_outputs": len(network.outputs),
        "n_weights": network.n_weights,
        "n_parameters": network.n_parameters,
    }
    trained = queries.first_unset(network.graph) is None
    if as_json:
        say_json(sizes | {"trained": trained})
    else:
        counts = ", ".join(counted(count, name[2:-1]) for name, count in sizes.items())
        say(f"{spec} is valid: {counts}; {'trained' if trained else 'not trained yet'}.")


def predict(
    model: ModelPath,
    table: TablePath,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
) -> None:
    """Print a model's predictions for a table, as CSV."""
    from netgraph.tables.writing import csv_text

    runs = load(model)._prediction.named_runs(table, probabilities)
    # The rows wait here, so that a fault far into the table leaves no half of an answer.
    with SpooledTemporaryFile(_HELD_BYTES) as waiting:
        with progress_shown():
            for number, columns in enumerate(runs):
                waiting.write(csv_text(columns, header=not number).encode())
        waiting.seek(0)
        shutil.copyfileobj(waiting, sys.stdout.buffer)
    sys.stdout.flush()


def _output(formats: str) -> object:
    return Option("--out", "-o", metavar="FILE", help=f"The file to write: {formats}.")


def _verb(path: Path) -> str:
    return "Replaced" if path.exists() else "Wrote"


def draw(
    spec: SpecPath,
    out: Annotated[Path, _output(".svg, .png, .pdf or .dot")],
    removed: Annotated[bool, Option("--removed", help="Show removed edges faintly.")] = False,
    before: Annotated[
        Path | None, Option(metavar="SPEC", help="Draw this network beside it, on the left.")
    ] = None,
) -> None:
    """Draw a network."""
    verb = _verb(out)
    load(spec).draw(out, removed=removed, before=load(before) if before else None)
    say(f"{verb} {out}")


def export(model: ModelPath, out: Annotated[Path, _output(".c, .py, .onnx, .tex or .txt")]) -> None:
    """Write a model as C, Python, ONNX or a formula."""
    verb = _verb(out)
    load(model).export(out)
    say(f"{verb} {out}")


def import_(
    file: Annotated[Path, Argument(metavar="FILE", help="A FANN .net or neat-python JSON file.")],
    out: Annotated[Path, _output("a JSON spec")],
    force: Force = False,
) -> None:
    """Turn a FANN or neat-python network into a spec."""
    if out.exists() and not force:
        raise FileError(f"{out} exists. Choose another name, or add --force to replace it.")
    network = import_network(file)
    network.save(out)
    say(f"Wrote {out}, with {counted(network.n_weights, 'weight')}.")


def schema() -> None:
    """Print the JSON Schema of specs, for editors."""
    print(json.dumps(json_schema(), indent=2), flush=True)
