"""Which columns are scaled, which are centred too, and which are left alone."""

import numpy as np
import pytest

import netgraph as ng

X = np.random.default_rng(0).normal([50, -3], [10, 0.5], (64, 2))
Y = X[:, :1] * X[:, 1:]
AB = ["a", "b"]
PRODUCT = {"name": "p", "combine": "product", "activation": "linear"}


def fitted(*layers, inputs=AB, epochs=0, x=X, y=Y, **keys):
    *hidden, last = layers
    layers = [*hidden, {"name": "y", "activation": "linear", **last}]
    net = ng.Network({"inputs": inputs, "layers": layers, **keys})
    return ng.train(net, x, y, stop={"epochs": epochs}).network


def treatment(column, values):
    if column.center is column.scale is None:
        return "raw"
    assert column.center in (0, pytest.approx(values.mean()))
    assert np.mean(((values - column.center) / column.scale) ** 2) == pytest.approx(1)
    return "centred" if column.center else "scaled"


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([{}], "centred centred centred"),
        ([{"order": 2, "powers": True}], "centred centred centred"),
        ([{"terms": [AB]}], "scaled scaled centred"),
        ([{"terms": [AB, "b"]}], "centred scaled centred"),
        (
            [{"order": 2, "from": AB, "terms": [{"of": "a", "mask": False}]}],
            "centred scaled centred",
        ),
        ([{"terms": [["a", "a"], "b"]}], "scaled centred centred"),
        ([{"bias": False}], "scaled scaled scaled"),
        ([{"bias": 0, "frozen": ["bias"]}], "scaled scaled scaled"),
        ([{"terms": [{"of": "a", "weight": 2}, "b"]}], "raw centred raw"),
        ([{"terms": ["a"]}], "centred raw centred"),
        ([PRODUCT, {}], "scaled scaled centred"),
        ([PRODUCT, {"terms": [{"of": "p", "weight": 1}]}], "raw raw raw"),
        ([{**PRODUCT, "name": "y"}], "raw raw raw"),
        (
            [{"name": "s", "units": 2, "activation": "linear"}, {"combine": "product"}],
            "centred centred scaled",
        ),
    ],
)
def test_rules(layers, expected):
    model = fitted(*layers)
    columns = zip([*model.inputs, *model.outputs], np.c_[X, Y].T, strict=True)
    assert [treatment(*pair) for pair in columns] == expected.split()


def test_given_encodings_and_bounded_outputs_are_left_alone():
    inputs = [{"name": "a", "scale": 7}, {"name": "b", "center": 1}]
    model = fitted({"activation": "sigmoid"}, inputs=inputs, y=Y < -150)
    assert model.inputs == [ng.Input(**column) for column in inputs]
    assert model.outputs == [ng.Output(name="y")]


def test_it_can_be_turned_off():
    model = fitted({}, train={"standardize": False})
    assert {column.scale for column in [*model.inputs, *model.outputs]} == {None}


def test_a_trained_model_keeps_its_constants_on_new_data():
    model = fitted({"order": 2}, epochs=3)
    again = ng.train(model, 2 * X, 4 * Y, stop={"epochs": 0}).network
    assert again.predict(X).tolist() == model.predict(X).tolist()


def test_gaps_count_as_their_fill_and_a_constant_column_does_no_harm():
    x = np.array([[np.nan, 0.1], [4, 0.1], [8, 0.1]])
    a, b = fitted({}, inputs=[{"name": "a", "fill": 0}, "b"], x=x, y=Y[:3]).inputs
    assert (a.center, b.center, b.scale) == (4, 0.1, 1)


def test_float32_keeps_the_digits_of_a_column_far_from_zero():
    x = X + np.array([1.7e12, 0])
    y = x[:, :1] + 1e9
    np.testing.assert_allclose(fitted({}, x=x, y=y, epochs=500).predict(x), y, rtol=0, atol=0.05)


@pytest.mark.parametrize("unit", [1e-300, 1e200])
def test_columns_whose_squares_are_out_of_range_train_as_any_others(unit):
    x = np.linspace(1, 2, 20)[:, None]
    model = ng.train(ng.mlp([1, 1], output="linear"), x * unit, 3 * x * unit).network
    np.testing.assert_allclose(model.predict(x * unit) / unit, 3 * x, rtol=1e-3)
