"""netgraph against itself and the machine: the papers' rules, a second core, and start-up."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from tools.benchmark.jobs import Case, Job
from tools.benchmark.report import Row, against_peers
from tools.benchmark.timing import CORES, Options, on_cores, race, repeated

ROOT = Path(__file__).parents[2]


def rules(case: Case, options: Options) -> Row:
    """Without extraction, which would add epochs of retraining."""
    job = Job.of(case, options)
    both = partial(job.train, gain={}, zeroing={"extract": False})
    seconds = race({"plain": job.train, "gain and WZE": both}, {}, options)
    return _slowdown(case, job, seconds, "gain and WZE", "plain")


def threads(case: Case, options: Options) -> Row:
    """`train` has no count of threads: it may use the cores that the process may."""
    if len(CORES) < 2:
        raise SystemExit("This section needs two cores.")
    job = Job.of(case, options)

    def train(cores: int, epochs: int) -> None:
        with on_cores(cores):
            job.train(epochs, jobs=cores)

    works = {"two threads": partial(train, 2), "one thread": partial(train, 1)}
    # On a shared machine both cores are undisturbed less often than one, so this takes more tries.
    seconds = race(works, {}, options._replace(clock=perf_counter, repeats=4 * options.repeats))
    return _slowdown(case, job, seconds, "one thread", "two threads")


def _slowdown(case: Case, job: Job, seconds: dict[str, float], slow: str, fast: str) -> Row:
    figures = {name: each * 1e9 / job.rows_per_epoch for name, each in seconds.items()}
    return Row(str(case), figures, seconds[slow] / seconds[fast])


class Command(NamedTuple):
    spec: str

    def __str__(self) -> str:
        return f"netgraph train {self.spec}"

    def scaled(self, _factor: float) -> "Command":
        return self


def startup(command: Command, options: Options) -> Row:
    """The warm-up call leaves bytecode and compiled kernels in place for the timed ones."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

    def python(*arguments: str) -> None:
        done = subprocess.run(
            [sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(f"python {' '.join(arguments)} failed:\n{done.stderr}")

    with TemporaryDirectory() as out, on_cores(len(CORES)):
        ours = repeated(python, "-m", "netgraph", "train", command.spec, "--out", out, "--force")
        theirs = repeated(python, "-c", "import torch")
        seconds = race(
            {"netgraph": ours}, {"import torch": theirs}, options._replace(clock=perf_counter)
        )
    return against_peers(str(command), seconds, 1e-3)
