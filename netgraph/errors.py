"""The errors and the one warning that netgraph raises, and how their messages are spelt."""

import difflib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice


class NetgraphError(Exception):
    """The base of every error of use."""


class SpecError(NetgraphError, ValueError):
    """A spec, graph, setting or imported file that does not describe a usable network."""


class DataError(NetgraphError, ValueError):
    """A table or array that cannot be read, or that does not fit the network."""


class FileError(NetgraphError, OSError):
    """A file or folder that cannot be read or written."""


class DeviceError(NetgraphError, RuntimeError):
    """A Dask cluster or a GPU that cannot be reached or used."""


class NetgraphWarning(UserWarning):
    """Something about the data that the user should know, such as rows left out."""


@contextmanager
def in_file(path: object) -> Iterator[None]:
    """Start each line of a `SpecError` with the file that it is about."""
    try:
        yield
    except SpecError as error:
        raise SpecError("\n".join(f"{path}: {line}" for line in str(error).splitlines())) from None


def shown(value: object, limit: int = 60) -> str:
    """Spell a user's value for a message: as JSON, on one line, and short."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=repr)
    except (RecursionError, TypeError, ValueError):
        text = f"a {type(value).__name__}"
    text = text.encode(errors="backslashreplace").decode()
    return text if len(text) <= limit else text[: limit - 3] + "..."


def listed(values: Iterable[object], most: int = 8) -> str:
    """Spell the first few values for a message."""
    first = [shown(value) for value in islice(values, most + 1)]
    return ", ".join(first[:most] + ["..."] * (len(first) > most))


def suggestion(name: object, known: Iterable[str]) -> str:
    """Say which known name was probably meant, or else which there are."""
    names = list(islice(known, 2000))
    folded = {each.casefold()[:100]: each for each in names}
    close = difflib.get_close_matches(str(name).casefold()[:100], folded, n=1)
    if close:
        return f"Did you mean {shown(folded[close[0]])}?"
    return f"Choose from {listed(names, 14)}." if names else "There are none to choose from."


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
