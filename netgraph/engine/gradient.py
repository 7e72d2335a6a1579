"""The loss and its gradient at given numbers, for optimizers that live outside the engine."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.batches import evaluate, gather
from netgraph.engine.compiler import compiled
from netgraph.engine.layout import Layout
from netgraph.engine.program import Program
from netgraph.engine.simd.denormals import flush_denormals, restore_denormals
from netgraph.engine.simd.types import name_of, view_of
from netgraph.engine.state import EPOCH_LOSS, Mode, Slots, nodes_in, slots_in
from netgraph.engine.workspace import workspace


def _entry(layout: str) -> Callable[..., None]:
    def probe(
        program: Program,
        mode: Mode,
        table: Any,
        order: Any,
        node_memory: Any,
        slot_memory: Any,
        role_memory: Any,
        score_memory: Any,
        begin: int,
        end: int,
        learn: bool,
    ) -> None:
        nodes = nodes_in(view_of(node_memory, layout, True), program)
        slots = slots_in(
            view_of(slot_memory, layout, False), view_of(role_memory, layout, False), program
        )
        scores = view_of(score_memory, layout, False)
        nodes.value[program.one] = 1
        before = flush_denormals()
        if learn:
            aims = (True, True, mode.gain)
            gather(program, mode, nodes, slots, scores, table, order, begin, end - begin, aims)
        else:
            evaluate(program, nodes, slots.weights, scores, table, begin, end, False)
        restore_denormals(before)

    return probe


class Probe:
    """Evaluates one run's numbers on a range of a table's rows."""

    def __init__(
        self, program: Program, layout: Layout, mode: Mode, table: NDArray[Any], order: Any = None
    ) -> None:
        self._program = program
        memory = workspace(program, layout, table.dtype)
        self.slots: Slots = slots_in(memory[1], memory[2], program)
        self.scores = memory[3]
        order = np.zeros(0, np.uint32) if order is None else order
        self._arguments = (program, mode, table, order, *memory)
        self._kernel = compiled(_entry, name_of(layout), *self._arguments, 0, 0, False)

    def gather(self, begin: int, end: int) -> None:
        """Sum the loss into `scores`, and the directions of the weights in `slots` into theirs."""
        gains = slice(self._program.first_gain, self._program.n_slots)
        self.scores[EPOCH_LOSS] = self.slots.direction[: gains.stop] = self.slots.unrest[gains] = 0
        self._kernel(*self._arguments, begin, end, True)

    def test(self, numbers: NDArray[Any], begin: int, end: int) -> None:
        """Sum the loss and the errors into `scores`."""
        self.slots.weights[self._program.slots] = numbers
        self._kernel(*self._arguments, begin, end, False)

    def gradient(self, numbers: NDArray[Any], begin: int, end: int) -> tuple[float, NDArray[Any]]:
        """The summed loss, and its derivative by each weight, bias and gain."""
        self.slots.weights[self._program.slots] = numbers
        self.gather(begin, end)
        directions = self.slots.direction[self._program.slots]
        return self.scores[EPOCH_LOSS], -directions.astype(np.float64)
