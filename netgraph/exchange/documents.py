"""The parts of a spec document that every importer builds alike."""

from collections.abc import Mapping
from typing import Any

from netgraph.spec.products import Source

Document = dict[str, Any]


def output_names(count: int) -> list[str]:
    return ["y"] if count == 1 else [f"y_{index}" for index in range(count)]


def unit(
    name: str, activation: str, bias: float, weights: Mapping[Source, float], steepness: float = 1
) -> Document:
    """A unit object. Steepness goes into its numbers: as a gain, training would clip it."""
    terms = [
        {"of": source if isinstance(source, str) else list(source), "weight": steepness * weight}
        for source, weight in weights.items()
    ]
    return {"name": name, "activation": activation, "bias": steepness * bias, "terms": terms}


def column(name: str, center: float, scale: float) -> str | Document:
    """An input or output column, as a bare name if it is not rescaled."""
    return name if (center, scale) == (0, 1) else {"name": name, "center": center, "scale": scale}
