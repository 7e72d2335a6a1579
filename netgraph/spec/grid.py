"""Changing one leaf of a spec by its path, as `--set` and a sweep's grid do.

A path names a key of `train` (`optimizer.rate`), a key of one layer (`h.units`, or in full
`layers.h.units`), or `units` or `order` alone for every layer that they can apply to.
"""

import re
from collections.abc import Mapping
from typing import Any

from netgraph.errors import SpecError, shown, suggestion
from netgraph.spec.models import Layer, Spec
from netgraph.spec.settings import Train

_LAYER_KEYS = ("units", "order", "powers", "activation")


def split_leaves(leaves: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The leaves of `train`, and those of the topology."""
    train, topology = {}, {}
    for path, value in leaves.items():
        if not isinstance(path, str):
            raise SpecError(f'Found the key {shown(path)}, expected text like "optimizer.rate".')
        short = path.removeprefix("train.")
        if path.rpartition(".")[2] in _LAYER_KEYS:
            topology[path] = value
        elif short.partition(".")[0] in Train.model_fields:
            train[short] = value
        else:
            hint = suggestion(short, [*_train_paths(), *_LAYER_KEYS])
            raise SpecError(f"{shown(path)} is no key of train or of a layer. {hint}")
    return train, topology


def _train_paths() -> list[str]:
    rules: dict[str, Any] = {k: {} for k in ("gain", "zeroing", "prune", "penalty", "validation")}
    fields = Train.parse({"optimizer": {"kind": "sgd"}, **rules}).model_dump()
    leaves = (
        f"{key}.{leaf}" for key, part in fields.items() if isinstance(part, dict) for leaf in part
    )
    return [*fields, *leaves]


def reshaped(spec: Spec, leaves: Mapping[str, Any]) -> Spec:
    """The spec with keys of its layers replaced."""
    layers = [{key: getattr(layer, key) for key in layer.model_fields_set} for layer in spec.layers]
    for path, value in leaves.items():
        where, _, key = path.rpartition(".")
        for index in _layers_meant(spec.layers, where, key, path):
            layers[index][key] = value
    parsed = [Layer.parse(layer, f"layers[{index}]") for index, layer in enumerate(layers)]
    return spec.model_copy(update={"layers": parsed})


def _layers_meant(layers: list[Layer], where: str, key: str, path: str) -> list[int]:
    names = {layer.name: index for index, layer in enumerate(layers)}
    if not where:
        plain = [i for i, layer in enumerate(layers) if layer.combine == "sum" and not layer.terms]
        if key in ("units", "activation"):
            plain = [i for i in plain if isinstance(layers[i].units, int) and i < len(layers) - 1]
        if not plain:
            raise SpecError(f'No layer suits {shown(key)} alone. Name one, as in "h.{key}".')
        return plain
    name = where if where in names else where.removeprefix("layers.")
    if name in names:
        return [names[name]]
    position = re.fullmatch(r"layers(?:\.|\[)([0-9]{1,9})\]?", where)
    if position and int(position[1]) < len(layers):
        return [int(position[1])]
    raise SpecError(f"{shown(path)}: no layer is called {shown(name)}. {suggestion(name, names)}")
