"""Weight zeroing: a unit that has settled loses its small weights."""

from typing import Any

from netgraph.engine.circuit import MASKED, WEIGHT
from netgraph.engine.primitives import (
    Tile,
    View,
    each,
    flat,
    if_anyone,
    kernel,
    like,
    n_units,
    terms,
    where,
    wide,
)
from netgraph.engine.program import SUM, WIDE_SUM, Program
from netgraph.engine.state import CUT, RATE, STABILITY, THRESHOLD, Slots


@kernel
def limit_stable_units(program: Program, slots: Slots, rows: int) -> None:
    """Set each unit's limit after a batch of `rows`, and clear its unrest."""
    gains, unrest, limit = flat(slots.weights), flat(slots.unrest), flat(slots.limit)
    knobs = slots.knobs
    for p in each(unrest, program.first_gain, program.n_slots, n_units(gains)):
        stable = knobs[RATE] * unrest[p] < knobs[STABILITY] * rows
        real = flat(slots.role)[p] > MASKED  # The gaps in a tile would always look stable.
        limit[p], unrest[p] = where(stable & real, knobs[THRESHOLD] / abs(gains[p]), 0), 0


@kernel
def cut(program: Program, slots: Slots) -> None:
    """Make `tested` the network in which every unit, stable or not, has lost its small weights."""
    weights, tested = flat(slots.weights), flat(slots.tested)
    for p in range(0, program.n_slots, n_units(weights)):
        tested[p] = weights[p]
    for p in range(program.first_gain, program.n_slots, n_units(weights)):
        flat(slots.limit)[p] = slots.knobs[CUT] / abs(weights[p])
    zero_small(program.steps, slots, slots.tested, slots.tested)  # The momentum is left alone.


@kernel
def zeroed(w: Tile, v: Tile, prunable: Tile, limit: Tile) -> tuple[Tile, Tile]:
    """Weights and their momenta, with 0 for those under their unit's limit."""
    small = (abs(w) < limit) & prunable
    return where(small, 0, w), where(small, 0, v)


@kernel
def zero_small(steps: Any, slots: Slots, weights: View, velocity: View) -> None:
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
        slot, size = step["slot"], n_units(weights)
        for p in each(weights, slot, slot + step["count"] * size, size):
            weights[p], velocity[p] = zeroed(weights[p], velocity[p], role[p] == WEIGHT, limit)
