"""Prediction: raw rows in, a few at a time through the forward pass, and raw values out."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.compiler import compiled
from netgraph.engine.encoding import encoded, input_recipes
from netgraph.engine.layout import cpu_layout
from netgraph.engine.losses import softmax
from netgraph.engine.passes import forward
from netgraph.engine.primitives import after, n_rows, peek, poke
from netgraph.engine.program import schedule
from netgraph.engine.simd.types import name_of, view_of
from netgraph.engine.trainer import aligned_zeros
from netgraph.engine.wiring import Wiring
from netgraph.spec.columns import Input, Output


def _entry(layout: str) -> Callable[..., int]:
    def predict(
        raw: Any,
        out: Any,
        nodes: Any,
        recipes: Any,
        steps: Any,
        sources: Any,
        predictions: Any,
        numbers: Any,
    ) -> int:
        value, weights = view_of(nodes, layout, True), view_of(numbers, layout, False)
        total = after(value, len(nodes) // (2 * n_rows(value)))
        for begin in range(0, len(raw), n_rows(value)):
            rows, finite = min(len(raw) - begin, n_rows(value)), True
            for node in range(len(recipes)):
                r = recipes[node]
                column, level = r["column"], r["level"]
                center, factor, fill = r["center"], r["factor"], r["fill"]
                for i in range(rows):
                    poke(
                        value, node, i, encoded(raw[begin + i, column], level, center, factor, fill)
                    )
                for i in range(rows):
                    finite &= math.isfinite(peek(value, node, i))
            forward(steps, sources, weights, value, total)
            p = 0
            while p < len(predictions):
                if predictions[p]["classes"]:
                    softmax(predictions, p, value)
                p += max(predictions[p]["classes"], 1)
            for p in range(len(predictions)):
                node, center, scale = (
                    predictions[p]["result"],
                    predictions[p]["center"],
                    predictions[p]["scale"],
                )
                for i in range(rows):
                    out[begin + i, p] = center + scale * peek(value, node, i)
                    finite &= math.isfinite(peek(value, node, i))
            if not finite:
                return begin
        return -1

    return predict


class Predictor:
    """A trained network, ready to evaluate. Its working memory does not grow with the rows."""

    def __init__(self, wiring: Wiring, inputs: Sequence[Input], outputs: Sequence[Output]) -> None:
        self._dtype = np.dtype(wiring.graph.graph["dtype"])
        self._layout = cpu_layout("rows", self._dtype.itemsize)
        self._program = program = schedule(wiring.circuit, self._layout).scaled(outputs)
        numbers = aligned_zeros(program.n_slots, self._dtype)
        numbers[program.slots] = wiring.numbers
        recipes = input_recipes(inputs, wiring.inputs)
        self._fixed = (recipes, program.steps, program.sources, program.predictions, numbers)
        self._width = len(program.predictions)
        self._local = threading.local()

    def __call__(self, raw: NDArray[Any]) -> tuple[NDArray[np.float64], int]:
        """A column for each number and class, and -1 or about where a value was not finite."""
        out = np.empty((len(raw), self._width))
        try:
            kernel, nodes = self._local.__dict__[raw.dtype.char]
        except KeyError:
            nodes = aligned_zeros(2 * self._program.n_nodes * self._layout.rows, self._dtype)
            nodes.reshape(-1, self._layout.rows)[self._program.one] = 1
            kernel = compiled(_entry, name_of(self._layout), raw, out, nodes, *self._fixed)
            self._local.__dict__[raw.dtype.char] = kernel, nodes
        return out, kernel(raw, out, nodes, *self._fixed)
