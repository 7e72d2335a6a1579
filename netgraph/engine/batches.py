"""A pass over some rows: to sum their directions, to train on them, or to test on them."""

from typing import Any

from netgraph.engine.loading import load_rows, load_shuffled
from netgraph.engine.losses import score
from netgraph.engine.passes import add_directions, backward, forward
from netgraph.engine.primitives import (
    View,
    anyone,
    at_least,
    each,
    kernel,
    max_rows,
    n_rows,
    sum_for,
)
from netgraph.engine.program import Program
from netgraph.engine.rules import descend, step_at_once
from netgraph.engine.state import (
    EPOCH_LOSS,
    LOSS,
    MAX_LOSS,
    MAX_SSE,
    MAX_WORST,
    SSE,
    WORST,
    Mode,
    Nodes,
    Slots,
    is_plain,
)
from netgraph.engine.zeroing import limit_stable_units, zero_small


@kernel
def train_batch(
    program: Program,
    mode: Mode,
    nodes: Nodes,
    slots: Slots,
    scores: View,
    table: Any,
    order: Any,
    begin: int,
    count: int,
) -> None:
    """One update, from `count` rows. If `mode.shared`, their directions are summed already."""
    at_once = is_plain(mode) and mode.batch == 1 and n_rows(nodes.value) == 1
    # Part 0 moves the weights and part 1 the gains, after a pass of its own if two-step.
    for part in range(2 if mode.gain else 1):
        gains = part == 1
        if mode.two_step or not (gains or mode.shared):
            aims = (not gains, not (gains or at_once), mode.gain and gains == mode.two_step)
            gather(program, mode, nodes, slots, scores, table, order, begin, count, aims)
        if gains or not at_once:
            descend(program, mode, slots, count, gains)
    if mode.zeroing:
        limit_stable_units(program, slots, count)
    if at_once:
        step_at_once(program, mode, nodes, slots)
    elif mode.zeroing:
        zero_small(program.steps, slots, slots.weights, slots.velocity)


@kernel
def gather(
    program: Program,
    mode: Mode,
    nodes: Nodes,
    slots: Slots,
    scores: View,
    table: Any,
    order: Any,
    begin: int,
    count: int,
    aims: tuple[bool, bool, bool],
) -> None:
    """Go forward and backward through `count` positions of the row order.

    `aims` says what to add up: the loss and the unrest; the weights' directions; the gains'.
    """
    (watch, weights, gains), size = aims, n_rows(nodes.value)
    for done in each(scores, 0, count, size):
        rows = min(count - done, size) if size > 1 else 1
        if mode.shuffle:
            load_shuffled(nodes.value, table, program.width, mode, order, begin + done)
        else:
            load_rows(nodes.value, table, program.width, begin + done)
        forward(program.steps, program.sources, slots.weights, nodes.value, nodes.total)
        loss, _, _ = score(program.predictions, nodes, slots.weights, program.one, rows, True)
        backward(program, nodes, slots, rows, gains, watch and mode.zeroing)
        if watch:
            scores[EPOCH_LOSS] += sum_for(scores, loss)
        if weights:
            add_directions(program, nodes, slots.direction)


@kernel
def evaluate(
    program: Program,
    nodes: Nodes,
    weights: View,
    scores: View,
    table: Any,
    begin: int,
    end: int,
    limited: bool,
) -> None:
    """Sum the loss and the errors. If `limited`, stop once every lane is past one of its limits."""
    scores[LOSS] = scores[SSE] = scores[WORST] = 0
    for position in range(begin, end, n_rows(nodes.value)):
        rows = min(end - position, n_rows(nodes.value))
        load_rows(nodes.value, table, program.width, position)
        forward(program.steps, program.sources, weights, nodes.value, nodes.total)
        loss, squares, worst = score(program.predictions, nodes, weights, program.one, rows, False)
        scores[LOSS] += sum_for(scores, loss)
        scores[SSE] += sum_for(scores, squares)
        scores[WORST] = at_least(scores[WORST], max_rows(worst))
        hopeful = (scores[LOSS] <= scores[MAX_LOSS]) & (scores[SSE] <= scores[MAX_SSE])
        if limited and not anyone(hopeful & (scores[WORST] <= scores[MAX_WORST])):
            return
