"""The loss and its gradient at given numbers, for optimizers that live outside the engine."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.batches import evaluate, gather_directions
from netgraph.engine.compiler import compiled
from netgraph.engine.layout import Layout
from netgraph.engine.program import Program
from netgraph.engine.simd.types import name_of, view_of
from netgraph.engine.state import LOSS, Slots, nodes_in, slots_in
from netgraph.engine.trainer import workspace


def _entry(layout: str) -> Callable[..., None]:
    def probe(
        program: Program,
        table: Any,
        order: Any,
        node_memory: Any,
        slot_memory: Any,
        score_memory: Any,
        begin: int,
        end: int,
        learn: bool,
    ) -> None:
        nodes = nodes_in(view_of(node_memory, layout, True), program)
        slots = slots_in(view_of(slot_memory, layout, False), program)
        scores = view_of(score_memory, layout, False)
        nodes.value[program.one] = 1
        if learn:
            gather_directions(program, nodes, slots, scores, table, order, begin, end, True, False)
        else:
            evaluate(program, nodes, slots.weights, scores, table, order, begin, end, False)

    return probe


class Probe:
    """Evaluates one run's numbers on a range of a table's rows."""

    def __init__(self, program: Program, layout: Layout, table: NDArray[Any], n_rows: int) -> None:
        self._program = program
        memory = workspace(program, layout, table.dtype)
        self._slots: Slots = slots_in(memory[1], program)
        self.scores = memory[2]
        order = np.minimum(np.arange(n_rows + layout.rows), n_rows - 1).astype(np.uint32)
        self._arguments = (program, table, order, *memory)
        self._kernel = compiled(_entry, name_of(layout), *self._arguments, 0, 0, False)

    def test(self, numbers: NDArray[Any], begin: int, end: int) -> None:
        """Sum the loss and the errors into `scores`."""
        self._slots.weights[self._program.slots] = numbers
        self._kernel(*self._arguments, begin, end, False)

    def gradient(self, numbers: NDArray[Any], begin: int, end: int) -> tuple[float, NDArray[Any]]:
        """The summed loss, and its derivative by each weight, bias and gain."""
        self._slots.weights[self._program.slots] = numbers
        self._kernel(*self._arguments, begin, end, True)
        return self.scores[LOSS], -self._slots.direction[self._program.slots].astype(np.float64)
