"""Arithmetic as text that C, Python and people all read."""

from collections.abc import Iterable
from functools import cache
from types import SimpleNamespace
from typing import Any

from netgraph.activations import ACTIVATIONS


class Operand:
    """Stands in for a number in an activation's formula, and reports each operation on it."""

    def apply(self, operator: str, *operands: Any) -> Any:
        raise NotImplementedError

    def __neg__(self) -> Any:
        return self.apply("-", self)

    def __add__(self, other: Any) -> Any:
        return self.apply("+", self, other)

    def __radd__(self, other: Any) -> Any:
        return self.apply("+", other, self)

    def __sub__(self, other: Any) -> Any:
        return self.apply("-", self, other)

    def __rsub__(self, other: Any) -> Any:
        return self.apply("-", other, self)

    def __mul__(self, other: Any) -> Any:
        return self.apply("*", self, other)

    def __rmul__(self, other: Any) -> Any:
        return self.apply("*", other, self)

    def __truediv__(self, other: Any) -> Any:
        return self.apply("/", self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return self.apply("/", other, self)


class _Text(Operand):
    def __init__(self, text: str, compound: bool = False) -> None:
        self.text, self.compound = text, compound

    def __str__(self) -> str:
        return f"({self.text})" if self.compound else self.text

    def apply(self, operator: str, *operands: Any) -> "_Text":
        if len(operands) == 1:
            return _Text(f"{operator}{self}", compound=True)
        return _Text(f" {operator} ".join(map(str, operands)), compound=True)


@cache
def activation_text(activation: str, relu: str) -> str:
    """An activation as a formula in z. `relu` is the language's pattern for that function."""
    patterns = {"exp": "exp({0})", "tanh": "tanh({0})", "sin": "sin({0})", "relu": relu}
    calls = {name: lambda x, p=p: _Text(p.format(x.text)) for name, p in patterns.items()}
    return str(ACTIVATIONS[activation].value(SimpleNamespace(**calls), _Text("z")).text)


def signed(terms: Iterable[str]) -> list[str]:
    """The pieces of a sum: the first term as it is, and the others after "+ " or "- "."""
    return [
        term if not at else f"- {term[1:]}" if term.startswith("-") else f"+ {term}"
        for at, term in enumerate(terms)
    ]


def packed(pieces: Iterable[str], width: int) -> list[str]:
    """Fill lines of about `width` characters, never breaking a piece."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + len(piece) < width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines


def printable(text: str) -> str:
    """Text with its line breaks and other invisible characters spelt as escapes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
