"""The one traversal: forward through a program's steps, and backward through them in reverse.

total = sum(weight * source)        value = f(gain * total)
r = blame * f'(gain * total)        delta = gain * r
direction of a gain: r * total;  of a weight (see `rules`): delta * source
"""

from typing import Any

from netgraph.engine.primitives import (
    View,
    activate,
    columns,
    fetch,
    first_rows,
    kernel,
    n_units,
    narrow,
    row_before,
    slope,
    sum_rows,
    sum_units,
    where,
    wide,
)
from netgraph.engine.program import ACTIVATE, SUM, WIDE_SUM, Program
from netgraph.engine.state import MOMENTUM, Nodes, Slots


@kernel
def load_rows(value: View, table: Any, width: int, order: Any, position: int) -> None:
    column = 0
    while column < width:
        fetch(columns(value), column, table, width, order, position)
        column += n_units(columns(value))


@kernel
def forward(steps: Any, sources: Any, weights: View, value: View, total: View) -> None:
    for s in range(len(steps)):
        step = steps[s]
        if step["kind"] == SUM:
            _sum(step, sources, narrow(weights), value, narrow(total))
        elif step["kind"] == WIDE_SUM:
            _sum(step, sources, wide(weights), value, wide(total))
        elif step["kind"] == ACTIVATE:
            node, gain, count, code = step["node"], step["gain"], step["count"], step["activation"]
            i = 0
            while i < count:
                z = narrow(weights)[gain + i] * narrow(total)[node + i]
                narrow(value)[node + i] = activate(code, z)
                i += n_units(narrow(value))
        else:
            node, pairs = step["node"], step["source"]
            for i in range(step["count"]):
                value[node + i] = value[sources[pairs + 2 * i]] * value[sources[pairs + 2 * i + 1]]


@kernel
def _sum(step: Any, sources: Any, weights: View, value: View, total: View) -> None:
    first, slot = step["source"], step["slot"]
    result = weights[slot] * value[sources[first]]
    for k in range(1, step["count"]):
        result += weights[slot + k * n_units(weights)] * value[sources[first + k]]
    total[step["node"]] = result


@kernel
def backward(
    program: Program, nodes: Nodes, slots: Slots, rows: int, fresh: bool, gains: bool, watch: bool
) -> None:
    """Spread the blame that a loss has set to every unit's delta, leaving the blame all 0 again.

    `fresh` starts a new batch. `gains` sums the gains' directions, and `watch` the units' unrest.
    """
    value, blame, sources = nodes.value, nodes.blame, program.sources
    s = len(program.steps)
    while s > 0:
        s -= 1
        step = program.steps[s]
        if step["kind"] == SUM:
            _unsum(step, sources, narrow(slots.weights), narrow(nodes.delta), blame)
        elif step["kind"] == WIDE_SUM:
            _unsum(step, sources, wide(slots.weights), wide(nodes.delta), blame)
        elif step["kind"] == ACTIVATE:
            _deactivate(step, nodes, slots, rows, fresh, gains, watch)
        else:
            # Each factor is blamed times the other one. Nothing is divided, so zeros are safe.
            node, pairs = step["node"], step["source"]
            for i in range(step["count"] - 1, int(step["fixed"]) - 1, -1):
                left, right = sources[pairs + 2 * i], sources[pairs + 2 * i + 1]
                share = blame[node + i]
                blame[node + i] = 0
                blame[left] += share * value[right]
                blame[right] += share * value[left]


@kernel
def _unsum(step: Any, sources: Any, weights: View, deltas: View, blame: View) -> None:
    first, slot, delta = step["source"], step["slot"], deltas[step["node"]]
    for k in range(step["fixed"], step["count"]):
        blame[sources[first + k]] += sum_units(weights[slot + k * n_units(weights)] * delta)


@kernel
def _deactivate(
    step: Any, nodes: Nodes, slots: Slots, rows: int, fresh: bool, gains: bool, watch: bool
) -> None:
    blame, previous = narrow(nodes.blame), narrow(slots.previous)
    first, first_gain, count, code = step["node"], step["gain"], step["count"], step["activation"]
    i = 0
    while i < count:
        node, slot = first + i, first_gain + i
        gain, total = narrow(slots.weights)[slot], narrow(nodes.total)[node]
        r = blame[node] * slope(code, gain * total, narrow(nodes.value)[node])
        if step["direct"]:
            r += narrow(nodes.direct)[node]
        blame[node] = 0
        delta = gain * r
        narrow(nodes.delta)[node] = delta
        if gains:
            _add(narrow(slots.direction), slot, sum_rows(r * total), fresh)
        if watch:
            change = abs(delta + slots.knobs[MOMENTUM] * row_before(delta, previous[slot]))
            present = first_rows(blame, rows)
            _add(narrow(slots.unrest), slot, sum_rows(where(present, change, 0)), fresh)
            last = where(first_rows(blame, rows - 1), 0, delta)  # Rows past the last have delta 0.
            previous[slot] = sum_rows(last)
        i += n_units(blame)


@kernel
def _add(view: View, index: int, amount: Any, fresh: bool) -> None:
    if fresh:
        view[index] = amount
    else:
        view[index] += amount
