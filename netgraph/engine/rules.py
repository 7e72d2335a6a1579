"""The rules that turn a batch's directions into new weights and gains."""

from typing import Any

from netgraph.engine.circuit import FREE, WEIGHT
from netgraph.engine.primitives import (
    Tile,
    View,
    anyone,
    at_least,
    at_most,
    flat,
    kernel,
    n_units,
    narrow,
    sqrt,
    where,
    wide,
)
from netgraph.engine.program import SUM, WIDE_SUM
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
    Slots,
)

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
TINY = 1e-30
"""A decaying average ends here, before the denormals that some processors are very slow on."""


@kernel
def descend(mode: Mode, slots: Slots, start: int, end: int, rows: int, gains: bool) -> None:
    """One step of SGD or Adam on the weights or on the gains, which lie in slots start..end.

    SGD: v = rate * direction + momentum * v;  w += v. Gains have no momentum, and are clipped.
    L1 is a proximal step, so that weights reach exactly 0.
    """
    knobs, weights, role = slots.knobs, flat(slots.weights), flat(slots.role)
    velocity, square = flat(slots.velocity), flat(slots.square)
    rate, momentum = knobs[GAIN_RATE if gains else RATE], knobs[MOMENTUM] * (0 if gains else 1)
    share = 1 / rows if mode.mean else 1.0
    l1, l2 = knobs[L1] * (rows * share), knobs[L2] * (rows * share)
    stride, unbias = rate, rate
    if mode.adam:
        if not gains:
            knobs[WARM_MEAN] = knobs[WARM_MEAN] * BETA1 + (1 - BETA1)
            knobs[WARM_SQUARE] = knobs[WARM_SQUARE] * BETA2 + (1 - BETA2)
        stride, unbias = rate / knobs[WARM_MEAN], 1 / knobs[WARM_SQUARE]
    p = start
    while p < end:
        w, trained = weights[p], role[p] >= FREE
        d = where(trained, flat(slots.direction)[p] * share, 0)
        pull = w
        if mode.penalty:
            d -= where(role[p] == WEIGHT, l2 * w, 0)
        if mode.adam:
            mean = _flushed(BETA1 * velocity[p] + (1 - BETA1) * d)
            spread = at_least(BETA2 * square[p] + (1 - BETA2) * d * d, TINY)
            velocity[p], square[p] = mean, spread
            # L1 counts towards the spread, or a weight with no gradient yet would vanish at once.
            scale = 1 / (sqrt(spread * unbias + l1 * l1) + EPSILON)
            w += stride * mean * scale
            pull = rate * l1 * scale
        else:
            step = _flushed(rate * d + momentum * velocity[p])
            velocity[p] = step
            w += step
            if mode.penalty:
                pull = rate * l1 / (1 - momentum) + (w - w)
        if mode.penalty:
            w -= where(role[p] == WEIGHT, at_most(at_least(w, -pull), pull), 0)
        if gains:
            w = where(trained, at_most(at_least(w, knobs[GAIN_MIN]), knobs[GAIN_MAX]), w)
        weights[p] = w
        p += n_units(weights)


@kernel
def _flushed(x: Tile) -> Tile:
    return where(abs(x) < TINY, 0, x)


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
