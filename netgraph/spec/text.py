"""Specs as JSON text: strict reading, and writing with a term to a line."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring
from typing import Any

from netgraph.errors import SpecError, shown
from netgraph.files import StrPath, read_bytes
from netgraph.spec.base import json_path
from netgraph.spec.limits import MAX_SPEC_BYTES, MAX_WEIGHTS


class _Repeated(dict[str, Any]):
    """An object in which `key` stood twice."""

    key: str


def read_spec(path: StrPath) -> Any:
    """A file's JSON. Its terms are counted first, since parsing too many would take gigabytes."""
    content = read_bytes(path, MAX_SPEC_BYTES)
    if (terms := content.count(b'"of":')) > MAX_WEIGHTS:
        raise SpecError(f"found {terms:,} weights; the limit is {MAX_WEIGHTS:,}. Use fewer terms.")
    return parse_json(content)


def parse_json(content: bytes | str) -> Any:
    """Parse JSON, refusing a repeated key, where `json` would keep the last silently."""
    repeated: list[_Repeated] = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) == len(pairs):
            return fields
        repeated.append(_Repeated(fields))
        repeated[-1].key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        return repeated[-1]

    try:
        document = json.loads(content, object_pairs_hook=build)
    except json.JSONDecodeError as error:
        raise SpecError(_syntax_message(error)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SpecError(f"line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except RecursionError:
        raise SpecError("the JSON is nested too deeply. Check its brackets.") from None
    except ValueError:
        raise SpecError("a number has thousands of digits. Shorten it.") from None
    if repeated:
        raise SpecError(_repeat_message(document))
    return document


def _syntax_message(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return 'the file is empty. A spec is a JSON object with "inputs" and "layers".'
    before = error.doc[max(error.pos - 200, 0) : error.pos].rstrip()
    rest = error.doc[error.pos : error.pos + 30].partition("\n")[0].rstrip()
    if not error.doc[error.pos :].strip():
        hint = "The text ends early: close every bracket and brace."
    elif (rest[:1] in "]}" and before.endswith(",")) or "trailing comma" in error.msg:
        hint = "Remove the comma before the closing bracket."
    elif rest.startswith(("//", "/*", "#")):
        hint = 'JSON has no comments: remove it, or use "description".'
    elif rest.startswith("```"):
        hint = "Remove the lines of backticks around the JSON."
    elif rest[:1] in "'\u2018\u2019\u201c\u201d\u201e":
        hint = 'Put text in straight double quotes (").'
    elif rest.startswith(("True", "False", "None")):
        hint = "Write true, false or null."
    elif not error.pos:
        hint = "A spec or model is needed here. A table goes after the model, or to `netgraph fit`."
    elif "property name" in error.msg and rest[:1].isalpha():
        hint = "Put the key in double quotes."
    elif "escape" in error.msg:
        hint = "Write a backslash as \\\\."
    else:
        hint = "Check the commas, quotes and brackets there."
    found = f", found {shown(rest)}" if rest else ""
    reason = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    return f"line {error.lineno}, column {error.colno}: not valid JSON ({reason}){found}. {hint}"


def _repeat_message(document: Any) -> str:
    pending: list[tuple[list[str | int], Any]] = [([], document)]
    while True:
        steps, part = pending.pop()
        if isinstance(part, _Repeated):
            place = json_path(steps) or "top level"
            return f"{place}: the key {shown(part.key)} is given twice. Remove one."
        items = part.items() if isinstance(part, dict) else enumerate(part)
        pending += [([*steps, key], item) for key, item in items if isinstance(item, dict | list)]


_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def spec_lines(document: dict[str, Any]) -> Iterator[str]:
    """Lay a canonical spec out so that a person can edit it and a diff shows what changed."""
    for index, (key, value) in enumerate(document.items()):
        yield f"{',' if index else '{'}\n  {_line(key)}: "
        if key == "layers":
            yield from _nested(value, ["units", "terms"], "    ")
        elif key == "train":
            rows = (f"\n    {_line(name)}: {_line(item)}" for name, item in value.items())
            yield "{" + ",".join(rows) + "\n  }"
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            yield _rows(map(_line, value), "    ")
        else:
            yield _line(value)
    yield "\n}\n"


def _nested(items: Iterable[Any], keys: list[str], indent: str) -> Iterator[str]:
    """A list with an item to a line. Each item's list under `keys[0]` is laid out in turn."""
    if not keys:
        yield _rows(map(_term, items), indent)
        return
    for index, item in enumerate(items):
        head = _line({key: value for key, value in item.items() if key != keys[0]})
        yield f'{"," if index else "["}\n{indent}{head[:-1]}, "{keys[0]}": '
        yield from _nested(item[keys[0]], keys[1:], indent + "  ")
        yield "}"
    yield "]"


def _rows(lines: Iterable[str], indent: str) -> str:
    text = f",\n{indent}".join(lines)
    return f"[\n{indent}{text}]" if text else "[]"


def _term(term: dict[str, Any]) -> str:
    """Nearly all lines are terms, and the general encoder is slow to start on each."""
    if isinstance(of := term["of"], str):
        of = encode_basestring(of)
    else:
        of = f"[{', '.join(map(encode_basestring, of))}]"
    if "weight" in term:
        return f'{{"of": {of}, "weight": {term["weight"]!r}}}'
    return f'{{"of": {of}, "mask": false}}' if "mask" in term else f'{{"of": {of}}}'
