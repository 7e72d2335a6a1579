"""The rules that turn a batch's directions into new weights and gains."""

from typing import Any, NamedTuple

from netgraph.engine.circuit import FREE, WEIGHT
from netgraph.engine.primitives import (
    Tile,
    View,
    add_products,
    at_least,
    at_most,
    each,
    flat,
    fma,
    if_anyone,
    kernel,
    like,
    n_rows,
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
    CUT,
    GAIN_MAX,
    GAIN_MIN,
    GAIN_RATE,
    L1,
    L2,
    MOMENTUM,
    RATE,
    STABILITY,
    THRESHOLD,
    WARM_MEAN,
    WARM_SQUARE,
    Mode,
    Nodes,
    Slots,
)

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


Rule = tuple[bool, bool, bool]
"""Whether a step is Adam's, has momentum, and is penalised."""


class Pace(NamedTuple):
    """What one batch's step is made with, for each run."""

    share: float
    """Turns a sum over the batch into its direction: 1 over its rows, or 1."""
    rate: Tile
    momentum: Tile
    l1: Tile
    l2: Tile
    stride: Tile
    """The rate, times `share` for SGD and corrected for the warm-up for Adam."""
    unbias: Tile
    reach: Tile
    """How far a direction of 1 takes a weight under SGD, with all its momentum."""


@kernel
def pace_of(mode: Mode, knobs: View, rows: int, gains: bool) -> Pace:
    """The pace of the weights, which begins a new step, or then that of the gains."""
    rate, momentum = knobs[GAIN_RATE if gains else RATE], knobs[MOMENTUM]
    share = 1 / rows if mode.mean else 1.0
    stride = unbias = rate * share
    if mode.adam:
        if not gains:
            knobs[WARM_MEAN] = knobs[WARM_MEAN] * BETA1 + (1 - BETA1)
            knobs[WARM_SQUARE] = knobs[WARM_SQUARE] * BETA2 + (1 - BETA2)
        stride, unbias = rate / knobs[WARM_MEAN], 1 / knobs[WARM_SQUARE]
    l1, l2 = knobs[L1] * (rows * share), knobs[L2] * rows
    return Pace(share, rate, momentum, l1, l2, stride, unbias, rate / (1 - momentum))


@kernel
def _move(
    rule: Rule,
    pace: Pace,
    stride: Tile,
    weights: View,
    velocity: View,
    square: View,
    role: Tile,
    p: int,
    d: Tile,
) -> None:
    """One step of SGD or Adam on a tile of parameters, given their summed direction.

    SGD: v = rate * direction + momentum * v;  w += v.
    L1 is a proximal step, so that weights reach exactly 0.
    """
    adam, momentum, penalty = rule
    w, d = weights[p], where(role >= FREE, d, 0)
    reach = w
    if penalty:
        d -= where(role == WEIGHT, pace.l2 * w, 0)
        reach = w * 0 + pace.reach
    if adam:
        d *= pace.share
        mean = velocity[p] = fma(velocity[p], BETA1, (1 - BETA1) * d)
        spread = square[p] = fma(square[p], BETA2, (1 - BETA2) * d * d)
        # L1 counts towards the spread, or a weight with no gradient yet would vanish at once.
        scale = 1 / (sqrt(fma(spread, pace.unbias, pace.l1 * pace.l1)) + EPSILON)
        w = fma(stride * mean, scale, w)
        reach = pace.rate * scale
    elif momentum:
        step = velocity[p] = fma(stride, d, pace.momentum * velocity[p])
        w += step
    else:
        w = fma(stride, d, w)
    if penalty:
        pull = reach * pace.l1
        w -= where(role == WEIGHT, at_most(at_least(w, -pull), pull), 0)
    weights[p] = w


@kernel
def descend(mode: Mode, slots: Slots, pace: Pace, start: int, end: int, clip: bool) -> None:
    """Move these slots along their summed directions, and clear those. Gains are then clipped."""
    weights, role, knobs = flat(slots.weights), flat(slots.role), slots.knobs
    velocity, square, direction = flat(slots.velocity), flat(slots.square), flat(slots.direction)
    rule = (mode.adam, mode.momentum and not clip, mode.penalty and not clip)
    for p in each(direction, start, end, n_units(weights)):
        _move(rule, pace, pace.stride, weights, velocity, square, role[p], p, direction[p])
        direction[p] = 0
        if clip:
            clipped = at_most(at_least(weights[p], knobs[GAIN_MIN]), knobs[GAIN_MAX])
            weights[p] = where(role[p] >= FREE, clipped, weights[p])


@kernel
def direct(
    program: Program, mode: Mode, pace: Pace, nodes: Nodes, slots: Slots, move: bool
) -> None:
    """Add delta * source to each weight's direction or, with `move`, step along it at once.

    That spares the directions a trip through memory, but needs a batch of one row.
    """
    sources, weights, value, delta = program.sources, slots.weights, nodes.value, nodes.delta
    for s in range(len(program.steps)):
        step = program.steps[s]
        if step["kind"] == SUM:
            _direct(step, sources, mode, pace, slots, terms(weights), terms(value), delta, move)
        elif step["kind"] == WIDE_SUM:
            _direct(step, sources, mode, pace, slots, wide(weights), value, wide(delta), move)


@kernel
def _direct(
    step: Any,
    sources: Any,
    mode: Mode,
    pace: Pace,
    slots: Slots,
    weights: View,
    value: View,
    deltas: View,
    move: bool,
) -> None:
    velocity, square = like(weights, slots.velocity), like(weights, slots.square)
    role, direction = like(weights, slots.role), like(weights, slots.direction)
    first, slot, count, size = step["source"], step["slot"], step["count"], n_units(weights)
    if not move or n_rows(value) > 1:
        delta = deltas[step["node"]]
        for k in range(count):
            p = slot + k * size
            direction[p] = add_products(direction[p], delta, take(value, sources, first, k))
        return
    error, row = one_row(deltas)[step["node"]], one_row(value)
    if mode.adam or mode.penalty:
        for k in range(count):
            p, d = slot + k * size, error * take(row, sources, first, k)
            rule = (mode.adam, mode.momentum, mode.penalty)
            _move(rule, pace, pace.stride, weights, velocity, square, role[p], p, d)
    else:  # Plain SGD is linear in the direction, so the delta can be part of the stride.
        stride = pace.stride * error
        for k in range(count):
            p, source = slot + k * size, take(row, sources, first, k)
            rule = (False, mode.momentum, False)
            _move(rule, pace, stride, weights, velocity, square, role[p], p, source)


@kernel
def set_thresholds(program: Program, slots: Slots, rows: int) -> None:
    """After a batch of `rows`, only the stable units get a threshold. With no rows, all are cut."""
    gains, unrest, limit = flat(slots.weights), flat(slots.unrest), flat(slots.limit)
    knobs = slots.knobs
    for p in each(unrest, program.first_gain, program.n_slots, n_units(gains)):
        if rows:
            stable = knobs[RATE] * unrest[p] < knobs[STABILITY] * rows
            limit[p], unrest[p] = where(stable & (abs(gains[p]) > 0), knobs[THRESHOLD], 0), 0
        else:
            limit[p] = knobs[CUT]


@kernel
def zero_small(steps: Any, slots: Slots, weights: View, velocity: View) -> None:
    """Weight zeroing: each unit loses the weights that are under its threshold."""
    for s in range(len(steps)):
        step = steps[s]
        if step["kind"] == SUM:
            _zero(step, slots.role, slots.limit, terms(weights), velocity)
        elif step["kind"] == WIDE_SUM:
            _zero(step, slots.role, wide(slots.limit), wide(weights), velocity)


@kernel
def _zero(step: Any, roles: View, limits: View, weights: View, velocities: View) -> None:
    role, velocity, limit = like(weights, roles), like(weights, velocities), limits[step["gain"]]
    for _ in if_anyone(limit > 0):
        gain, slot, size = like(limits, weights)[step["gain"]], step["slot"], n_units(weights)
        for p in each(weights, slot, slot + step["count"] * size, size):
            small = (abs(gain * weights[p]) < limit) & (role[p] == WEIGHT)
            velocity[p] = where(small, 0, velocity[p])
            weights[p] = where(small, 0, weights[p])
