"""Scaling columns from the training data, wherever that leaves the network's meaning alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import FREE, FROZEN, Factors
from netgraph.engine.wiring import Wiring
from netgraph.spec.columns import Input, Output


def standardized(
    wiring: Wiring, inputs: list[Input], outputs: list[Output], x: NDArray[Any], y: NDArray[Any]
) -> tuple[list[Input], list[Output]]:
    """The columns, with `center` and `scale` filled in where they are free to choose."""
    pinned, anchored = _input_limits(wiring)
    node_of = {name: node for node, name in enumerate(wiring.inputs)}
    inputs, outputs = inputs.copy(), outputs.copy()
    x_moments, y_moments = moments(x, [column.fill for column in inputs]), moments(y)
    for i, column in enumerate(inputs):
        node = node_of.get(column.name)
        if node is not None and node not in pinned and column.center is column.scale is None:
            inputs[i] = column.model_copy(update=_encoding(x_moments[i], node not in anchored))
    for i, (output, head) in enumerate(zip(outputs, wiring.circuit.heads, strict=True)):
        unit = head.units[0]
        if output.center is output.scale is None and not head.classes and _scalable(wiring, unit):
            centred = wiring.roles[wiring.circuit.starts[unit]] == FREE
            outputs[i] = output.model_copy(update=_encoding(y_moments[i], centred))
    return inputs, outputs


def moments(values: NDArray[Any], fills: list[float | None] | None = None) -> NDArray[np.float64]:
    """Each column's mean and standard deviation in float64, without a copy of the whole table."""
    fill = np.array(fills or [None] * values.shape[1], np.float64)
    with np.errstate(all="ignore"):  # A column that is not used may hold anything.
        found = _moments(values, fill)
        # The squares of very small and very large numbers are out of range.
        for i in np.flatnonzero(~((found[:, 1] > 1e-100) & (found[:, 1] < 1e100))).tolist():
            if unit := float(np.nanmax(np.abs(values[:, i]), initial=0)):
                found[i] = _moments(values[:, [i]] / unit, fill[[i]] / unit)[0] * unit
    return found


def _moments(values: NDArray[Any], fill: NDArray[np.float64]) -> NDArray[np.float64]:
    gaps = not np.isnan(fill).all()
    sums, squares = np.zeros((2, values.shape[1]))
    step = max(2**16 // values.shape[1], 1)
    origin = np.where(np.isnan(values[0]), fill, values[0])
    for begin in range(0, len(values), step):
        part = values[begin : begin + step] - origin
        part = np.where(np.isnan(part), fill - origin, part) if gaps else part
        sums += np.einsum("ij->j", part)
        squares += np.einsum("ij,ij->j", part, part)
    shift = sums / len(values)
    spread = np.sqrt(np.maximum(squares / len(values) - shift**2, 0))
    return np.column_stack([origin + shift, spread])


def _encoding(column_moments: NDArray[np.float64], centred: bool) -> dict[str, float]:
    mean, spread = column_moments
    scale = spread if centred else np.hypot(mean, spread)
    return {"center": float(mean) if centred else 0.0, "scale": float(scale) or 1.0}


def _input_limits(wiring: Wiring) -> tuple[set[int], set[int]]:
    """The nodes that a given weight ties to their raw units, and those that must not shift."""
    circuit = wiring.circuit
    given = (~np.isnan(wiring.numbers)).tolist()
    trained = (wiring.roles >= FREE).tolist()
    outputs = {unit for head in circuit.heads for unit in head.units}
    pinned: set[int] = set()
    anchored: set[int] = set()
    for unit in reversed(range(len(circuit.cells))):
        cell, first = circuit.cells[unit], int(circuit.starts[unit])
        free: set[Factors] = {f for k, f in enumerate(cell.terms, first) if trained[k]}
        # The 1 that `"combine": "product"` writes says nothing about the factors' units, unless
        # a given weight reads the product in turn.
        bare = not free and len(cell.terms) == 2 and wiring.numbers[first + 1] == 1
        bare = bare and len(cell.terms[1]) > 1 and unit not in outputs
        bare = bare and circuit.n_inputs + unit not in pinned
        for k, factors in enumerate(cell.terms, first):
            if given[k] and not bare:
                pinned.update(factors)
            if len(factors) > 1 or () not in free:
                # Shifting a factor adds a multiple of the term without it, which must be there.
                for i, node in enumerate(factors):
                    if factors[:i] + factors[i + 1 :] not in free:
                        anchored.add(node)
    return pinned, anchored


def _scalable(wiring: Wiring, unit: int) -> bool:
    """Whether an output is linear, and nothing given says what its units are."""
    circuit = wiring.circuit
    cell, first = circuit.cells[unit], circuit.starts[unit]
    if cell.activation != "linear" or (wiring.roles[first] == FROZEN and wiring.numbers[first]):
        return False
    for k, factors in enumerate(cell.terms[1:], first + 1):
        if np.isnan(wiring.numbers[k]):
            continue
        # A frozen weight ties nothing if an untrained linear unit under it can take up any scale.
        below = [node - circuit.n_inputs for node in factors if node >= circuit.n_inputs]
        if wiring.roles[k] != FROZEN or not any(_elastic(wiring, u) for u in below):
            return False
    return True


def _elastic(wiring: Wiring, unit: int) -> bool:
    """Whether the unit is linear, and it or a linear unit that it reads is still to be drawn."""
    circuit = wiring.circuit
    below = {node - circuit.n_inputs for factors in circuit.cells[unit].terms for node in factors}
    linear = [u for u in (unit, *below) if u >= 0 and circuit.cells[u].activation == "linear"]
    weights = (wiring.numbers[circuit.starts[u] + 1 : circuit.starts[u + 1]] for u in linear)
    return unit in linear and any(np.isnan(own).all() for own in weights)
