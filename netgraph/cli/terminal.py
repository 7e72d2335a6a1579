"""What commands print: results on standard output, progress and notes on standard error."""

import json
import math
import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netgraph.training.monitor import Progress

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_LOG_SECONDS = 3.0


def say(text: str, error: bool = False) -> None:
    """Print text that may hold a user's names, without letting it steer the terminal."""
    stream = sys.stderr if error else sys.stdout
    visible = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    print(visible.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def say_json(fields: dict[str, Any]) -> None:
    print(json.dumps(_finite(fields)), flush=True)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def say_table(rows: Sequence[Sequence[str]], left: int = 0) -> None:
    """Aligned columns: the first `left` to the left, the rest to the right. Nothing is cut."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        say("  ".join(c.ljust(w) if i < left else c.rjust(w) for i, (c, w) in cells).rstrip())


def say_files(folder: Path, names: Sequence[str]) -> None:
    say(f"Wrote {', '.join(names)} in {folder}{os.sep}")


def command_line(*words: object) -> str:
    return shlex.join(["netgraph", *map(str, words)])


@contextmanager
def progress_shown() -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal, and a line every few seconds elsewhere. Compiling is announced."""
    from netgraph.engine.compiler import on_compiling

    announced, last = False, 0.0

    def announce() -> None:
        nonlocal announced
        if not announced:
            announced = True
            say("Compiling the engine for this processor. Later runs will reuse it.", error=True)

    def log(progress: "Progress") -> None:
        nonlocal last
        last = last or time.monotonic()
        if time.monotonic() - last > _LOG_SECONDS and (progress.done or progress.note):
            last = time.monotonic()
            share = f"{progress.done / progress.total:.0%}" if progress.total else ""
            say(" ".join(filter(None, [f"{progress.stage}:", share, progress.note])), error=True)

    with ExitStack() as stack:
        stack.enter_context(on_compiling(announce))
        yield stack.enter_context(_bar()) if sys.stderr.isatty() else log


@contextmanager
def _bar() -> Iterator[Callable[["Progress"], None]]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.fields[note]}", markup=False),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("preparing", total=None, note="")
        yield lambda p: bar.update(
            task, description=p.stage, completed=p.done, total=p.total, note=p.note
        )
