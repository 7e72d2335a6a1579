"""Work in progress on disk, so that it can resume: a folder of arrays, and whose they are."""

import hashlib
import io
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.errors import FileError
from netgraph.files import read_bytes, write_whole
from netgraph.spec.settings import Train
from netgraph.training.problem import Problem

Arrays = Mapping[str, NDArray[Any]]


def identity(settings: Sequence[tuple[Train, Problem]], seeds: NDArray[np.int64]) -> str:
    """A digest of all that decides these runs."""
    digest = hashlib.sha256(seeds.tobytes())
    order = {problem: i for i, problem in enumerate(dict.fromkeys(p for _, p in settings))}
    for problem in order:
        described = (problem.circuit.cells, problem.circuit.heads, problem.inputs, problem.outputs)
        digest.update(repr(described).encode())
        for array in (problem.numbers, problem.roles, problem.table):
            digest.update(array.data)
    for train, problem in settings:
        digest.update(f"{order[problem]}{train.model_dump_json(exclude={'seed'})}".encode())
    return digest.hexdigest()


class Store:
    """`what` names the work in messages. The folder is made by `claim` or the first `save`."""

    def __init__(self, folder: Path, what: str, identity: str, resume: bool) -> None:
        self._folder, self._label, self._identity = folder, folder / "identity", identity
        if not self._label.is_file():
            if any(folder.glob("[!.]*")):  # They would be taken for ours, and removed at the end.
                raise FileError(f"{folder} holds other files. Move them, or choose another folder.")
            return
        if not resume:
            raise FileError(
                f"{folder.parent} holds an earlier {what}. Resume it, or choose another folder."
            )
        if read_bytes(self._label, 2**20) != identity.encode():
            raise FileError(
                f"{folder.parent} holds a {what} with another spec, table, settings, seeds or "
                "device. Resume with the same ones, or choose another folder."
            )

    def claim(self) -> None:
        if not self._label.is_file():
            write_whole(self._label, self._identity)

    def saved(self) -> Iterator[Arrays]:
        """The files in order of their names. The work of a damaged one is simply done again."""
        for path in sorted(self._folder.glob("*.npz")) if self._label.is_file() else ():
            try:
                with np.load(path, allow_pickle=False) as file:
                    arrays = dict(file)
            except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile):
                continue
            yield arrays

    def save(self, name: str, arrays: Mapping[str, Any]) -> None:
        self.claim()
        content = io.BytesIO()
        np.savez(content, **arrays)
        write_whole(self._folder / f"{name}.npz", content.getvalue())

    def remove(self) -> None:
        if self._label.is_file():
            shutil.rmtree(self._folder, ignore_errors=True)
