"""A network and its training data, encoded and checked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.activations import ACTIVATIONS
from netgraph.engine.circuit import Circuit
from netgraph.engine.encoding import encode_table, input_recipes, target_recipes
from netgraph.engine.wiring import Wiring
from netgraph.errors import DataError, SpecError, shown
from netgraph.graph.queries import input_columns, output_columns
from netgraph.spec.columns import Input, Output
from netgraph.spec.settings import Train
from netgraph.training.chance import uniform
from netgraph.training.standardize import standardized


@dataclass(frozen=True, eq=False)
class Problem:
    """All that runs need, whatever their rates and seeds. It holds no graph, so it ships light."""

    circuit: Circuit
    numbers: NDArray[np.float64]
    """The given numbers; NaN for those that each run draws."""
    roles: NDArray[np.uint8]
    inputs: list[Input]
    outputs: list[Output]
    table: NDArray[Any]
    n_rows: int
    n_train: int
    """The rows after these are held out for validation."""


def problem_key(settings: Train) -> tuple[Any, ...]:
    """The settings that `prepare` reads."""
    return settings.standardize, settings.loss, settings.validation and settings.validation.share


def prepare(wiring: Wiring, settings: Train, x: NDArray[Any], y: NDArray[Any]) -> Problem:
    """Encode raw inputs and targets for a network."""
    graph = wiring.graph
    inputs, outputs = input_columns(graph), output_columns(graph)
    circuit = _with_loss(wiring.circuit, outputs, settings.loss)
    if settings.standardize:
        inputs, outputs = standardized(wiring, inputs, outputs, x, y)
    _check_targets(circuit, outputs, y)
    parts = [(x, input_recipes(inputs, wiring.inputs)), (y, target_recipes(outputs))]
    table, rows = encode_table(parts, graph.graph["dtype"])
    n_rows = n_train = len(x)
    _check_finite(rows, wiring.inputs, inputs, outputs)
    if settings.validation:
        n_train -= round(n_rows * settings.validation.share)
        if not 0 < n_train < n_rows:
            raise DataError(
                f"train.validation.share: {settings.validation.share} of {n_rows} rows leaves no "
                "rows on one side. Change the share, or turn validation off."
            )
        # The same rows for every seed, so that runs can be compared. The rest keep their order.
        rank = uniform(np.zeros(1, np.uint64), n_rows)[0].argsort().argsort()
        rows[:] = rows[np.argsort(rank >= n_train, kind="stable")]
    return Problem(circuit, wiring.numbers, wiring.roles, inputs, outputs, table, n_rows, n_train)


def _with_loss(circuit: Circuit, outputs: list[Output], loss: str | None) -> Circuit:
    if loss is None:
        return circuit
    for head, output in zip(circuit.heads, outputs, strict=True):
        activation = circuit.cells[head.units[0]].activation
        if loss == "cross_entropy" and not head.classes and activation != "sigmoid":
            raise SpecError(
                f'train.loss: "cross_entropy" needs classes or a sigmoid unit, but the output '
                f'{shown(output.name)} is {activation}. Give it "classes", or use "squared".'
            )
    heads = [head._replace(entropy=loss == "cross_entropy") for head in circuit.heads]
    return circuit if heads == circuit.heads else replace(circuit, heads=heads)


def _check_targets(circuit: Circuit, outputs: list[Output], y: NDArray[Any]) -> None:
    for head, output, values in zip(circuit.heads, outputs, y.T, strict=True):
        name = circuit.cells[head.units[0]].activation
        if name == "linear":
            continue
        center, scale = output.center or 0, output.scale or 1
        low, high = (center + scale * end for end in ACTIVATIONS[name][2:])
        least, most = values.min(), values.max()
        if least < low - 1e-6 * scale or most > high + 1e-6 * scale:
            raise DataError(
                f"The target {shown(output.name)} runs from {least:g} to {most:g}, but its {name} "
                f'unit gives only {low:g} to {high:g}. Give that unit "activation": "linear", '
                'or the output a "center" and "scale" that bring it into range.'
            )


def _check_finite(
    rows: NDArray[Any], nodes: list[str], inputs: list[Input], outputs: list[Output]
) -> None:
    """Raw values are finite by now, but may be too large to scale, or for float32."""
    columns: list[Input | Output] = [*inputs, *outputs]
    names = [column.name for column in columns if not np.isfinite(column.scale or 1)]
    if not names and not np.isfinite([rows.min(), rows.max()]).all():
        column = np.isfinite(rows).all(axis=0).argmin()
        names = [[*nodes, *(output.name for output in outputs)][column]]
    if names:
        raise DataError(
            f"The column {shown(names[0])} holds numbers too large to train on in {rows.dtype}. "
            "Check it for a mistake, or rescale it."
        )
