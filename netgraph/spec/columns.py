"""How a table's columns map to a network's inputs and outputs."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, StrictInt, model_validator

from netgraph.errors import shown
from netgraph.spec.base import (
    FLAG,
    NUMBER,
    TEXT,
    Flag,
    Model,
    Name,
    Number,
    Positive,
    either,
    fault,
)

ENCODING = ("center", "scale", "fill")
"""The keys of a numeric input, which are also the attributes of its node."""

Label = Annotated[
    Annotated[Name, TEXT] | Annotated[StrictInt | Number, NUMBER] | Annotated[Flag, FLAG],
    either("text, a number, true or false"),
]


def label_text(label: Label) -> str:
    """A level or class as it is written in a node's name or a CSV file."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def _check_labels(column: Model, key: str, numeric_keys: tuple[str, ...]) -> None:
    labels = getattr(column, key)
    for forms in (labels, list(map(label_text, labels))):
        if len(set(forms)) < len(forms):
            label, _ = Counter(forms).most_common(1)[0]
            raise fault(f"{shown(label)} is listed twice. Remove one.", key)
    for other in numeric_keys:
        if getattr(column, other) is not None:
            raise fault(f'"{other}" is for numbers and cannot go with "{key}". Remove one.', other)


class Input(Model):
    """An input column: a number, or a category if it has `levels`."""

    name: Name
    """The column's name in the table."""
    center: Number | None = None
    """The node is (x - center) / scale."""
    scale: Positive | None = None
    """The node is (x - center) / scale."""
    fill: Number | None = None
    """Stands in for a gap, which is otherwise an error."""
    levels: Annotated[list[Label], Field(min_length=1)] | None = None
    """A category's values. Each gets a 0/1 node called name=level."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.levels:
            _check_labels(self, "levels", ENCODING)
        return self

    @property
    def encoding(self) -> dict[str, float]:
        """Those of `center`, `scale` and `fill` that are given."""
        return {key: value for key in ENCODING if (value := getattr(self, key)) is not None}

    @property
    def nodes(self) -> list[str]:
        """The names of this column's nodes in the graph."""
        if self.levels is None:
            return [self.name]
        return [f"{self.name}={label_text(level)}" for level in self.levels]


class Output(Model):
    """A target column: a number, or a class if it has `classes`."""

    name: Name
    """The column's name in the table."""
    unit: Name | None = None
    """The unit that predicts it, if that is not called by the column's name."""
    center: Number | None = None
    """The prediction is center + scale * unit."""
    scale: Positive | None = None
    """The prediction is center + scale * unit."""
    classes: Annotated[list[Label], Field(min_length=2)] | None = None
    """The labels to choose between."""
    units: Annotated[list[Name], Field(min_length=1)] | None = None
    """A linear unit per class, for softmax. Two classes may share one: the second's log-odds."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.classes is None:
            if self.units:
                raise fault('"units" goes with "classes". For a number, use "unit".', "units")
            return self
        _check_labels(self, "classes", ("center", "scale"))
        if self.unit and self.units:
            raise fault('"unit" and "units" are both given. Remove "unit".', "unit")
        found, needed = len(self.nodes), len(self.classes)
        if found != needed and (found, needed) != (1, 2):
            raise fault(f"{needed} classes need {needed} units, found {found}.", "units")
        return self

    @property
    def nodes(self) -> list[str]:
        """The names of the units that predict this column."""
        return list(self.units or [self.unit or self.name])
