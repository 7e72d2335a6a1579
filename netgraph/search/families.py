"""The generous networks that pruning starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import Cell, Circuit, Factors, Head
from netgraph.search.sample import Sample


@dataclass(frozen=True, eq=False)
class Design:
    """A circuit over some of a sample's nodes."""

    family: str
    columns: NDArray[np.int64]
    circuit: Circuit
    centred: bool

    @property
    def n_hidden(self) -> int:
        return len(self.circuit.cells) - len(self.circuit.heads[0].units)

    def terms_of(self, live: NDArray[np.int64]) -> list[Factors]:
        """A polynomial's distinct terms, in the sample's nodes."""
        terms = dict.fromkeys(self.circuit.terms[index] for index in live)
        return [tuple(self.columns[list(factors)].tolist()) for factors in terms if factors]


def design(
    family: str,
    sample: Sample,
    direct: Sequence[Factors],
    hidden: Sequence[str] = (),
    feeding: Sequence[Factors] = (),
    paired: int = 0,
    second: Sequence[str] = (),
    centred: bool = True,
) -> Design:
    """Outputs that read the `direct` terms, and `hidden` units that read the `feeding` terms.

    The outputs also read the product of each two of the first `paired` hidden units, and
    a `second` layer of units that read the hidden ones.
    """
    columns = sorted({node for factors in (*direct, *feeding) for node in factors})
    index = {node: position for position, node in enumerate(columns)}

    def local(terms: Sequence[Factors]) -> list[Factors]:
        unique = {tuple(index[node] for node in factors) for factors in terms}
        return [(), *sorted(unique, key=lambda factors: (len(factors), factors))]

    first = [(len(columns) + unit,) for unit in range(len(hidden))]
    last = [(len(columns) + len(hidden) + unit,) for unit in range(len(second))]
    pairs = [(*a, *b) for a, b in combinations(first[:paired], 2)]
    cells = [Cell(activation, local(feeding)) for activation in hidden]
    cells += [Cell(activation, [(), *first]) for activation in second]
    outputs = range(len(cells), len(cells) + (sample.n_classes if sample.n_classes > 2 else 1))
    cells += [Cell("linear", [*local(direct), *first, *last, *pairs])] * len(outputs)
    head = Head(tuple(outputs), sample.n_classes, bool(sample.n_classes))
    return Design(
        family, np.array(columns, np.int64), Circuit(len(columns), cells, [head]), centred
    )


def with_parts(terms: Sequence[Factors]) -> list[Factors]:
    """The terms, and all that multiplying out their centred factors would give."""
    sizes = ((factors, size) for factors in terms for size in range(1, len(factors) + 1))
    return sorted({part for factors, size in sizes for part in combinations(factors, size)})
