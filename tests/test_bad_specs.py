"""A bad spec gets a few plain lines, whatever is wrong with it."""

import copy
import json
import math
import random
from contextlib import suppress
from unittest.mock import Mock

import pytest

import netgraph as ng
from netgraph.spec.products import Pool


def spec(*layers, **keys):
    return json.dumps({"inputs": ["a", "b"], "layers": list(layers) or [{"name": "y"}], **keys})


LOOP = {"name": "h", "from": ["a", "y"]}, {"name": "y"}
BAD = {
    "cycle": (spec(*LOOP), "layers[0]", '"h" -> "y" -> "h"'),
    "self loop": (spec({"name": "y", "terms": [["y", "a"]]}), "layers[0]", "cycle"),
    "unknown source": (spec({"name": "y", "from": "input"}), "layers[0].from", 'mean "inputs"'),
    "unknown factor": (spec({"name": "y", "terms": [["a", "B"]]}), "terms[0]", 'mean "b"'),
    "starred product": (spec({"name": "y", "terms": ["a*b"]}), 'a list: ["a", "b"]'),
    "bare key": ('{inputs: ["a"]}', "key in double quotes"),
    "a table": ("a,b\n0,1\n", "netgraph fit"),
    "rate under its usual name": (spec(train={"learning_rate": 0.1}), '"optimizer": {"rate": 0.1}'),
    "unknown output": (spec(outputs=["z"]), "outputs[0]", '"z"'),
    "input as output": (spec(outputs=["a"]), "outputs[0]", "is an input"),
    "misspelt key": (spec({"name": "y", "activaton": "tanh"}), "layers[0]", 'mean "activation"'),
    "misspelt term": (spec({"name": "y", "terms": [{"of": "a", "wieght": 1}]}), 'mean "weight"'),
    "misspelt value": (spec({"name": "y", "activation": "tan"}), "activation", '"tan"', '"tanh"'),
    "repeated key": (spec().replace('"y"', '"y", "name": "z"'), "layers[0]", "twice"),
    "repeated name": (spec({"name": "a"}), "layers[0]", "inputs[0]"),
    "repeated term": (spec({"name": "y", "terms": [["a", "b"], ["b", "a"]]}), "terms[1]"),
    "frozen weight": (spec({"name": "y", "frozen": ["weights"]}), "frozen", '"weight": 1'),
    "frozen bias": (spec({"name": "y", "frozen": ["bias"]}), "frozen", "not given"),
    "nothing to expand": (spec({"name": "y", "terms": ["a"], "order": 2}), "order", '"from"'),
    "NaN": (spec({"name": "y", "bias": float("nan")}), "layers[0].bias", "NaN", "finite"),
    "overflow": (spec({"name": "y", "gain": 1e39}), "layers[0]", "float64"),
    "true as number": (spec({"name": "y", "gain": True}), "layers[0].gain", "found true"),
    "text as number": (spec(train={"batch": "8"}), "train.batch", '"8"'),
    "newer format": (spec(format=2, novelty=1), "format", "Upgrade"),
    "zeroing with cg": (spec(train={"optimizer": {"kind": "cg"}, "zeroing": {}}), "train.zeroing"),
    "momentum with adam": (spec(train={"optimizer": {"momentum": 0.9}}), '"kind": "sgd"'),
    "misplaced key": (spec(train={"epochs": 5}), 'Write "stop": {"epochs": 5}'),
    "rule set to false": (spec(train={"prune": False}), "train.prune", "null turns it off"),
    "code fence": (f"```json\n{spec()}\n```", "line 1", "backticks"),
    "huge gain": (spec(train={"gain": {"min": 1e39, "max": 1e39}}), "gain.min", "limit"),
    "huge init": (spec(train={"init": {"kind": "normal", "std": 1e39}}), "init.std", "limit"),
    "sigmoid classes": (spec(outputs=[{"name": "y", "classes": [0, 1]}]), "outputs[0]", "linear"),
    "no layers": ('{"inputs": ["a"]}', '"layers" is missing'),
    "a list": ("[]", "top level", "an object"),
    "empty": ("", "empty"),
    "cut short": (spec()[:-2], "line 1", "ends early"),
    "trailing comma": (spec().replace("}]", "},]"), "line 1", "comma"),
    "comment": ("// net\n" + spec(), "line 1", "no comments"),
    "deep": ("[" * 100_000, "nested"),
    "deep value": (spec(name=0).replace("0", "[" * 400 + "]" * 400), "name"),
    "long number": (spec(format=0).replace("0", "9" * 5000), "digits"),
    "half a character": (spec(description="\ud800"), "description"),
    "terminal codes": (spec({"name": "y", "from": "\x1b[2J\x9b"}), "\\u001b[2J\\x9b"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_spec(case, cli, tmp_path):
    text, *expected = BAD[case]
    (tmp_path / "net.json").write_text(text)
    for command in ("check", "train"):
        status, out, err = cli(command, "net.json")
        assert (status, out) == (2, "")
        assert len(err.splitlines()) <= 3
        assert len(err) < 400
        assert [part for part in ["net.json: ", *expected] if part not in err] == []
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("path", ["missing.json", "."])
def test_unreadable_spec(path, cli):
    status, _, err = cli("check", path)
    assert (status, err.startswith(f"Error: Cannot read {path}")) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_specs_as_windows_saves_them(encoding, tmp_path):
    text = '{"inputs": ["größe"],\r\n"layers": [{"name": "y"}]}\r\n'
    (tmp_path / "net.json").write_bytes(text.encode(encoding))
    assert ng.load(tmp_path / "net.json").inputs[0].name == "größe"


@pytest.mark.parametrize(
    ("layers", "limit"),
    [
        ([{"name": "h", "units": 3000}, {"name": "y", "units": 3000}], "4,000,000"),
        ([{"name": "h", "units": 200}, {"name": "y", "order": 64}], "4,000,000"),
        ([{"name": "h", "units": 44}, {"name": "y", "order": [39]}], "12,000,000"),
        ([{"name": "y", "units": 10**12}], "500,000"),
        ([{"name": f"h{i}", "units": 400_000} for i in range(99)], "500,000"),
        ([{"name": "y", "order": 10**9, "powers": True}], "64"),
    ],
)
def test_limits_are_met_before_anything_is_expanded(layers, limit, monkeypatch):
    monkeypatch.delattr(Pool, "terms")
    with pytest.raises(ng.SpecError, match=f"the limit is {limit}"):
        ng.Network({"inputs": ["a"], "layers": layers})


def test_written_terms_are_counted_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr("netgraph.spec.text.MAX_WEIGHTS", 2)
    ng.load(ng.mlp([["of", '"of":'], 1]).save(tmp_path / "net.json"))
    (tmp_path / "net.json").write_text('[{"of": "a"}, {"of": "b"}, {"of": "c"}, broken')
    with pytest.raises(ng.SpecError, match="found 3 weights; the limit is 2"):
        ng.load(tmp_path / "net.json")


def test_categories_are_counted_together(monkeypatch):
    monkeypatch.setattr("netgraph.spec.products.comb", counting := Mock(wraps=math.comb))
    inputs = [{"name": f"c{index}", "levels": [0, 1]} for index in range(2000)]
    with pytest.raises(ng.SpecError, match="the limit is 4,000,000"):
        ng.Network({"inputs": inputs, "layers": [{"name": "y", "order": 64}]})
    assert counting.call_count == 2 * 65


ODD = [None, True, False, 0, -1, 2, 0.5, 1e308, -1e39, 10**400, float("nan"), "", "inputs", "a"]
ODD += ["\0", "\ud800", "é\n", "full", "product", "weights", "linear", [], [[]], {}, ["a", "a"]]
KEYS = [field.alias or key for m in (ng.Spec, ng.Layer) for key, field in m.model_fields.items()]
KEYS += [*ng.Train.model_fields, *ng.Input.model_fields, *ng.Output.model_fields]
KEYS += ["of", "weight", "mask", "kind", "\ud800"]


def places(part):
    keys = list(part) if isinstance(part, dict) else range(len(part))
    for key in keys:
        yield part, key
        if isinstance(part[key], dict | list):
            yield from places(part[key])


def mutated(rng, document):
    document = copy.deepcopy(document)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        everywhere = list(places(document))
        (part, key), (other, other_key) = rng.choices(everywhere, k=2)
        value, choice = copy.deepcopy(rng.choice([other[other_key], rng.choice(ODD)])), rng.random()
        if choice < 0.2:
            del part[key]
        elif choice < 0.6:
            part[key] = value
        elif isinstance(part, list):
            part.append(value)
        else:
            part[rng.choice(KEYS)] = value
    text = bytearray(json.dumps(document).encode())
    if rng.random() < 0.1:
        text[rng.randrange(len(text))] = rng.randrange(256)
    return text


@pytest.mark.parametrize(("seed", "rounds"), [(0, 800)])
def test_fuzz_gives_a_network_or_an_error_of_ours(specs, tmp_path, seed, rounds):
    paths = sorted(specs.glob("*.json"))
    documents = [json.loads(path.read_text()) for path in paths]
    documents += [ng.load(path).to_dict() for path in paths]
    rng, path, loaded = random.Random(seed), tmp_path / "net.json", 0
    for _ in range(rounds):
        path.write_bytes(mutated(rng, rng.choice(documents)))
        net = None
        with suppress(ng.NetgraphError):
            net = ng.load(path)
        if net:
            loaded += 1
            assert ng.load(net.save(tmp_path / "saved.json")) == net
            assert ng.from_networkx(net.to_networkx()) == net
            assert net.compact().n_weights <= net.n_weights
    assert rounds / 20 < loaded < rounds / 2
