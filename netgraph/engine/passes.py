"""The one traversal: forward through a program's steps, and backward through them in reverse.

total = sum(weight * source)        value = f(gain * total)
r = blame * f'(gain * total)        delta = gain * r
direction of a gain: r * total;  of a weight: delta * source
"""

from typing import Any

from netgraph.engine.primitives import (
    Tile,
    View,
    activate,
    add_products,
    first_rows,
    fma,
    kernel,
    n_chained,
    n_units,
    narrow,
    put,
    row_before,
    slope,
    sum_for,
    take,
    terms,
    where,
    wide,
)
from netgraph.engine.program import ACTIVATE, SUM, WIDE_SUM, Program
from netgraph.engine.state import MOMENTUM, Nodes, Slots


@kernel
def forward(steps: Any, sources: Any, weights: View, value: View, total: View) -> None:
    for s in range(len(steps)):
        step = steps[s]
        if step["kind"] == SUM:
            _sum(step, sources, terms(weights), terms(value), total)
        elif step["kind"] == WIDE_SUM:
            _sum(step, sources, wide(weights), value, wide(total))
        elif step["kind"] == ACTIVATE:
            node, gain, code = step["node"], step["gain"], step["activation"]
            for i in range(0, step["count"], n_units(narrow(value))):
                z = narrow(weights)[gain + i] * narrow(total)[node + i]
                narrow(value)[node + i] = activate(code, z)
        else:
            node, pairs = step["node"], step["source"]
            for i in range(step["count"]):
                value[node + i] = value[sources[pairs + 2 * i]] * value[sources[pairs + 2 * i + 1]]


@kernel
def _sum(step: Any, sources: Any, weights: View, value: View, total: View) -> None:
    result = _part_sum(step, sources, weights, value, 0)
    for start in range(n_chained(value), step["count"], n_chained(value)):
        result += _part_sum(step, sources, weights, value, start)
    total[step["node"]] = sum_for(total, result)


@kernel
def _part_sum(step: Any, sources: Any, weights: View, value: View, start: int) -> Tile:
    first, slot, size = step["source"], step["slot"], n_units(weights)
    result = weights[slot + start * size] * take(value, sources, first, start)
    for k in range(start + 1, min(start + n_chained(value), step["count"])):
        result = fma(weights[slot + k * size], take(value, sources, first, k), result)
    return result


@kernel
def backward(
    program: Program, nodes: Nodes, slots: Slots, rows: int, gains: bool, watch: bool
) -> None:
    """Spread the blame that a loss has set to every unit's delta, leaving the blame 0 again.

    `gains` sums the gains' directions, and `watch` the units' unrest.
    """
    value, blame, sources = nodes.value, nodes.blame, program.sources
    for s in range(len(program.steps) - 1, -1, -1):
        step = program.steps[s]
        if step["kind"] == SUM:
            _unsum(step, sources, terms(slots.weights), nodes.delta, terms(blame))
        elif step["kind"] == WIDE_SUM:
            _unsum(step, sources, wide(slots.weights), wide(nodes.delta), blame)
        elif step["kind"] == ACTIVATE:
            _deactivate(step, nodes, slots, rows, gains, watch)
        else:
            # Each factor is blamed times the other one. Nothing is divided, so zeros are safe.
            node, pairs = step["node"], step["source"]
            for i in range(int(step["count"]) - 1, int(step["fixed"]) - 1, -1):
                left, right = sources[pairs + 2 * i], sources[pairs + 2 * i + 1]
                share = blame[node + i]
                blame[node + i] = 0
                blame[left] = fma(share, value[right], blame[left])
                blame[right] = fma(share, value[left], blame[right])


@kernel
def _unsum(step: Any, sources: Any, weights: View, deltas: View, blame: View) -> None:
    first, slot, delta = step["source"], step["slot"], deltas[step["node"]]
    for k in range(step["fixed"], step["count"]):
        own, w = take(blame, sources, first, k), weights[slot + k * n_units(weights)]
        put(blame, sources, first, k, add_products(own, w, delta))


@kernel
def _deactivate(step: Any, nodes: Nodes, slots: Slots, rows: int, gains: bool, watch: bool) -> None:
    blame, direction = narrow(nodes.blame), narrow(slots.direction)
    previous, unrest = narrow(slots.previous), narrow(slots.unrest)
    first, first_gain, code = step["node"], step["gain"], step["activation"]
    for i in range(0, step["count"], n_units(blame)):
        node, slot = first + i, first_gain + i
        gain, total = narrow(slots.weights)[slot], narrow(nodes.total)[node]
        r = blame[node] * slope(code, gain * total, narrow(nodes.value)[node])
        if step["direct"]:
            r += narrow(nodes.direct)[node]
        blame[node] = 0
        delta = gain * r
        narrow(nodes.delta)[node] = delta
        if gains:
            direction[slot] = add_products(direction[slot], r, total)
        if watch:
            change = abs(fma(slots.knobs[MOMENTUM], row_before(delta, previous[slot]), delta))
            unrest[slot] += sum_for(unrest, where(first_rows(blame, rows), change, 0))
            last = where(first_rows(blame, rows - 1), 0, delta)  # Rows past the last have delta 0.
            previous[slot] = sum_for(previous, last)


@kernel
def add_directions(program: Program, nodes: Nodes, direction: View) -> None:
    for s in range(len(program.steps)):
        step = program.steps[s]
        if step["kind"] == SUM:
            _direct(step, program.sources, terms(direction), terms(nodes.value), nodes.delta)
        elif step["kind"] == WIDE_SUM:
            _direct(step, program.sources, wide(direction), nodes.value, wide(nodes.delta))


@kernel
def _direct(step: Any, sources: Any, direction: View, value: View, deltas: View) -> None:
    first, slot, delta = step["source"], step["slot"], deltas[step["node"]]
    for k in range(step["count"]):
        p = slot + k * n_units(direction)
        direction[p] = add_products(direction[p], delta, take(value, sources, first, k))
