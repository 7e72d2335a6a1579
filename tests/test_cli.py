"""The commands: what they print and write, and their exit status."""

import json
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

import numpy as np
import polars as pl
import pytest

import netgraph as ng
from netgraph.training.monitor import Monitor

ENDLESS = ["--set", 'stop={"epochs": 1e12}']


@contextmanager
def running(*words):
    """The command as a process of its own, which hears Ctrl-C even if this one does not."""
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{listen}; import netgraph.__main__", *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_check(cli, specs):
    assert (
        "48 weights, 54 parameters; not trained" in cli("check", specs / "adder-sigma-pi.json").out
    )
    facts = cli("check", specs / "xor.json", "--json").json
    assert (facts["n_weights"], facts["n_parameters"], facts["trained"]) == (3, 4, False)
    assert cli("schema").json["required"] == ["inputs", "layers"]


def test_help_and_check_load_nothing_heavy(specs):
    for words in (["--help"], ["check", specs / "xor.json"]):
        command = [sys.executable, "-X", "importtime", "-m", "netgraph", *words]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert loaded & {"typer", "numba", "polars", "scipy", "sympy", "matplotlib"} == {"typer"}


def test_train_predict_and_draw_the_adder(cli, specs, tmp_path):
    status, out, _ = cli("train", specs / "adder-sigma-pi.json")
    folder = tmp_path / "runs" / "adder-sigma-pi"
    assert {path.name for path in folder.iterdir()} == {"model.json", "graph.svg", "report.html"}
    assert (status, "Met the error target" in out) == (0, True)
    assert f"48 before, {ng.load(folder / 'model.json').n_weights} after" in out
    predicted = pl.read_csv(cli("predict", folder / "model.json", specs / "adder.csv").out.encode())
    wanted = pl.read_csv(specs / "adder.csv").select("carry", "s1", "s0")
    assert predicted.columns == wanted.columns
    assert np.abs((predicted - wanted).to_numpy()).max() <= 0.1
    assert cli("draw", folder / "model.json", "-o", "net.dot").status == 0
    assert "carry" in (tmp_path / "net.dot").read_text()
    assert cli("predict", specs / "xor.json", specs / "xor.csv").status == 2


def test_options_are_applied_and_saved(cli, specs, tmp_path):
    changes = ["--set", "stop={}", "--set", "stop.epochs=7", "--set", "optimizer.rate=.05"]
    changes += ["--set", "h.units=2", "--set", "batch=full", "--seed", 4]
    table = specs / "sine.csv"
    facts = cli("train", specs / "cosine.json", "--data", table, *changes, "-o", "o", "--json").json
    assert (facts["converged"], facts["epochs"], facts["n_weights"]) == (None, 7, 4)
    model = ng.load(tmp_path / "o" / "model.json")
    settings = model.settings
    assert (settings.optimizer, settings.batch, settings.seed) == (ng.Sgd(rate=0.05), "full", 4)
    assert model.graph.graph["data"] == str(table.resolve())


def test_predict_classes(cli, specs, tmp_path):
    ng.train(ng.load(specs / "seedlings.json")).network.save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("light_h,soil,water_ml\n10.7,clay,390\n\n9,peat,100\n")
    status, out, err = cli("predict", "model.json", "new.csv", "--probabilities")
    header, first, _ = out.splitlines()
    assert header == "state,P(state=rots),P(state=thrives),P(state=wilts)"
    assert (status, first.split(",")[0], '"peat"' in err) == (0, "rots", True)


def test_predict_reads_in_runs_and_prints_all_or_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("netgraph.tables.delimited._HEAD_CHARACTERS", 100)
    monkeypatch.setattr("netgraph.tables.delimited._BLOCK_CHARACTERS", 10)
    unit = {"name": "y", "activation": "linear", "bias": 0, "terms": [{"of": "x", "weight": 2}]}
    ng.Network({"inputs": ["x"], "layers": [unit]}).save(tmp_path / "model.json")
    rows = "x\n" + "".join(f"{x}\n" for x in range(1000))
    (tmp_path / "t.csv").write_text(rows)
    assert cli("predict", "model.json", "t.csv").out.split() == ["y"] + [
        f"{2 * x}.0" for x in range(1000)
    ]
    (tmp_path / "t.csv").write_text(rows + "3e38\n")
    status, out, err = cli("predict", "model.json", "t.csv")
    assert (status, out, "row 1001" in err) == (2, "", True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train", "--set", "stop.epochs"], "KEY=VALUE"),
        (["train", "--set", "epochs=5"], 'mean "stop.epochs"'),
        (["train", "--set", "stop.epochs=many"], "train.stop.epochs"),
        (["train", "--set", "optimizer.rate=nan"], "finite"),
        (["train", "--seed", "-1"], "train.seed"),
        (["train", "--data", "missing.csv"], "missing.csv"),
        (["train", "-o", "file"], "Choose another --out"),
        (["sweep", "--grid", "batch=1,0"], "train.batch"),
        (["sweep", "--resume"], "--out"),
    ],
)
def test_bad_options(cli, specs, tmp_path, words, message):
    (tmp_path / "file").touch()
    status, out, err = cli(*words, specs / "xor.json")
    assert (status, out, message in err, len(err.splitlines())) == (2, "", True, 1)
    assert not list(tmp_path.glob("runs/*"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["stop.epochs=1"], "Missed the error target: mse is"),
        (["optimizer.kind=sgd", "optimizer.rate=50"], "diverged"),
        (["zeroing.threshold=99", "stop={}"], 'cut "y" off from every input'),
    ],
)
def test_a_failed_run_says_why_and_writes_a_finite_model(cli, specs, tmp_path, changes, message):
    words = [word for change in changes for word in ("--set", change)]
    finished = cli("train", specs / "irregular.json", *words, "-o", "out", "--json")
    assert (finished.status, message in finished.err) == (1, True)
    assert not finished.json["converged"]
    assert np.isfinite(ng.load(tmp_path / "out/model.json").predict(specs / "surface.csv")).all()


def test_an_earlier_result_is_never_replaced(cli, specs, tmp_path):
    model = tmp_path / "runs" / "xor" / "model.json"
    cli("train", specs / "xor.json")
    before = model.read_bytes()
    assert "xor-2" in cli("train", specs / "xor.json", "--seed", 1).out
    for words in (["train"], ["sweep"], ["sweep", "--resume"]):
        status, _, err = cli(*words, model, "--seed", 1, "-o", model.parent)
        assert (status, "--force" in err) == (2, True)
    assert cli("train", model, "--data", "missing.csv", "-o", model.parent, "--force").status == 2
    assert model.read_bytes() == before
    assert cli("train", model, "--seed", 1, "-o", model.parent, "--force").status == 0
    assert json.loads(model.read_text())["train"]["seed"] == 1


@pytest.mark.parametrize(
    "words",
    [
        "--grid optimizer.rate=0.5,1 --grid h.units=3,4 --set prune.restarts=1",
        "--set prune=null --set optimizer.rate=0.07 --grid optimizer.kind=adam",
        "--set prune=null --set zeroing.after=5 --grid zeroing=null --grid loss=cross_entropy",
    ],
)
def test_the_printed_command_repeats_the_best_run(cli, specs, tmp_path, words):
    spec = specs / "adder-sigma-pi.json"
    out = cli("sweep", spec, "--seeds", 5, "--seed", 3, *words.split(), "-o", "all").out
    command = out.partition("Repeat it: netgraph ")[2].splitlines()[0]
    assert cli(*shlex.split(command), "-o", "one", "--json").json["runs"] == 1
    assert (tmp_path / "one/model.json").read_text() == (tmp_path / "all/model.json").read_text()
    assert ('"rate": 0.07' in (tmp_path / "one/model.json").read_text()) == ("0.07" in words)


def test_a_sweep_says_which_runs_its_figures_leave_out(cli, specs, tmp_path):
    words = ["--set", "prune=null", "--grid", "stop.epochs=1,1000", "--seeds", 4, "-o", "out"]
    status, out, _ = cli("sweep", specs / "xor.json", *words)
    assert (status, "leave out 4 runs" in out) == (0, True)
    assert pl.read_csv(tmp_path / "out/runs.csv")["converged"].to_list() == [False] * 4 + [True] * 4


def test_a_killed_sweep_resumes_and_keeps_others_out_while_it_runs(cli, specs, tmp_path):
    words = ["sweep", specs / "adder-mlp.json", "--set", "prune=null", "--seeds", 2000]
    cli(*words, "-o", "whole")
    with running(*words, "--jobs", 1, "-o", "out") as process:
        while not list(tmp_path.glob("out/blocks/*.npz")):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGSTOP)
        status, _, err = cli("train", specs / "xor.json", "-o", "out", "--force")
        assert (status, "Another netgraph" in err) == (2, True)
    assert not (tmp_path / "out/runs.csv").exists()
    assert "--resume" in cli(*words, "-o", "out").err
    assert cli(*words, "-o", "out", "--resume").status == 0
    for name in ("runs.csv", "model.json"):
        assert (tmp_path / "out" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_ctrl_c_reaches_a_training_process(specs, tmp_path):
    with running("train", specs / "cosine.json", *ENDLESS, "-o", tmp_path) as process:
        next(line for line in process.stderr if line.startswith("training:"))
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.stderr.read()
        assert process.wait() == 130
    assert ng.train(ng.load(tmp_path / "model.json"), stop={"epochs": 0}).mse < 0.01


def test_compiling_is_announced_and_can_be_interrupted(specs, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    with running("train", specs / "xor.json", "-o", tmp_path / "out") as process:
        assert process.stderr.readline().startswith("Compiling")
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == ("", 130)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize("name", ["cosine", "adder-honn"])
def test_ctrl_c_writes_the_model_so_far(cli, specs, tmp_path, monkeypatch, ctrl_c, command, name):
    reports = count()
    monkeypatch.setattr(Monitor, "report", lambda *_: next(reports) == 2 and ctrl_c())
    finished = cli(command, specs / f"{name}.json", *ENDLESS, "-o", "out", "--json")
    assert (finished.status, finished.json["epochs"] > 0) == (130, True)
    saved = ng.load(tmp_path / "out/model.json").with_train(zeroing=None, prune=None)
    assert ng.train(saved, stop={"epochs": 0}).mse == pytest.approx(finished.json["mse"], 1e-3)
    assert not list(tmp_path.glob("out/blocks/*.npz"))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_interrupted_sweep_resumes_to_the_same_table(specs, tmp_path, ctrl_c):
    net, presses = ng.load(specs / "adder-mlp.json").with_train(prune=None), count()
    keys = {"seeds": 2000, "jobs": 1, "out": tmp_path}
    with pytest.raises(ng.Interrupted) as stop:
        ng.sweep(net, progress=lambda p: p.done and not next(presses) and ctrl_c(), **keys)
    whole = ng.sweep(net, seeds=2000).table
    part = stop.value.result.table
    assert 0 < len(part) < 2000
    assert part.equals(whole[part["seed"]])
    assert ng.sweep(net, resume=True, **keys).table.equals(whole)
