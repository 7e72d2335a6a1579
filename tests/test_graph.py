"""A network's graph: read-only, convertible, editable by copy, and saved exactly."""

import copy
import json
import os
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Reference, random_dag, random_rows

import netgraph as ng

SEEDS = st.integers(0, 2**32)
NAMES = st.lists(st.text(min_size=1, max_size=4), min_size=3, max_size=3, unique=True)


@pytest.fixture(scope="module")
def classifier(specs):
    return ng.train(ng.load(specs / "seedlings.json"), stop={"epochs": 20}).network


def round_trips(net, folder):
    yield ng.load(net.save(folder / "deep" / "net.json"))
    yield ng.Network(net.to_dict())
    yield ng.from_networkx(net.to_networkx())
    yield ng.from_networkx(net.graph)
    yield ng.from_networkx(pickle.loads(pickle.dumps(net.graph)))
    yield pickle.loads(pickle.dumps(net))
    yield copy.deepcopy(net)


@settings(max_examples=15)
@given(SEEDS)
def test_round_trips_are_exact(tmp_path, seed):
    rng = np.random.default_rng(seed)
    net, X = random_dag(rng, ["tanh", "linear"]), random_rows(rng, 5, 3)
    for twin in round_trips(net, tmp_path):
        assert (twin, hash(twin)) == (net, hash(net))
        assert dict(twin.graph.edges) == dict(net.graph.edges)
        assert twin.predict(X).tobytes() == net.predict(X).tobytes()
    assert net != net.with_term("y0", "a", 0.123)


def test_round_trips_keep_encodings_and_settings(classifier, specs, tmp_path):
    chances = classifier.predict_proba(specs / "seedlings.csv")
    for twin in round_trips(classifier, tmp_path):
        assert twin.to_dict() == classifier.to_dict()
        assert twin.predict_proba(specs / "seedlings.csv").tobytes() == chances.tobytes()


@settings(max_examples=30)
@given(NAMES)
def test_any_text_is_a_name(tmp_path, names):
    first, second, unit = names
    net = ng.Network({"inputs": [first, second], "layers": [{"name": unit, "order": 2}]})
    assert all(twin == net for twin in round_trips(net, tmp_path))


def test_a_saved_file_has_a_term_to_a_line_and_a_relative_table(tmp_path):
    net = ng.honn([2, 1], data=tmp_path / "tables" / "t.csv").with_term("y", ["x1", "x0"], 0.1)
    text = net.save(tmp_path / "out" / "net.json").read_text()
    assert [line.count('"of"') for line in text.splitlines() if '"of"' in line] == [1, 1, 1]
    assert '{"of": ["x0", "x1"], "weight": 0.1}' in text
    assert (json.loads(text)["format"], json.loads(text)["data"]) == (1, "../tables/t.csv")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["net.json"]


def test_saving_keeps_a_file_private_and_a_pipe_a_pipe(tmp_path):
    net, private, pipe = ng.mlp([2, 1]), tmp_path / "private.json", tmp_path / "pipe"
    private.touch(0o600)
    assert net.save(private).stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert net.save(pipe).is_fifo()
        assert reader.read() == private.read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        lambda g: g.add_edge("water_ml", "s_0"),
        lambda g: g.remove_node("h_0"),
        lambda g: g.nodes["h_0"].update(gain=2),
        lambda g: g.edges["h_0", "s_0"].pop("mask"),
        lambda g: nx.set_edge_attributes(g, 0, "weight"),
        lambda g: g.graph["inputs"].append("z"),
        lambda g: g.graph["targets"][0]["classes"].reverse(),
        lambda g: g.graph["train"]["stop"].clear(),
    ],
)
def test_graphs_are_read_only_and_copies_are_not(change, classifier, specs):
    for net in (ng.load(specs / "seedlings.json"), classifier, classifier.with_train(seed=1)):
        before = net.to_dict()
        with pytest.raises((ng.NetgraphError, nx.NetworkXError)):
            change(net.graph)
        change(net.to_networkx())
        assert net.to_dict() == before


def test_a_bare_dag():
    graph = nx.DiGraph([(0, 2), (1, 2), (2, 3), (0, 3)])
    graph.edges[0, 3]["weight"] = np.float32(0.5)
    graph.nodes[3]["activation"] = "linear"
    net = ng.from_networkx(graph)
    assert (net.graph.graph["inputs"], net.graph.graph["outputs"]) == (["0", "1"], ["3"])
    assert net.graph.edges["0", "3"] == {"weight": 0.5, "mask": True}
    assert [net.graph.nodes[name]["activation"] for name in "23"] == ["sigmoid", "linear"]


def test_an_edited_copy():
    graph = ng.mlp([2, 2, 1]).to_networkx()
    graph.remove_node("h_1")
    graph.add_edge(("x1", "x0"), "y_0", weight=2)
    graph.edges["x0", "h_0"]["mask"] = False
    expected = ng.mlp([2, 1, 1]).with_term("y", ["x0", "x1"], 2).with_term("h", "x0", mask=False)
    assert ng.from_networkx(graph) == expected


def test_a_relabelled_input_keeps_its_place():
    graph = nx.relabel_nodes(ng.mlp([3, 1], name="").to_networkx(), {"x0": "a"}, copy=False)
    graph.add_edge("b", "y_0")
    net = ng.from_networkx(graph)
    assert (net.graph.graph["inputs"], net.to_dict()["name"]) == (["a", "x1", "x2", "b"], "")


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([("a", "y")]), "DiGraph"),
        (nx.DiGraph(), "The graph has no inputs"),
        (nx.empty_graph(2, nx.DiGraph), "The graph has no units"),
        (nx.DiGraph([("a", "h"), ("h", "y"), ("y", "h")]), '^The graph.*"h" -> "y" -> "h".*edges'),
        (nx.cycle_graph(3, nx.DiGraph), "cycle, 0 -> 1 -> 2 -> 0"),
        (nx.DiGraph([("a", "y"), (("a", "y"), "y")]), r'cycle, "y" -> \["a", "y"\] -> "y"'),
        (nx.DiGraph([("a", "y"), (("a", "b"), "y")]), 'has the factor "b"'),
        (nx.DiGraph([("a", "y")], inputs=1), r'graph\["inputs"\]: found 1'),
        (nx.DiGraph([("a", "y")], outputs=["z"]), r'graph\["outputs"\] lists "z"'),
        (nx.DiGraph([("a", "y", {"weight": "big"})]), r'edges\["a", "y"\].weight'),
        (nx.DiGraph([("a", "y", {"weight": float("inf"), "mask": True})]), "finite"),
        (nx.DiGraph([(1, "y"), ("1", "y")]), "nodes 1 and '1' would both be called"),
    ],
)
def test_bad_graphs(graph, message):
    with pytest.raises(ng.SpecError, match=message):
        ng.from_networkx(graph)


def test_edits_return_a_new_network():
    net = ng.sigma_pi([4, 3, 3])
    edited = net.with_term("h_0", ["x2", "x0", "x1"]).without("x3")
    assert (net.n_weights, edited.n_weights) == (48, 37)
    assert ("x0", "x1", "x2") in edited.graph.pred["h_0"]
    assert [column.name for column in edited.inputs] == ["x0", "x1", "x2"]
    assert net.with_term("y", "x0").without_term("y", "x0") == net
    assert net.without("h_2", "y_2") == ng.sigma_pi([4, 2, 2])
    assert net.with_unit("h", activation="tanh") == ng.sigma_pi([4, 3, 3], activation="tanh")
    assert net.with_unit("extra", terms=["x0"]).with_term("y_0", "extra").n_weights == 50
    assert net.with_train(batch=1, gain=ng.Gain()).settings == ng.Train(batch=1, gain={})


def test_removing_a_level(classifier):
    assert classifier.without("soil=loam").inputs[0].levels == ["clay", "sand"]
    assert classifier.without("soil").inputs == classifier.inputs[1:]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.with_term("h0", "x0"), 'mean "h_0"'),
        (lambda net: net.with_term("h_0", "x9"), '"x9"'),
        (lambda net: net.with_term("h_0", "y_0"), "cycle"),
        (lambda net: net.with_term("h_0", "x0", float("nan")), "finite"),
        (lambda net: net.with_unit("h0", activation="tanh"), 'mean "h_0"'),
        (lambda net: net.with_unit("h_0", colour=1), "unknown key"),
        (lambda net: net.without_term("y", "x0"), "no term"),
        (lambda net: net.without("z"), '"z"'),
        (lambda net: net.without("y"), "no outputs"),
        (lambda net: net.predict([[0, 0]]), "not trained"),
    ],
)
def test_bad_edits(edit, message):
    with pytest.raises(ng.SpecError, match=message):
        edit(ng.mlp([2, 1, 1]))


@settings(max_examples=60)
@given(SEEDS)
def test_compact_keeps_predictions_and_leaves_nothing_idle(seed):
    rng = np.random.default_rng(seed)
    graph, X = random_dag(rng, ["tanh", "linear"]).to_networkx(), random_rows(rng, 9, 3)
    for *_, edge in graph.edges(data=True):
        if edge and rng.random() < 0.4:
            edge["mask"] = False
    net = ng.from_networkx(graph)
    small = net.compact()
    np.testing.assert_allclose(small.predict(X), Reference(net).predict(X), atol=1e-12)
    assert (small.compact(), ng.Network(small.to_dict())) == (small, small)
    assert small.n_weights == sum("mask" in edge for *_, edge in small.graph.edges(data=True))
    for node in small.graph.nodes - {"a", "b", "c", "y0", "y1"}:
        assert small.graph.pred[node]
        assert small.graph.succ[node]


def test_compact_folds_constants():
    reads = [{"of": "k", "weight": 3}, {"of": ["k", "a"], "weight": 5}, {"of": "a", "weight": 1}]
    layers = [
        {"name": "k", "activation": "linear", "bias": 1, "gain": 2, "terms": []},
        {"name": "y", "bias": False, "terms": reads},
    ]
    graph = ng.Network({"inputs": ["a", "unused"], "layers": layers}).compact().graph
    assert list(graph) == ["a", "unused", "y"]
    assert (graph.nodes["y"]["bias"], graph.edges["a", "y"]["weight"]) == (6, 11)
