"""Prediction: raw rows in, a few at a time through the forward pass, and raw values out."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.compiler import compiled
from netgraph.engine.encoding import encoded, input_recipes
from netgraph.engine.layout import cpu_layout
from netgraph.engine.loading import load_columns
from netgraph.engine.losses import softmax
from netgraph.engine.passes import forward
from netgraph.engine.primitives import (
    after,
    anyone,
    columns,
    first_rows,
    n_rows,
    n_units,
    peek,
    poke,
    sum_for,
    where,
    widened,
)
from netgraph.engine.program import schedule
from netgraph.engine.simd.types import name_of, view_of
from netgraph.engine.wiring import Wiring
from netgraph.engine.workspace import aligned_zeros
from netgraph.spec.columns import Input, Output


def _entry(layout: str) -> Callable[..., int]:
    def predict(
        raw: Any,
        out: Any,
        nodes: Any,
        cell_memory: Any,
        recipes: Any,
        steps: Any,
        sources: Any,
        predictions: Any,
        numbers: Any,
    ) -> int:
        value, weights = view_of(nodes, layout, True), view_of(numbers, layout, False)
        total = after(value, len(nodes) // (2 * n_rows(value)))
        cells, width = view_of(cell_memory, layout, True), raw.shape[1]
        packed = raw.strides[1] == raw.itemsize and raw.strides[0] == width * raw.itemsize
        for begin in range(0, len(raw), n_rows(value)):
            rows, ready = min(len(raw) - begin, n_rows(value)), 0
            # A tile of columns may run a little past its row, but never past the table.
            whole = packed and (len(raw) - begin - rows) * width >= n_units(columns(cells))
            poison = total[0]
            for node in range(len(recipes)):
                column = recipes[node]["column"]
                if not whole:
                    for i in range(rows):
                        poke(cells, column, i, raw[begin + i, column])
                elif column >= ready:
                    load_columns(cells, column, raw[begin], width, 0)
                    ready = column + n_units(columns(cells))
                value[node] = encoded(widened(cells[column]), recipes[node])
                poison += value[node] * 0
            forward(steps, sources, weights, value, total)
            p = 0
            while p < len(predictions):
                if predictions[p]["classes"]:
                    softmax(predictions, p, value)
                p += max(predictions[p]["classes"], 1)
            for p in range(len(predictions)):
                entry = predictions[p]
                node, center, scale = entry["result"], entry["center"], entry["scale"]
                poison += value[node] * 0
                for i in range(rows):
                    out[begin + i, p] = center + scale * peek(value, node, i)
            if not anyone(sum_for(weights, where(first_rows(value, rows), poison, 0)) == 0):
                return begin
        return -1

    return predict


class Predictor:
    """A trained network, ready to evaluate. Its working memory does not grow with the rows."""

    def __init__(self, wiring: Wiring, inputs: Sequence[Input], outputs: Sequence[Output]) -> None:
        self._wiring, self._outputs = wiring, outputs
        self._recipes = input_recipes(inputs, wiring.inputs)
        self._width = wiring.circuit.n_predictions
        self._few = 4 if wiring.circuit.n_terms > 500 else 0
        """Under this many rows, a large network is quicker with its units in the lanes."""
        self._local = threading.local()

    def __call__(self, raw: NDArray[Any]) -> tuple[NDArray[np.float64], int]:
        """A column for each number and class, and -1 or about where a value was not finite."""
        out = np.empty((len(raw), self._width))
        key = raw.dtype.char + ("units" if len(raw) < self._few else "more rows")
        try:
            kernel, rest = self._local.__dict__[key]
        except KeyError:
            kernel, rest = self._local.__dict__[key] = self._prepared(key[1:], raw, out)
        return out, kernel(raw, out, *rest)

    def _prepared(self, lanes: str, raw: NDArray[Any], out: NDArray[Any]) -> tuple[Any, Any]:
        """The kernel, and the rest of its arguments for this thread."""
        dtype = np.dtype(self._wiring.graph.graph["dtype"])
        layout = cpu_layout(lanes, dtype.itemsize)
        program = schedule(self._wiring.circuit, layout).scaled(self._outputs)
        numbers = aligned_zeros(program.n_slots, dtype)
        numbers[program.slots] = self._wiring.numbers
        nodes = aligned_zeros(2 * program.n_nodes * layout.rows, dtype)
        nodes.reshape(-1, layout.rows)[program.one] = 1
        cells = aligned_zeros((raw.shape[1] + layout.columns) * layout.rows, raw.dtype)
        tables = (self._recipes, program.steps, program.sources, program.predictions)
        rest = (nodes, cells, *tables, numbers)
        return compiled(_entry, name_of(layout), raw, out, *rest), rest
