"""Checks of `device="cuda"`, for a card or, in a process of their own, for the simulator."""

import json
import signal
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import netgraph as ng
from netgraph.cli import main
from netgraph.engine.cuda import card

SPECS = Path(__file__).parent.parent / "specs"
TINY = {"optimizer": ng.Sgd(), "batch": 1, "stop": {"epochs": 2}}
X = np.array([[0.0], [1.0]])


def in_float64(network):
    return ng.Network(network.to_dict() | {"dtype": "float64"})


def assert_same(found, expected):
    assert_frame_equal(found.table, expected.table, rel_tol=1e-7, abs_tol=1e-7)
    for row in range(len(expected)):
        ours, theirs = (study.result(row)._outcome for study in (found, expected))
        np.testing.assert_allclose(ours.numbers, theirs.numbers, rtol=1e-7, atol=1e-7)
        np.testing.assert_array_equal(ours.roles, theirs.roles)


def agreeing(network, *table, **arguments):
    study = ng.sweep(network, *table, device="cuda", **arguments)
    assert_same(study, ng.sweep(network, *table, **arguments))
    return study.table


def gain_zeroing_masks_and_a_grid(seeds):
    rng = np.random.default_rng(0)
    network = in_float64(ng.load(SPECS / "irregular.json"))
    table = agreeing(
        network,
        rng.uniform(-1, 1, (5, 3)),
        rng.uniform(-1, 1, (5, 1)),
        seeds=seeds,
        grid={"optimizer.rate": [0.01, 0.03], "zeroing.threshold": [0.1, 0.4]},
        optimizer=ng.Sgd(momentum=0.5),
        batch=1,
        zeroing={},
        stop={"epochs": 20},
    )
    assert table["epochs"].min() >= 20
    assert table["n_weights"].min() < network.n_weights


def adam_classes_validation_and_divergence(seeds):
    x = np.random.default_rng(0).uniform(-1, 1, (9, 2))
    layers = [{"name": name, "activation": name} for name in ("relu", "sin", "sigmoid")]
    layers.append({"name": "y", "units": ["p", "q", "r"], "activation": "linear"})
    outputs = [{"name": "kind", "classes": [0, 1, 2], "units": ["p", "q", "r"]}]
    spec = {"inputs": ["a", "b"], "layers": layers, "outputs": outputs}
    settings = {"batch": 4, "penalty": {"l1": 1e-3, "l2": 1e-3}, "validation": {"patience": 2}}
    network = ng.Network(spec | {"dtype": "float64"})
    agreeing(network, x, np.arange(9) % 3, seeds=seeds, stop={"epochs": 4}, **settings)
    line = in_float64(ng.mlp([1, 1], output="linear", train=TINY))
    assert agreeing(line, X, X, seeds=seeds, optimizer=ng.Sgd(rate=1e200))["diverged"].all()


def pruning(seeds):
    x = np.random.default_rng(0).uniform(-1, 1, (4, 2))
    network = in_float64(ng.mlp([2, 1], output="linear", train=TINY))
    settings = {"prune": {"restarts": 1}, "stop": {"epochs": 40, "mse": 0.01}}
    assert agreeing(network, x, x[:, 0], seeds=seeds, **settings)["n_weights"].min() == 1


def blocks_ctrl_c_and_resuming(_):
    network, arguments = ng.mlp([1, 1], train=TINY), {"seeds": 70, "device": "cuda"}
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt(progress):
        listening = signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        if listening and (progress.done or (progress.note and "stop" in arguments)):
            signal.raise_signal(signal.SIGINT)

    whole = ng.sweep(network, X, X, **arguments)
    with TemporaryDirectory() as out, patch.object(card, "capacity", lambda: (1024, 60_000)):
        with pytest.raises(KeyboardInterrupt) as stop:
            ng.sweep(network, X, X, out=out, progress=interrupt, **arguments)
        assert len(stop.value.result) >= 32
        assert_same(ng.sweep(network, X, X, out=out, resume=True, **arguments), whole)
        assert len(list(Path(out).rglob("*.npz"))) == 3
        with pytest.raises(ng.FileError, match="device"):
            ng.sweep(network, X, X, seeds=70, out=out, resume=True)
    cramped = patch.object(card, "capacity", lambda: (1024, 9000))
    with cramped, pytest.raises(ng.DeviceError, match="MB free"):
        ng.sweep(network, X, X, **arguments)
    arguments |= {"seeds": 2, "stop": {"epochs": 10**9}}
    with pytest.raises(KeyboardInterrupt) as stop:
        ng.sweep(network, X, X, progress=interrupt, **arguments)
    assert stop.value.result.table["epochs"].is_between(1, 10**8).all()


def the_repeat_command(_):
    with TemporaryDirectory() as out:
        words = ["sweep", SPECS / "adder-sigma-pi.json", "--device", "cuda", "--seeds", 1]
        words += ["--set", "prune=null", "--set", "stop.epochs=0", "--json", "--out", out]
        typed = patch("sys.argv", ["netgraph", *map(str, words)])
        with typed, redirect_stdout(StringIO()) as said, pytest.raises(SystemExit):
            main()
        assert "--device cuda" in json.loads(said.getvalue())["repeat"]


CASES = [
    gain_zeroing_masks_and_a_grid,
    adam_classes_validation_and_divergence,
    pruning,
    blocks_ctrl_c_and_resuming,
    the_repeat_command,
]

if __name__ == "__main__":
    for case in CASES:
        case(2)
        print(case.__name__)
