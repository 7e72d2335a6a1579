"""Shorthand expands as the format says."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netgraph as ng
from netgraph.spec.products import Pool

ISLAND = {"name": "island", "levels": ["p", "q"]}


def network(*layers, inputs=("a", "b", "c"), **keys):
    return ng.Network({"inputs": list(inputs), "layers": list(layers), **keys})


def terms(net, unit):
    return list(net.graph.pred[unit])


def test_defaults():
    net = network({"name": "h", "units": 2}, {"name": "y"})
    assert (terms(net, "h_1"), terms(net, "y")) == (["a", "b", "c"], ["h_0", "h_1"])
    assert (net.graph.graph["outputs"], net.graph.graph["dtype"]) == (["y"], "float32")
    assert net.graph.nodes["y"] == {
        "kind": "unit",
        "layer": "y",
        "activation": "sigmoid",
        "gain": 1,
        "has_bias": True,
        "frozen": (),
    }
    assert net.graph.edges["h_0", "y"] == {"mask": True}
    assert (net.n_weights, net.n_parameters) == (8, 11)


def test_training_defaults_are_saved_in_full():
    train = network({"name": "y"}, train={"gain": {}, "zeroing": {}}).to_dict()["train"]
    assert train == {
        "optimizer": {"kind": "adam", "rate": 0.01},
        "batch": 32,
        "reduce": "mean",
        "shuffle": True,
        "loss": "squared",
        "init": {"kind": "fan_in"},
        "standardize": True,
        "gain": {"rate": None, "min": 0.1, "max": 2.0, "two_step": False},
        "zeroing": {"threshold": 0.3, "stability": 5e-5, "after": 0, "extract": True},
        "prune": None,
        "penalty": None,
        "validation": None,
        "stop": {"epochs": 1000, "mse": None, "sse": None, "max_error": None},
        "seed": 0,
    }


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"order": 2}, "a b c ab ac bc"),
        ({"order": [3, 1]}, "a b c abc"),
        ({"order": 9}, "a b c ab ac bc abc"),
        ({"order": [2], "powers": True, "from": ["b", "a"]}, "bb ab aa"),
        ({"terms": [["c", "a"], ["b"]]}, "ac b"),
        ({"from": "a", "terms": [["b", "b"], "a"]}, "a bb"),
        ({"from": ["c", "inputs"]}, "c a b"),
        ({"combine": "product"}, "abc"),
        ({"combine": "product", "from": ["a", "b", "a"]}, "aab"),
    ],
)
def test_generated_terms(keys, expected):
    assert list(map("".join, terms(network({"name": "y", **keys}), "y"))) == expected.split()


def test_a_product_layer_has_nothing_to_train():
    graph = network({"name": "y", "combine": "product"}).graph
    assert graph.edges[("a", "b", "c"), "y"] == {"weight": 1, "mask": True}
    node = graph.nodes["y"]
    assert (node["frozen"], node["has_bias"], node["bias"]) == (("weights",), False, 0)


def test_a_unit_overrides_its_layer():
    own = {"name": "v", "gain": 3, "terms": [{"of": ["b", "a"], "weight": 0}]}
    masked = {"of": "c", "mask": False, "weight": 5}
    layer = {"name": "y", "from": "inputs", "order": 2, "gain": 2, "bias": 0, "terms": [masked]}
    graph = network({**layer, "units": ["u", own]}).graph
    assert [graph.nodes[name]["gain"] for name in "uv"] == [2, 3]
    assert graph.nodes["v"]["has_bias"]
    assert graph.edges["c", "v"] == {"weight": 0, "mask": False}
    assert graph.edges[("a", "b"), "u"] == {"mask": True}
    assert graph.edges[("a", "b"), "v"] == {"weight": 0, "mask": True}
    assert graph.nodes["a", "b"] == {"kind": "product", "factors": ("a", "b")}
    assert list(graph.pred["a", "b"]) == ["a", "b"]


def test_layers_in_any_order():
    net = network({"name": "y", "from": ["h", "a"]}, {"name": "h", "units": 2, "from": "inputs"})
    assert (terms(net, "y"), net.graph.graph["outputs"]) == (["h_0", "h_1", "a"], ["y"])


def test_a_product_takes_one_level_of_a_category():
    net = network({"name": "y", "order": [2], "powers": True}, inputs=["a", ISLAND])
    assert terms(net, "y") == [("a", "a"), ("a", "island=p"), ("a", "island=q")]
    net = network({"name": "y", "from": "island"}, inputs=["a", ISLAND])
    assert terms(net, "y") == ["island=p", "island=q"]


@given(st.lists(st.sampled_from("nnxyz"), max_size=7), st.integers(1, 4), st.booleans())
def test_terms_are_counted_as_they_are_made(kinds, degree, powers):
    names = [f"{kind}{i}" for i, kind in enumerate(kinds)]
    pool = Pool.of(names, {name: name[0] for name in names if name[0] != "n"}, powers)

    def allowed(term):
        owners = [name if name[0] == "n" else name[0] for name in term]
        owners = [owner for owner in owners if not (powers and owner[0] == "n")]
        return len(set(owners)) == len(owners)

    expected = list(filter(allowed, combinations_with_replacement(sorted(names), degree)))
    assert sorted(term if degree > 1 else (term,) for term in pool.terms(degree)) == expected
    assert pool.counts([degree]) == {degree: len(expected)}


def test_counts_leave_out_what_is_masked_or_dead():
    net = network(
        {"name": "dead", "bias": 1},
        {"name": "h", "from": "inputs", "bias": 0},
        {"name": "y", "terms": [["h", "a"], {"of": "dead", "mask": False}], "bias": 2},
    )
    assert (net.n_weights, net.n_parameters) == (4, 5)


def test_typed_classes_say_the_same_as_json():
    layers = [ng.Layer(name="y", from_="inputs", order=2, units=[ng.Unit(name="u", gain=2)])]
    train = ng.Train(optimizer=ng.Sgd(rate=np.float32(0.5)), gain=ng.Gain(), seed=np.int64(3))
    typed = ng.Spec(inputs=["a", ng.Input(**ISLAND)], layers=layers, train=train)
    assert ng.Network(typed) == network(
        {"name": "y", "from": "inputs", "order": 2, "units": [{"name": "u", "gain": 2}]},
        inputs=["a", ISLAND],
        train={"optimizer": {"kind": "sgd", "rate": 0.5}, "gain": {}, "seed": 3},
    )
    with pytest.raises(ng.SpecError, match='Did you mean "rate"'):
        ng.Sgd(rat=1)


@pytest.mark.parametrize(
    ("net", "n_weights"),
    [
        (ng.mlp([4, 4, 3]), 28),
        (ng.mlp(np.array([4, 5, 3])), 35),
        (ng.mlp([np.array(["a", "b"]), 1]), 2),
        (ng.honn([4, 3], order=3), 42),
        (ng.sigma_pi([4, 3, 3], order=2), 48),
        (ng.sigma_pi([4, 4, 3]), 70),
        (ng.pi_sigma([4, 2], order=3), 2 * (3 * 4 + 1)),
        (ng.ridge_polynomial([["a", "b"], ["z"]], order=3), 6 * 2 + 3),
    ],
)
def test_constructors_give_the_papers_sizes(net, n_weights):
    assert net.n_weights == n_weights


@pytest.mark.parametrize(
    "make",
    [
        lambda: ng.mlp([4]),
        lambda: ng.mlp(4),
        lambda: ng.mlp([4, 0, 1]),
        lambda: ng.mlp([None, 1]),
        lambda: ng.mlp([10**9, 1]),
        lambda: ng.mlp([2, 1], order=2),
        lambda: ng.honn([4, 3, 1]),
        lambda: ng.pi_sigma([2, 1], order=0),
        lambda: ng.pi_sigma([2, 400_000], order=64),
        lambda: ng.ridge_polynomial([2, 1], order=[2]),
        lambda: ng.ridge_polynomial([2, 400_000], order=64),
        lambda: ng.Network("net.json"),
        lambda: ng.load({"inputs": ["a"]}),
    ],
)
def test_constructors_refuse_bad_arguments(make):
    with pytest.raises(ng.NetgraphError):
        make()


def test_a_chain_of_20000_layers():
    layers = [{"name": f"n{i}", "activation": "linear", "bias": 1} for i in range(20_000)]
    for before, layer in zip([{"name": "x"}, *layers], layers, strict=False):
        layer["terms"] = [{"of": before["name"], "weight": 1}]
    net = network(*layers, inputs="x").compact()
    assert net.predict([[5]]) == 20_005
    result = ng.train(net, [[5]], [[20_006]], optimizer=ng.Sgd(rate=0), stop={"epochs": 1})
    assert (result.max_error, len(result.network.to_dict()["layers"])) == (1, 20_000)


def test_a_long_cycle_gets_a_short_message():
    layers = [{"name": f"n{i}", "from": f"n{(i + 1) % 2000}"} for i in range(2000)]
    with pytest.raises(ng.SpecError, match=r"cycle.{0,200}$"):
        network(*layers, inputs="x")
