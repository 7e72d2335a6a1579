"""The names that a spec defines, and what each stands for."""

from collections.abc import Container, Iterable

from netgraph.errors import SpecError, listed, shown, suggestion
from netgraph.spec.columns import Input
from netgraph.spec.limits import MAX_UNITS
from netgraph.spec.models import Layer


def unit_names(layer: Layer) -> list[str]:
    if isinstance(layer.units, int):
        return [f"{layer.name}_{index}" for index in range(layer.units)]
    return [unit if isinstance(unit, str) else unit.name for unit in layer.units or [layer.name]]


def input_names(count: int) -> list[str]:
    """What inputs are called where nothing names them."""
    return [f"x{index}" for index in range(count)]


def unused_name(name: str, taken: Container[str], suffix: str = "_") -> str:
    """`name`, lengthened until it is none of `taken`."""
    while name in taken:
        name += suffix
    return name


class Names:
    """Checks that names are unique, and resolves those in `from` and in terms."""

    def __init__(self, inputs: list[Input], layers: list[Layer]) -> None:
        sizes = (layer.units or 1 for layer in layers)
        count = sum(size if isinstance(size, int) else len(size) for size in sizes)
        if count > MAX_UNITS:
            raise SpecError(f"layers: found {count:,} units; the limit is {MAX_UNITS:,}.")
        self.nodes: dict[str, str] = {}
        """The name of each input node and unit, as both key and value."""
        self.groups: dict[str, list[str]] = {}
        """The nodes of each layer and input column."""
        self.category_of: dict[str, str] = {}
        self._places: dict[str, str] = {}
        for index, column in enumerate(inputs):
            self._define(column.name, column.nodes, f"inputs[{index}]")
            if column.levels:
                self.category_of |= dict.fromkeys(column.nodes, column.name)
        self.inputs = list(self.nodes)
        for index, layer in enumerate(layers):
            self._define(layer.name, unit_names(layer), f"layers[{index}]")

    def _define(self, group: str, nodes: list[str], place: str) -> None:
        for name in nodes if nodes == [group] else [group, *nodes]:
            if name in self._places:
                raise SpecError(
                    f"{place}: the name {shown(name)} is already used in {self._places[name]}. "
                    "Inputs, layers and units each need a name of their own."
                )
            self._places[name] = place
        self.groups[group] = nodes
        self.nodes.update(zip(nodes, nodes, strict=True))

    def sources(self, names: Iterable[str], place: str) -> list[str]:
        """The nodes that a layer's `from` stands for, each once."""
        nodes: dict[str, None] = {}
        for name in dict.fromkeys(names):
            if name == "inputs":
                if name in self._places:
                    raise SpecError(
                        f'{place}: "inputs" means all inputs, but {self._places[name]} has that '
                        'name too. Rename it, or read it through "terms".'
                    )
                nodes |= dict.fromkeys(self.inputs)
            elif name in self._places:
                nodes |= dict.fromkeys(self.groups.get(name, [name]))
            else:
                hint = suggestion(name, ["inputs", *self._places])
                raise SpecError(f"{place}: no input, layer or unit is called {shown(name)}. {hint}")
        return list(nodes)

    def not_a_node(self, name: str, place: str) -> SpecError:
        """The error for a name in a term or an output that is no single node."""
        if name in self.groups:
            return SpecError(
                f"{place}: {shown(name)} is a whole layer or category. "
                f"Name one of {listed(self.groups[name])}."
            )
        hint = suggestion(name, self.nodes)
        if "*" in name:
            factors = [factor.strip() for factor in name.split("*")]
            hint = f"Write a product as a list: {shown(factors)}."
        return SpecError(f"{place}: no input or unit is called {shown(name)}. {hint}")
