"""Time and memory at a size and at ten times that size, through the public functions."""

import gc
import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import netgraph as ng
from tools.benchmark.report import Row
from tools.benchmark.timing import Options

ONE_EPOCH = {"epochs": 1}
_DRAWN = ("draw", "report")
WHOLE = "load, train an epoch and save, whole process"
_SCRIPT = """
import pathlib, sys, time, numpy as np, netgraph as ng
model = ng.load(sys.argv[1])
x, y = (np.random.default_rng(0).random((64, len(each))) for each in (model.inputs, model.outputs))
ng.train(model, x, y, stop={"epochs": 1}).network.save(sys.argv[1] + ".json")
print(time.process_time(), pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1])
"""


class Subject:
    """A perceptron with its data. What one measurement makes is kept for the next."""

    def __init__(self, sizes: list[int], rows: int = 64, runs: int = 1) -> None:
        self.sizes, self.runs, self._folder = sizes, runs, TemporaryDirectory()
        random = np.random.default_rng(0)
        self.x, self.y = random.random((rows, sizes[0])), random.random((rows, sizes[-1]))

    def path(self, suffix: str) -> Path:
        return Path(self._folder.name, f"model{suffix}")

    @cached_property
    def network(self) -> ng.Network:
        return ng.mlp(self.sizes)

    def train(self) -> ng.Result:
        """`with_train` gives a network that has not been lowered for the engine yet."""
        result = ng.train(self.network.with_train(stop=ONE_EPOCH), self.x, self.y)
        assert result.network
        return result

    result = cached_property(train)

    @cached_property
    def saved(self) -> Path:
        return self.result.network.save(self.path(".json"))


def _export(suffix: str) -> Callable[[Subject], object]:
    return lambda it: it.result.network.export(it.path(suffix))


_OF_A_NETWORK: dict[str, Callable[[Subject], object]] = {
    "build": lambda it: ng.mlp(it.sizes),
    "train an epoch": Subject.train,
    "save": lambda it: it.result.network.save(it.path(".json")),
    "load": lambda it: ng.load(it.saved),
    "draw": lambda it: it.result.network.draw(it.path(".svg")),
    "report": lambda it: it.result.report(it.path(".html")),
    **{f"export {suffix}": _export(suffix) for suffix in (".c", ".py", ".onnx", ".txt", ".tex")},
}
_WORKS = _OF_A_NETWORK | {
    "formula": lambda it: it.result.network.formula(),
    "predict": lambda it: it.result.network.predict(it.x),
    "sweep": lambda it: ng.sweep(it.network, it.x, it.y, seeds=it.runs, stop={"epochs": 10}).table,
}


@lru_cache(maxsize=2)
def _subject(what: str, size: int) -> Subject:
    match what:
        case "rows":
            return Subject([21, 16, 3], rows=size)
        case "runs":
            return Subject([4, 5, 3], runs=size)
        case "layers":
            return Subject([2] + [1] * size)
        case _:
            width = round(size**0.5 / 1.5)
            return Subject([size // width - width // 2, width, width // 2])


class Case(NamedTuple):
    what: str
    size: int
    work: str

    def __str__(self) -> str:
        return f"{self.size:,} {self.what}: {self.work}"

    def scaled(self, factor: float) -> "Case":
        return self._replace(size=max(round(self.size * factor), 4))


CASES = [
    *(Case("rows", 100_000, work) for work in ("train an epoch", "predict")),
    Case("runs", 2_000, "sweep"),
    *(Case("layers", 500, work) for work in _OF_A_NETWORK),
    Case("layers", 10, "formula"),  # SymPy can take no deeper one than 100.
    *(Case("weights", 3_000, work) for work in (*_OF_A_NETWORK, "formula") if work not in _DRAWN),
    # Each edge is drawn up to 5,000, and past that each layer.
    *(Case("weights", size, work) for size in (480, 6_000) for work in _DRAWN),
    Case("weights", 100_000, WHOLE),
]


def measure(case: Case, options: Options) -> Row:
    cost = _in_a_process if case.work == WHOLE else _in_here
    (time, memory), (more_time, more_memory) = (
        cost(case.work, _subject(case.what, size), options) for size in (case.size, 10 * case.size)
    )
    figures = {"ms": time * 1e3, "ms at 10x": more_time * 1e3, "time ratio": more_time / time}
    figures |= {"MB": memory / 1e6, "MB at 10x": more_memory / 1e6}
    figures["memory ratio"] = more_memory / memory
    return Row(str(case), figures, max(more_time / time, more_memory / memory))


def _in_here(work: str, subject: Subject, options: Options) -> tuple[float, float]:
    """The best seconds, and the most bytes held at once beyond what was there before."""
    times = []
    for _ in range(max(options.repeats, 2)):  # The first call also makes what the work needs.
        gc.collect()
        begin = options.clock()
        _WORKS[work](subject)
        times.append(options.clock() - begin)
    tracemalloc.start()
    _WORKS[work](subject)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(times), peak


def _in_a_process(_work: str, subject: Subject, _options: Options) -> tuple[float, float]:
    """Processor seconds, and the peak of resident memory in bytes."""
    printed = subprocess.check_output([sys.executable, "-c", _SCRIPT, subject.saved], text=True)
    seconds, kilobytes, *_ = printed.split()
    return float(seconds), 1024 * float(kilobytes)
