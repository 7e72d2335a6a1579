"""Timing several contenders side by side, on a machine that may be noisy."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from math import ceil, inf
from pathlib import Path
from typing import NamedTuple

CORES = sorted(os.sched_getaffinity(0))
PROBE_SHARE = 0.1
PLAUSIBLE, CLOSE = 10, 1.5
"""Within these multiples of the fastest peer's time, a peer is probed again, and timed in full.
JAX's `vmap` always is, since a ratio is also given against it."""

Work = Callable[[int], object]
"""Does something so many times: epochs, or calls."""


class Options(NamedTuple):
    seconds: float
    """About how long one timing lasts."""
    repeats: int
    clock: Callable[[], float]
    scale: float
    seed: int
    case: str
    """Only cases whose name holds this text are run."""
    tables: Path | None
    peer_results: Path | None


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Keep every thread of the process, and those that they start, on so many cores."""
    before = os.sched_getaffinity(0)
    _pin(CORES[-count:])
    try:
        yield
    finally:
        _pin(before)


def _pin(cores) -> None:
    for thread in Path("/proc/self/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), cores)


def race(ours: Mapping[str, Work], peers: Mapping[str, Work], options: Options) -> dict[str, float]:
    """Each contender's best seconds for doing its work once, warm, over interleaved repeats.

    Each peer repeats its work as often as fills `options.seconds`, so that a slow one does not hold
    up the run. So does the first of `ours`, and the others repeat theirs as often as it does.
    """
    works, (leader, *followers) = {**ours, **peers}, ours
    best, counts = dict.fromkeys(works, inf), dict.fromkeys(works, 1)

    def timed(name: str, count: int) -> float:
        begin = options.clock()
        works[name](count)
        elapsed = options.clock() - begin
        best[name] = min(best[name], elapsed / count)
        return elapsed

    for work in works.values():
        work(1)
    probe = options.seconds * PROBE_SHARE
    rounds = [(probe, inf), (probe, PLAUSIBLE), *[(options.seconds, CLOSE)] * options.repeats]
    for seconds, within in rounds:
        limit = within * min((best[name] for name in peers), default=inf)
        for name in [leader, *(name for name in peers if best[name] <= limit or "vmap" in name)]:
            counts[name] = max(counts[name], round(seconds / best[name]))
            while (elapsed := timed(name, counts[name])) < 0.7 * seconds:
                counts[name] = ceil(counts[name] * seconds / elapsed)
        for name in followers:
            timed(name, counts[leader])
    return best


def repeated(call: Callable[..., object], *arguments: object) -> Work:
    def work(count: int) -> None:
        for _ in range(count):
            call(*arguments)

    return work
