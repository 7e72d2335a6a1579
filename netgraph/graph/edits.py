"""Edits to a canonical spec, made in place. The result is validated like any other spec."""

from collections.abc import Sequence
from typing import Any

from netgraph.errors import SpecError, shown, suggestion
from netgraph.spec.columns import Input, Output
from netgraph.spec.models import Unit
from netgraph.spec.products import factors_of, source_of

Document = dict[str, Any]


def set_term(document: Document, name: str, term: dict[str, Any]) -> None:
    """Give a unit, or each unit of a layer, a term. It replaces one with the same factors."""
    Unit.parse({"name": name, "terms": [term]}, "with_term")
    source = source_of(term["of"])
    for unit in _units_called(document, name):
        terms = {source_of(each["of"]): each for each in unit["terms"]}
        unit["terms"] = list({**terms, source: term}.values())


def remove_term(document: Document, name: str, factors: str | Sequence[str]) -> None:
    """Take a term out of a unit, or out of each unit of a layer."""
    Unit.parse({"name": name, "terms": [factors]}, "without_term")
    source, units = source_of(factors), _units_called(document, name)
    before = sum(len(unit["terms"]) for unit in units)
    for unit in units:
        unit["terms"] = [term for term in unit["terms"] if source_of(term["of"]) != source]
    if sum(len(unit["terms"]) for unit in units) == before:
        raise SpecError(f"{shown(name)} has no term {shown(source)} to remove.")


def set_unit(document: Document, name: str, keys: dict[str, Any]) -> None:
    """Change keys of a unit or of a layer's units. A new name with `terms` adds a unit."""
    Unit.parse({"name": name, **keys}, "with_unit")
    if "terms" in keys and name not in _members(document):
        document["layers"].append({"name": name, "units": [{"name": name}]})
    for unit in _units_called(document, name, ' To add a unit, give it "terms".'):
        unit.update(keys)


def remove_nodes(document: Document, names: Sequence[str]) -> None:
    """Remove inputs, units or layers, with every term that reads them."""
    inputs = [Input.parse(_as_object(each)) for each in document["inputs"]]
    groups = {name: [unit["name"] for unit in units] for name, units in _members(document).items()}
    for column in inputs:
        groups |= {column.name: column.nodes} | {node: [node] for node in column.nodes}
    for name in names:
        if not isinstance(name, str) or name not in groups:
            hint = suggestion(name, groups)
            raise SpecError(f"No input, layer or unit is called {shown(name)}. {hint}")
    gone = {node for name in names for node in groups[name]}
    document["inputs"] = [_thinned(c, gone) for c in inputs if not gone.issuperset(c.nodes)]
    outputs = [Output.parse(_as_object(each)) for each in document["outputs"]]
    document["outputs"] = [column for column in outputs if not gone.issuperset(column.nodes)]
    for key in ("inputs", "outputs"):
        if not document[key]:
            raise SpecError(f"That would leave the network with no {key}. Keep at least one.")
    for layer in document["layers"]:
        layer["units"] = [unit for unit in layer["units"] if unit["name"] not in gone]
        for unit in layer["units"]:
            unit["terms"] = [
                term for term in unit["terms"] if gone.isdisjoint(factors_of(source_of(term["of"])))
            ]
    document["layers"] = [layer for layer in document["layers"] if layer["units"]]


def _as_object(column: str | dict[str, Any]) -> dict[str, Any]:
    return {"name": column} if isinstance(column, str) else column


def _thinned(column: Input, gone: set[str]) -> Input:
    if column.levels is None:
        return column
    pairs = zip(column.levels, column.nodes, strict=True)
    return Input(name=column.name, levels=[level for level, node in pairs if node not in gone])


def _members(document: Document) -> dict[str, list[dict[str, Any]]]:
    """The units that each layer's or unit's name stands for."""
    layers = {layer["name"]: layer["units"] for layer in document["layers"]}
    return layers | {unit["name"]: [unit] for units in layers.values() for unit in units}


def _units_called(document: Document, name: str, advice: str = "") -> list[dict[str, Any]]:
    members = _members(document)
    if name not in members:
        hint = suggestion(name, members) + advice
        raise SpecError(f"No unit or layer is called {shown(name)}. {hint}")
    return members[name]
