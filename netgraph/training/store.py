"""A sweep's finished blocks on disk, so that it can resume."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from netgraph.errors import FileError
from netgraph.files import StrPath, read_bytes, write_whole
from netgraph.training.runs import Outcomes


class Store:
    """The folder `blocks` in a sweep's folder. `identity` is a digest of all that decides a run."""

    def __init__(self, folder: StrPath, identity: str, resume: bool) -> None:
        self._folder = Path(folder) / "blocks"
        label = self._folder / "identity"
        if not label.is_file():
            write_whole(label, identity)
        elif not resume:
            raise FileError(
                f"{folder} holds an earlier sweep. Resume it, or choose another folder."
            )
        elif read_bytes(label, 2**20) != identity.encode():
            raise FileError(
                f"{folder} holds a sweep with another spec, table, grid or seeds. "
                "Resume with the same ones, or choose another folder."
            )

    def saved(self) -> Iterator[tuple[NDArray[np.int64], Outcomes]]:
        for path in sorted(self._folder.glob("*.npz")):
            try:
                with np.load(path, allow_pickle=False) as file:
                    block = file["runs"], Outcomes(*(file[key] for key in Outcomes._fields))
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                continue  # A damaged block's runs are simply run again.
            yield block

    def save(self, runs: NDArray[np.int64], outcomes: Outcomes) -> None:
        content = io.BytesIO()
        np.savez(content, runs=runs, **outcomes._asdict())
        write_whole(self._folder / f"{runs[0]:09}.npz", content.getvalue())
