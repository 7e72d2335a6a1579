"""The spec itself: layers of units, and units of terms."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired

from pydantic import BeforeValidator, ConfigDict, Field, model_validator, with_config
from typing_extensions import TypedDict

from netgraph.activations import ACTIVATIONS
from netgraph.spec.base import (
    FLAG,
    LIST,
    NUMBER,
    OBJECT,
    TEXT,
    Flag,
    Model,
    Name,
    Number,
    Text,
    either,
    fault,
    whole,
)
from netgraph.spec.columns import Input, Output
from netgraph.spec.limits import FORMAT, MAX_ORDER, MAX_UNITS
from netgraph.spec.settings import Train

if TYPE_CHECKING:
    ActivationName = str
else:
    ActivationName = Literal[tuple(ACTIVATIONS)]

_SOME = Field(min_length=1, max_length=MAX_UNITS, fail_fast=True)
Factors = Annotated[list[Name], Field(min_length=1, max_length=MAX_ORDER)]


# A typed dict, because a million models would take seconds and most of a gigabyte.
@with_config(ConfigDict(extra="forbid"))
class Term(TypedDict):
    """One weighted source, or product of sources, in a unit's sum."""

    of: Annotated[
        Annotated[Name, TEXT] | Annotated[Factors, LIST],
        either("a name, or a list of names to multiply"),
        Field(description="A source, or a list of sources to multiply."),
    ]
    weight: NotRequired[Annotated[Number, Field(description="Drawn by training if not set.")]]
    mask: NotRequired[Annotated[Flag, Field(description="False: the weight is 0 and stays 0.")]]


AnyTerm = Annotated[
    Annotated[Name, TEXT] | Annotated[Factors, LIST] | Annotated[Term, OBJECT],
    either('a name, a list of names to multiply, or an object with "of"'),
]
Bias = Annotated[
    Annotated[Number, NUMBER] | Annotated[Literal[False], FLAG], either("a number, or false")
]
Degree = Annotated[int, *whole(1, MAX_ORDER)]
Order = Annotated[
    Annotated[Degree, NUMBER] | Annotated[list[Degree], Field(min_length=1), LIST],
    either("a whole number, or a list of degrees"),
]


class _UnitKeys(Model):
    """The keys that a unit may give itself, or take from its layer."""

    name: Name
    """Any text, unique among layers, units and inputs."""
    terms: Annotated[list[AnyTerm], Field(fail_fast=True)] | None = None
    """Hand-written terms, added to the generated ones or overriding the same one."""
    activation: ActivationName = "sigmoid"
    """The function f in f(gain * (bias + weighted terms))."""
    bias: Bias | None = None
    """A number, or false for none. Drawn by training if not set."""
    gain: Number = 1.0
    """Multiplies the sum before the activation."""
    frozen: list[Literal["weights", "bias", "gain"]] = Field(default_factory=list)
    """What is never trained, zeroed or pruned. It must be given."""


class Unit(_UnitKeys):
    """One unit. What it does not state, it takes from its layer."""


Units = Annotated[
    Annotated[int, *whole(1, MAX_UNITS), NUMBER]
    | Annotated[
        list[
            Annotated[
                Annotated[Name, TEXT] | Annotated[Unit, OBJECT], either("a name or a unit object")
            ]
        ],
        _SOME,
        LIST,
    ],
    either("a count, or a list of names or unit objects"),
]
Sources = Annotated[
    Annotated[Name, TEXT] | Annotated[list[Name], LIST], either("a name or a list of names")
]


class Layer(_UnitKeys):
    """A group of units that share their sources and settings."""

    units: Units | None = None
    """A count, or a list of names or unit objects. By default one unit with the layer's name."""
    from_: Annotated[Sources | None, Field(alias="from")] = None
    """Inputs, units or layers to read; "inputs" is all inputs. By default the layer before."""
    order: Order = 1
    """k: all products of 1 to k distinct sources. A list: only those degrees."""
    powers: Flag = False
    """Allow repeated factors in the generated products."""
    combine: Literal["sum", "product"] = "sum"
    """With "product", one term: the product of the sources, with a frozen weight of 1."""


def _path_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


_COLUMN = either('a name, or an object with "name"')
AnyInput = Annotated[Annotated[Name, TEXT] | Annotated[Input, OBJECT], _COLUMN]
AnyOutput = Annotated[Annotated[Name, TEXT] | Annotated[Output, OBJECT], _COLUMN]


class Spec(Model):
    """A netgraph network: its topology, how to train it and, once trained, its numbers."""

    schema_: Annotated[Text | None, Field(alias="$schema")] = None
    """Where an editor finds this schema."""
    format: Annotated[int, *whole(1, FORMAT)] = FORMAT
    """The version of the format."""
    name: Text | None = None
    """A title for pictures and reports."""
    description: Text | None = None
    """Free text."""
    dtype: Literal["float32", "float64"] = "float32"
    """The precision of training and prediction. Raw columns are scaled in float64 first."""
    inputs: Annotated[list[AnyInput], _SOME]
    """The columns that the network reads."""
    outputs: Annotated[list[AnyOutput], _SOME] | None = None
    """The target columns. By default the units that no other unit reads."""
    layers: Annotated[list[Layer], _SOME]
    """The units, in groups. Any order will do if they form no cycle."""
    data: Annotated[Name, BeforeValidator(_path_text)] | None = None
    """The table to train on, relative to this file's folder."""
    train: Train = Field(default_factory=Train)
    """The optimizer, the rules, and when to stop."""

    @model_validator(mode="before")
    @classmethod
    def _readable_format(cls, value: Any) -> Any:
        """Tested first, since a newer format may well have keys that this one does not know."""
        found = value.get("format") if isinstance(value, Mapping) else None
        if isinstance(found, int) and found > FORMAT:
            raise fault(
                f"found {found}, but this netgraph reads formats up to {FORMAT}. "
                "Upgrade netgraph-nn to open the file.",
                "format",
            )
        return value


def json_schema() -> dict[str, Any]:
    """The JSON Schema of the format, for editors."""
    schema = Spec.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_any_of(schema)}


def _any_of(part: Any) -> Any:
    """An optimizer without `kind` fits several branches, which `oneOf` would count as wrong."""
    if isinstance(part, dict):
        return {"anyOf" if key == "oneOf" else key: _any_of(item) for key, item in part.items()}
    return [_any_of(item) for item in part] if isinstance(part, list) else part
