"""Sweeps on a GPU. Without a card, the simulator and the compiler check what they can."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import gpu_cases
import numba
import numpy as np
import pytest

import netgraph as ng
from netgraph.engine.cuda import card
from netgraph.engine.cuda.thread import Room, Task, room_shapes
from netgraph.engine.layout import SCALAR
from netgraph.engine.program import schedule
from netgraph.engine.state import JOB, Jobs, Mode


@pytest.fixture
def adder(specs):
    return specs / "adder-sigma-pi.json"


def test_the_simulator_agrees_with_the_cpu():
    finished = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", gpu_cases.__file__],
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.stdout.split() == [case.__name__ for case in gpu_cases.CASES], finished.stderr


@pytest.mark.parametrize("case", gpu_cases.CASES)
def test_a_card_agrees_with_the_cpu(case):
    try:
        card.api()
    except ng.DeviceError as error:
        pytest.skip(str(error).splitlines()[0])
    case(200)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_kernel_compiles_to_ptx_in_its_own_precision(dtype, monkeypatch):
    pytest.importorskip("numba_cuda")
    from numba import cuda

    from netgraph.engine.cuda.launch import training_kernel

    if not cuda.cudadrv.nvvm.is_available():
        pytest.skip("NVVM is missing")
    # numba-cuda asks the card what to compile each called function for.
    device = SimpleNamespace(compute_capability=(7, 5))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
    program, mode = schedule(ng.mlp([1, 1])._wiring.circuit, SCALAR), Mode(1, 1, 1)
    jobs = Jobs(np.zeros(1, JOB), np.zeros((1, 3), dtype), np.zeros((1, 3), np.uint8))
    room = Room(*(np.zeros(*each) for each in room_shapes(program, mode, dtype, 1)))
    task = Task(program, mode, np.zeros(2, dtype), jobs, room, np.zeros(1, np.int64))
    signature = tuple(map(numba.typeof, (task, 1, True, True)))
    kernel = training_kernel(np.dtype(dtype)).py_func
    ptx, _ = cuda.compile_ptx(kernel, signature, cc=device.compute_capability, abi="numba")
    assert ".entry" in ptx
    assert set(re.findall(r"(?:fma|sqrt)\.rn\.f(\d+)", ptx)) == {dtype[-2:]}


def no_driver():
    raise ImportError("CUDA driver library cannot be found.")


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ({"implementation": "Built-in"}, 'numba-cuda. .* "netgraph-nn\\[cuda\\]"'),
        ({"current_context": no_driver}, "cannot be found.\nInstall an NVIDIA driver"),
        ({"is_available": bool}, "NVVM.* pip install"),
    ],
)
def test_what_is_missing_is_named_before_anything_is_written(
    found, message, adder, cli, monkeypatch, tmp_path
):
    working = {"implementation": "NVIDIA", "current_context": object}
    monkeypatch.setattr(numba, "cuda", SimpleNamespace(**working | found), raising=False)
    card.api.cache_clear()
    with pytest.raises(ng.DeviceError, match=message):
        ng.sweep(ng.load(adder), device="cuda", out=tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "blocks").mkdir()
    finished = cli("sweep", adder, "--device", "cuda", "--out", tmp_path, "--force")
    assert finished.status
    assert re.search(message, finished.err)
    assert [path.name for path in tmp_path.iterdir()] == ["blocks"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "gpu"}, 'expected "cpu" or "cuda"'),
        ({"jobs": 2}, "Leave out jobs"),
        ({"cluster": object()}, "Leave out cluster"),
        ({"grid": {"optimizer.kind": ["adam", "lbfgs"]}}, '"lbfgs" does not run on a GPU'),
    ],
)
def test_what_a_gpu_cannot_do_is_refused(arguments, message):
    with pytest.raises(ng.SpecError, match=message):
        ng.sweep(ng.mlp([1, 1]), gpu_cases.X, gpu_cases.X, **{"device": "cuda"} | arguments)
