"""Code of its own for a small network that trains for long.

The kernels read the topology from tables, so they are compiled once for all networks. For a small
one that reading takes most of the time. Once it has cost about as much as compiling would, whole
batches go to straight-line code (see `simd.tracing`) instead. No result changes.
"""

import threading
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import llvmlite.binding as llvm
from numba.core.registry import cpu_target

from netgraph.engine.layout import REGISTER_BYTES, Layout
from netgraph.engine.program import Program
from netgraph.engine.simd.tracing import traced
from netgraph.engine.state import Mode, is_plain

LARGEST = 400
"""The `_size` past which code outgrows the caches, and compiling it would hold up Ctrl-C."""
_SECONDS = 1e-3
"""About what compiling takes, for each unit of `_size`."""
_KEPT = 64

_lock = threading.Lock()
_known: dict[Any, "Shortcut"] = {}


class Shortcut:
    def __init__(self, source: Callable[[], str], price: float) -> None:
        self.address = 0
        """Of the compiled function; 0 while there is none."""
        self._source, self._price, self._claim = source, price, threading.Lock()

    def spend(self, seconds: float) -> None:
        """Note time in the general kernel. One thread compiles, and the others train on."""
        self._price -= seconds
        if self._price <= 0 and self._claim.acquire(blocking=False):
            self._engine = _compiled(self._source())  # It owns the code.
            self.address = self._engine.get_function_address("train")


NO_SHORTCUT = Shortcut(str, inf)


def shortcut_for(program: Program, layout: Layout, mode: Mode, itemsize: int) -> Shortcut:
    """The most recent ones are kept, for the next training of that network and mode."""
    size = _size(program, layout, mode, itemsize)
    if layout.rows > 1 or size > LARGEST:  # A tile of rows shares the reading already.
        return NO_SHORTCUT
    heads = tuple(prediction[:-2] for prediction in program.predictions.tolist())  # Unscaled.
    key = (program.steps.tobytes(), program.sources.tobytes(), heads, layout, mode, itemsize)
    with _lock:
        fresh = Shortcut(partial(traced, program, layout, mode, 8 * itemsize), _SECONDS * size)
        shortcut = _known[key] = _known.pop(key, fresh)
        if len(_known) > _KEPT:
            del _known[next(iter(_known))]
        return shortcut


def _size(program: Program, layout: Layout, mode: Mode, itemsize: int) -> float:
    """Roughly the registers that a row goes through. All but plain SGD take more code for each."""
    registers = (program.n_slots + program.n_nodes) * layout.runs * itemsize / REGISTER_BYTES
    rules = 2 if mode.batch == 1 and not is_plain(mode) else 1
    return 20 + (registers + len(program.sources) / 8) * rules


def _compiled(source: str) -> Any:
    """For the same processor as numba's kernels, or the two might not round alike."""
    triple, cpu, features = cpu_target.target_context.codegen().magic_tuple()
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=1, jit=True)
    module = llvm.parse_assembly(source)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_instruction_combine_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine
