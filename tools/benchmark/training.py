"""Training beside FANN, JAX, PyTorch and scikit-learn."""

import logging
from functools import partial

import numpy as np

from tools.benchmark.jobs import Case, Job, Trainer
from tools.benchmark.models import Numbers
from tools.benchmark.peers import fann, jax_training, sklearn_training, torch_training
from tools.benchmark.report import Row, against_peers
from tools.benchmark.timing import Options, race

CHECK_EPOCHS = 2
TOLERANCE = 0.01
"""The distance between the two sides' numbers, as a share of how far training has moved them."""


def measure(case: Case, options: Options) -> Row:
    job = Job.of(case, options)
    peers: dict[str, Trainer] = {}
    for peer in (fann, jax_training, torch_training, sklearn_training):
        peers |= peer.trainers(job)
    require_agreement(case, job, peers)
    works = {name: partial(_shuffled, train, job) for name, train in peers.items()}
    seconds = race({"netgraph": job.train}, works, options)
    nanosecond_a_row = 1e-9 * job.rows_per_epoch
    for name, each in seconds.items():
        logging.getLogger(__package__).debug("  %s: %.1f ns", name, each / nanosecond_a_row)
    return against_peers(str(case), seconds, nanosecond_a_row)


def _shuffled(train: Trainer, job: Job, epochs: int) -> None:
    train(epochs, job.recipe.defaults)


def require_agreement(case: Case, job: Job, peers: dict[str, Trainer]) -> None:
    """From the same numbers and in the same row order, each peer must end where netgraph does."""
    start, ours = _parts(job.start), _parts(job.numbers_after(CHECK_EPOCHS))
    for name, train in peers.items():
        theirs = _parts(train(CHECK_EPOCHS, False))
        for before, after, other in zip(start, ours, theirs, strict=True):
            gap = np.linalg.norm(other - after) / np.linalg.norm(after - before)
            if not gap < TOLERANCE:
                raise SystemExit(
                    f"{case}: after {CHECK_EPOCHS} epochs, netgraph and {name} differ by {gap:.1%} "
                    "of the way travelled. They do not compute the same thing."
                )


def _parts(numbers: Numbers) -> list[np.ndarray]:
    """Each layer of the first and the last run."""
    return [np.append(w[run], b[run]) for w, b in numbers for run in (0, -1)]
