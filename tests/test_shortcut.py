"""Straight-line code for one network must give what the general kernel gives, to the last bit."""

import numpy as np
import pytest
from reference import random_dag, random_rows, wide_network
from test_arithmetic import HEADS, RULES, SGD

import netgraph as ng
from netgraph.engine import shortcut, trainer


@pytest.fixture(params=["units", "few runs", "runs"])
def agree(request, monkeypatch):
    """Trains without a shortcut and then with one, and compares all that comes back."""
    monkeypatch.setattr("netgraph.training.runner.lanes_for", lambda *_: request.param)
    monkeypatch.setattr(shortcut, "LARGEST", 10**6)

    def compare(net, X, Y, **settings):
        outcomes = []
        for seconds in (0, 10**6):
            monkeypatch.setattr(shortcut, "_known", {})

            def prepaid(*arguments, seconds=seconds):
                made = shortcut.shortcut_for(*arguments)
                made.spend(seconds)
                assert bool(made.address) == bool(seconds)
                made.spend = lambda _: None
                return made

            monkeypatch.setattr(trainer, "shortcut_for", prepaid)
            result = ng.train(net, X, Y, stop={"epochs": 4}, standardize=False, **settings)
            outcomes.append((result.network.to_dict(), result.history["loss"].to_list()))
        assert outcomes[0] == outcomes[1]
        assert outcomes[0][0] != net.to_dict()

    return compare


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("rules", ["adam-zeroing", "sgd-l2", "sgd-zeroing", "sgd-two-step"])
def test_each_rule(agree, rules, batch):
    rng = np.random.default_rng(3)
    net = random_dag(rng, ["linear", "sigmoid"]).with_unit("h0", frozen=["weights", "gain"])
    X, Y = random_rows(rng, 20, 3), rng.uniform(0, 1, (20, 2))
    agree(net, X, Y, batch=batch, shuffle=batch > 1, **RULES[rules])


@pytest.mark.parametrize("head", ["sigmoid-entropy", "classes-entropy", "classes-squared"])
def test_each_loss(agree, head):
    rng, (last, outputs, loss) = np.random.default_rng(4), HEADS[head]
    X, Y = random_rows(rng, 20, 3), rng.integers(0, [3 if outputs else 2, 2], (20, 2))
    agree(random_dag(rng, last, outputs), X, Y, batch=1, optimizer=SGD, loss=loss)


def test_wide_layers_in_single_precision(agree):
    rng = np.random.default_rng(5)
    net, X = wide_network(rng, [5, 19, 2], "float32"), random_rows(rng, 20, 5)
    agree(net, X, rng.uniform(-1, 1, (20, 2)), batch=1, optimizer=ng.Sgd(rate=0.1))


def test_gains_of_one(agree):
    X = random_rows(np.random.default_rng(6), 20, 3)
    net = ng.sigma_pi([3, 5, 3], 2, output="linear", dtype="float64")
    agree(net, X, X, batch=1, optimizer=SGD, zeroing={"stability": 0.01})


def test_a_network_earns_its_shortcut_over_several_trainings(monkeypatch):
    monkeypatch.setattr(shortcut, "_known", {})
    monkeypatch.setattr(trainer.time, "perf_counter", iter(np.arange(10**4) * 0.01).__next__)
    X, earned = np.eye(2), []
    for _ in range(6):
        ng.train(ng.mlp([2, 3, 2]), X, X, batch=1, stop={"epochs": 1})
        earned += [bool(each.address) for each in shortcut._known.values()]
    assert (len(earned), earned[0], earned[-1]) == (6, False, True)
