"""A large sweep on a GPU, beside JAX on the same card. Needs the extra `cuda` and `jax[cuda13]`."""

import os
from dataclasses import replace

import jax

import netgraph as ng
from tools.benchmark.jobs import Case, Job
from tools.benchmark.peers import jax_training
from tools.benchmark.report import Row, against_peers
from tools.benchmark.timing import Options, race, repeated
from tools.benchmark.training import require_agreement

EPOCHS = 50
"""The same for both sides. netgraph's time also holds drawing the starts and sending them."""


def measure(case: Case, options: Options) -> Row:
    job = replace(Job.of(case, options), device="cuda")
    try:
        job.train(0)
    except ng.DeviceError as error:
        raise SystemExit(str(error)) from None
    name = _move_jax_to_the_card()
    peers = jax_training.gpu_trainers(job)
    require_agreement(case, job, peers)
    works = {peer: repeated(train, EPOCHS, False) for peer, train in peers.items()}
    seconds = race({"netgraph": repeated(job.train, EPOCHS)}, works, options)
    return against_peers(f"{case}, {name}", seconds, 1e-9 * job.rows_per_epoch * EPOCHS)


def _move_jax_to_the_card() -> str:
    """Returns the card's name."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Or it takes most of the memory.
    jax.config.update("jax_platforms", "cuda")
    jax.config.update("jax_default_matmul_precision", "float32")
    try:
        return jax.devices()[0].device_kind
    except (RuntimeError, AssertionError) as error:
        raise SystemExit(f'JAX cannot use the GPU. Install "jax[cuda13]". {error}') from None
