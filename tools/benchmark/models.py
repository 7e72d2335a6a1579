"""One description of a network for both sides: netgraph's spec, and the peers' dense matrices."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

import netgraph as ng

Numbers = list[tuple[np.ndarray, np.ndarray]]
"""For each layer, its (runs, terms, units) weights and its (runs, units) biases."""


class Shape(NamedTuple):
    sizes: tuple[int, ...]
    order: int = 1
    masked: float = 0.0
    """The share of the weights that is masked."""
    skips: bool = False
    """Whether a layer reads all earlier ones. With a mask, that makes an irregular DAG."""

    def __str__(self) -> str:
        name = "-".join(map(str, self.sizes)) + f" order {self.order}" * (self.order > 1)
        return "DAG " * self.skips + name + f", {self.masked:.0%} masked" * (self.masked > 0)

    def scaled(self, factor: float) -> "Shape":
        return self._replace(sizes=tuple(max(1, round(size * factor)) for size in self.sizes))


class Layer(NamedTuple):
    sources: list[str]
    units: list[str]
    terms: list[tuple[int, ...]]
    """Each term's factors, as positions in `sources`."""
    mask: np.ndarray
    """(terms, units), true where a weight is present."""
    activation: str

    @property
    def has_products(self) -> bool:
        return len(self.terms) > len(self.sources)

    def selectors(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pairs (s, c) such that the terms are the product of all `sources @ s + c`.

        Peers are faster with these than with a gather, whose gradient is a scatter.
        """
        pairs = []
        for k in range(max(map(len, self.terms))):
            chosen = np.array([term[k] if k < len(term) else -1 for term in self.terms])
            picks = np.arange(len(self.sources))[:, None] == chosen
            pairs.append((picks.astype(np.float32), (chosen < 0).astype(np.float32)))
        return pairs

    def expanded(self, x: np.ndarray) -> np.ndarray:
        """(rows, terms) from (rows, sources)."""
        return np.column_stack([x[:, term].prod(axis=1) for term in self.terms])


@dataclass(frozen=True)
class Model:
    shape: Shape
    layers: list[Layer]

    def network(self) -> ng.Network:
        """The untrained network."""
        layers = [
            {
                "name": f"layer{i}",
                "activation": layer.activation,
                "units": [
                    {"name": unit, "terms": _terms(layer, mask)}
                    for unit, mask in zip(layer.units, layer.mask.T, strict=True)
                ],
            }
            for i, layer in enumerate(self.layers)
        ]
        inputs, outputs = self.layers[0].sources, self.layers[-1].units
        return ng.Network({"inputs": inputs, "outputs": outputs, "layers": layers})

    def numbers(self, networks: list[ng.Network]) -> Numbers:
        """The weights and biases of trained copies of `network()`."""
        numbers = []
        for layer in self.layers:
            weights = np.zeros((len(networks), *layer.mask.shape), np.float32)
            for t, u in np.argwhere(layer.mask):
                factors = tuple(sorted(layer.sources[i] for i in layer.terms[t]))
                edge = factors if len(factors) > 1 else factors[0], layer.units[u]
                weights[:, t, u] = [each.graph.edges[edge]["weight"] for each in networks]
            biases = [[each.graph.nodes[u]["bias"] for u in layer.units] for each in networks]
            numbers.append((weights, np.array(biases, np.float32)))
        return numbers

    def table(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Smooth, noisy targets well inside 0..1, where FANN's clipped derivative is exact."""
        inputs, *_, outputs = self.shape.sizes
        x = rng.random((rows, inputs), np.float32) * 2 - 1
        signal = np.sin(x @ rng.normal(0, 2 / np.sqrt(inputs), (inputs, outputs)).astype(x.dtype))
        return x, 0.45 + 0.3 * signal + 0.1 * rng.random(signal.shape, np.float32)


def build_model(shape: Shape, output: str, rng: np.random.Generator) -> Model:
    """Sigmoid hidden units, and outputs with the activation `output`."""
    names = [[f"n{i}_{j}" for j in range(size)] for i, size in enumerate(shape.sizes)]
    layers = []
    for i, units in enumerate(names[1:]):
        sources = [name for group in names[0 if shape.skips else i : i + 1] for name in group]
        degrees = range(1, shape.order + 1)
        terms = [term for k in degrees for term in combinations(range(len(sources)), k)]
        mask = np.full((len(terms), len(units)), not shape.masked)
        layers.append(
            Layer(sources, units, terms, mask, output if units is names[-1] else "sigmoid")
        )
    if shape.masked:
        _unmask(layers, 1 - shape.masked, rng)
    return Model(shape, [_without_idle_products(layer) for layer in layers])


def _unmask(layers: list[Layer], share: float, rng: np.random.Generator) -> None:
    """Every unit stays fed and read: netgraph would skip a dead one, which the peers compute."""
    for before, layer in zip([None, *layers], layers, strict=False):
        for u, unit in enumerate(before.units if before else []):
            layer.mask[layer.sources.index(unit), u % len(layer.units)] = True
        unfed = np.flatnonzero(~layer.mask.any(axis=0))
        layer.mask[rng.integers(len(layer.terms), size=len(unfed)), unfed] = True
    free = [(layer, *place) for layer in layers for place in np.argwhere(~layer.mask).tolist()]
    total = sum(layer.mask.size for layer in layers)
    missing = round(share * total) - (total - len(free))
    for pick in rng.permutation(len(free))[: max(missing, 0)]:
        layer, t, u = free[pick]
        layer.mask[t, u] = True


def _without_idle_products(layer: Layer) -> Layer:
    kept = [t for t, term in enumerate(layer.terms) if len(term) == 1 or layer.mask[t].any()]
    return layer._replace(terms=[layer.terms[t] for t in kept], mask=layer.mask[kept])


def _terms(layer: Layer, mask: np.ndarray) -> list[dict]:
    return [
        {"of": [layer.sources[i] for i in term], "mask": present}
        for term, present in zip(layer.terms, mask.tolist(), strict=True)
    ]
