"""Reading a file within a size limit, and writing one whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from netgraph.errors import FileError, shown

StrPath = str | os.PathLike[str]


def read_bytes(path: StrPath, limit: int) -> bytes:
    """Return a file's content, refusing one of more than `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # A pipe has no size, so there the limit is tested by reading just past it.
            content = b"" if size > limit else file.read(-1 if size else limit + 1)
    except (OSError, ValueError) as error:
        remedy = "Name a file in it" if isinstance(error, IsADirectoryError) else "Check the path"
        raise FileError(f"Cannot read {path}: {_reason(error)}. {remedy}.") from None
    if max(size, len(content)) > limit:
        raise FileError(f"{path} is larger than the limit of {limit // 2**20:,} MB.")
    return content


def write_whole(path: StrPath, content: bytes | str | Iterable[str]) -> Path:
    """Write a file so that a kill or a full disk leaves the old content or the new, never part."""
    pieces = [content] if isinstance(content, bytes | str) else content
    blocks = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    try:
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as file:  # Renaming would replace the pipe or device.
                file.writelines(blocks)
        else:
            _replace(Path(os.path.realpath(path)), blocks)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {_reason(error)}. Choose another place.") from None
    return Path(path)


def _replace(target: Path, blocks: Iterable[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # A private file stays private.
                shutil.copymode(target, draft)
            file.writelines(blocks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def suffix_of(path: StrPath, *known: str) -> str:
    """The suffix, in lower case, that chooses the format of a file to write."""
    if (suffix := Path(path).suffix).lower() not in known:
        found = f"the suffix {shown(suffix)}" if suffix else "no suffix"
        choices = " or ".join(filter(None, [", ".join(known[:-1]), known[-1]]))
        raise FileError(f"Cannot write {path}: found {found}. Use {choices}.")
    return suffix.lower()


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
