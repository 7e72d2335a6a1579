"""The line between running work and its user: progress one way, Ctrl-C the other."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Progress(NamedTuple):
    stage: str
    done: float
    total: float | None
    note: str = ""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the work. `result` holds what it had reached, if that is anything."""

    def __init__(self, result: Any = None) -> None:
        super().__init__()
        self.result = result


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Monitor:
    """Work calls `report` now and then, and winds up soon after `stopping` is set."""

    def __init__(self, show: Callable[[Progress], None] | None = None) -> None:
        self.show = show
        self.stopping = False

    def report(self, stage: str, done: float, total: float | None, note: str = "") -> None:
        if self.show:
            self.show(Progress(stage, done, total, note))

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Turn the first Ctrl-C into `stopping`, so that no result is caught half written."""
        on_main = threading.current_thread() is threading.main_thread()
        if not on_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return

        def stop(*_: object) -> None:
            self.stopping = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
