"""Treating denormal numbers as 0 while a kernel runs.

Decaying momentum and saturated units reach them, and many x86 processors then slow down a
hundredfold. Other processors do not, and are left alone.
"""

from typing import Any

from llvmlite import ir
from llvmlite.binding import get_process_triple
from numba.core import cgutils, types
from numba.extending import intrinsic

_X86 = get_process_triple().startswith("x86_64")
_WORD = ir.IntType(32)
_FLUSH = 0x8040
"""The flush-to-zero and denormals-are-zero bits of the MXCSR register."""


def _register(builder: Any, instruction: str, word: Any) -> Any:
    """Run `stmxcsr` or `ldmxcsr` on a word in memory, and return what that then holds."""
    cell = cgutils.alloca_once_value(builder, word)
    if _X86:
        kind = ir.FunctionType(ir.VoidType(), [cell.type])
        call = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{instruction}")
        builder.call(call, [cell])
    return builder.load(cell)


@intrinsic  # type: ignore[untyped-decorator]
def flush_denormals(typing: Any) -> Any:
    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        before = _register(builder, "stmxcsr", _WORD(0))
        _register(builder, "ldmxcsr", builder.or_(before, _WORD(_FLUSH)))
        return before

    return types.uint32(), lower


@intrinsic  # type: ignore[untyped-decorator]
def restore_denormals(typing: Any, before: Any) -> Any:
    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _register(builder, "ldmxcsr", values[0])

    return types.uint32(before), lower
