"""Networks made by the real FANN and neat-python."""

import ctypes
import ctypes.util
import random
import warnings

import neat
import numpy as np
import pytest
from neat.export import export_network_json

_POINTER, _FLOAT = ctypes.c_void_p, ctypes.c_float


class Fann:
    """A network in libfloatfann, with seeded weights."""

    def __init__(self, kind, sizes, hidden, output, steepness=0.7):
        if not (name := ctypes.util.find_library("floatfann")):
            pytest.skip("needs FANN")
        self._library, self._outputs = ctypes.CDLL(name), sizes[-1]
        create = getattr(self._library, f"fann_create_{kind}_array")
        create.restype, self._library.fann_run.restype = _POINTER, ctypes.POINTER(_FLOAT)
        rate = [_FLOAT(0.6)] * (kind == "sparse")
        self._net = _POINTER(create(*rate, len(sizes), (ctypes.c_uint * len(sizes))(*sizes)))
        ctypes.CDLL(None).srand(1)  # Creating a network reseeds, so sparse wiring varies.
        self.call("randomize_weights", _FLOAT(-1), _FLOAT(1))
        self.call("set_activation_function_hidden", hidden)
        self.call("set_activation_function_output", output)
        self.call("set_activation_steepness_hidden", _FLOAT(steepness))

    def call(self, function, *arguments):
        return getattr(self._library, f"fann_{function}")(self._net, *arguments)

    def scale_to(self, path):
        """Take scaling parameters from a training file."""
        self._library.fann_read_train_from_file.restype = _POINTER
        data = _POINTER(self._library.fann_read_train_from_file(bytes(path)))
        self.call("set_scaling_params", data, *map(_FLOAT, (-1, 2, 0.1, 0.9)))

    def save(self, path, function="save"):
        self.call(function, bytes(path))
        return path

    def run(self, rows, scaled=False):
        results = []
        for row in np.array(rows, np.float32):
            if scaled:
                self.call("scale_input", row.ctypes)
            output = self.call("run", row.ctypes)
            if scaled:
                self.call("descale_output", output)
            results.append(output[: self._outputs])
        return np.array(results)


def evolved(seed, activations="sigmoid tanh sin gauss relu identity", sums="sum mean product"):
    """A feed-forward network of 3 inputs and 2 outputs, after many of neat-python's mutations."""
    settings = {
        "num_inputs": 3,
        "num_outputs": 2,
        "num_hidden": 2,
        "feed_forward": True,
        "conn_add_prob": 0.8,
        "conn_delete_prob": 0.2,
        "node_add_prob": 0.3,
        "node_delete_prob": 0.05,
        "initial_connection": "full_direct",
        "compatibility_disjoint_coefficient": 1,
        "compatibility_weight_coefficient": 1,
        "single_structural_mutation": False,
        "structural_mutation_surer": "default",
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        "enabled_rate_to_true_add": 0,
        "enabled_rate_to_false_add": 0,
    }
    for name, options in (("activation", activations), ("aggregation", sums)):
        choice = {"default": "random", "options": options, "mutate_rate": 0.1}
        settings |= {f"{name}_{key}": value for key, value in choice.items()}
    for name in ("bias", "response", "weight", "time_constant"):
        number = {"init_mean": 0, "init_stdev": 0.6, "init_type": "gaussian", "replace_rate": 0.1}
        number |= {"mutate_rate": 0.5, "mutate_power": 0.1, "max_value": 1, "min_value": -1}
        settings |= {f"{name}_{key}": value for key, value in number.items()}
    config = neat.DefaultGenome.parse_config({key: str(v) for key, v in settings.items()})
    config.innovation_tracker = neat.InnovationTracker()
    random.seed(seed)
    genome = neat.DefaultGenome(0)
    genome.configure_new(config)
    for _ in range(25):
        genome.mutate(config)
    return neat.nn.FeedForwardNetwork.create(genome, type("Config", (), {"genome_config": config}))


def save_neat(net, path):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        export_network_json(net, str(path))
    return path
