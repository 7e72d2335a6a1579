"""Networks from FANN, neat-python and scikit-learn predict the same, then train and prune."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from foreign import Fann, evolved, save_neat
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import netgraph as ng

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = np.random.default_rng(0).uniform(-1, 1, (60, 3))
Y = np.column_stack([0.5 + 0.3 * X[:, 0], 0.5 - 0.2 * X[:, 1]])
LINEAR, SIGMOID, STEPWISE, TANH, ELLIOT = 0, 3, 4, 5, 10
SMALL = {"hidden_layer_sizes": (5, 4), "max_iter": 20, "random_state": 0}


@pytest.mark.parametrize("kind", ["standard", "sparse", "shortcut"])
@pytest.mark.parametrize("function", [LINEAR, SIGMOID, TANH, 7, 8, 14, 15, 16, 17])
def test_fann_networks_predict_the_same(kind, function, tmp_path):
    fann = Fann(kind, [3, 5, 4, 2], function, function)
    model = ng.import_network(fann.save(tmp_path / "any name"))
    np.testing.assert_allclose(model.predict(X), fann.run(X), atol=2e-5)


def test_fanns_scaling_becomes_the_columns_encoding(tmp_path):
    raw = X * [1, 20, 300] + [5, -40, 1000]
    pairs = "".join(f"{a} {b} {c}\n{70 * a + 3}\n" for a, b, c in raw)
    (tmp_path / "data.train").write_text(f"{len(raw)} 3 1\n{pairs}")
    fann = Fann("standard", [3, 4, 1], TANH, 16)
    fann.scale_to(tmp_path / "data.train")
    model = ng.import_network(fann.save(tmp_path / "scaled.net"))
    np.testing.assert_allclose(model.predict(raw), fann.run(raw, scaled=True), rtol=1e-5)


@pytest.mark.parametrize(
    ("hidden", "steepness", "function", "message"),
    [
        (STEPWISE, 0.5, "save", "uses FANN_SIGMOID_STEPWISE.*set FANN_SIGMOID, which"),
        (ELLIOT, 0.5, "save", "h1_0 uses FANN_ELLIOT,"),
        (SIGMOID, 100, "save", "steepness 100"),
        (SIGMOID, 0.5, "save_to_fixed", "FANN_FIX_2.0.*not as fixed point"),
    ],
)
def test_what_fann_has_and_netgraph_lacks_is_named(hidden, steepness, function, message, tmp_path):
    path = Fann("standard", [2, 2, 1], hidden, SIGMOID, steepness).save(
        tmp_path / "a.net", function
    )
    with pytest.raises(ng.SpecError, match=f"a.net: .*{message}"):
        ng.import_network(path)


@pytest.mark.parametrize("seed", range(8))
def test_neat_networks_predict_the_same(seed, tmp_path):
    net = evolved(seed)
    model = ng.import_network(save_neat(net, tmp_path / "winner.json"))
    rows = np.vstack([X, 100 * X])  # Far out, neat-python clips the sum of a sin node.
    np.testing.assert_allclose(model.predict(rows), [net.activate(row) for row in rows], atol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"activations": "softplus"}, 'activation "softplus"'),
        ({"sums": "max"}, 'aggregation "max"'),
    ],
)
def test_what_neat_has_and_netgraph_lacks_is_named(options, message, tmp_path):
    with pytest.raises(ng.SpecError, match=rf"node \d+ uses the {message}"):
        ng.import_network(save_neat(evolved(0, **options), tmp_path / "winner.json"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"network_type": "ctrnn"}', '"ctrnn".*Export a FeedForwardNetwork'),
        ('{"inputs": [], "layers": []}', "needs no import"),
        ("a,b\n1,2\n", "neither a FANN network"),
        ("", "neither a FANN network"),
        ("FANN_FLO_2.1\nnetwork_type=0\nlayer_sizes=4000000000 2\n", "the limit"),
    ],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "file").write_text(content)
    with pytest.raises(ng.SpecError, match=message):
        ng.import_network(tmp_path / "file")


@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
def test_sklearn_regressors_predict_the_same(activation):
    mlp = MLPRegressor(activation=activation, **SMALL).fit(X, Y)
    np.testing.assert_allclose(ng.from_sklearn(mlp).predict(X), mlp.predict(X), atol=1e-12)


@pytest.mark.parametrize(
    "labels",
    [np.where(X[:, 0] > 0, "yes", "no"), X[:, 0] > 0, np.digitize(X[:, 0], [-0.3, 0.3]) * 10],
)
def test_sklearn_classifiers_predict_the_same(labels):
    mlp = MLPClassifier(**SMALL).fit(X, labels)
    model = ng.from_sklearn(mlp)
    np.testing.assert_allclose(model.predict_proba(X), mlp.predict_proba(X), atol=1e-12)
    assert model.predict(X)[:, 0].tolist() == mlp.predict(X).tolist()


def test_a_multi_label_classifier_has_a_two_class_target_for_each_label():
    mlp = MLPClassifier(**SMALL).fit(X, X > 0)
    model = ng.from_sklearn(mlp)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1::2], mlp.predict_proba(X), atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), mlp.predict(X))


@pytest.mark.parametrize("options", [{}, {"with_mean": False}, {"with_std": False}])
def test_a_pipeline_keeps_its_scaler_and_its_feature_names(options):
    frame = pd.DataFrame(X * 30 + 7, columns=["y", "h1_0", "inputs"])
    pipeline = make_pipeline(StandardScaler(**options), MLPRegressor(**SMALL)).fit(frame, Y[:, 0])
    model = ng.from_sklearn(pipeline)
    found = model.predict(frame[["inputs", "y", "h1_0"]])
    np.testing.assert_allclose(found[:, 0], pipeline.predict(frame), atol=1e-12)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ridge().fit(X, Y), "a Ridge"),
        (MLPRegressor, "MLPRegressor is not fitted"),
        (lambda: make_pipeline(PCA(), MLPRegressor(**SMALL)).fit(X, Y), "Pipeline's PCA"),
        (lambda: MLPRegressor(loss="poisson", **SMALL).fit(X, Y), '"poisson"'),
    ],
)
def test_what_sklearn_has_and_netgraph_lacks_is_named(make, message):
    with pytest.raises(ng.SpecError, match=message):
        ng.from_sklearn(make())


@pytest.mark.parametrize(
    "load",
    [
        lambda path: ng.import_network(Fann("shortcut", [3, 5, 2], TANH, SIGMOID).save(path)),
        lambda path: ng.import_network(save_neat(evolved(1, "sigmoid", "sum"), path)),
        lambda _: ng.from_sklearn(MLPRegressor(activation="tanh", **SMALL).fit(X, Y)),
    ],
    ids=["fann", "neat", "sklearn"],
)
def test_imported_networks_train_and_prune(load, tmp_path):
    before = load(tmp_path / "file")
    after = ng.train(before, X, Y, prune={}, stop={"mse": 1e-3, "epochs": 300}).network
    assert np.mean((after.predict(X) - Y) ** 2) <= 1e-3 < np.mean((before.predict(X) - Y) ** 2)
    assert after.n_weights < before.n_weights


_FANN = """FANN_FLO_2.1
network_type=0
layer_sizes=2 3 2
scale_included=1
scale_mean_in=1.0
scale_deviation_in=2.0
scale_new_min_in=-1.0
scale_factor_in=1.0
scale_mean_out=1.0
scale_deviation_out=2.0
scale_new_min_out=-1.0
scale_factor_out=1.0
neurons (num_inputs, activation_function, activation_steepness)=(0, 0, 0.0) (0, 0, 0.0) \
(2, 3, 0.5) (2, 8, 0.5) (0, 3, 0.0) (3, 17, 0.5) (0, 3, 0.0)
connections (connected_to_neuron, weight)=(0, 0.1) (1, 0.2) (0, 0.3) (1, 0.4) \
(2, 0.5) (3, 0.6) (4, 0.7)
"""
_WORDS = ["", "0", "1", "2", "3", "-1", "99", "1e308", "1e-320", "nan", "9" * 400, "\n", "é", "²"]
_VALUES = [None, True, 0, 1, -1, 2, 1e308, 10**400, "", "product", "input", "\ud800", [], [0], {}]


def survives(path):
    """Whether importing ends in a whole network or a short NetgraphError."""
    try:
        model = ng.import_network(path)
    except ng.NetgraphError as error:
        return 0 < len(str(error).splitlines()) <= 5
    return ng.Network(model.to_dict()) == model


@pytest.fixture(scope="module")
def neat_text(tmp_path_factory):
    return save_neat(evolved(3), tmp_path_factory.mktemp("neat") / "whole.json").read_text()


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.data())
def test_a_damaged_fann_file_gives_a_network_or_an_error(tmp_path_factory, data):
    words = re.split(r"([\s(),=]+)", _FANN)
    edits = st.tuples(st.integers(0, len(words) - 1), st.sampled_from(_WORDS))
    for position, word in data.draw(st.lists(edits, max_size=3)):
        words[position] = word
    path = tmp_path_factory.getbasetemp() / "damaged.net"
    path.write_text("".join(words), encoding="utf-8")
    assert survives(path)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.data())
def test_a_damaged_neat_file_gives_a_network_or_an_error(tmp_path_factory, neat_text, data):
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    document = json.loads(neat_text)
    parts = list(places(document))
    edits = st.tuples(st.integers(0, len(parts) - 1), st.sampled_from(_VALUES))
    for position, value in data.draw(st.lists(edits, max_size=3)):
        parent, key = parts[position]
        parent[key] = value
    path.write_text(json.dumps(document))
    assert survives(path)
