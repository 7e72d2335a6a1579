"""Restarts, and pruning with rollback."""

import numpy as np
import pytest
from reference import Reference

import netgraph as ng


@pytest.mark.parametrize(("name", "most"), [("mlp", 16), ("honn", 8), ("sigma-pi", 14)])
def test_pruned_adders_are_smaller_than_the_papers(name, most, specs):
    study = ng.sweep(ng.load(specs / f"adder-{name}.json"), seeds=101)
    rows = np.loadtxt(specs / "adder.csv", delimiter=",", skiprows=1)
    sums = (rows[:, :4] > 0) @ [2, 1, 2, 1]
    assert study.table["n_weights"].median() <= most
    for row, counts in enumerate(study.table["n_weights", "n_parameters"].rows()):
        net = study.network(row)
        bits = Reference(net).predict(rows[:, :4])
        assert (bits.round() @ [4, 2, 1]).tolist() == sums.tolist()
        assert np.abs(bits - bits.round()).max() <= 0.1 + 1e-5
        assert (net.n_weights, net.n_parameters) == counts
    assert study.best.n_weights == study.table["n_weights"].min()


def test_a_run_does_not_depend_on_how_many_trials_share_the_lanes(specs):
    net = ng.load(specs / "adder-mlp.json")
    study = ng.sweep(net, seeds=40, jobs=1)
    for seed in (0, 39):
        result = ng.train(net, seed=seed)
        assert (result.network, result.epochs) == (study.network(seed), study.result(seed).epochs)
        assert len(result.history) == result.epochs


def test_restarts_are_bounded_and_keep_what_was_given(specs):
    """No line separates XOR, so every start fails."""
    keys = {"optimizer": ng.Sgd(rate=0), "stop": {"max_error": 0.1, "epochs": 10}}
    net = ng.load(specs / "xor.json").without_term("xor", ["a", "b"]).with_term("xor", "a", 0.75)
    result = ng.train(net, prune={"restarts": 4}, **keys)
    assert (result.converged, result.epochs) == (False, 5 * (10 + 300))
    assert result.network.graph.edges["a", "xor"]["weight"] == 0.75
    assert ng.train(result.network).epochs == 10 + 300


@pytest.mark.parametrize("kind", ["adam", "lbfgs"])
def test_without_a_target_the_loss_stays_within_tolerance(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 5))
    Y = X[:, :1] * X[:, 1:2] + 0.3 * X[:, 2:3] + rng.normal(0, 0.3, (300, 1))
    net = ng.honn([5, 1], output="linear").with_train(optimizer={"kind": kind}, stop={"epochs": 60})
    dense = ng.train(net, X, Y)
    tight, loose = (ng.train(net, X, Y, prune={"tolerance": share}) for share in (0.2, 2))
    assert tight.loss <= 1.2 * dense.loss < loose.loss <= 3 * dense.loss
    assert set(tight.network.compact().graph.pred["y_0"]) == {("x0", "x1"), "x2"}
    assert set(loose.network.compact().graph.pred["y_0"]) == {("x0", "x1")}


def test_repairs_have_a_rate_of_their_own(specs):
    net = ng.load(specs / "xor.json").with_train(stop={"max_error": 0.1, "epochs": 0})
    assert ng.train(net, prune={"restarts": 0}).converged
    assert not ng.train(net, prune={"restarts": 0, "rate": 0}).converged
