"""Shorthand to canonical form, in which every unit lists its own terms."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from netgraph.errors import SpecError, shown
from netgraph.spec.columns import Input, Output
from netgraph.spec.limits import MAX_FACTORS, MAX_ORDER, MAX_WEIGHTS
from netgraph.spec.models import AnyTerm, Layer, Spec, Unit
from netgraph.spec.names import Names
from netgraph.spec.products import Pool, Source, factors_of, source_of

Terms = dict[Source, float | Literal[False] | None]
"""Each term's weight: None if it is not set, False if it is masked."""


class CanonicalUnit(NamedTuple):
    name: str
    layer: str
    place: str
    activation: str
    bias: float | Literal[False] | None
    gain: float
    frozen: tuple[str, ...]
    terms: Terms


class Canonical(NamedTuple):
    inputs: list[Input]
    outputs: list[Output]
    units: list[CanonicalUnit]


def expand(spec: Spec) -> Canonical:
    """Resolve every name and default. The size is counted before any term is made."""
    inputs = [Input(name=each) if isinstance(each, str) else each for each in spec.inputs]
    names = Names(inputs, spec.layers)
    sources = []
    weights = factors = 0
    for index, layer in enumerate(spec.layers):
        sources.append(_sources(spec.layers, index, names))
        more_weights, more_factors = _size(layer, sources[-1], names, f"layers[{index}]")
        weights, factors = weights + more_weights, factors + more_factors
        for count, limit, what in (
            (weights, MAX_WEIGHTS, "weights"),
            (factors, MAX_FACTORS, "factors"),
        ):
            if count > limit:
                found = f"{count:,}" if count < 10**15 else "over 10^15"
                raise SpecError(
                    f"layers[{index}]: {shown(layer.name)} takes the network to {found} {what}; "
                    f"the limit is {limit:,}. Use fewer units or sources, or a lower order."
                )
    units = [
        unit
        for index, layer in enumerate(spec.layers)
        for unit in _units(layer, sources[index], names, f"layers[{index}]")
    ]
    return Canonical(inputs, _outputs(spec, units, names), units)


def _unit_objects(layer: Layer) -> list[Unit]:
    listing = layer.units if isinstance(layer.units, list) else []
    return [unit for unit in listing if isinstance(unit, Unit)]


def _sources(layers: list[Layer], index: int, names: Names) -> list[str]:
    layer, place = layers[index], f"layers[{index}]"
    if layer.from_ is not None:
        given = [layer.from_] if isinstance(layer.from_, str) else layer.from_
        if layer.combine == "product":  # A factor that is named twice is squared.
            each = (names.sources([name], f"{place}.from") for name in given[: MAX_ORDER + 1])
            sources = [node for nodes in each for node in nodes]
        else:
            sources = names.sources(given, f"{place}.from")
    elif any(part.terms is not None for part in (layer, *_unit_objects(layer))):
        sources = []
    else:
        sources = names.groups[layers[index - 1].name] if index else names.inputs
    for key in sorted(layer.model_fields_set & {"order", "powers"}):
        if layer.combine == "product":
            raise SpecError(f'{place}.{key}: "combine": "product" makes one term. Remove "{key}".')
        if not sources:
            raise SpecError(
                f'{place}.{key}: this layer has no sources to expand. Add "from", or remove '
                f'"{key}": a layer with "terms" reads nothing else by default.'
            )
    if layer.combine == "product" and not 0 < len(sources) <= MAX_ORDER:
        raise SpecError(
            f"{place}.combine: a product needs 1 to {MAX_ORDER} sources (the limit), "
            f'found {len(sources)}. List them in "from".'
        )
    return sources


def _degrees(layer: Layer) -> list[int]:
    order = layer.order
    return list(range(1, order + 1)) if isinstance(order, int) else sorted(set(order))


def _size(layer: Layer, sources: list[str], names: Names, place: str) -> tuple[int, int]:
    """Upper bounds on a layer's weights, and on the factors of its generated products."""
    counts = {1: len(sources)}
    if layer.combine == "product":
        counts = {len(sources): 1}
    elif layer.order != 1:
        counts = Pool.of(sources, names.category_of, layer.powers).counts(_degrees(layer))
        if not any(counts.values()):
            raise SpecError(
                f"{place}.order: {len(sources)} sources give no product of degree "
                f'{shown(layer.order)}. Lower it, add sources, or set "powers": true.'
            )
    shared = sum(counts.values()) + len(layer.terms or ())
    own = sum(len(unit.terms or ()) for unit in _unit_objects(layer))
    factors = sum(degree * count for degree, count in counts.items() if degree > 1)
    return shared * len(names.groups[layer.name]) + own, factors


def _units(layer: Layer, sources: list[str], names: Names, place: str) -> Iterator[CanonicalUnit]:
    shared: Terms = {source_of(sources): 1.0} if layer.combine == "product" else {}
    for degree in _degrees(layer) if sources and not shared else ():
        if degree == 1:
            shared = dict.fromkeys(sources)  # Plain sources keep the order of `from`.
        else:
            shared |= dict.fromkeys(Pool.of(sources, names.category_of, layer.powers).terms(degree))
    shared |= _written(layer.terms or [], names, place)
    objects = {unit.name: unit for unit in _unit_objects(layer)}
    inherited: dict[str, Any] = {key: getattr(layer, key) for key in _INHERITED}
    for index, name in enumerate(names.groups[layer.name]):
        keys, terms, unit_place = inherited.copy(), shared, place
        if unit := objects.get(name):
            unit_place = f"{place}.units[{index}]"
            keys |= {key: getattr(unit, key) for key in unit.model_fields_set & _INHERITED}
            terms = shared | _written(unit.terms or [], names, unit_place)
        if layer.combine == "product":
            keys["frozen"] = [*keys["frozen"], "weights"]
            keys["bias"] = False if keys["bias"] is None else keys["bias"]
        keys["frozen"] = tuple(filter(keys["frozen"].__contains__, ("weights", "bias", "gain")))
        made = CanonicalUnit(name, layer.name, unit_place, terms=terms, **keys)
        if made.frozen:
            _check_frozen(made)
        yield made


_INHERITED = frozenset({"activation", "bias", "gain", "frozen"})


def _written(terms: list[AnyTerm], names: Names, place: str) -> Terms:
    result: Terms = {}
    known = names.nodes
    for index, term in enumerate(terms):
        weight: float | Literal[False] | None = None
        if isinstance(term, dict):
            weight, term = term.get("mask", True) and term.get("weight"), term["of"]
        try:
            # The names are swapped for their first copies, so that each is held only once.
            source = known[term] if isinstance(term, str) else source_of([known[f] for f in term])
        except KeyError as error:
            raise names.not_a_node(error.args[0], f"{place}.terms[{index}]") from None
        if source in result:
            raise SpecError(
                f"{place}.terms[{index}]: the term {shown(source)} is already in this list "
                "(the order of factors does not matter). Remove one."
            )
        result[source] = weight
    return result


def _check_frozen(unit: CanonicalUnit) -> None:
    start = f"{unit.place}.frozen: {shown(unit.name)}"
    if "bias" in unit.frozen and unit.bias is None:
        raise SpecError(f'{start} has a frozen bias that is not given. Add "bias", or unfreeze it.')
    if "weights" in unit.frozen:
        for source, weight in unit.terms.items():
            if weight is None:
                raise SpecError(
                    f"{start} has frozen weights, but that of {shown(source)} is not given. "
                    f'Write the term {{"of": {shown(source)}, "weight": 1}}, or unfreeze them.'
                )


def _outputs(spec: Spec, units: list[CanonicalUnit], names: Names) -> list[Output]:
    if spec.outputs is None:
        lists = {id(unit.terms): unit.terms for unit in units}.values()
        read = {name for terms in lists for source in terms for name in factors_of(source)}
        return [Output(name=unit.name) for unit in units if unit.name not in read]
    outputs = [Output(name=each) if isinstance(each, str) else each for each in spec.outputs]
    activations = {unit.name: unit.activation for unit in units}
    columns = {each if isinstance(each, str) else each.name for each in spec.inputs}
    taken: set[str] = set()
    for index, output in enumerate(outputs):
        place = f"outputs[{index}]"
        for name in output.nodes:
            if name not in names.nodes:
                raise names.not_a_node(name, place)
            if name not in activations:
                raise SpecError(f"{place}: {shown(name)} is an input. An output names a unit.")
            if name in taken:
                raise SpecError(f"{place}: {shown(name)} is an output twice. Remove one.")
            if output.classes and activations[name] != "linear":
                raise SpecError(
                    f"{place}: classes need linear units, but {shown(name)} is "
                    f'{activations[name]}. Give it "activation": "linear".'
                )
            taken.add(name)
        if output.name in columns:
            raise SpecError(
                f"{place}: the column {shown(output.name)} is already an input or an output. "
                "Use each column once."
            )
        columns.add(output.name)
    return outputs
