"""Prediction by a pruned model, beside ONNX Runtime."""

from typing import NamedTuple

import numpy as np

import netgraph as ng
from tools.benchmark.models import Shape, build_model
from tools.benchmark.peers.onnx_prediction import predictors
from tools.benchmark.report import Row, against_peers
from tools.benchmark.timing import Options, race, repeated

TOLERANCE = 1e-4


class Case(NamedTuple):
    shape: Shape
    rows: int

    def __str__(self) -> str:
        return f"{self.shape}, {self.rows:,} row" + "s" * (self.rows > 1)

    def scaled(self, factor: float) -> "Case":
        return self._replace(shape=self.shape.scaled(factor))


def measure(case: Case, options: Options) -> Row:
    rng = np.random.default_rng(options.seed)
    model = build_model(case.shape, "linear", rng)
    x, y = model.table(max(case.rows, 256), rng)
    settings = {"standardize": False, "stop": {"epochs": 5}, "seed": options.seed}
    network = ng.train(model.network(), x[:256], y[:256], **settings).network
    x = x[: case.rows]
    peers, ours = predictors(model, model.numbers([network]), case.rows), network.predict(x)
    for name, predict in peers.items():
        if not (gap := np.abs(predict(x) - ours).max()) < TOLERANCE:
            raise SystemExit(f"{case}: netgraph and {name} differ by {gap:.2g}.")
    works = {name: repeated(predict, x) for name, predict in peers.items()}
    seconds = race({"netgraph": repeated(network.predict, x)}, works, options)
    return against_peers(str(case), seconds, 1e-9 * case.rows)
