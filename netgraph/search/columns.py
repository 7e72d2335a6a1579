"""From a described table to a sample, and from a model back to a spec in the table's terms."""

from typing import Any

import numpy as np

from netgraph.engine.wiring import shortest
from netgraph.errors import DataError, shown
from netgraph.search.sample import Sample, encoded_nodes
from netgraph.search.surgeon import Model
from netgraph.spec.columns import Input, Output, label_text
from netgraph.tables.describe import Described
from netgraph.training.standardize import moments

_FAR = 100
"""A column this many spreads from 0 stays centred: its raw products would drown in float32."""


class Columns:
    """How a table's columns are encoded for the search."""

    def __init__(self, table: Described) -> None:
        self.table, self.inputs = table, []
        groups: list[int] = []
        statistics = moments(table.X, [column.fill for column in table.inputs])
        for index, (column, (center, scale)) in enumerate(
            zip(table.inputs, statistics, strict=True)
        ):
            indicator = bool(column.levels)
            if not indicator and column.name not in table.left_out:
                values = table.X[:, index]
                low, high = np.nanmin(values), np.nanmax(values)
                if indicator := not ((values > low) & (values < high)).any():
                    center, scale = low, high - low
                column = column.model_copy(update=_encoding(column.name, center, scale))
            self.inputs.append(column)
            groups += [index if indicator else -1] * len(column.nodes)
        self.output = Output(name=table.target)
        if not table.classes:
            encoding = _encoding(table.target, *moments(table.y[:, None])[0])
            self.output = self.output.model_copy(update=encoding)
        nodes = [(column, node) for column in self.inputs for node in column.nodes]
        usable = [i for i, (column, _) in enumerate(nodes) if column.name not in table.left_out]
        self._names = [nodes[i][1] for i in usable]
        offsets = np.array([*(_offset(nodes[i][0]) for i in usable), _offset(self.output)])
        target = (table.y - (self.output.center or 0)) / (self.output.scale or 1)
        self.sample = Sample(
            nodes=encoded_nodes(table.X, self.inputs, self._names),
            target=target.astype(np.float32),
            n_classes=len(table.classes or ()),
            n_train=len(target),
            groups=np.array(groups, np.int64)[usable],
            offsets=offsets,
        )

    def document(self, model: Model) -> dict[str, Any]:
        """The model as a spec. Every input column keeps its place, used or not."""
        design, classes, target = model.design, self.table.classes, self.table.target
        circuit, numbers = design.circuit, shortest(model.numbers.astype(np.float32)).tolist()
        taken = {target, *(name for column in self.inputs for name in [column.name, *column.nodes])}
        names = [self._names[node] for node in design.columns]
        owners = set(circuit.owners[model.live].tolist())
        owners |= {n - circuit.n_inputs for k in model.live for n in circuit.terms[k]}
        hidden = [unit for unit in range(design.n_hidden) if unit in owners]
        names += [""] * design.n_hidden
        for number, unit in enumerate(hidden, 1):
            names[circuit.n_inputs + unit] = _unused(f"h{number}", taken)
        if classes and len(classes) > 2:
            names += [_unused(f"{target}={label_text(label)}", taken) for label in classes]
        else:
            names.append(target)
        units = {
            unit: {"name": name, "activation": cell.activation, "bias": False, "terms": []}
            for unit, (cell, name) in enumerate(
                zip(circuit.cells, names[circuit.n_inputs :], strict=True)
            )
            if name
        }
        for index in model.live.tolist():
            unit_object: Any = units[circuit.owners[index]]
            if factors := circuit.terms[index]:
                term = {"of": [names[node] for node in factors], "weight": numbers[index]}
                unit_object["terms"].append(term)
            else:
                unit_object["bias"] = numbers[index]
        outputs = list(units.values())[len(hidden) :]
        layers = {"hidden": list(units.values())[: len(hidden)], "output": outputs}
        output: Any = self.output if design.centred else _uncentred(self.output)
        if classes:
            output = {"name": target, "classes": classes, "units": [u["name"] for u in outputs]}
        return {
            "inputs": self.inputs if design.centred else list(map(_uncentred, self.inputs)),
            "outputs": [output],
            "layers": [
                {"name": _unused(n, taken), "units": own} for n, own in layers.items() if own
            ],
        }


def _encoding(name: str, center: float, scale: float) -> dict[str, float]:
    if not np.isfinite([center, scale]).all():
        raise DataError(f"The column {shown(name)} holds numbers too large to scale. Rescale it.")
    return {"center": float(center), "scale": float(scale) or 1.0}


def _offset(column: Input | Output) -> float:
    offset = (column.center or 0) / (column.scale or 1)
    return offset if abs(offset) < _FAR else 0.0


def _uncentred(column: Input | Output) -> Input | Output:
    return column.model_copy(update={"center": 0.0}) if _offset(column) else column


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name
