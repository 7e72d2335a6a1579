"""FANN's C library through ctypes. All epochs of a run are one call."""

import ctypes
import ctypes.util
import weakref
from ctypes import POINTER, c_float, c_int, c_uint, c_void_p
from functools import cache
from types import SimpleNamespace

import numpy as np

from tools.benchmark.jobs import Job, Trainer

_INCREMENTAL, _BATCH = 0, 1
_LINEAR_ERROR = 0
_ACTIVATIONS = {"linear": (0, 1.0), "sigmoid": (3, 0.5)}
"""FANN's number for each, and the steepness: its sigmoid is 1 / (1 + exp(-2 * steepness * z))."""
_CONNECTION = np.dtype([("source", "u4"), ("unit", "u4"), ("weight", "f4")])


class _Data(ctypes.Structure):
    """`struct fann_train_data`. The rows of `input` lie in one block, as do those of `output`."""

    _fields_ = (
        ("errno_f", c_int),
        ("error_log", c_void_p),
        ("errstr", c_void_p),
        ("sizes", c_uint * 3),
        ("input", POINTER(c_void_p)),
        ("output", POINTER(c_void_p)),
    )


_SIGNATURES = {
    "create_standard_array": (c_void_p, c_uint, POINTER(c_uint)),
    "copy": (c_void_p, c_void_p),
    "destroy": (None, c_void_p),
    "create_train": (POINTER(_Data), c_uint, c_uint, c_uint),
    "destroy_train": (None, POINTER(_Data)),
    "train_on_data": (None, c_void_p, POINTER(_Data), c_uint, c_uint, c_float),
    "get_connection_array": (None, c_void_p, c_void_p),
    "set_weight_array": (None, c_void_p, c_void_p, c_uint),
    "set_activation_function_layer": (None, c_void_p, c_int, c_int),
    "set_activation_steepness_layer": (None, c_void_p, c_float, c_int),
    "set_training_algorithm": (None, c_void_p, c_int),
    "set_train_error_function": (None, c_void_p, c_int),
    "set_learning_rate": (None, c_void_p, c_float),
    "set_learning_momentum": (None, c_void_p, c_float),
}


@cache
def _library() -> SimpleNamespace:
    if not (path := ctypes.util.find_library("floatfann")):
        raise SystemExit("FANN is missing. On Debian or Ubuntu: apt install libfann-dev")
    library, calls = ctypes.CDLL(path), {}
    for name, signature in _SIGNATURES.items():
        calls[name] = ctypes.CFUNCTYPE(*signature)((f"fann_{name}", library))
    return SimpleNamespace(**calls)


def trainers(job: Job) -> dict[str, Trainer]:
    """FANN has no product terms, Adam or minibatches, and no momentum in batch mode."""
    plain_batch = job.recipe.batch == "full" and not job.recipe.momentum
    if not job.is_one_mlp or job.recipe.defaults or not (job.batch == 1 or plain_batch):
        return {}
    fann = _library()
    data = fann.create_train(*job.x.shape, job.y.shape[1])
    for rows, array in ((data.contents.input, job.x), (data.contents.output, job.y)):
        ctypes.memmove(rows[0], array.tobytes(), array.nbytes)
    # Connections go unit by unit, each unit's bias after its weights.
    blocks = [np.concatenate([w, b[:, None]], axis=1).swapaxes(1, 2) for w, b in job.start]
    starts = np.hstack([block.reshape(job.runs, -1) for block in blocks])
    networks = [_network(job, weights) for weights in starts]

    def train(epochs: int, _shuffle: bool):
        links = np.empty(starts.shape, _CONNECTION)
        for network, row in zip(networks, links, strict=True):
            copy = fann.copy(network)
            # A copy made by FANN 2.2 is back at the default, RPROP.
            fann.set_training_algorithm(copy, _INCREMENTAL if job.batch == 1 else _BATCH)
            fann.train_on_data(copy, data, epochs, 0, 0.0)
            fann.get_connection_array(copy, row.ctypes.data)
            fann.destroy(copy)
        parts = np.split(links["weight"], np.cumsum([block[0].size for block in blocks]), axis=1)
        layers = (p.reshape(b.shape).swapaxes(1, 2) for p, b in zip(parts, blocks, strict=False))
        return [(layer[:, :-1], layer[:, -1]) for layer in layers]

    weakref.finalize(train, fann.destroy_train, data)
    for network in networks:
        weakref.finalize(train, fann.destroy, network)
    return {"FANN": train}


def _network(job: Job, weights: np.ndarray) -> int:
    fann, sizes = _library(), job.model.shape.sizes
    network = fann.create_standard_array(len(sizes), (c_uint * len(sizes))(*sizes))
    for index, layer in enumerate(job.model.layers, 1):
        function, steepness = _ACTIVATIONS[layer.activation]
        fann.set_activation_function_layer(network, function, index)
        fann.set_activation_steepness_layer(network, steepness, index)
    # The default, tanh, stretches large errors, and so descends another loss.
    fann.set_train_error_function(network, _LINEAR_ERROR)
    fann.set_learning_rate(network, job.recipe.rate)
    fann.set_learning_momentum(network, job.recipe.momentum)
    links = np.empty(len(weights), _CONNECTION)
    fann.get_connection_array(network, links.ctypes.data)
    links["weight"] = weights
    fann.set_weight_array(network, links.ctypes.data, len(links))
    return network
