"""From a described table to a sample, and from a model back to a graph in the table's terms."""

import math
from typing import Any

import networkx as nx
import numpy as np

from netgraph.engine.wiring import shortest
from netgraph.errors import DataError, shown
from netgraph.graph.build import build_graph
from netgraph.graph.compact import compact
from netgraph.graph.queries import live_units
from netgraph.search.sample import Sample, encoded_nodes
from netgraph.search.surgeon import Model
from netgraph.spec.columns import Input, Output, label_text
from netgraph.spec.models import Spec
from netgraph.spec.names import unused_name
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
        for index, column in enumerate(table.inputs):
            indicator = bool(column.levels)
            if not indicator and column.name not in table.left_out:
                values = np.ascontiguousarray(table.X[:, index])
                low, high = np.nanmin(values), np.nanmax(values)
                center, scale = statistics[index]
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
        self._taken = {table.target, *(name for c in self.inputs for name in [c.name, *c.nodes])}
        self._output_units = [table.target]
        if table.classes and len(table.classes) > 2:
            self._output_units = []
            for label in table.classes:
                self._output_units.append(self._unused(f"{table.target}={label_text(label)}"))
                self._taken.add(self._output_units[-1])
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

    def graph(self, model: Model) -> nx.DiGraph:
        """The model in the table's terms. Every input column keeps its place, used or not."""
        circuit = model.design.circuit
        owners = set(circuit.owners[model.live].tolist())
        owners |= {n - circuit.n_inputs for k in model.live for n in circuit.terms[k]}
        hidden = {unit: self._unused(f"h{unit}") for unit in range(model.design.n_hidden)}
        hidden = {unit: name for unit, name in hidden.items() if unit in owners}
        graph = compact(build_graph(Spec.parse(self._document(model, hidden))))
        if not hidden:
            return graph
        # Only now is it known which units are left, and in what order a formula will give them.
        left = [name for name, _, _ in live_units(graph) if name in hidden.values()]
        order = dict.fromkeys([*left, *hidden.values()])
        numbered = {name: self._unused(f"h{number}") for number, name in enumerate(order, 1)}
        unit_of = {name: unit for unit, name in hidden.items()}
        hidden = {unit_of[name]: new for name, new in numbered.items()}
        return compact(build_graph(Spec.parse(self._document(model, hidden))))

    def _unused(self, name: str) -> str:
        return unused_name(name, self._taken)

    def _document(self, model: Model, hidden: dict[int, str]) -> dict[str, Any]:
        """The model as a spec, with these hidden units under these names."""
        design, classes, target = model.design, self.table.classes, self.table.target
        circuit, numbers = design.circuit, shortest(model.numbers.astype(np.float32)).tolist()
        own = dict(enumerate(self._output_units, design.n_hidden))
        names = dict(enumerate(self._names[node] for node in design.columns))
        units: dict[int, Any] = {}
        for unit, name in (hidden | own).items():
            names[circuit.n_inputs + unit], activation = name, circuit.cells[unit].activation
            units[unit] = {"name": name, "activation": activation, "bias": False, "terms": []}
        for index in model.live.tolist():
            unit_object = units[circuit.owners[index]]
            if factors := circuit.terms[index]:
                term = {"of": [names[node] for node in factors], "weight": numbers[index]}
                unit_object["terms"].append(term)
            else:
                unit_object["bias"] = numbers[index]
        layers = {"hidden": [units[u] for u in hidden], "output": [units[u] for u in own]}
        output: Any = self.output if design.centred else _uncentred(self.output)
        if classes:
            output = {"name": target, "classes": classes, "units": self._output_units}
        return {
            "inputs": self.inputs if design.centred else list(map(_uncentred, self.inputs)),
            "outputs": [output],
            "layers": [
                {"name": self._unused(n), "units": each} for n, each in layers.items() if each
            ],
        }


def _encoding(name: str, center: float, scale: float) -> dict[str, float]:
    if not (math.isfinite(center) and (scale == 0 or 1e-306 < scale < 1e306)):
        size = "small" if scale < 1 else "large"
        raise DataError(f"The column {shown(name)} holds numbers too {size} to scale. Rescale it.")
    return {"center": float(center), "scale": float(scale) or 1.0}


def _offset(column: Input | Output) -> float:
    offset = (column.center or 0) / (column.scale or 1)
    return offset if abs(offset) < _FAR else 0.0


def _uncentred(column: Input | Output) -> Input | Output:
    return column.model_copy(update={"center": 0.0}) if _offset(column) else column
