"""What is measured: each section's cases, and the ratios to reach."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

from tools.benchmark import costs, gpu, peak, prediction, scaling, training
from tools.benchmark.jobs import DEFAULTS, FULL_BATCH, MINIBATCH, SEQUENTIAL, Case
from tools.benchmark.models import Shape
from tools.benchmark.report import Group, Row, Target
from tools.benchmark.timing import Options

RUNS = 256
SMALL, SIGMA_PI = Shape((4, 5, 3)), Shape((4, 3, 3), 2)
MEDIUM, LARGE = Shape((21, 16, 3)), Shape((256, 128, 10))
SWEPT = [Shape((1, 5, 1)), SMALL, SIGMA_PI, MEDIUM]
SINGLE = [*SWEPT, Shape((125, 32, 2))]
DENSE = [MEDIUM, LARGE]
MASKED = [shape._replace(masked=0.9) for shape in DENSE]
SPARSE = [
    Shape((12, 8, 3), 2),
    Shape((16, 3), 3),
    *MASKED,
    Shape((16, 12, 12, 12, 12, 3), masked=0.85, skips=True),
]
PRUNED = [SIGMA_PI._replace(masked=0.7), Shape((12, 8, 3), 2, 0.9), MASKED[0]]

PER_ROW = "Nanoseconds per row per run."
AGAINST_PEERS = f"{PER_ROW} The ratio is the fastest peer's time over netgraph's."
WITH_DEFAULTS = f"Adam, shuffled batches of 32, an error target tested each epoch. {AGAINST_PEERS}"
TWO_THREADS = f"{PER_ROW} The ratio is one thread's time over that of two."
AGAINST_ONNX = "Nanoseconds per row. The ratio is ONNX Runtime's time over netgraph's."


class Section(NamedTuple):
    title: str
    target: Target
    cases: list[Any]
    note: str = AGAINST_PEERS
    measure: Callable[[Any, Options], Row] = training.measure

    def run(self, options: Options) -> Group:
        rows = []
        for listed in self.cases:
            if options.case in str(listed):
                case = listed.scaled(options.scale)
                logging.getLogger(__package__).info("%s", case)
                rows.append(self.measure(case, options))
        return Group(self.title, self.note, self.target, rows)


def _cases(shapes: list[Shape], *recipes, runs: int = 1) -> list[Case]:
    return [Case(shape, recipe, runs) for shape in shapes for recipe in recipes]


SECTIONS = {
    "sweep": Section(
        "Sweep of sequential runs", Target(8, 3), _cases(SWEPT, SEQUENTIAL, runs=RUNS)
    ),
    "sequential": Section("One sequential run", Target(2, 0.8), _cases(SINGLE, SEQUENTIAL)),
    "sparse": Section(
        "Batches, product terms or masks", Target(5), _cases(SPARSE, FULL_BATCH, MINIBATCH)
    ),
    "dense": Section(
        "Batches, dense first order", Target(1.5, 0.9), _cases(DENSE, FULL_BATCH, MINIBATCH)
    ),
    "sweep-defaults": Section(
        "Sweep, defaults", Target(8, 3), _cases(SWEPT, DEFAULTS, runs=RUNS), WITH_DEFAULTS
    ),
    "run-defaults": Section(
        "One small run, defaults", Target(2, 0.8), _cases(SINGLE, DEFAULTS), WITH_DEFAULTS
    ),
    "sparse-defaults": Section(
        "Product terms or masks, defaults", Target(5), _cases(SPARSE, DEFAULTS), WITH_DEFAULTS
    ),
    "dense-defaults": Section(
        "Dense first order, defaults", Target(1.5, 0.9), _cases(DENSE, DEFAULTS), WITH_DEFAULTS
    ),
    "predict-row": Section(
        "Prediction by a pruned model, one row",
        Target(2),
        [prediction.Case(shape, 1) for shape in [*PRUNED, MASKED[1]]],
        AGAINST_ONNX,
        prediction.measure,
    ),
    "predict-table": Section(
        "Prediction by a pruned model, many rows",
        Target(2),
        # A million rows of the widest model would fill a gigabyte.
        [*(prediction.Case(shape, 10**6) for shape in PRUNED), prediction.Case(MASKED[1], 10**5)],
        AGAINST_ONNX,
        prediction.measure,
    ),
    "rules": Section(
        "Cost of adaptive gain and WZE",
        Target(most=1.5),
        [
            *_cases([SIGMA_PI, MEDIUM], SEQUENTIAL, DEFAULTS, FULL_BATCH),
            *_cases([SIGMA_PI, MEDIUM], SEQUENTIAL, runs=RUNS),
        ],
        f"{PER_ROW} The ratio is the time with both rules over the time without.",
        costs.rules,
    ),
    "threads": Section(
        "Two threads against one, on a sweep",
        Target(least=1.8),
        _cases([SMALL, MEDIUM], SEQUENTIAL, runs=RUNS),
        TWO_THREADS,
        costs.threads,
    ),
    "shared": Section(
        "Two threads against one, on a large batch",
        Target(),
        [Case(Shape((64, 64, 4)), FULL_BATCH._replace(rows=65536))],
        TWO_THREADS,
        costs.threads,
    ),
    "startup": Section(
        "A warm command, whole process",
        Target(least=1),
        [costs.Command("specs/adder-sigma-pi.json")],
        'Milliseconds. The ratio is the time of `python -c "import torch"` over netgraph\'s.',
        costs.startup,
    ),
    "peak": Section(
        "Share of one core's arithmetic peak",
        Target(),
        _cases(DENSE, FULL_BATCH),
        "GFLOP/s in float32, counting the matrix products alone. The peak is a measured loop of "
        "multiply-adds in registers, and the ratio is netgraph's share of it.",
        peak.measure,
    ),
    "scaling": Section(
        "Ten times the size",
        Target(most=13),
        scaling.CASES,
        "The ratio is the larger of the two. Memory is the peak that a call allocates, and for a "
        "whole process its resident peak, which must stay under 1,500 MB at a million weights.",
        scaling.measure,
    ),
    "gpu": Section(
        "Sweep on a GPU",
        Target(least=5),
        _cases([SMALL, SIGMA_PI, MEDIUM], SEQUENTIAL, runs=100_000),
        f"Whole sweeps of {gpu.EPOCHS} epochs, with the results back on the host. {AGAINST_PEERS}",
        gpu.measure,
    ),
}
