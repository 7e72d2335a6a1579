"""Whole runs: targets, scores, extraction, penalties, validation and the other optimizers."""

import json
import pickle

import jsonschema
import numpy as np
import polars as pl
import pytest
from reference import Reference

import netgraph as ng
from netgraph.spec.models import json_schema

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 4))
Y = (2 * X[:, 0] - X[:, 1] + 3 + rng.normal(0, 0.1, 200))[:, None]
LINE = ng.mlp([4, 1], output="linear", dtype="float64")
RAW_LINE = LINE.with_train(standardize=False, batch="full")


def weights(network, unit="y_0"):
    return np.array([edge["weight"] for edge in network.graph.pred[unit].values()])


def test_every_example_fits_the_schema_and_trains(specs):
    schema, paths = json_schema(), sorted(specs.glob("*.json"))
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert len(paths) >= 10
    for path in paths:
        validator.validate(json.loads(path.read_text()))
        net = ng.load(path)
        # Without restarts, some of the papers' starts fail. One of a few must not.
        runs = (ng.train(net, seed=seed) for seed in range(1 if net.settings.prune else 20))
        result = next((run for run in runs if not run.trouble), None)
        assert result, path.name
        assert result.loss < result.history["loss"][0], path.name
        validator.validate(result.network.to_dict())
    assert not validator.is_valid({"inputs": ["a"], "layers": [{"name": "y", "unit": 2}]})


def test_every_key_of_the_schema_is_described():
    schema = json_schema()
    for name, part in [("Spec", schema), *schema["$defs"].items()]:
        assert [key for key, p in part["properties"].items() if "description" not in p] == [], name


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"batch": 1, "zeroing": {}, "gain": {}},
        {"zeroing": {}, "stop": {"mse": 0.5}},
        {"prune": {}},
        {"optimizer": {"kind": "lbfgs"}},
    ],
)
def test_scores_are_those_of_the_saved_network(settings, tmp_path):
    net = ng.mlp([4, 3, 1], activation="tanh", output="linear", train={"stop": {"epochs": 40}})
    result = ng.train(net, X, 10 * Y, **settings)
    saved = ng.load(result.network.save(tmp_path / "model.json"))
    errors = saved.predict(X) - 10 * Y
    assert result.mse == pytest.approx(np.mean(errors**2), 1e-4)
    assert result.max_error == pytest.approx(np.abs(errors).max(), 1e-4)
    assert result.loss == pytest.approx(result.mse / Y.var() / 200, 1e-4)
    assert len(result.history) == result.epochs
    assert pickle.loads(pickle.dumps(result)).network == saved


@pytest.mark.parametrize(
    "targets", [{"mse": 0.5}, {"sse": 50}, {"max_error": 1}, {"mse": 9, "max_error": 1}]
)
def test_training_stops_at_the_first_epoch_that_meets_all_targets(targets):
    def meets(result):
        errors = result.network.predict(X) - Y
        reached = {"mse": (errors**2).mean(), "sse": (errors**2).sum()}
        reached["max_error"] = np.abs(errors).max()
        return all(reached[name] <= limit for name, limit in targets.items())

    result = ng.train(LINE, X, Y, stop=targets)
    short = ng.train(LINE, X, Y, stop=targets | {"epochs": result.epochs - 1})
    assert (result.converged, meets(result), result.trouble) == (True, True, None)
    assert (short.converged, meets(short)) == (False, False)
    assert "Missed the error target" in short.trouble


def test_the_seed_decides_the_run():
    first, again, other = (ng.train(LINE, X, Y, seed=s, stop={"epochs": 2}) for s in (1, 1, 2))
    assert first.network == again.network
    assert (first.converged, first.epochs, first.loss == other.loss) == (None, 2, False)
    start = ng.train(RAW_LINE, X, Y, stop={"epochs": 0}).network
    for shuffle in (True, False):
        keys = {"batch": 8, "shuffle": shuffle, "stop": {"epochs": 2}}
        assert len({ng.train(start, X, Y, seed=s, **keys).loss for s in (1, 2)}) == 1 + shuffle


@pytest.mark.parametrize(
    ("init", "mean", "std"),
    [(ng.FanIn(), 0, 0.5), (ng.Uniform(low=1, high=4), 2.5, 0.866), (ng.Normal(mean=1), 1, 1)],
)
def test_starting_weights(init, mean, std):
    net = ng.mlp([4, 500, 1], output="linear")
    start = ng.train(net, X, Y, init=init, stop={"epochs": 0}).network
    drawn = np.array([weights(start, f"h_{i}") for i in range(500)])
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, std), abs=0.06)


def test_frozen_and_masked_numbers_stay():
    net = ng.mlp([4, 2, 1], output="linear").with_term("h_1", "x0", mask=False)
    frozen = {"bias": 0.1, "gain": 0.3, "frozen": ["weights", "bias", "gain"]}
    net = net.with_unit("h_0", terms=[{"of": "x0", "weight": 0.123456789012}], **frozen)
    keys = {"gain": {}, "zeroing": {"stability": 9}, "penalty": {"l1": 0.001}, "prune": {}}
    graph = ng.train(net, X, Y, **keys, stop={"epochs": 30}).network.graph
    assert graph.nodes["h_0"] == net.graph.nodes["h_0"]
    for edge in (("x0", "h_0"), ("x0", "h_1")):
        assert graph.edges[edge] == net.graph.edges[edge]


def test_a_term_added_to_a_saved_model_is_trained_with_the_rest(tmp_path):
    Z = Y + X[:, [2]] * X[:, [3]]
    path = ng.train(LINE, X, Z, stop={"epochs": 100}).network.save(tmp_path / "model.json")
    before = ng.load(path)
    path.write_text(path.read_text().replace('"terms": [', '"terms": [["x3", "x2"],'))
    start = ng.train(ng.load(path), X, Z, stop={"epochs": 0}).network
    assert start.without_term("y", ["x2", "x3"]).with_train(stop={"epochs": 100}) == before
    result = ng.train(ng.load(path), X, Z, prune={})
    assert result.mse < 0.02
    assert result.network.graph.edges[("x2", "x3"), "y_0"]["mask"]


def test_extraction_masks_small_weights_and_retrains():
    result = ng.train(LINE, X, Y, zeroing={}, stop={"epochs": 100})
    assert (result.network.n_weights, result.epochs) == (2, 120)
    assert result.history["stage"].to_list() == ["training"] * 100 + ["retraining"] * 20
    papers = ng.train(LINE, X, Y, zeroing={"extract": False}, stop={"epochs": 100})
    assert (papers.network.n_weights, papers.epochs) == (4, 100)


def test_the_target_is_tested_on_the_cut_network():
    """Uncut, the small weight of x1 would meet the target; cut, nothing can."""
    keys = {"zeroing": {"threshold": 0.6, "stability": 0}, "stop": {"mse": 0.1, "epochs": 100}}
    result = ng.train(LINE, X, Y, **keys)
    assert (result.converged, result.network.n_weights, result.epochs) == (False, 1, 120)
    keys["zeroing"]["extract"] = False
    assert ng.train(LINE, X, Y, **keys).converged


@pytest.mark.parametrize("kind", ["sgd", "adam", "cg", "lbfgs"])
@pytest.mark.parametrize("penalty", [{}, {"l2": 0.5}, {"l1": 0.1}, {"l1": 0.1, "l2": 0.5}])
def test_optimizers_reach_the_penalised_minimum(kind, penalty):
    """At the minimum, the loss's gradient balances the penalties, and the bias has none."""
    keys = {"optimizer": {"kind": kind}, "penalty": penalty, "stop": {"epochs": 3000}}
    model = ng.train(RAW_LINE, X, Y, **keys).network
    w, errors, l1 = weights(model), Y - model.predict(X), penalty.get("l1", 0)
    pull = (X * errors).mean(axis=0) - penalty.get("l2", 0) * w
    kept = np.abs(w) > 1e-3 if l1 else np.full(4, True)
    np.testing.assert_allclose(pull[kept], l1 * np.sign(w[kept]), atol=2e-3)
    assert abs(errors.mean()) < 2e-3
    assert kept.sum() == (2 if l1 else 4)
    assert kind == "cg" or not w[~kept].any()


@pytest.mark.parametrize("kind", ["cg", "lbfgs"])
def test_scipy_optimizers_train_gains_within_bounds(kind, specs):
    net = ng.load(specs / "cosine.json").with_train(optimizer={"kind": kind})
    result = ng.train(net, gain={"min": 0.9, "max": 1.5}, stop={"mse": 0.001, "epochs": 2000})
    gains = [gain for _, gain in result.network.graph.nodes(data="gain") if gain is not None]
    assert (result.converged, len(result.history)) == (True, result.epochs)
    assert 0.9 <= min(gains) < max(gains) <= 1.5


@pytest.mark.parametrize("optimizer", [{"rate": 0.03}, {"kind": "lbfgs"}])
def test_validation_returns_the_best_epoch(optimizer):
    net = ng.mlp([4, 30, 1], activation="tanh", output="linear", dtype="float64")
    noisy = Y[:60] + np.random.default_rng(1).normal(0, 2, (60, 1))
    result = ng.train(net, X[:60], noisy, optimizer=optimizer, validation={"patience": 9})
    held = result.history["validation_loss"]
    assert result.epochs == held.arg_min() + 1 + 9
    assert result.validation_loss == pytest.approx(held.min())
    whole = np.mean((result.network.predict(X[:60]) - noisy) ** 2) / noisy.var() / 2
    assert 0.8 * result.loss + 0.2 * result.validation_loss == pytest.approx(whole)


def test_classes_and_categories(specs):
    frame = pl.read_csv(specs / "seedlings.csv")
    model = ng.train(ng.load(specs / "seedlings.json"), frame).network
    labels = model.predict(frame.select(reversed(frame.columns)))
    assert (labels[:, 0] == frame["state"].to_numpy()).mean() > 0.85
    np.testing.assert_allclose(model.predict_proba(frame).sum(axis=1), 1, 1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("rate", [3, 1e300])
@pytest.mark.parametrize("more", [{}, {"zeroing": {}}, {"prune": {}}, {"validation": {}}])
def test_a_diverging_run_returns_a_finite_model(dtype, rate, more):
    net = ng.mlp([4, 3, 1], activation="linear", output="linear", dtype=dtype)
    result = ng.train(net, X, Y, optimizer=ng.Sgd(rate=rate), **more)
    assert result.diverged
    assert "Lower optimizer.rate" in result.trouble
    assert np.isfinite(list(Reference(result.network).numbers.values())).all()
    assert np.isfinite(result.network.predict(X)).all()


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ((ng.mlp([4, 1]), X, Y), {}, 'gives only 0 to 1. .*"linear"'),
        ((LINE, X, Y), {"loss": "cross_entropy"}, "needs classes"),
        ((LINE, X, Y), {"batsh": 1}, 'mean "batch"'),
        ((LINE, X[:2], Y[:2]), {"validation": {}}, "no rows"),
        ((ng.mlp([4, 1], output="linear"), X * 1e50, Y), {"standardize": False}, "too large"),
        ((LINE, X[:, :3], Y), {}, "expected 4"),
        ((LINE,), {}, "no table"),
        (("net.json",), {}, "Expected a Network"),
    ],
)
def test_what_cannot_be_trained(arguments, settings, message):
    with pytest.raises(ng.NetgraphError, match=message):
        ng.train(*arguments, **settings)


def test_a_row_that_overflows_is_named():
    model = ng.train(ng.honn([4, 1], output="linear"), X, Y, stop={"epochs": 0}).network
    with pytest.raises(ng.DataError, match="row 201"):
        model.predict(np.r_[X, np.full((1, 4), 1e30)])


@pytest.mark.parametrize("kind", ["cg", "lbfgs"])
def test_a_network_that_cannot_be_improved_has_met_its_target(kind):
    unit = {"name": "y", "activation": "linear", "bias": 0, "terms": [{"of": "x", "weight": 2}]}
    net = ng.Network({"inputs": ["x"], "layers": [unit]})
    result = ng.train(net, [[1], [2]], [2, 4], optimizer={"kind": kind}, stop={"mse": 0.1})
    assert (result.converged, result.epochs) == (True, 0)


def test_a_unit_with_no_gain_loses_its_weights(lanes):
    unit = {"name": "y", "gain": 0, "bias": 0, "terms": [{"of": "x", "weight": 2}]}
    net = ng.Network({"inputs": ["x"], "layers": [unit]})
    result = ng.train(net, [[1]], [1], zeroing={"extract": False}, stop={"epochs": 1})
    assert result.network.graph.edges["x", "y"]["weight"] == 0


def test_the_history_of_an_interrupted_epoch_is_the_mean_of_its_batches(ctrl_c, monkeypatch):
    monkeypatch.setattr("netgraph.engine.trainer._FIRST_SLICE", 1)
    ones, still = np.ones((1000, 1)), ng.Sgd(rate=0)
    presses = iter([ctrl_c])
    with pytest.raises(ng.Interrupted) as stopped:
        ng.train(
            ng.mlp([1, 1]), ones, ones, optimizer=still, progress=lambda _: next(presses, bool)()
        )
    result = stopped.value.result
    assert result.history["loss"].to_list() == pytest.approx([result.loss])
