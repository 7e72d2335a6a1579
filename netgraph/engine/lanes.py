"""A lane between epochs: taking a job, shuffling its rows, and deciding whether it is done."""

import math
from typing import Any

import numpy as np

from netgraph.engine.primitives import View, kernel, peek, poke
from netgraph.engine.program import Program
from netgraph.engine.state import (
    CUT,
    DIVERGED,
    EPOCH_LOSS,
    HELD_LOSS,
    LOSS,
    MAX_LOSS,
    MAX_SSE,
    MAX_WORST,
    MET,
    N_KNOBS,
    SPENT,
    SSE,
    STABILITY,
    STALLED,
    WAITING,
    WORST,
    Diary,
    Jobs,
    Mode,
    Slots,
)

# Knuth's 64-bit linear congruential generator. Only its top half is used.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_HALF = np.uint64(32)


@kernel
def take_job(jobs: Jobs, j: int, program: Program, slots: Slots, scores: View, lane: int) -> None:
    """Load job `j` into a lane, and clear all that the lane's last job left."""
    job = jobs.records[j]
    for slot in range(program.n_slots):  # Divergence reaches even the gaps between parameters.
        poke(slots.weights, slot, lane, 0)
        poke(slots.velocity, slot, lane, 0)
    for p in range(len(program.slots)):
        slot, number = program.slots[p], jobs.numbers[j, p]
        poke(slots.weights, slot, lane, number)
        poke(slots.begun, slot, lane, number)
        poke(slots.safe, slot, lane, number)
        poke(slots.role, slot, lane, jobs.roles[j, p])
        poke(slots.square, slot, lane, 0)
        poke(slots.previous, slot, lane, 0)
    for k in range(N_KNOBS):
        poke(slots.knobs, k, lane, job["knobs"][k] if k < STABILITY else 0)
    poke(scores, EPOCH_LOSS, lane, 0)


@kernel
def cut_short(records: Any, knobs: View) -> None:
    """Make every unfinished job end at its next test, with nothing cut."""
    knobs[CUT] = 0
    for j in range(len(records)):
        job = records[j]
        if job["status"] == WAITING:
            job["max_epochs"] = job["knobs"][CUT] = 0


@kernel
def shuffle(order: Any, first: int, count: int, random: Any) -> Any:
    """List `count` rows by inside-out Fisher-Yates. Returns the generator's new state."""
    for i in range(count):
        random = random * _MULTIPLIER + _INCREMENT
        there = np.uint64(first) + (((random >> _HALF) * np.uint64(i + 1)) >> _HALF)
        order[np.uint64(first + i)] = order[there]
        order[there] = i
    return random


@kernel
def set_limits(job: Any, due: bool, scores: View, lane: int) -> bool:
    """Say how long the lane needs a test to go on: to the end, while it may pass, or not at all."""
    last = due and job["epochs"] >= job["max_epochs"]
    tested = due and job["epochs"] >= job["first_test"]
    slack = math.inf if last else 0.0
    poke(scores, MAX_LOSS, lane, job["max_loss"] + slack if last or tested else -1.0)
    poke(scores, MAX_SSE, lane, job["max_sse"] + slack)
    poke(scores, MAX_WORST, lane, job["max_error"] + slack)
    return bool(last or tested)


@kernel
def judge(job: Any, mode: Mode, scores: View, lane: int) -> int:
    """The job's status after an epoch and its test, with the scores noted in the job."""
    loss, sse, error = peek(scores, LOSS, lane), peek(scores, SSE, lane), peek(scores, WORST, lane)
    job["loss"], job["sse"], job["error"] = loss, sse, error
    last, held = job["epochs"] >= job["max_epochs"], peek(scores, HELD_LOSS, lane)
    if not math.isfinite(peek(scores, EPOCH_LOSS, lane) + (loss + sse if last else 0.0)):
        return DIVERGED
    if job["epochs"] == 0 or held < job["held_loss"]:
        job["held_loss"], job["best_epoch"] = held, job["epochs"]
    within = loss <= job["max_loss"] and sse <= job["max_sse"] and error <= job["max_error"]
    if within and job["epochs"] >= job["first_test"]:
        return MET
    if mode.n_train < mode.n_rows and job["epochs"] - job["best_epoch"] >= job["patience"]:
        return STALLED
    return SPENT if last else WAITING


@kernel
def hand_back(view: View, where: Any, lane: int, numbers: Any, j: int) -> None:
    for p in range(len(where)):
        numbers[j, p] = peek(view, where[p], lane)


@kernel
def note(
    diary: Diary,
    clock: Any,
    own: Any,
    epoch: int,
    where: Any,
    weights: View,
    scores: View,
    lane: int,
) -> None:
    """Add the lane's last epoch to the history."""
    j = own["job"]
    if epoch > 0:
        row = clock["logged"]
        diary.log[row, 0] = j
        diary.log[row, 1] = peek(scores, EPOCH_LOSS, lane)
        diary.log[row, 2] = peek(scores, HELD_LOSS, lane)
        clock["logged"] += 1
    mark = own["mark"]
    if mark < len(diary.marks) and epoch == diary.marks[mark]:
        for w in range(len(diary.watched)):
            diary.trace[j, mark, w] = peek(weights, where[diary.watched[w]], lane)
        own["mark"] += 1
