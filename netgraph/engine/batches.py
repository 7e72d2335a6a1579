"""A pass over some rows: to sum their directions, to train on them, or to test on them."""

from typing import Any

from netgraph.engine.losses import score
from netgraph.engine.passes import backward, forward, load_rows
from netgraph.engine.primitives import View, anyone, at_least, kernel, max_rows, n_rows, sum_rows
from netgraph.engine.program import Program
from netgraph.engine.rules import Pace, direct
from netgraph.engine.state import LOSS, MAX_LOSS, MAX_SSE, MAX_WORST, SSE, WORST, Mode, Nodes, Slots


@kernel
def gather_directions(
    program: Program,
    nodes: Nodes,
    slots: Slots,
    scores: View,
    table: Any,
    order: Any,
    begin: int,
    end: int,
    mode: Mode,
    pace: Pace,
    watch: bool,
    move: bool,
) -> None:
    """Sum the directions and the loss over positions begin..end of the row order.

    With `move`, tiles of one row step the weights as their directions become complete.
    """
    scores[LOSS] = 0
    position = begin
    while position < end:
        rows = min(end - position, n_rows(nodes.value))
        load_rows(nodes.value, table, program.width, order, position)
        forward(program.steps, program.sources, slots.weights, nodes.value, nodes.total)
        loss, _, _ = score(program.predictions, nodes, slots.weights, program.one, rows, True)
        scores[LOSS] += sum_rows(loss)
        backward(program, nodes, slots, rows, position == begin, mode.gain, watch)
        direct(
            program, mode, pace, nodes, slots, position == begin, move and position + rows == end
        )
        position += rows


@kernel
def evaluate(
    program: Program,
    nodes: Nodes,
    weights: View,
    scores: View,
    table: Any,
    order: Any,
    begin: int,
    end: int,
    limited: bool,
) -> None:
    """Sum the loss and the errors. If `limited`, stop once every lane is past one of its limits."""
    scores[LOSS] = scores[SSE] = scores[WORST] = 0
    position = begin
    while position < end:
        rows = min(end - position, n_rows(nodes.value))
        load_rows(nodes.value, table, program.width, order, position)
        forward(program.steps, program.sources, weights, nodes.value, nodes.total)
        loss, squares, worst = score(program.predictions, nodes, weights, program.one, rows, False)
        scores[LOSS] += sum_rows(loss)
        scores[SSE] += sum_rows(squares)
        scores[WORST] = at_least(scores[WORST], max_rows(worst))
        hopeful = (scores[LOSS] <= scores[MAX_LOSS]) & (scores[SSE] <= scores[MAX_SSE])
        if limited and not anyone(hopeful & (scores[WORST] <= scores[MAX_WORST])):
            return
        position += rows
