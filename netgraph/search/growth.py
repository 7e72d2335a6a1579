"""Choosing product terms without listing them all.

In rounds, every way to multiply a promising term by one more node is scored against what is still
unexplained, with two matrix products. The best few then enter by exact forward selection.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import Factors
from netgraph.search.sample import Sample
from netgraph.search.surgeon import Stopping

MAX_DEGREE = 4
_ALL_PAIRS_UP_TO = 24
"""With this few nodes, all products of three are scored, whether or not their parts matter."""
_PARENTS = 600
_SHORTLIST = 60
_PER_ROUND = 8
_Rows = NDArray[np.float32]


def grown_terms(
    sample: Sample, count: int, stopping: Stopping, degree: int = MAX_DEGREE
) -> list[Factors]:
    """Up to `count` terms, in the order in which they help a least-squares fit."""
    nodes = sample.nodes[: sample.n_train]
    rows, width = nodes.shape
    if not width:
        return []
    residual = _responses(sample)
    floor = 1e-11 * (residual**2).sum()
    basis = np.full((rows, 1), rows**-0.5)
    parents: list[Factors] = [()]
    squares, ones = nodes**2, _columns(nodes, parents)
    if degree > 1:
        alone = _explained(nodes, ones, residual)[0] / _spread(nodes, squares, ones)[0]
        parents += [(node,) for node in np.argsort(-alone.astype(np.float64))[:_PARENTS].tolist()]
    if degree > 2 and width <= _ALL_PAIRS_UP_TO:
        parents += [pair for pair in combinations(range(width), 2) if allowed(sample, pair)]
    # Of the many products of a high degree, some fit by chance, so they must do better to enter.
    hurdles = 2 * np.log(width + 1) * np.arange(degree + 1)
    chosen: list[Factors] = []
    seeds = _columns(nodes, parents)
    spread = _spread(nodes, squares, seeds)
    while len(chosen) < count and (left := (residual**2).sum()) > floor and not stopping():
        more = [t for t in chosen if len(t) < degree and t not in parents]
        parents, seeds = parents + more, np.hstack([seeds, added := _columns(nodes, more)])
        spread = np.vstack([spread, _spread(nodes, squares, added)])
        scores = (_explained(nodes, seeds, residual) / spread).astype(np.float64) * (rows / left)
        scores -= hurdles[[len(parent) + 1 for parent in parents], None]
        shortlist = _shortlist(sample, parents, scores, set(chosen))
        columns = _columns(nodes, shortlist).astype(np.float64)
        sizes = (columns**2).sum(axis=0)
        columns -= basis @ (basis.T @ columns)
        gram, pull = columns.T @ columns, columns.T @ residual
        picks = []
        for _ in range(min(_PER_ROUND, count - len(chosen), len(shortlist))):
            fresh = gram.diagonal() > 1e-6 * sizes
            gains = (pull**2).sum(axis=1) / np.where(fresh, gram.diagonal(), np.inf)
            merit = np.where(
                fresh, gains * rows / max(left, floor) - hurdles[list(map(len, shortlist))], -np.inf
            )
            if not fresh.any() or left <= floor:
                break
            picks.append(best := int(merit.argmax()))
            left -= gains[best]
            share = gram[:, best] / gram[best, best]
            gram, pull = gram - np.outer(share, gram[best]), pull - np.outer(share, pull[best])
        if not picks:
            break
        chosen += [shortlist[pick] for pick in picks]
        new = np.linalg.qr(columns[:, picks]).Q
        basis, residual = np.hstack([basis, new]), residual - new @ (new.T @ residual)
    return chosen


def allowed(sample: Sample, factors: Factors) -> bool:
    """No square of an indicator, and no product of two levels of one column."""
    groups = [group for node in factors if (group := sample.groups[node]) >= 0]
    return len(groups) == len(set(groups))


def _responses(sample: Sample) -> NDArray[np.float64]:
    target = sample.target[: sample.n_train, None].astype(np.float64)
    if sample.n_classes:
        target = 1.0 * (target == np.arange(sample.n_classes == 2, sample.n_classes))
    return np.asarray(target - target.mean(axis=0))


def _columns(nodes: _Rows, terms: list[Factors]) -> _Rows:
    columns = np.ones((len(terms), len(nodes)), np.float32)
    for column, factors in zip(columns, terms, strict=True):
        for node in factors:
            column *= nodes[:, node]
    return columns.T


def _spread(nodes: _Rows, squares: _Rows, seeds: _Rows) -> _Rows:
    """(seeds, nodes): the sum of squares of each seed times each node, about its mean."""
    spread = (seeds**2).T @ squares - (seeds.T @ nodes) ** 2 / len(nodes)
    return np.asarray(np.maximum(spread, 1e-3))


def _explained(nodes: _Rows, seeds: _Rows, residual: NDArray[np.float64]) -> _Rows:
    """Over `_spread`, how much of the residual each such product would explain alone."""
    responses = residual.T.astype(np.float32)
    return np.asarray(sum((seeds.T @ (nodes * each[:, None])) ** 2 for each in responses))


def _shortlist(
    sample: Sample, parents: list[Factors], scores: NDArray[np.float64], taken: set[Factors]
) -> list[Factors]:
    """The best-scored new terms, and the best plain nodes whatever their scores."""
    plain = [(node,) for node in np.argsort(-scores[0])[: _SHORTLIST + len(taken)].tolist()]
    shortlist = dict.fromkeys(term for term in plain if term not in taken)
    room, most = len(shortlist) + _SHORTLIST, min(8 * _SHORTLIST, scores.size)
    best = np.argpartition(-scores.ravel(), most - 1)[:most]
    for index in best[np.argsort(-scores.ravel()[best])].tolist():
        parent, node = divmod(index, scores.shape[1])
        term = tuple(sorted((*parents[parent], node)))
        if len(shortlist) < room and term not in taken and allowed(sample, term):
            shortlist[term] = None
    return list(shortlist)
