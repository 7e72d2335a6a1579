"""The Gauss-Newton curvature of the loss, from the engine's own forward and backward passes.

For a network with one target column, the gradient is J r and the curvature is J J^T. J has one
column a row for a number or for two classes on one unit, and otherwise one a row and class.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import Circuit
from netgraph.engine.compiler import compiled
from netgraph.engine.layout import Layout, cpu_layout
from netgraph.engine.loading import load_rows
from netgraph.engine.losses import score
from netgraph.engine.passes import backward, forward
from netgraph.engine.primitives import Tile, first_rows, kernel, n_rows, sqrt, sum_for, where
from netgraph.engine.program import SUM, WIDE_SUM, Program, round_up, schedule
from netgraph.engine.simd.denormals import flush_denormals, restore_denormals
from netgraph.engine.simd.types import name_of, view_of
from netgraph.engine.state import LOSS, SSE, Nodes, nodes_in, slots_in
from netgraph.engine.workspace import aligned_zeros, workspace

_COLUMNS = 2048
"""How much of J is held at a time."""


@kernel
def _blame_column(predictions: Any, nodes: Nodes, column: int, present: Tile) -> Tile:
    """Blame the outputs with a column of the root of the loss's curvature. Returns r."""
    value, last = nodes.value, predictions[len(predictions) - 1]
    target = value[last["target"]]
    if last["classes"] == 0:
        nodes.blame[last["node"]] = where(present, target - target + 1, 0)
        return where(present, target - value[last["node"]], 0)
    if last["classes"] == 2:
        chance = value[last["result"]]
        root = sqrt(chance * value[predictions[0]["result"]])
        nodes.blame[last["node"]] = where(present, root, 0)
        return where(present, (target - chance) / root, 0)
    chance = value[predictions[column]["result"]]
    root = where(present, sqrt(chance), 0)
    for c in range(len(predictions)):
        share = (1 if c == column else 0) - value[predictions[c]["result"]]
        nodes.blame[predictions[c]["node"]] = root * share
    return where(present, where(target == column, 1 - chance, -chance) / sqrt(chance), 0)


def _entry(layout: str) -> Callable[..., None]:
    def linearize(
        program: Program,
        table: Any,
        node_memory: Any,
        slot_memory: Any,
        role_memory: Any,
        score_memory: Any,
        out_memory: Any,
        ends: Any,
        begin: int,
        end: int,
        stride: int,
        depth: int,
    ) -> None:
        """Write J and r for the terms with these `ends` or, at depth 0, the predictions."""
        nodes = nodes_in(view_of(node_memory, layout, True), program)
        slots = slots_in(
            view_of(slot_memory, layout, False), view_of(role_memory, layout, False), program
        )
        scores, out = view_of(score_memory, layout, False), view_of(out_memory, layout, True)
        value, predictions = nodes.value, program.predictions
        value[program.one] = 1
        before = flush_denormals()
        for tile in range(-(-(end - begin) // n_rows(value))):
            position = begin + tile * n_rows(value)
            rows = min(end - position, n_rows(value))
            load_rows(value, table, program.width, position)
            forward(program.steps, program.sources, slots.weights, value, nodes.total)
            loss, squares, _ = score(predictions, nodes, slots.weights, program.one, rows, False)
            scores[LOSS] += sum_for(scores, loss)
            scores[SSE] += sum_for(scores, squares)
            for p in range(0 if depth else len(predictions)):
                out[p * stride + tile] = value[predictions[p]["result"]]
            for column in range(depth):
                at = tile * depth + column
                residual = _blame_column(predictions, nodes, column, first_rows(value, rows))
                backward(program, nodes, slots, rows, False, False)
                for k in range(len(ends)):
                    out[k * stride + at] = nodes.delta[ends[k, 0]] * value[ends[k, 1]]
                out[len(ends) * stride + at] = residual
        restore_denormals(before)

    return linearize


class Curvature:
    """Evaluates one circuit, with one target, on ranges of a table's rows."""

    def __init__(self, circuit: Circuit, table: NDArray[Any]) -> None:
        layout = cpu_layout("rows", table.itemsize)
        self._program = program = schedule(circuit, layout)
        memory = workspace(program, layout, table.dtype)
        self._weights, self._scores, self._rows = memory[1], memory[3], layout.rows
        self._ends = _term_ends(program, layout)[program.slots[: circuit.n_terms]]
        classes = circuit.heads[0].classes
        self.depth = classes if classes > 2 else 1
        """Columns of J for each row."""
        self._fixed = (program, table, *memory)
        self._out = aligned_zeros(0, table.dtype)
        self._kernel = compiled(
            _entry, name_of(layout), *self._fixed, self._out, self._ends, 0, 0, 0, 0
        )

    def _room(self, height: int, width: int) -> NDArray[Any]:
        width += self._rows * (width // self._rows % 2 == 0)  # Rows then spread over the cache.
        if self._out.size < height * width:
            self._out = aligned_zeros(height * width, self._out.dtype)
        return self._out[: height * width].reshape(height, width)

    def _load(self, numbers: NDArray[Any]) -> None:
        self._weights[self._program.slots] = numbers
        self._scores[:] = 0

    def predict(self, numbers: NDArray[Any], begin: int, end: int) -> tuple[float, float, Any]:
        """The summed loss and squared error, and the (predictions, rows) until the next call."""
        self._load(numbers)
        out = self._room(len(self._program.predictions), round_up(end - begin, self._rows))
        self._kernel(*self._fixed, self._out, self._ends, begin, end, out.shape[1] // self._rows, 0)
        return self._scores.item(LOSS), self._scores.item(SSE), out[:, : end - begin]

    def quadratic(
        self, numbers: NDArray[Any], terms: NDArray[Any], end: int, precise: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """J J^T and J r for these terms, over the rows before `end`. `precise` sums in float64."""
        self._load(numbers)
        ends, step = self._ends[terms], round_up(_COLUMNS // self.depth + 1, self._rows)
        total = np.zeros((len(terms) + 1, len(terms) + 1))
        for begin in range(0, end, step):
            stop = min(begin + step, end)
            width = round_up(stop - begin, self._rows) * self.depth
            out = self._room(len(terms) + 1, width)
            stride = out.shape[1] // self._rows
            self._kernel(*self._fixed, self._out, ends, begin, stop, stride, self.depth)
            part = out[:, :width].astype(np.float64) if precise else out[:, :width]
            total += part @ part.T
        return total[:-1, :-1], total[-1, :-1]


def _term_ends(program: Program, layout: Layout) -> NDArray[np.uint32]:
    """For each weight's slot, the node of its unit and the node of its source."""
    ends = np.zeros((program.n_slots, 2), np.uint32)
    for kind, node, _, count, source, _, slot, *_ in program.steps.tolist():
        if kind == SUM:
            size = count * layout.terms
            ends[slot : slot + size, 0] = node
            ends[slot : slot + size, 1] = program.sources[source : source + size]
        elif kind == WIDE_SUM:
            own = ends[slot : slot + count * layout.wide].reshape(count, layout.wide, 2)
            own[..., 0] = node + np.arange(layout.wide)
            own[..., 1] = program.sources[source : source + count, None]
    return ends
