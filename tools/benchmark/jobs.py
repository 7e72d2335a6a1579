"""A training job, and netgraph's way of doing it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import netgraph as ng
from tools.benchmark.models import Model, Numbers, Shape, build_model
from tools.benchmark.timing import Options

UNREACHABLE_MSE = 1e-12
ROW_STEP = 64
"""Rows come in multiples of every batch size, so that JAX needs no ragged last batch."""

Trainer = Callable[[int, bool], Numbers]
"""A peer: from the job's starting numbers, train for so many epochs, shuffled or not."""


class Recipe(NamedTuple):
    name: str
    rows: int
    batch: int | str
    rate: float
    momentum: float = 0.0
    defaults: bool = False
    """What users get: Adam, shuffling, and an error target that is tested each epoch."""


SEQUENTIAL = Recipe("sequential", 256, 1, 0.1, 0.5)
MINIBATCH = Recipe("batches of 64", 4096, 64, 0.01, 0.9)
FULL_BATCH = Recipe("full batch", 4096, "full", 0.02)
DEFAULTS = Recipe("defaults", 1024, 32, 0.01, defaults=True)


class Case(NamedTuple):
    shape: Shape
    recipe: Recipe
    runs: int = 1

    def __str__(self) -> str:
        return f"{self.shape}, {self.recipe.name}" + f", {self.runs} runs" * (self.runs > 1)

    def scaled(self, factor: float) -> "Case":
        rows = ROW_STEP * max(1, round(self.recipe.rows * factor / ROW_STEP))
        return Case(self.shape.scaled(factor), self.recipe._replace(rows=rows), self.runs)


@dataclass(frozen=True)
class Job:
    model: Model
    recipe: Recipe
    runs: int
    x: np.ndarray
    y: np.ndarray
    seed: int
    device: str = "cpu"

    @classmethod
    def of(cls, case: Case, options: Options) -> "Job":
        """Sequential runs have the papers' sigmoid outputs, the rest scikit-learn's linear ones."""
        rng, (shape, recipe, runs) = np.random.default_rng(options.seed), case
        model = build_model(shape, "sigmoid" if recipe.batch == 1 else "linear", rng)
        return cls(model, recipe, runs, *model.table(recipe.rows, rng), options.seed)

    @property
    def batch(self) -> int:
        return len(self.x) if self.recipe.batch == "full" else self.recipe.batch

    @property
    def rows_per_epoch(self) -> int:
        return len(self.x) * self.runs

    @property
    def is_one_mlp(self) -> bool:
        """Whether the network is dense and first order, with no skips."""
        return self.model.shape == Shape(self.model.shape.sizes)

    @cached_property
    def features(self) -> np.ndarray:
        """The first layer's terms. They never change, so peers get them ready made and untimed."""
        return self.model.layers[0].expanded(self.x)

    @cached_property
    def network(self) -> ng.Network:
        return self.model.network()

    @cached_property
    def start(self) -> Numbers:
        """netgraph's starting numbers for the first and last runs; the first's fill the rest."""
        copies = [0] * (self.runs - 1) + [-1]
        return [(w[copies], b[copies]) for w, b in self.numbers_after(0)]

    def numbers_after(self, epochs: int) -> Numbers:
        """netgraph's numbers for the first and last runs, without shuffling."""
        done = self.train(epochs, shuffle=False)
        ends = [done.network(0), done.network(-1)] if self.runs > 1 else [done.network]
        return self.model.numbers(ends)

    def train(self, epochs: int, jobs: int = 1, **changes: Any) -> Any:
        """`ng.train`, or `ng.sweep` on so many threads or on the job's GPU."""
        recipe = self.recipe
        sgd = ng.Sgd(rate=recipe.rate, momentum=recipe.momentum)
        settings = {
            "optimizer": ng.Adam(rate=recipe.rate) if recipe.defaults else sgd,
            "batch": recipe.batch,
            "shuffle": recipe.defaults,
            "stop": {"epochs": epochs, "mse": UNREACHABLE_MSE if recipe.defaults else None},
            "standardize": False,
            "seed": self.seed,
        } | changes
        if self.runs > 1:
            settings |= {"jobs": jobs} if self.device == "cpu" else {"device": self.device}
            done = ng.sweep(self.network, self.x, self.y, seeds=self.runs, **settings)
            ran = done.table["epochs"].min()
        else:
            done = ng.train(self.network, self.x, self.y, **settings)
            ran = done.epochs
        if ran != epochs:
            raise SystemExit(f"{self.model.shape}: netgraph ran {ran} epochs, not {epochs}.")
        return done
