"""Timing several contenders side by side, on a machine that may be noisy."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

CORES = sorted(os.sched_getaffinity(0))
PROBE_SHARE = 0.1
CLOSE = 1.5
"""A peer that a probe finds this many times slower than the fastest is not timed again."""

Work = Callable[[int], object]
"""Does something so many times: epochs, or calls."""


class Options(NamedTuple):
    seconds: float
    """About how long one timing lasts."""
    repeats: int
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

    Each repeats its work as often as fills `options.seconds`, so that all spread their set-up over
    the same time and a slow peer does not hold up the run.
    """
    works, best = {**ours, **peers}, {}
    for name, work in works.items():
        work(1)
        best[name] = _fill(work, 1, options.seconds * PROBE_SHARE)
    fastest = min((best[name] for name in peers), default=0)
    close = [*ours, *(name for name in peers if best[name] < CLOSE * fastest)]
    for _ in range(options.repeats):
        for name in close:
            count = max(1, round(options.seconds / best[name]))
            best[name] = min(best[name], _fill(works[name], count, options.seconds))
    return best


def _fill(work: Work, count: int, seconds: float) -> float:
    """Raise the count until the work lasts about `seconds`. Returns the seconds for one."""
    while True:
        begin = perf_counter()
        work(count)
        elapsed = perf_counter() - begin
        if elapsed > 0.6 * seconds:
            return elapsed / count
        count = max(count + 1, round(count * seconds / elapsed))


def repeated(call: Callable[..., object], *arguments: object) -> Work:
    def work(count: int) -> None:
        for _ in range(count):
            call(*arguments)

    return work
