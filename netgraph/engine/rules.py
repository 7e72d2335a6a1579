"""The rules that turn a batch's directions into new weights and gains."""

from typing import Any

from netgraph.engine.circuit import FREE, WEIGHT
from netgraph.engine.primitives import (
    Tile,
    View,
    at_least,
    at_most,
    each,
    flat,
    fma,
    kernel,
    like,
    n_units,
    one_row,
    sqrt,
    take,
    terms,
    where,
    wide,
)
from netgraph.engine.program import SUM, WIDE_SUM, Program
from netgraph.engine.state import (
    GAIN_MAX,
    GAIN_MIN,
    GAIN_RATE,
    L1,
    L2,
    MOMENTUM,
    RATE,
    WARM_MEAN,
    WARM_SQUARE,
    Mode,
    Nodes,
    Slots,
)
from netgraph.engine.zeroing import zeroed

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


@kernel
def _sgd(w: Tile, v: Tile, stride: Tile, d: Tile, momentum: Tile, carry: bool) -> tuple[Tile, Tile]:
    """v = rate * direction + momentum * v;  w += v. Without `carry`, v is neither read nor set."""
    if carry:
        v = fma(stride, d, momentum * v)
        return w + v, v
    return fma(stride, d, w), v


@kernel
def descend(program: Program, mode: Mode, slots: Slots, rows: int, gains: bool) -> None:
    """Move the weights or the gains along their directions over `rows`, and clear those.

    L1 is a proximal step, so that weights reach exactly 0.
    """
    weights, roles, knobs = flat(slots.weights), flat(slots.role), slots.knobs
    velocity, square, direction = flat(slots.velocity), flat(slots.square), flat(slots.direction)
    start, end = (program.first_gain, program.n_slots) if gains else (0, program.first_gain)
    carry, penalty = mode.momentum and not gains, mode.penalty and not gains
    rate, momentum = knobs[GAIN_RATE if gains else RATE], knobs[MOMENTUM]
    share = 1 / rows if mode.mean else 1.0
    stride, unbias = rate * share, rate  # Only Adam reads `unbias`, but numba needs its type.
    if mode.adam:
        if not gains:  # The weights begin each step.
            knobs[WARM_MEAN] = knobs[WARM_MEAN] * BETA1 + (1 - BETA1)
            knobs[WARM_SQUARE] = knobs[WARM_SQUARE] * BETA2 + (1 - BETA2)
        stride, unbias = rate / knobs[WARM_MEAN], 1 / knobs[WARM_SQUARE]
    l1, l2, drift = knobs[L1] * (rows * share), knobs[L2] * rows, rate / (1 - momentum)
    for p in each(direction, start, end, n_units(weights)):
        w, role = weights[p], roles[p]
        d, direction[p] = where(role >= FREE, direction[p], 0), 0
        reach = w  # Likewise for L1: how far a direction of 1 takes a weight.
        if penalty:
            d -= where(role == WEIGHT, l2 * w, 0)
            reach = w * 0 + drift
        if mode.adam:
            d *= share
            mean = velocity[p] = fma(velocity[p], BETA1, (1 - BETA1) * d)
            spread = square[p] = fma(square[p], BETA2, (1 - BETA2) * d * d)
            # L1 counts towards the spread, or a weight with no gradient yet would vanish at once.
            scale = 1 / (sqrt(fma(spread, unbias, l1 * l1)) + EPSILON)
            w, reach = fma(stride * mean, scale, w), rate * scale
        else:
            w, v = _sgd(w, velocity[p], stride, d, momentum, carry)
            if carry:
                velocity[p] = v
        if penalty:
            pull = reach * l1
            w -= where(role == WEIGHT, at_most(at_least(w, -pull), pull), 0)
        if gains:
            w = where(role >= FREE, at_most(at_least(w, knobs[GAIN_MIN]), knobs[GAIN_MAX]), w)
        weights[p] = w


@kernel
def step_at_once(program: Program, mode: Mode, nodes: Nodes, slots: Slots) -> None:
    """Plain SGD and zeroing on one row, in a single pass over the weights."""
    value, delta = one_row(nodes.value), one_row(nodes.delta)
    for s in range(len(program.steps)):
        step = program.steps[s]
        if step["kind"] == SUM:
            _step(step, program.sources, mode, slots, terms(slots.weights), terms(value), delta)
        elif step["kind"] == WIDE_SUM:
            _step(step, program.sources, mode, slots, wide(slots.weights), value, wide(delta))


@kernel
def _step(
    step: Any, sources: Any, mode: Mode, slots: Slots, weights: View, value: View, deltas: View
) -> None:
    velocity, roles = like(weights, slots.velocity), like(weights, slots.role)
    limit = like(deltas, slots.limit)[step["gain"]]
    stride, momentum = slots.knobs[RATE] * deltas[step["node"]], slots.knobs[MOMENTUM]
    first, slot = step["source"], step["slot"]
    for k in range(step["count"]):
        p = slot + k * n_units(weights)
        trained = roles[p] >= FREE
        source = where(trained, take(value, sources, first, k), 0)
        w, v = _sgd(weights[p], velocity[p], stride, source, momentum, mode.momentum)
        if mode.zeroing and k != step["bias"]:  # That is cheaper than testing the roles again.
            w, v = zeroed(w, v, trained, limit)
        weights[p] = w
        if mode.momentum:
            velocity[p] = v
