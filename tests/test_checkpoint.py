"""A run that is stopped or killed resumes to the result of an unbroken one."""

import numpy as np
import pytest

import netgraph as ng
from netgraph.training import checkpoint


class Killed(BaseException):
    pass


def after(ticks, act):
    left = iter(range(ticks, -(10**9), -1))
    return lambda _: next(left) == 0 and act()


def kill():
    raise Killed


def assert_same(result, unbroken):
    assert result.network == unbroken.network
    assert result.epochs == unbroken.epochs
    assert result.history.equals(unbroken.history)


@pytest.mark.parametrize("ticks", [0, 3, 6])
def test_pruning_resumes_after_ctrl_c(specs, tmp_path, ctrl_c, ticks):
    net = ng.load(specs / "adder-sigma-pi.json").with_train(prune={"rate": 0.05})
    whole = ng.train(net)
    with pytest.raises(ng.Interrupted):
        ng.train(net, out=tmp_path, progress=after(ticks, ctrl_c))
    assert list(tmp_path.glob("checkpoint/*.npz"))
    with pytest.raises(ng.FileError, match="earlier run"):
        ng.train(net, out=tmp_path)
    with pytest.raises(ng.FileError, match="another spec"):
        ng.train(net, out=tmp_path, resume=True, seed=1)
    assert_same(ng.train(net, out=tmp_path, resume=True), whole)
    assert not (tmp_path / "checkpoint").exists()


def test_a_kill_within_an_epoch_loses_only_the_last_slices(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS", 0)
    monkeypatch.setattr("netgraph.engine.trainer.SLICE", 0)  # Slices of a batch, after the first.
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(300, 40)), rng.random((300, 1))
    rules = {"gain": {}, "zeroing": {"threshold": 0.05}, "stop": {"epochs": 200}}
    net, first, second = ng.mlp([40, 30, 1], train=rules), [], []
    whole = ng.train(net, X, Y, progress=first.append)
    with pytest.raises(Killed):
        ng.train(net, X, Y, out=tmp_path, progress=after(5, kill))
    monkeypatch.setattr(checkpoint, "SECONDS", 1e9)
    assert_same(ng.train(net, X, Y, out=tmp_path, resume=True, progress=second.append), whole)
    assert second[0].done >= first[0].done


def test_the_command_refuses_to_resume_over_a_finished_result(cli, specs):
    assert cli("train", specs / "xor.json", "--out", "out", "--resume").status == 0
    assert cli("train", specs / "xor.json", "--out", "out", "--resume").status == 2


def test_force_leaves_no_file_of_another_kind_of_result(cli, specs, tmp_path):
    assert cli("sweep", specs / "xor.json", "--seeds", 2, "--out", "out").status == 0
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert cli("train", specs / "xor.json", "--out", "out", "--force").status == 0
    left = {path.name for path in (tmp_path / "out").iterdir()}
    assert left == {"model.json", "graph.svg", "report.html", "notes.txt"}


def test_a_large_batch_gives_the_same_result_on_any_number_of_cores(monkeypatch):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(9001, 64)), rng.random((9001, 2))
    rules = {"gain": {}, "zeroing": {"threshold": 0.05, "stability": 1e-3, "extract": False}}
    net = ng.mlp(
        [64, 64, 2], dtype="float64", train={"batch": 5000, "stop": {"epochs": 3}, **rules}
    )
    results = []
    for cores in (1, 3, 0):  # With none to offer, the batch is not divided at all.
        monkeypatch.setattr("netgraph.result.cores", lambda cores=cores: cores)
        results.append(ng.train(net, X, Y))
    assert_same(results[0], results[1])
    divided, undivided = (results[i].network.predict(X) for i in (0, 2))
    assert 0 < np.abs(divided - undivided).max() < 1e-9


def test_a_folder_of_the_users_own_is_not_taken_for_a_checkpoint(specs, tmp_path):
    (mine := tmp_path / "checkpoint").mkdir()
    (mine / "weights.pt").touch()
    with pytest.raises(ng.FileError, match="other files"):
        ng.train(ng.load(specs / "xor.json"), out=tmp_path, resume=True)
