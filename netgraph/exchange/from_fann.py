"""FANN's floating-point `.net` files, as `fann_save` writes them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from netgraph.errors import SpecError, shown
from netgraph.exchange.documents import Document, column, output_names, unit
from netgraph.spec.limits import MAX_UNITS, MAX_WEIGHTS
from netgraph.spec.names import input_names
from netgraph.spec.products import Source


class _Curve(NamedTuple):
    """FANN's function of s is offset + factor * activation(slope * s + phase)."""

    activation: str
    slope: float = 1.0
    phase: float = 0.0
    offset: float = 0.0
    factor: float = 1.0


_CURVES: dict[str, _Curve | None] = {  # In the order of FANN's enum.
    "FANN_LINEAR": _Curve("linear"),
    "FANN_THRESHOLD": None,
    "FANN_THRESHOLD_SYMMETRIC": None,
    "FANN_SIGMOID": _Curve("sigmoid", slope=2.0),
    "FANN_SIGMOID_STEPWISE": None,
    "FANN_SIGMOID_SYMMETRIC": _Curve("tanh"),
    "FANN_SIGMOID_SYMMETRIC_STEPWISE": None,
    "FANN_GAUSSIAN": _Curve("gaussian"),
    "FANN_GAUSSIAN_SYMMETRIC": _Curve("gaussian", offset=-1.0, factor=2.0),
    "FANN_GAUSSIAN_STEPWISE": None,
    "FANN_ELLIOT": None,
    "FANN_ELLIOT_SYMMETRIC": None,
    "FANN_LINEAR_PIECE": None,
    "FANN_LINEAR_PIECE_SYMMETRIC": None,
    "FANN_SIN_SYMMETRIC": _Curve("sin"),
    "FANN_COS_SYMMETRIC": _Curve("sin", phase=math.pi / 2),
    "FANN_SIN": _Curve("sin", offset=0.5, factor=0.5),
    "FANN_COS": _Curve("sin", phase=math.pi / 2, offset=0.5, factor=0.5),
}
_NAMES = dict(enumerate(_CURVES))
_STEEPEST = 25.0
"""FANN cuts each sum off at 150 / steepness, which past this changes even a sigmoid by 1e-5."""
_AGAIN = "Save the network again with fann_save."


class _Signal(NamedTuple):
    """A FANN neuron's value is offset + factor * the node. A bias neuron has no node."""

    node: str | None
    offset: float = 0.0
    factor: float = 1.0


class _Fields:
    """The file's `key=values` lines."""

    def __init__(self, text: str) -> None:
        lines = (line.partition("=") for line in text.split("\n", 100)[:100])
        self._values = {key.partition(" ")[0]: value for key, _, value in lines}

    def has(self, key: str) -> bool:
        return key in self._values

    def records(self, key: str, count: int | None, *kinds: Callable[[str], Any]) -> list[Any]:
        """The line's numbers, in tuples with one of each kind."""
        if key not in self._values:
            raise SpecError(f'the line "{key}" is missing. {_AGAIN}')
        most = len(kinds) * (MAX_UNITS if count is None else count)
        words = [m[0] for m in islice(re.finditer(r"[^\s(),]+", self._values[key]), most + 1)]
        if len(words) > most or (count is not None and len(words) < most):
            found = f"{len(words):,}" if len(words) < most else "more"
            raise SpecError(f"{key}: expected {most:,} numbers, found {found}. {_AGAIN}")
        numbers = (_number(key, word, kinds[at % len(kinds)]) for at, word in enumerate(words))
        return list(zip(*[numbers] * len(kinds), strict=True))

    def numbers(self, key: str, count: int | None, kind: Callable[[str], Any]) -> list[Any]:
        return [number for (number,) in self.records(key, count, kind)]


def _number(key: str, word: str, kind: Callable[[str], Any]) -> Any:
    try:
        number = kind(word)
    except ValueError:
        number = math.nan
    if not (0 <= number < 2**32 if kind is int else math.isfinite(number)):
        expected = "a count or an index" if kind is int else "a finite number"
        raise SpecError(f"{key}: found {shown(word)}, expected {expected}. {_AGAIN}")
    return number


def fann_document(text: str) -> Document:
    """A layered, sparse or shortcut network, with its scaling if the file has any."""
    version = text[:100].split()[0]
    if version not in ("FANN_FLO_2.0", "FANN_FLO_2.1"):
        raise SpecError(
            f"found the format {shown(version)}, expected FANN_FLO_2.0 or FANN_FLO_2.1. "
            "Save the network with FANN 2's fann_save, not as fixed point."
        )
    fields = _Fields(text)
    sizes = fields.numbers("layer_sizes", None, int)
    shortcut = fields.numbers("network_type", 1, int) == [1]
    # Each layer ends in a bias neuron, but in a shortcut network only the first does.
    widths = [size - (not shortcut or not depth) for depth, size in enumerate(sizes)]
    if len(sizes) < 2 or min(widths) < 1 or sum(widths) > MAX_UNITS:
        raise SpecError(
            f"layer_sizes: found {shown(sizes)}, expected two or more layers, none empty, "
            f"with at most {MAX_UNITS:,} neurons (the limit). {_AGAIN}"
        )
    neurons = fields.records("neurons", sum(sizes), int, int, float)
    if (total := sum(count for count, _, _ in neurons)) > MAX_WEIGHTS + MAX_UNITS:
        raise SpecError(f"neurons: found {total:,} connections; the limit is {MAX_WEIGHTS:,}.")
    links = iter(fields.records("connections", total, int, float))
    inputs, outputs = input_names(widths[0]), output_names(widths[-1])
    signals: list[_Signal] = [*map(_Signal, inputs), _Signal(None, 1.0)]
    layers = []
    for depth, (size, width) in enumerate(zip(sizes[1:], widths[1:], strict=True), 1):
        layer = "y" if depth == len(sizes) - 1 else f"h{depth}"
        names = outputs if layer == "y" else [f"{layer}_{index}" for index in range(width)]
        own = neurons[len(signals) : len(signals) + width]
        made = [_unit(name, n, links, signals) for name, n in zip(names, own, strict=True)]
        layers.append({"name": layer, "units": [document for document, _ in made]})
        signals += [signal for _, signal in made] + [_Signal(None, 1.0)] * (size - width)
    if next(links, None):
        raise SpecError(f"neurons: found an input or a bias neuron with connections. {_AGAIN}")
    ends = zip(outputs, _scaling(fields, "out", widths[-1]), signals[-sizes[-1] :], strict=False)
    return {
        "inputs": [
            column(name, *scaling)
            for name, scaling in zip(inputs, _scaling(fields, "in", widths[0]), strict=True)
        ],
        "outputs": [column(name, c + s * end.offset, s * end.factor) for name, (c, s), end in ends],
        "layers": layers,
    }


def _unit(
    name: str,
    neuron: tuple[int, int, float],
    links: Iterator[tuple[int, float]],
    earlier: list[_Signal],
) -> tuple[Document, _Signal]:
    count, code, steepness = neuron
    if not count:  # FANN takes any neuron without connections for a bias.
        return unit(name, "linear", 1.0, {}), _Signal(name)
    curve = _curve(name, code, steepness)
    bias = 0.0
    weights: dict[Source, float] = defaultdict(float)
    for index, weight in islice(links, count):
        if index >= len(earlier):
            raise SpecError(
                f"connections: {name} reads neuron {index}, which is in no earlier layer. {_AGAIN}"
            )
        source = earlier[index]
        bias += weight * source.offset
        if source.node:
            weights[source.node] += weight * source.factor
    document = unit(name, curve.activation, bias, weights, curve.slope * steepness)
    document["bias"] += curve.phase
    return document, _Signal(name, curve.offset, curve.factor)


def _curve(name: str, code: int, steepness: float) -> _Curve:
    function = _NAMES.get(code, f"activation function {code}")
    if not (curve := _CURVES.get(function)):
        smooth = function.removesuffix("_STEPWISE")
        choices = ", ".join(known for known, curve in _CURVES.items() if curve)
        remedy = f"{smooth}, which it approximates" if _CURVES.get(smooth) else f"one of {choices}"
        raise SpecError(
            f"the neuron {name} uses {function}, which netgraph does not have. "
            f"In FANN, set {remedy}, and save again."
        )
    if not 0 <= steepness <= _STEEPEST:
        raise SpecError(
            f"the neuron {name} has the steepness {steepness:g}, at which FANN cuts its sum off. "
            f"Use a steepness from 0 to {_STEEPEST:g}."
        )
    return curve


def _scaling(fields: _Fields, side: str, count: int) -> list[tuple[float, float]]:
    """(center, scale) for FANN's ((x - mean) / deviation + 1) * factor + new_min."""
    if not fields.has("scale_included") or fields.numbers("scale_included", 1, int) == [0]:
        return [(0.0, 1.0)] * count
    keys = ("mean", "deviation", "new_min", "factor")
    lines = (fields.numbers(f"scale_{key}_{side}", count, float) for key in keys)
    pairs = []
    for mean, deviation, low, factor in zip(*lines, strict=True):
        if deviation <= 0 or factor <= 0:
            raise SpecError(
                f"scale_deviation_{side}, scale_factor_{side}: found {deviation:g} and {factor:g}, "
                "expected both above 0. Leave out a constant column, or save without scaling."
            )
        pairs.append((mean - (1 + low / factor) * deviation, deviation / factor))
    return pairs
