"""What all spec models share: strict values, no unknown keys, and errors in plain words."""

from collections.abc import Mapping
from functools import cache
from numbers import Integral
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Strict,
    Tag,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from netgraph.errors import SpecError, shown, suggestion


def _whole(value: Any) -> Any:
    """Let `1e5` and NumPy's integers count as integers, but not `true` or `"3"`."""
    if type(value) is int:
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def whole(least: int, most: int = 2**62) -> tuple[Any, ...]:
    """The annotations of an integer in a range."""
    return Field(strict=True, ge=least, le=most), BeforeValidator(_whole)


Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Count = Annotated[int, *whole(0)]
PositiveCount = Annotated[int, *whole(1)]
Flag = Annotated[bool, Strict()]
Text = Annotated[str, Field(strict=True, min_length=0)]
"""The bound makes pydantic decode the text, and so refuse what could not be saved as UTF-8."""
Name = Annotated[str, Field(strict=True, min_length=1)]

TEXT, NUMBER, FLAG, LIST, OBJECT = (
    Tag(f"<{kind}>") for kind in ("text", "number", "flag", "list", "object")
)
_TAGS = {str: TEXT, bool: FLAG, int: NUMBER, float: NUMBER, list: LIST, tuple: LIST, dict: OBJECT}


def _json_type(value: Any) -> str | None:
    if tag := _TAGS.get(type(value)):
        return tag.tag
    if isinstance(value, BaseModel):
        return OBJECT.tag
    tags = (tag.tag for kind, tag in _TAGS.items() if isinstance(value, kind))
    return next(tags, NUMBER.tag if hasattr(value, "__float__") else None)


def either(expected: str) -> Discriminator:
    """Choose a union's branch by JSON type, so that a mistake gives one message, not one each."""
    return Discriminator(
        _json_type, custom_error_type="either", custom_error_message=f"Input should be {expected}"
    )


def fault(message: str, key: str | None = None) -> PydanticCustomError:
    """A validator's complaint in full sentences, about the whole object or one key of it."""
    return PydanticCustomError("fault", "{message}", {"message": message, "key": key})


class Model(BaseModel):
    """An immutable part of a spec."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        populate_by_name=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise _explained(error, type(self).__name__) from None

        # Nested models are then validated without this wrapper, and keep their place in errors.
        __init__.__pydantic_base_init__ = True

    @classmethod
    def parse(cls, value: object, place: str = "") -> Self:
        """Validate JSON-like data, or raise a `SpecError` whose paths start with `place`."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            raise _explained(error, place) from None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        for key in value:
            if key not in (keys := _keys_of(cls)):
                raise fault(
                    f"unknown key {shown(key)}. {suggestion(key, dict.fromkeys(keys.values()))}"
                )
        return value


@cache
def _keys_of(model: type[BaseModel]) -> dict[str, str]:
    """Each key that is accepted, with its spelling in JSON."""
    spelt = {name: field.alias or name for name, field in model.model_fields.items()}
    return spelt | {key: key for key in spelt.values()}


def json_path(steps: list[str | int]) -> str:
    """Spell a place in a document, such as `layers[1].units[0].bias`."""
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")


def _explained(error: ValidationError, place: str, most: int = 4) -> SpecError:
    details = error.errors(include_url=False)
    lines = [_line(detail, place) for detail in details[:most]]
    if len(details) > most:
        lines.append(f"... and {len(details) - most} more.")
    return SpecError("\n".join(lines))


_EXPECTED = {
    "float_type": "a number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "string_type": "text in double quotes",
    "string_too_short": "a name of at least one character",
    "list_type": "a list, in [square brackets]",
    "model_type": "an object, in {braces}; {} takes the defaults",
}


def _line(detail: ErrorDetails, place: str) -> str:
    kind, context = detail["type"], detail.get("ctx", {})
    steps = [place, *(s for s in detail["loc"] if not str(s).startswith("<"))]
    found = f"found {shown(detail['input'])}"
    if kind == "fault":
        steps += [context["key"]] if context["key"] else []
        text = context["message"]
    elif kind == "missing":
        text = f"the key {shown(steps.pop())} is missing. Add it."
    elif kind == "extra_forbidden":  # Terms are typed dicts, which `_known_keys` does not see.
        key = steps.pop()
        text = f"unknown key {shown(key)}. {suggestion(key, ['of', 'weight', 'mask'])}"
    elif kind == "too_short":
        text = f"{found}, expected a list of at least {context['min_length']}."
    elif kind == "too_long":
        text = f"found {context['actual_length']:,} items; the limit is {context['max_length']:,}."
    elif kind == "less_than_equal":
        text = f"{found}; the limit is {context['le']:,}."
    elif kind == "model_type" and isinstance(detail["input"], bool):
        text = f"{found}, expected an object. {{}} turns a rule on, and null turns it off."
    elif kind == "string_unicode":
        text = f"{found}, which holds half of a Unicode pair. Retype the text."
    else:
        expected = detail["msg"].removeprefix("Input should be ").replace("'", '"')
        expected = "a number, or false" if expected == "False" else expected
        text = f"{found}, expected {_EXPECTED.get(kind, expected)}."
    return f"{json_path(steps) or 'top level'}: {text}"
