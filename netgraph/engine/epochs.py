"""The training loop. All lanes go through an epoch in step; between epochs each is on its own."""

from typing import Any

from netgraph.engine.batches import evaluate, train_batch
from netgraph.engine.lanes import cut_short, hand_back, judge, note, set_limits, shuffle, take_job
from netgraph.engine.primitives import (
    View,
    flat,
    kernel,
    n_runs,
    n_units,
    poke,
    sum_for,
    take_shortcut,
    where,
)
from netgraph.engine.program import Program
from netgraph.engine.state import (
    DIVERGED,
    EPOCH_LOSS,
    HELD_LOSS,
    LOSS,
    MET,
    STABILITY,
    WAITING,
    Diary,
    Jobs,
    Mode,
    Nodes,
    Slots,
    order_pitch,
)
from netgraph.engine.zeroing import cut


@kernel
def advance(
    program: Program,
    mode: Mode,
    table: Any,
    jobs: Jobs,
    diary: Diary,
    nodes: Nodes,
    slots: Slots,
    scores: View,
    order: Any,
    lanes: Any,
    clock: Any,
    budget: int,
    stop: bool,
    shortcut: int | None,
) -> int:
    """Train on about `budget` rows, or until the jobs are done or the diary is full.

    All state is in the arguments, so the next call carries on where this one stopped. Returns
    what is left of the budget. If `mode.shared`, it returns before each batch, for the caller to
    fill in that batch's directions. `stop` hands every job back as it stands, after one more batch
    at most. `shortcut` is the address of quicker code for whole batches.
    """
    nodes.value[program.one] = 1
    if stop:
        cut_short(jobs.records, slots.knobs)
    while budget > 0:
        if not clock["under_way"]:
            if len(diary.log) and clock["logged"] + n_runs(scores) > len(diary.log):
                break
            _settle(program, mode, table, jobs, diary, nodes, slots, scores, lanes, clock)
            if clock["busy"] == 0:
                break
            _begin_epoch(mode, jobs.records, slots.knobs, scores, order, lanes)
            clock["cursor"], clock["under_way"] = 0, True
            if mode.shared:
                break
        begin, batch = clock["cursor"], mode.batch
        batches = 1 if mode.shared or stop else (budget + batch - 1) // batch
        last = min(begin + batches * batch, mode.n_train)
        budget = 0 if mode.shared else budget - (last - begin)
        if shortcut is not None and shortcut and last - begin >= batch:
            end = last - (last - begin) % batch
            take_shortcut(shortcut, slots.weights, slots.role, scores, table, order, begin, end)
            begin = end
        while begin < last:
            count = min(batch, last - begin)
            train_batch(program, mode, nodes, slots, scores, table, order, begin, count)
            begin += count
        clock["cursor"] = last
        if last == mode.n_train or stop:
            scores[EPOCH_LOSS] *= mode.n_train / last  # A part of an epoch stands for the whole.
            clock["under_way"] = False
            _end_epoch(program.n_slots, slots, scores)
    return budget


@kernel
def _begin_epoch(
    mode: Mode, records: Any, knobs: View, scores: View, order: Any, lanes: Any
) -> None:
    scores[EPOCH_LOSS] = 0
    for lane in range(n_runs(scores)):
        own = lanes[lane]
        if own["job"] >= 0:
            job = records[own["job"]]
            job["epochs"] += 1
            own["judged"] = False
            if job["epochs"] > job["zero_after"]:
                poke(knobs, STABILITY, lane, job["stability"])
            if mode.shuffle:
                first = lane * order_pitch(mode)
                own["random"] = shuffle(order, first, mode.n_train, own["random"])


@kernel
def _end_epoch(n_slots: int, slots: Slots, scores: View) -> None:
    """Keep a finite model to fall back on. A weight that is not finite makes the loss NaN."""
    weights, begun, safe = flat(slots.weights), flat(slots.begun), flat(slots.safe)
    finite = scores[EPOCH_LOSS] * 0 == 0
    poison = weights[0] * 0
    for p in range(0, n_slots, n_units(weights)):
        safe[p] = where(finite, begun[p], safe[p])
        begun[p] = weights[p]
        poison += weights[p] * 0
    scores[EPOCH_LOSS] += sum_for(scores, poison)


@kernel
def _settle(
    program: Program,
    mode: Mode,
    table: Any,
    jobs: Jobs,
    diary: Diary,
    nodes: Nodes,
    slots: Slots,
    scores: View,
    lanes: Any,
    clock: Any,
) -> None:
    """Test the lanes, hand back the jobs that are done, and fill their lanes with new ones."""
    validating = mode.n_train < mode.n_rows
    tested = slots.tested if mode.zeroing else slots.weights
    while True:
        testing = False
        for lane in range(n_runs(scores)):
            own = lanes[lane]
            if own["job"] < 0 and clock["next_job"] < len(jobs.records):
                j = clock["next_job"]
                clock["next_job"] += 1
                clock["busy"] += 1
                take_job(jobs, j, program, slots, scores, lane)
                own["job"], own["random"] = j, jobs.records[j]["key"]
                own["judged"], own["mark"] = False, 0
            due = own["job"] >= 0 and not own["judged"]
            testing |= set_limits(jobs.records[max(own["job"], 0)], due, scores, lane)
        if mode.zeroing and (testing or validating):
            cut(program, slots)
        for part in range(0 if validating else 1, 2 if testing else 1):
            begin, end = (0, mode.n_train) if part else (mode.n_train, mode.n_rows)
            evaluate(program, nodes, tested, scores, table, begin, end, part == 1)
            if part == 0:
                scores[HELD_LOSS] = scores[LOSS]
        for lane in range(n_runs(scores)):
            own = lanes[lane]
            if own["job"] < 0 or own["judged"]:
                continue
            own["judged"] = True
            job = jobs.records[own["job"]]
            if len(diary.log):
                note(diary, clock, own, job["epochs"], program.slots, slots.weights, scores, lane)
            status = judge(job, mode, scores, lane)
            if validating:
                keep = status == MET or job["best_epoch"] == job["epochs"]
            else:
                keep = status != WAITING
            if keep:
                source = slots.safe if status == DIVERGED else tested
                hand_back(source, program.slots, lane, jobs.numbers, own["job"])
            if status != WAITING:
                job["status"], own["job"] = status, -1
                clock["busy"] -= 1
        if clock["busy"] == n_runs(scores) or clock["next_job"] == len(jobs.records):
            return
