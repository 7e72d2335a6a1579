"""The engine against finite differences and an independent NumPy reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import (
    FUNCTIONS,
    Reference,
    assert_same_numbers,
    random_dag,
    random_rows,
    wide_network,
)

import netgraph as ng
from netgraph.activations import ACTIVATIONS

SEEDS = st.integers(0, 2**32)
RAW = {"standardize": False, "shuffle": False}
CLASSES = [
    {"name": "three", "classes": [0, 1, 2], "units": ["y0", "y1", "y2"]},
    {"name": "two", "classes": [0, 1], "unit": "y3"},
]
HEADS = {f"{name}-squared": ([name, name], None, "squared") for name in FUNCTIONS} | {
    "sigmoid-entropy": (["sigmoid", "sigmoid"], None, "cross_entropy"),
    "classes-entropy": (["linear"] * 4, CLASSES, "cross_entropy"),
    "classes-squared": (["linear"] * 4, CLASSES, "squared"),
}


def check_gradient(net, X, Y, loss, tolerance=1e-6):
    """One full-batch step of SGD moves every number by minus its gradient, times the rate."""
    rate = 1 / len(X)
    step = {"optimizer": ng.Sgd(rate=rate), "gain": {"min": -1e9, "max": 1e9}, "batch": "full"}
    result = ng.train(net, X, Y, **RAW, **step, reduce="sum", loss=loss, stop={"epochs": 1})
    before, after = Reference(net), Reference(result.network).numbers
    found = {key: (number - after[key]) / rate for key, number in before.numbers.items()}
    assert_same_numbers(found, before.finite_differences(X, Y, loss), tolerance)
    assert result.history["loss"][0] == pytest.approx(before.loss(X, Y, loss) / len(X), tolerance)


def test_the_reference_knows_every_activation():
    assert FUNCTIONS.keys() == ACTIVATIONS.keys()


@pytest.mark.parametrize("head", HEADS)
@settings(max_examples=6)
@given(seed=SEEDS, n_rows=st.sampled_from([7, 1, 16, 37]))
def test_gradient_on_random_dags(lanes, head, seed, n_rows):
    rng, (last, outputs, loss) = np.random.default_rng(seed), HEADS[head]
    Y = rng.integers(0, [3, 2], (n_rows, 2)) if outputs else rng.uniform(0, 1, (n_rows, 2))
    check_gradient(random_dag(rng, last, outputs), random_rows(rng, n_rows, 3), Y, loss)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-6), ("float32", 1e-4)])
def test_gradient_on_wide_layers(lanes, dtype, tolerance):
    rng = np.random.default_rng(0)
    net, X = wide_network(rng, [5, 51, 19, 2], dtype), random_rows(rng, 35, 5)
    check_gradient(net, X, rng.uniform(-1, 1, (35, 2)), "squared", tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-5)])
@settings(max_examples=25)
@given(seed=SEEDS, n_rows=st.integers(1, 100))
def test_prediction_on_random_dags(dtype, tolerance, seed, n_rows):
    rng = np.random.default_rng(seed)
    X, last = random_rows(rng, n_rows, 3), rng.choice(list(FUNCTIONS), 2).tolist()
    net = random_dag(rng, last, [{"name": "y0", "center": 3, "scale": 2}, "y1"], dtype)
    np.testing.assert_allclose(net.predict(X), Reference(net).predict(X), tolerance, tolerance)
    net = random_dag(rng, ["linear"] * 4, CLASSES, dtype)
    chances = Reference(net).predict(X)
    np.testing.assert_allclose(net.predict_proba(X), chances, tolerance, tolerance)
    assert net.predict(X)[:, 0].tolist() == chances[:, :3].argmax(axis=1).tolist()


def test_prediction_on_wide_layers():
    rng = np.random.default_rng(1)
    net, X = wide_network(rng, [21, 51, 19, 9]), random_rows(rng, 70, 21)
    np.testing.assert_allclose(net.predict(X), Reference(net).predict(X), atol=1e-13)


SGD, ADAM = ng.Sgd(rate=0.2, momentum=0.5), ng.Adam(rate=0.02)
TIGHT = {"min": 0.7, "max": 1.3}
RULES = {
    "adam": {"optimizer": ADAM},
    "adam-gain-sum": {"optimizer": ADAM, "gain": {"rate": 0.05, **TIGHT}, "reduce": "sum"},
    "adam-zeroing": {"optimizer": ADAM, "gain": {}, "zeroing": {"stability": 1e-3}},
    "adam-l2": {"optimizer": ADAM, "penalty": {"l2": 0.1}},
    "sgd-l2": {"optimizer": SGD, "penalty": {"l2": 0.1}},
    "sgd-zeroing": {"optimizer": SGD, "gain": TIGHT, "zeroing": {"stability": 0.015, "after": 1}},
    "sgd-two-step": {"optimizer": SGD, "gain": {"two_step": True}, "zeroing": {"stability": 0.015}},
}


def check_training(net, X, Y, rules, batch, epochs):
    if "zeroing" in rules:
        rules = rules | {"zeroing": rules["zeroing"] | {"extract": False}}
    result = ng.train(net, X, Y, **RAW, **rules, batch=batch, stop={"epochs": epochs})
    expected = Reference(net)
    zeroed = expected.train(X, Y, result.settings)
    assert bool(zeroed) == ("zeroing" in rules)
    assert_same_numbers(Reference(result.network).numbers, expected.numbers, 1e-9)


@pytest.mark.parametrize("batch", [3, 45])
@pytest.mark.parametrize("rules", RULES)
def test_minibatches_follow_the_reference(lanes, rules, batch):
    rng = np.random.default_rng(3)
    net = random_dag(rng, ["linear", "sigmoid"]).with_unit("h0", frozen=["weights", "gain"])
    rows = 2 * batch + 10  # The last batch is short.
    X, Y = random_rows(rng, rows, 3), rng.uniform(0, 1, (rows, 2))
    check_training(net, X, Y, RULES[rules], batch, epochs=4)


def test_wide_layers_follow_the_reference(lanes):
    rng = np.random.default_rng(2)
    net, X = wide_network(rng, [4, 35, 2]), random_rows(rng, 100, 4)
    check_training(net, X, rng.uniform(-1, 1, (100, 2)), RULES["sgd-zeroing"], 70, epochs=3)


def one_unit(activation, dtype, **keys):
    unit = {"name": "y", "activation": activation, "bias": False, **keys}
    layer = {**unit, "terms": [{"of": "x", "weight": 1}]}
    return ng.Network({"inputs": ["x"], "layers": [layer], "dtype": dtype})


EXACT = {
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), 75),
    "tanh": (np.tanh, 75),
    "gaussian": (lambda z: np.exp(-(z * z).astype(float)), 8),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("activation", EXACT)
def test_exp_and_tanh_are_right_to_the_last_places(activation, dtype):
    function, reach = EXACT[activation]
    z = np.geomspace(1e-12, reach, 20_000)
    z = np.r_[-z, 0, z].astype(dtype)
    exact = function(z if activation == "gaussian" else z.astype(float))
    found = one_unit(activation, dtype).predict(z[:, None])[:, 0]
    np.testing.assert_allclose(found, exact, rtol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sin_is_right_to_the_last_places(dtype):
    z = np.r_[np.linspace(-1000, 1000, 50_001), np.geomspace(1e-12, 4, 1000)].astype(dtype)
    found = one_unit("sin", dtype).predict(z[:, None])[:, 0]
    np.testing.assert_allclose(found, np.sin(z.astype(float)), 0, 4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_activations_saturate(dtype):
    far = np.array([[-1e30], [-1e3], [1e3], [1e30]])
    for name, ends in {"sigmoid": (0, 1), "tanh": (-1, 1), "gaussian": (0, 0)}.items():
        found = one_unit(name, dtype).predict(far)[:, 0]
        np.testing.assert_allclose(found, np.repeat(ends, 2), atol=1e-30)
    assert np.abs(one_unit("sin", dtype).predict(far)).max() <= 1 + 1e-6


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_log_in_the_cross_entropy(dtype):
    """With target 0 the loss is log(1 + exp(z)), even where the sigmoid has rounded to 1."""
    net, eps = one_unit("sigmoid", dtype), float(np.finfo(dtype).eps)
    for z in [*np.arange(-6, 6, 0.25), -200.0, 30.0, 200.0]:
        result = ng.train(net, [[z]], [[0]], **RAW, loss="cross_entropy", stop={"epochs": 0})
        assert result.loss == pytest.approx(np.logaddexp(0, z), rel=4 * eps, abs=2 * eps)
