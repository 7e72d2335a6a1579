"""Where blocks run: on this machine's threads, or on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from netgraph.errors import DeviceError, FileError, shown
from netgraph.training.blocks import Block, Sizing, cpu_block_size, run_block
from netgraph.training.monitor import Monitor
from netgraph.training.problem import Problem
from netgraph.training.runs import Outcomes

CONNECT_SECONDS = 4


class Pool(NamedTuple):
    workers: int
    submit: Callable[[Block], "Future[tuple[Outcomes, bool]]"]
    local: bool
    """Whether running blocks see the monitor, and so end soon after Ctrl-C."""
    sizing: Sizing
    note: Callable[[], str] = str
    """How far the running blocks have come, for the progress bar."""


@contextmanager
def threads(jobs: int, monitor: Monitor, work: Callable[..., Any] = run_block) -> Iterator[Pool]:
    """Kernels release the GIL, so threads run side by side and share the table."""
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield Pool(
                jobs,
                lambda b: executor.submit(work, b.problem, b.shares, monitor),
                True,
                partial(cpu_block_size, jobs),
            )
        except BaseException:
            monitor.stopping = True
            raise


@contextmanager
def cluster(where: Any) -> Iterator[Pool]:
    """`where` is a scheduler's address or a client. Dask reruns the blocks of a lost worker."""
    try:
        from distributed import Client
    except ImportError:
        raise DeviceError("A cluster needs Dask: install netgraph-nn[dask].") from None
    with ExitStack() as stack:
        try:
            client = where
            if not isinstance(where, Client):
                client = Client(where, timeout=CONNECT_SECONDS, set_as_default=False)
                stack.enter_context(client)
            client.wait_for_workers(1, timeout=2 * CONNECT_SECONDS)
        except (OSError, TypeError, ValueError) as error:
            raise DeviceError(
                f"Cannot use the cluster at {shown(where)}: {error}\nCheck the address "
                "(tcp://HOST:8786), and that `dask scheduler` and a `dask worker` are running."
            ) from None
        executor, shipped = client.get_executor(pure=False), dict[Problem, Any]()
        stack.callback(executor.shutdown, wait=False)

        def submit(block: Block) -> Any:
            if block.problem not in shipped:  # As a task, so that it outlives the worker it is on.
                shipped[block.problem] = client.submit(_unboxed, _Box(block.problem), pure=False)
            return executor.submit(_run_boxed, shipped[block.problem], _Box(block.shares))

        try:
            workers = sum(client.nthreads().values())
            yield Pool(workers, submit, False, partial(cpu_block_size, workers))
        except Exception as error:
            if isinstance(error, DeviceError | FileError):
                raise
            raise DeviceError(
                f"The cluster failed: {type(error).__name__}: {error}\nCheck that it is up, and "
                "that its workers have this version of netgraph-nn. Then resume the sweep."
            ) from error


class _Box:
    """Keeps Dask from searching a block's lists and tuples for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unboxed(box: _Box) -> Any:
    return box.content


def _run_boxed(problem: Problem, shares: _Box) -> tuple[Outcomes, bool]:
    return run_block(problem, shares.content)
