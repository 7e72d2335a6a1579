"""What is learnt on one fold: each family's models, scored on the rows that the fold holds out."""

import math
from typing import NamedTuple

import numpy as np

from netgraph.engine.circuit import Factors
from netgraph.search.descent import blank, descend, early_stopped
from netgraph.search.families import Design, design, with_parts
from netgraph.search.growth import grown_terms
from netgraph.search.sample import Sample
from netgraph.search.surgeon import Model, Stopping, Surgeon

_POLYNOMIAL_TERMS, _MOST_FEEDS = 48, 64
_MOST_SOLVED = 200
"""A larger linear baseline is trained by Adam and stopped early, which is cheaper and steadier."""
FAMILIES = {
    "linear": 0.15,
    "polynomial": 0.15,
    "raw polynomial": 0.15,
    "sigma-pi": 0.1,
    "hidden units": 0.3,
    "mixed": 0.2,
    "deep": 0.05,
}
"""Each family, in the order tried, with its L1 penalty: a strong one suits a noisy table, a weak
one a precise table. The third and later build on the second's terms."""


class Scored(NamedTuple):
    model: Model
    squares: float
    """Summed over the held-out rows: the squared error, of the probabilities for classes."""
    hits: int
    """Held-out rows whose likeliest class is the right one."""


class Fold:
    def __init__(self, sample: Sample, seed: int) -> None:
        self.sample, self.seed = sample, seed
        self.paths: dict[str, list[Scored]] = {}
        self._plain: list[Factors] = [(node,) for node in range(sample.nodes.shape[1])]
        self._useful: list[Factors] = []
        """The polynomial's terms that are clearly more than chance, the weightiest first."""

    def explore(self, family: str, stopping: Stopping) -> None:
        """Prune one family's network down to nothing. A path that is cut short is not kept."""
        start = self._design(family, stopping)
        if stopping():
            return
        surgeon = Surgeon(start, self.sample)
        seed = self.seed + 1000 * list(FAMILIES).index(family)
        path = [
            self._scored(surgeon, model)
            for model in descend(surgeon, FAMILIES[family], seed, stopping)
        ]
        if stopping():
            return
        self.paths[family] = path
        if family == "polynomial":
            models = [each.model for each in path]
            best = min(models, key=lambda m: surgeon.objective(m)[0] + surgeon.price * len(m.live))
            useful = set(best.design.terms_of(best.live))
            by_survival = (t for m in reversed(models) for t in m.design.terms_of(m.live))
            self._useful = [term for term in dict.fromkeys(by_survival) if term in useful]

    def linear(self, stopping: Stopping) -> Scored:
        """The baseline that reads every node: least squares, or logistic regression."""
        surgeon = Surgeon(self._design("linear", stopping), self.sample)
        if surgeon.design.circuit.n_terms > _MOST_SOLVED:
            return self._scored(surgeon, early_stopped(surgeon, self.seed, stopping))
        return self._scored(surgeon, surgeon.refit(blank(surgeon), 15, stopping)[0])

    def dense(self, stopping: Stopping) -> Scored:
        """The baseline that a user might train: 16 tanh units, stopped early."""
        surgeon = Surgeon(design("dense", self.sample, [], ["tanh"] * 16, self._plain), self.sample)
        return self._scored(surgeon, early_stopped(surgeon, self.seed, stopping))

    def _design(self, family: str, stopping: Stopping) -> Design:
        sample, plain = self.sample, self._plain
        if family == "linear":
            return design(family, sample, plain)
        if family == "polynomial":
            count = min(_POLYNOMIAL_TERMS // (1 + (sample.n_classes > 2)), sample.n_train // 4 + 2)
            return design(family, sample, grown_terms(sample, count, stopping))
        if family == "raw polynomial":
            return design(family, sample, with_parts(self._useful), centred=False)
        if len(plain) > _MOST_FEEDS:  # Hidden units would overfit on so many, and take too long.
            used = {(node,) for factors in self._useful for node in factors}
            plain = sorted(used.union(grown_terms(sample, _MOST_FEEDS // 4, stopping, degree=1)))
        products = [factors for factors in self._useful if len(factors) > 1]
        if family == "sigma-pi":
            return design(family, sample, plain, ["tanh"] * 8, plain, paired=8)
        if family == "hidden units":
            return design(family, sample, plain, ["tanh", "gaussian"] * 6, plain)
        if family == "deep":
            return design(family, sample, plain, ["tanh"] * 10, plain, second=["tanh"] * 8)
        return design(family, sample, self._useful[:16], ["tanh"] * 8, plain + products[:4])

    def _scored(self, surgeon: Surgeon, model: Model) -> Scored:
        begin, end = self.sample.n_train, len(self.sample)
        _, squares, predictions = surgeon.curvature.predict(model.numbers, begin, end)
        right = self.sample.n_classes and predictions.argmax(axis=0) == self.sample.target[begin:]
        return Scored(model, squares if math.isfinite(squares) else math.inf, int(np.sum(right)))
