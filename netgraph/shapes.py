"""One-line constructors for the named families. Each only writes a spec.

Inputs are called `x0`, `x1`, ..., hidden units `h_0`, ... (`h1_0`, `h2_0`, ... if there are several
hidden layers) and outputs `y_0`, ... A list of names may stand in for any size. Other keywords are
top-level keys of the spec, such as `dtype`, `data` and `train`.
"""

from collections.abc import Sequence
from typing import Any

from netgraph.errors import SpecError, shown
from netgraph.network import Network
from netgraph.spec.base import Model
from netgraph.spec.limits import MAX_UNITS
from netgraph.spec.models import Degree, Layer
from netgraph.spec.names import input_names, unit_names

Size = int | Sequence[Any]


def sigma_pi(
    sizes: Sequence[Size],
    order: int | Sequence[int] = 2,
    *,
    powers: bool = False,
    activation: str = "sigmoid",
    output: str = "sigmoid",
    **spec: Any,
) -> Network:
    """Layers that each read all products of up to `order` units of the layer before.

    `sizes` is [inputs, hidden..., outputs]. `activation` is the hidden units', `output` the last
    layer's: use "linear" for targets outside 0..1.
    """
    inputs, *hidden, outputs = _sizes(sizes, "[inputs, hidden..., outputs]", 2, MAX_UNITS)
    names = ["h"] if len(hidden) == 1 else [f"h{i + 1}" for i in range(len(hidden))]
    layers = [
        {"name": name, "units": size, "activation": activation}
        for name, size in zip(names, hidden, strict=True)
    ]
    layers.append({"name": "y", "units": outputs, "activation": output})
    layers = [{**layer, "order": order, "powers": powers} for layer in layers]
    return Network({"inputs": _inputs(inputs), "layers": layers, **spec})


def mlp(sizes: Sequence[Size], **keys: Any) -> Network:
    """A multilayer perceptron: `sigma_pi` of order 1."""
    if "order" in keys:
        raise SpecError("An MLP has no products, so it takes no order. Use sigma_pi().")
    return sigma_pi(sizes, 1, **keys)


def honn(sizes: Sequence[Size], order: int | Sequence[int] = 2, **keys: Any) -> Network:
    """A higher-order network: `sigma_pi` with no hidden layer. `sizes` is [inputs, outputs]."""
    return sigma_pi(_sizes(sizes, "[inputs, outputs]", 2, 2), order, **keys)


def pi_sigma(
    sizes: Sequence[Size], order: int = 2, *, output: str = "sigmoid", **spec: Any
) -> Network:
    """Each output is the product of `order` linear sums. `sizes` is [inputs, outputs]."""
    return _products_of_sums(sizes, [_degree(order)], output, spec)


def ridge_polynomial(
    sizes: Sequence[Size], order: int = 2, *, output: str = "sigmoid", **spec: Any
) -> Network:
    """Each output adds Pi-Sigma blocks of degree 1 to `order`. `sizes` is [inputs, outputs]."""
    return _products_of_sums(sizes, range(1, _degree(order) + 1), output, spec)


class _Block(Model):
    order: Degree


def _degree(order: int) -> int:
    return _Block.parse({"order": order}).order


def _products_of_sums(
    sizes: Sequence[Size], degrees: Sequence[int], output: str, spec: dict[str, Any]
) -> Network:
    inputs, outputs = _sizes(sizes, "[inputs, outputs]", 2, 2)
    names = unit_names(Layer.parse({"name": "y", "units": outputs}))
    if (count := len(names) * sum(degrees)) > MAX_UNITS:
        raise SpecError(
            f"That needs {count:,} sums; the limit is {MAX_UNITS:,} units. "
            "Use fewer outputs, or a lower order."
        )
    units, used = [], 0
    for name in names:
        terms = []
        for degree in degrees:
            terms.append({"of": [f"h_{used + i}" for i in range(degree)], "weight": 1.0})
            used += degree
        units.append({"name": name, "terms": terms})
    layers = [
        {"name": "h", "units": used, "activation": "linear"},
        {"name": "y", "units": units, "activation": output, "bias": False, "frozen": ["weights"]},
    ]
    return Network({"inputs": _inputs(inputs), "layers": layers, **spec})


def _sizes(sizes: Any, form: str, least: int, most: int) -> list[Size]:
    if isinstance(sizes := _plain(sizes), list | tuple) and least <= len(sizes) <= most:
        plain = list(map(_plain, sizes))
        if None not in plain:
            return plain
    raise SpecError(f"sizes: found {shown(sizes)}, expected {form}.")


def _plain(value: Any) -> Any:
    """An array, or a data frame's columns, as a list."""
    return value.tolist() if hasattr(value, "tolist") else value


def _inputs(size: Size) -> Size:
    if isinstance(size, Sequence):
        return size
    return input_names(len(unit_names(Layer.parse({"name": "x", "units": size}, "sizes[0]"))))
