"""The encoded rows that a search works on, and their division into folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.encoding import blank_table, encode_table, input_recipes
from netgraph.spec.columns import Input


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of centred and scaled nodes. The first `n_train` are trained on."""

    nodes: NDArray[np.float32]
    target: NDArray[np.float32]
    """A scaled number, or a class's index."""
    n_classes: int
    n_train: int
    groups: NDArray[np.int64]
    """Nodes that share a group of 0 or more are never multiplied, not even by themselves."""
    offsets: NDArray[np.float64]
    """What to add to each node, and lastly to the target, to undo the centring."""

    def __len__(self) -> int:
        return len(self.target)

    def rows(self, train: NDArray[Any], held: NDArray[Any]) -> "Sample":
        order = np.concatenate([train, held])
        return replace(self, nodes=self.nodes[order], target=self.target[order], n_train=len(train))

    def table(self, columns: NDArray[np.int64], centred: bool) -> NDArray[np.float32]:
        """These nodes and the target, as the engine reads them."""
        table, rows = blank_table(len(self), len(columns) + 1, np.float32)
        rows[:, :-1], rows[:, -1] = self.nodes[:, columns], self.target
        if not centred:
            rows += self.offsets[[*columns, -1]]
        return table


def encoded_nodes(x: NDArray[Any], inputs: list[Input], names: list[str]) -> NDArray[np.float32]:
    return encode_table([(x, input_recipes(inputs, names))], np.float32).rows


def dealt(target: NDArray[Any], rng: np.random.Generator) -> NDArray[np.int64]:
    """The rows in order of their target, ties at random, so that every k-th is a fair sample."""
    order = rng.permutation(len(target))
    return order[np.argsort(target[order], kind="stable")]


def folds(sample: Sample, parts: int, count: int, rng: np.random.Generator) -> list[Sample]:
    """`count` ways to hold out one of `parts` parts, each with its share of every target value."""
    originals, original_of = _copies(sample)
    result: list[Sample] = []
    while len(result) < count:
        hands = np.tile(np.arange(parts), (len(originals) // parts + 1, 1))
        part = np.empty(len(originals), np.int64)
        part[dealt(sample.target[originals], rng)] = rng.permuted(hands, axis=1).flat[: len(part)]
        order = dealt(sample.target, rng)
        held = part[original_of[order]] == np.arange(min(parts, count))[:, None]
        result += [sample.rows(order[~own], order[own]) for own in held]
    return result[:count]


def _copies(sample: Sample) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows that are no copy of another, and which of those each row is.

    A copy must share its original's fold, or memorising would look like learning. But where every
    column has few values, equal rows are separate observations and are dealt as such.
    """
    mix = np.random.default_rng(0).normal(size=sample.nodes.shape[1])
    prints = np.einsum("ij,j->i", sample.nodes, mix) + sample.target
    _, originals, original_of = np.unique(prints, return_index=True, return_inverse=True)
    if 10 <= len(originals) < len(sample):
        columns = sample.nodes[originals].T
        if any(2 * len(np.unique(column)) > len(originals) for column in columns):
            return originals, original_of
    return np.arange(len(sample)), np.arange(len(sample))
