"""Output folders: one process at a time, and no earlier result replaced unasked."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from netgraph.errors import FileError

MODEL_FILES = ("model.json", "graph.svg", "report.html")
_RESULTS = (*MODEL_FILES, "runs.csv", "summary.svg", "blocks", "curve", "checkpoint")


@contextmanager
def output_folder(
    out: Path | None, source: Path, force: bool, own: Sequence[str], resume: str | None = None
) -> Iterator[Path]:
    """Claim `out`, or a new folder under runs/, before the work starts.

    `own` is what the command writes; once it has, an earlier result's other files go. `resume` is
    the subfolder to carry on from.
    """
    if resume and out is None:
        raise FileError("--resume needs --out, the folder of the work to carry on.")
    from filelock import FileLock, Timeout

    try:
        fresh = out is None or not out.exists()
        folder = out or _new_folder(source)
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        lock.acquire(blocking=False)
    except Timeout:
        raise FileError(f"Another netgraph is writing to {out}. Choose another --out.") from None
    except OSError as error:
        raise FileError(
            f"Cannot write to {out or 'runs'}: {str(error.strerror).lower()}. Choose another --out."
        ) from None
    try:
        earlier = [name for name in _RESULTS if (folder / name).exists()]
        if earlier and not force and resume not in earlier:
            resumable = {"blocks", "checkpoint"}.intersection(earlier) and not resume
            raise FileError(
                f"{folder} holds an earlier result ({', '.join(earlier)}). Choose another --out, "
                f"or add --force to replace it{' or --resume to carry it on' if resumable else ''}."
            )
        yield folder
        for name in set(earlier).difference(own):
            discard(folder, name)
    finally:
        with suppress(OSError):
            (folder / ".lock").unlink()
        lock.release()
        with suppress(OSError):
            if fresh:
                folder.rmdir()  # This fails, as it should, unless the folder is still empty.


def _new_folder(source: Path) -> Path:
    name = source.resolve().parent.name if source.stem == "model" else source.stem
    with suppress(FileExistsError):  # If it is a file, making a folder in it says so more plainly.
        Path("runs").mkdir()
    folder, number = Path("runs", name), 1
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        number += 1
        folder = Path("runs", f"{name}-{number}")


def discard(folder: Path, name: str) -> None:
    """Remove an earlier result's file or subfolder."""
    shutil.rmtree(folder / name, ignore_errors=True)
    with suppress(OSError):
        (folder / name).unlink()
