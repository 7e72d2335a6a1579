"""Compiling the engine's entry points once, and keeping them on disk."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from netgraph.engine.primitives import KERNEL_OPTIONS
from netgraph.engine.simd import lowering

lowering.register()

_lock = threading.Lock()
_ready: dict[tuple[Any, ...], Callable[..., Any]] = {}


@cache
def _digest() -> str:
    """numba notices edits only to an entry point's own file, so names carry all the sources."""
    here = Path(__file__).parent
    files = [*sorted(here.rglob("*.py")), here.parent / "activations.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _type_of(argument: Any) -> Any:
    """One kernel reads a user's table, whatever its strides and whether or not it is writable."""
    kind = numba.typeof(argument)
    return kind.copy(layout="A", readonly=False) if getattr(kind, "ndim", 0) == 2 else kind


def cached(jit: Any, function: Any, variant: object, **options: Any) -> Any:
    """`jit(function)`, kept on disk.

    Each variant has a file of its own, so that processes compiling at once cannot mix them up.
    """
    name = hashlib.sha256(repr((_digest(), variant)).encode()).hexdigest()[:16]
    function.__qualname__ = f"{function.__name__}_{name}"
    try:
        return jit(cache=True, **options)(function)
    except RuntimeError:  # There is no folder that the cache may write to.
        return jit(**options)(function)


def compiled(make: Callable[[str], Any], layout_name: str, *arguments: Any) -> Callable[..., Any]:
    """The function `make(layout_name)`, compiled for arguments of these types."""
    # Asking numba for the types takes a millisecond, and only the arrays' precisions can differ.
    key = (make, layout_name, *(getattr(argument, "dtype", None) for argument in arguments))
    with _lock:
        if key not in _ready:
            signature = tuple(map(_type_of, arguments))
            function, variant = make(layout_name), (layout_name, signature)
            entry = cached(numba.njit, function, variant, nogil=True, **KERNEL_OPTIONS)
            with suppress(OSError):  # The disk is full. The kernel is then kept only in memory.
                entry.compile(signature)
            _ready[key] = entry.compile(signature)
        return _ready[key]


@contextmanager
def on_compiling(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` if a kernel is not in the cache, just before it is compiled."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            announce()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
