"""Output folders: one process at a time, and no earlier result replaced unasked."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from netgraph.errors import FileError

RESULTS = ("model.json", "graph.svg", "report.html", "runs.csv", "summary.svg", "blocks", "curve")


@contextmanager
def output_folder(out: Path | None, source: Path, replace: bool) -> Iterator[Path]:
    """Claim `out`, or a new folder under runs/, before the work starts."""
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
        earlier = [name for name in RESULTS if (folder / name).exists()]
        if earlier and not replace:
            resume = ", --resume to carry its sweep on" if "blocks" in earlier else ""
            raise FileError(
                f"{folder} holds an earlier result ({', '.join(earlier)}). "
                f"Choose another --out, or add --force to replace it{resume}."
            )
        yield folder
    finally:
        with suppress(OSError):
            (folder / ".lock").unlink()
        lock.release()
        with suppress(OSError):
            if fresh:
                folder.rmdir()  # This fails, as it should, unless the folder is still empty.


def _new_folder(source: Path) -> Path:
    name = source.resolve().parent.name if source.stem == "model" else source.stem
    for number in count(1):
        folder = Path("runs", name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
    raise AssertionError


def discard(folder: Path, name: str) -> None:
    """Remove a subfolder of results that `--force` is about to replace."""
    shutil.rmtree(folder / name, ignore_errors=True)
