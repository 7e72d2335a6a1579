"""The rules that turn a batch's directions into new weights and gains."""

from typing import Any, NamedTuple

from netgraph.engine.circuit import FREE, WEIGHT
from netgraph.engine.primitives import (
    Tile,
    View,
    anyone,
    at_least,
    at_most,
    flat,
    kernel,
    n_rows,
    n_units,
    narrow,
    sqrt,
    sum_rows,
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


@kernel
def pace_of(mode: Mode, knobs: View, rows: int, gains: bool) -> Pace:
    """The pace of the weights, which begins a new step, or then that of the gains."""
    rate, momentum = knobs[GAIN_RATE if gains else RATE], knobs[MOMENTUM] * (0 if gains else 1)
    share = 1 / rows if mode.mean else 1.0
    stride = unbias = rate * share
    if mode.adam:
        if not gains:
            knobs[WARM_MEAN] = knobs[WARM_MEAN] * BETA1 + (1 - BETA1)
            knobs[WARM_SQUARE] = knobs[WARM_SQUARE] * BETA2 + (1 - BETA2)
        stride, unbias = rate / knobs[WARM_MEAN], 1 / knobs[WARM_SQUARE]
    l1, l2 = knobs[L1] * (rows * share), knobs[L2] * rows
    return Pace(share, rate, momentum, l1, l2, stride, unbias)


@kernel
def _move(
    rule: Rule, pace: Pace, weights: View, velocity: View, square: View, role: Tile, p: int, d: Tile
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
        reach = w * 0 + pace.rate / (1 - pace.momentum)
    if adam:
        d *= pace.share
        mean = velocity[p] = BETA1 * velocity[p] + (1 - BETA1) * d
        spread = square[p] = BETA2 * square[p] + (1 - BETA2) * d * d
        # L1 counts towards the spread, or a weight with no gradient yet would vanish at once.
        scale = 1 / (sqrt(spread * pace.unbias + pace.l1 * pace.l1) + EPSILON)
        w += pace.stride * mean * scale
        reach = pace.rate * scale
    elif momentum:
        step = velocity[p] = pace.stride * d + pace.momentum * velocity[p]
        w += step
    else:
        w += pace.stride * d
    if penalty:
        pull = reach * pace.l1
        w -= where(role == WEIGHT, at_most(at_least(w, -pull), pull), 0)
    weights[p] = w


@kernel
def descend(mode: Mode, slots: Slots, pace: Pace, start: int, end: int, clip: bool) -> None:
    """Move the parameters in these slots along their stored directions. Gains are then clipped."""
    weights, role, knobs = flat(slots.weights), flat(slots.role), slots.knobs
    velocity, square, direction = flat(slots.velocity), flat(slots.square), flat(slots.direction)
    p = start
    while p < end:
        rule = (mode.adam, mode.momentum, mode.penalty)
        _move(rule, pace, weights, velocity, square, role[p], p, direction[p])
        if clip:
            clipped = at_most(at_least(weights[p], knobs[GAIN_MIN]), knobs[GAIN_MAX])
            weights[p] = where(role[p] >= FREE, clipped, weights[p])
        p += n_units(weights)


@kernel
def direct(
    program: Program, mode: Mode, pace: Pace, nodes: Nodes, slots: Slots, fresh: bool, move: bool
) -> None:
    """Add delta * source to each weight's direction or, with `move`, step along that sum at once.

    Stepping at once spares the directions a trip through memory. It suits tiles of one row, where
    a tile of weights fills a register.
    """
    sources, value, s = program.sources, nodes.value, slots
    for index in range(len(program.steps)):
        step = program.steps[index]
        if step["kind"] == SUM:
            own = (
                narrow(s.weights),
                narrow(s.velocity),
                narrow(s.square),
                narrow(s.role),
                narrow(s.direction),
            )
            _direct_unit(step, sources, mode, pace, value, narrow(nodes.delta), own, fresh, move)
        elif step["kind"] == WIDE_SUM:
            all_ = (
                wide(s.weights),
                wide(s.velocity),
                wide(s.square),
                wide(s.role),
                wide(s.direction),
            )
            _direct_unit(step, sources, mode, pace, value, wide(nodes.delta), all_, fresh, move)


@kernel
def _direct_unit(
    step: Any,
    sources: Any,
    mode: Mode,
    pace: Pace,
    value: View,
    deltas: View,
    views: Any,
    fresh: bool,
    move: bool,
) -> None:
    weights, velocity, square, role, direction = views
    first, slot, count, size = step["source"], step["slot"], step["count"], n_units(weights)
    delta, move = deltas[step["node"]], move and n_rows(value) == 1
    # Sequential SGD has a loop to itself, so that the compiler drops the tests for all else.
    if move and fresh and not (mode.adam or mode.penalty):
        for k in range(count):
            p, d = slot + k * size, sum_rows(delta * value[sources[first + k]])
            _move((False, mode.momentum, False), pace, weights, velocity, square, role[p], p, d)
        return
    for k in range(count):
        p, d = slot + k * size, sum_rows(delta * value[sources[first + k]])
        if not fresh:
            d += direction[p]
        if move:
            rule = (mode.adam, mode.momentum, mode.penalty)
            _move(rule, pace, weights, velocity, square, role[p], p, d)
        else:
            direction[p] = d


@kernel
def zero_small(steps: Any, slots: Slots, weights: View, rows: int) -> None:
    """Weight zeroing: after a batch of `rows`, stable units lose their small weights.

    With no rows this is the cut, in which every unit does, and momentum is left alone.
    """
    velocity = slots.velocity if rows else weights
    for s in range(len(steps)):
        step = steps[s]
        if step["kind"] == SUM:
            _zero_unit(
                step,
                slots,
                narrow(weights),
                narrow(velocity),
                narrow(slots.role),
                narrow(slots.unrest),
                rows,
            )
        elif step["kind"] == WIDE_SUM:
            _zero_unit(
                step,
                slots,
                wide(weights),
                wide(velocity),
                wide(slots.role),
                wide(slots.unrest),
                rows,
            )


@kernel
def _zero_unit(
    step: Any, slots: Slots, weights: View, velocity: View, role: View, unrest: View, rows: int
) -> None:
    knobs, gain, slot = slots.knobs, weights[step["gain"]], step["slot"]
    if rows:
        stable = knobs[RATE] * unrest[step["gain"]] < knobs[STABILITY] * rows
        limit = where(stable & (abs(gain) > 0), knobs[THRESHOLD], 0)
    else:
        limit = knobs[CUT] + (gain - gain)
    if anyone(limit > 0):
        for k in range(1, step["count"]):
            p = slot + k * n_units(weights)
            small = (abs(gain * weights[p]) < limit) & (role[p] == WEIGHT)
            velocity[p] = where(small, 0, velocity[p])
            weights[p] = where(small, 0, weights[p])
