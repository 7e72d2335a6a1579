"""A sweep's blocks on a GPU: each is as many runs as the card holds at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from netgraph.engine.cuda import card
from netgraph.engine.cuda.trainer import CudaTrainer
from netgraph.engine.layout import SCALAR
from netgraph.engine.program import schedule
from netgraph.engine.trainer import NO_DIARY
from netgraph.errors import DeviceError, NetgraphError, SpecError, shown
from netgraph.spec.settings import Adam, Sgd
from netgraph.training.blocks import Setting, run_block
from netgraph.training.monitor import Monitor
from netgraph.training.pools import Pool, threads
from netgraph.training.problem import Problem
from netgraph.training.recipe import Recipe, mode_of
from netgraph.training.runs import Outcomes


def check(settings: Sequence[Setting]) -> None:
    """Refuse what the GPU cannot do, before a sweep writes anything."""
    for train, _ in settings:
        if not isinstance(train.optimizer, Sgd | Adam):
            raise SpecError(
                f"train.optimizer: {shown(train.optimizer.kind)} does not run on a GPU. "
                'Use "sgd" or "adam", or the device "cpu".'
            )
    card.api()
    # A run of no epochs shows that the kernel compiles and loads, and that the network fits.
    for setting in {each.problem: each for each in settings}.values():
        probe = Recipe(*setting).starts([0])
        probe.records["max_epochs"] = 0
        with _explaining_failure():
            _trainer(setting).run(probe, NO_DIARY, lambda _: False)


@contextmanager
def pool(monitor: Monitor) -> Iterator[Pool]:
    """One thread drives the card, and leaves the main one to progress, Ctrl-C and saving."""
    trainer = None

    def work(problem: Problem, shares: Any, monitor: Monitor) -> tuple[Outcomes, bool]:
        nonlocal trainer
        with _explaining_failure():
            trainer = _trainer(Setting(shares[0][0], problem))
            return run_block(problem, shares, monitor, trainer)

    with threads(1, monitor, work) as driver:
        yield driver._replace(
            sizing=lambda setting, _: _trainer(setting).n_lanes,
            note=lambda: f"epoch {trainer.epoch:,}" if trainer and trainer.epoch else "",
        )


def _trainer(setting: Setting) -> CudaTrainer:
    train, problem = setting
    program = schedule(problem.circuit, SCALAR).scaled(problem.outputs)
    return CudaTrainer(program, mode_of(train, problem), problem.table)


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except NetgraphError:
        raise
    except Exception as error:  # CUDA's errors share no other base.
        raise DeviceError(
            f"The GPU failed: {type(error).__name__}: {error}\nCheck with `nvidia-smi` that it "
            "has free memory and a driver for CUDA 13."
        ) from error
