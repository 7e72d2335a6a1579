"""The terms that `order` and `powers` generate: how many there are, and which."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, combinations_with_replacement, product
from math import comb
from operator import mul
from typing import NamedTuple

Source = str | tuple[str, ...]
"""A node's key in the graph: an input's or unit's name, or a product's sorted factors."""


def source_of(factors: str | Sequence[str]) -> Source:
    """The key of a term, however its factors were listed."""
    if isinstance(factors, str):
        return factors
    return factors[0] if len(factors) == 1 else tuple(sorted(factors))


def factors_of(source: Source) -> tuple[str, ...]:
    """The names that a term multiplies; one name for a plain source."""
    return (source,) if isinstance(source, str) else source


class Pool(NamedTuple):
    """A layer's sources. A product takes at most one level from each category."""

    numbers: list[str]
    categories: list[list[str]]
    powers: bool

    @classmethod
    def of(cls, sources: list[str], category_of: Mapping[str, str], powers: bool) -> "Pool":
        categories: dict[str, list[str]] = {}
        for name in sources:
            if name in category_of:
                categories.setdefault(category_of[name], []).append(name)
        numbers = [name for name in sources if name not in category_of]
        return cls(numbers, list(categories.values()), powers)

    def counts(self, degrees: list[int]) -> dict[int, int]:
        """How many terms `terms` gives for each degree, without making them."""
        # ways[k] counts the choices of k factors. Categories of one size are taken together.
        ways = [self._count_numbers(k) for k in range(max(degrees) + 1)]
        for size, many in Counter(map(len, self.categories)).items():
            own = [comb(many, k) * size**k for k in range(len(ways))]
            ways = [sum(map(mul, own, ways[k::-1])) for k in range(len(ways))]
        return {degree: ways[degree] for degree in degrees}

    def terms(self, degree: int) -> Iterator[Source]:
        choose = combinations_with_replacement if self.powers else combinations
        for k in range(min(degree, len(self.categories)) + 1):
            if not self._count_numbers(degree - k):
                continue
            for categories in combinations(self.categories, k):
                for levels in product(*categories):
                    for numbers in choose(self.numbers, degree - k):
                        yield source_of(numbers + levels)

    def _count_numbers(self, degree: int) -> int:
        return comb(len(self.numbers) + (max(degree - 1, 0) if self.powers else 0), degree)
