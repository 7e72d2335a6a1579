"""Finding the GPU, or saying what is missing."""

from functools import cache
from typing import Any

import numba

from netgraph.engine.cuda.thread import WARP
from netgraph.errors import DeviceError

GROUP = 2 * WARP
"""Threads that are launched together. A small group frees its place soon after its runs end."""
_THREADS_PER_PROCESSOR = 1024
"""At least as many as a multiprocessor holds at once of a kernel with this many registers."""
_INSTALL = 'Install the extra with: pip install "netgraph-nn[cuda]"'


@cache
def api() -> Any:
    """`numba.cuda`, once it is known to work."""
    try:
        from numba import cuda
    except ImportError as error:
        raise DeviceError(f"CUDA cannot be loaded: {error}\n{_INSTALL}") from None
    if numba.config.ENABLE_CUDASIM:
        return cuda
    if getattr(cuda, "implementation", None) != "NVIDIA":
        raise DeviceError(f'The device "cuda" needs NVIDIA\'s numba-cuda. {_INSTALL}')
    try:
        cuda.current_context()
    except Exception as error:  # The driver's errors share no other base.
        raise DeviceError(
            f"No NVIDIA GPU can be used: {' '.join(str(error).split()).strip(': ')}\n"
            "Install an NVIDIA driver for CUDA 13, and check that `nvidia-smi` lists a card and "
            'that CUDA_VISIBLE_DEVICES does not hide it. Or use the device "cpu".'
        ) from None
    if not cuda.is_available():
        raise DeviceError(f"CUDA's compiler, NVVM, is missing. {_INSTALL}")
    return cuda


def capacity() -> tuple[int, float]:
    """The threads that fill the card, and its free bytes."""
    context = api().current_context()
    if numba.config.ENABLE_CUDASIM:
        return GROUP, context.get_memory_info().free
    context.memory_manager.deallocations.clear()  # numba holds on to memory that was let go.
    threads = context.device.MULTIPROCESSOR_COUNT * _THREADS_PER_PROCESSOR
    return threads, context.get_memory_info().free
