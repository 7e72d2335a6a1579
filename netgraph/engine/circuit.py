"""A network's live topology as plain lists, with no names and no numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Factors = tuple[int, ...]
"""The nodes that a term multiplies. Inputs come first, then units. A bias has no factors."""

MASKED, FROZEN, FREE, WEIGHT = range(4)
"""A parameter's role. FREE (a bias or gain) is trained; WEIGHT is also zeroed and penalised."""


class Cell(NamedTuple):
    """A unit. Its first term is its bias."""

    activation: str
    terms: list[Factors]


class Head(NamedTuple):
    """A target column and the units that predict it."""

    units: tuple[int, ...]
    classes: int
    """0 for a number."""
    entropy: bool
    """Whether its loss is cross entropy, not squared error."""


@dataclass(frozen=True, eq=False)
class Circuit:
    """Parameters are in one flat order: each unit's terms in turn, then each unit's gain."""

    n_inputs: int
    cells: list[Cell]
    """Each after those that it reads."""
    heads: list[Head]

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Where each unit's terms start among the parameters, and then where the gains do."""
        return np.cumsum([0, *(len(cell.terms) for cell in self.cells)])

    @property
    def n_terms(self) -> int:
        return int(self.starts[-1])

    @property
    def n_numbers(self) -> int:
        return self.n_terms + len(self.cells)

    @property
    def n_predictions(self) -> int:
        """One for each number, and one for each class."""
        return sum(head.classes or 1 for head in self.heads)

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """The unit that each term belongs to."""
        return np.repeat(np.arange(len(self.cells)), np.diff(self.starts))

    @cached_property
    def terms(self) -> list[Factors]:
        return [factors for cell in self.cells for factors in cell.terms]

    @cached_property
    def readers(self) -> list[list[int]]:
        """For each unit, the terms that read it."""
        readers: list[list[int]] = [[] for _ in self.cells]
        for index, factors in enumerate(self.terms):
            for node in factors:
                if node >= self.n_inputs:
                    readers[node - self.n_inputs].append(index)
        return readers

    def alive(self, present: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which of the (runs, terms) that are `present` still have a path to an output."""
        alive = present.copy()
        outputs = {unit for head in self.heads for unit in head.units}
        for unit in reversed(range(len(self.cells))):
            if unit not in outputs:
                read = alive[:, self.readers[unit]].any(axis=1, keepdims=True)
                alive[:, self.starts[unit] : self.starts[unit + 1]] &= read
        return alive
