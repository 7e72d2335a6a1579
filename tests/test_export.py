"""The C, Python and ONNX exports and the SymPy formula all predict what the network does."""

import ctypes
import json
import runpy
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from exported import (
    AWKWARD,
    STRICT_C,
    awkward_model,
    compiled,
    network,
    predicted,
    random_model,
    random_rows,
    run_c,
    run_formula,
    run_onnx,
    run_python,
    unit,
)

import netgraph as ng

FILES = [run_c, run_python, run_onnx]
ALL = [*FILES, run_formula]


@pytest.mark.parametrize("run", ALL)
@pytest.mark.parametrize(
    ("seed", "dtype", "tolerance"),
    [(1, "float64", 1e-9), (2, "float32", 1e-4)],
)
def test_random_models_match_predict(run, seed, dtype, tolerance, tmp_path):
    model = random_model(seed, dtype)
    rows = random_rows(model)
    expected = predicted(model, rows)
    assert (abs(run(model, rows, tmp_path) - expected) <= tolerance * expected.std(axis=0)).all()


@pytest.mark.parametrize("run", ALL)
def test_a_model_pruned_to_a_constant_gives_a_row_for_each_row(run, tmp_path):
    units = [unit("h", {}, "tanh", 0.5), unit("y", {"h": 2.0}, bias=1.0), unit("k", {}, bias=0.3)]
    units[0]["terms"] = [{"of": "x", "mask": False}]
    outputs = [{"name": "y", "center": 10.0, "scale": 3.0}, {"name": "k", "classes": ["a", "b"]}]
    model = network(["x"], units, outputs)
    rows = np.array([[1.0], [np.nan], [np.inf]])
    np.testing.assert_allclose(run(model, rows, tmp_path), predicted(model, rows), rtol=1e-12)


@pytest.mark.parametrize("run", ALL)
def test_huge_scores_do_not_overflow(run, tmp_path):
    units = [unit(name, {"x": weight}) for name, weight in zip("abcd", (1, 2, -1, 1), strict=True)]
    outputs = [
        {"name": "three", "classes": [1, 2, 3], "units": ["a", "b", "c"]},
        {"name": "two", "classes": [0, 1], "unit": "d"},
    ]
    found = run(network(["x"], units, outputs), np.array([[1e5], [-1e5]]), tmp_path)
    np.testing.assert_allclose(found, [[0, 1, 0, 0, 1], [0, 0, 1, 1, 0]], atol=1e-300)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("run", [run_c, run_onnx])
def test_a_gap_without_fill_gives_nan_in_that_row_only(run, dtype, tmp_path):
    units = [unit("y", {"a": -1.0}, "relu"), unit("w", {"b": 1.0}, "tanh")]
    model = network(["a", {"name": "b", "fill": 0.0}], units, dtype=dtype)
    found = run(model, [[np.nan, 1], [np.inf, 1], [1, -np.inf], [-2, np.nan]], tmp_path)
    np.testing.assert_array_equal(found, [[np.nan] * 2] * 3 + [[2, 0]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([float("nan"), 0], "'mass': found nan"),
        ([None, 0], "'mass': found None"),
        ([1.0, "Dream"], "'island': found 'Dream', expected its index"),
        ([1.0], "Found 1 values, expected 2"),
    ],
)
def test_the_python_file_refuses_a_row_that_has_no_answer(row, message, tmp_path):
    inputs = ["mass", {"name": "island", "levels": ["Dream"]}]
    model = network(inputs, [unit("y", {"mass": 1.0, "island=Dream": 1.0})])
    predict = runpy.run_path(model.export(tmp_path / "model.py"))["predict"]
    with pytest.raises(ValueError, match=message):
        predict(row)


@pytest.mark.parametrize("run", FILES)
def test_a_unit_with_thousands_of_terms(run, tmp_path):
    random = np.random.default_rng(0)
    names = [f"x{index}" for index in range(80)]
    terms = [*names, *((a, b) for a in names for b in names if a < b)]
    model = network(names, [unit("y", {term: random.normal() for term in terms})])
    rows = random_rows(model, 5)
    np.testing.assert_allclose(run(model, rows, tmp_path), predicted(model, rows), rtol=1e-9)


@pytest.mark.parametrize("run", FILES)
def test_a_chain_deeper_than_the_recursion_limit(run, tmp_path):
    model = network(["h0"], [unit(f"h{at + 1}", {f"h{at}": 1.001}, "sin") for at in range(1200)])
    rows = random_rows(model, 5)
    np.testing.assert_allclose(run(model, rows, tmp_path), predicted(model, rows), rtol=1e-9)


def test_onnx_does_not_store_a_sparse_layer_as_one_dense_matrix(tmp_path):
    names = [f"x{index}" for index in range(400)]
    model = network(names, [unit(f"y{name}", {name: 2.0}) for name in names])
    rows = random_rows(model, 3)
    np.testing.assert_array_equal(run_onnx(model, rows, tmp_path), 2 * rows)
    assert (tmp_path / "model.onnx").stat().st_size < 400 * 400


@pytest.mark.parametrize("run", ALL)
def test_awkward_names_change_no_prediction(run, tmp_path):
    model = awkward_model()
    rows = random_rows(model, 5)
    np.testing.assert_allclose(run(model, rows, tmp_path), predicted(model, rows), rtol=1e-9)


def test_each_export_gives_the_labels_as_they_were_spelt(tmp_path):
    model = awkward_model()
    library = compiled(model.export(tmp_path / "model.c"), *STRICT_C)
    for table in ("model_classes", "model_input_names"):
        texts = (ctypes.c_char_p * len(AWKWARD)).in_dll(library, table)
        assert [text.decode() for text in texts] == AWKWARD
    module = runpy.run_path(model.export(tmp_path / "model.py"))
    properties = onnx.load(model.export(tmp_path / "model.onnx")).metadata_props
    metadata = {each.key: json.loads(each.value) for each in properties}
    assert module["CLASSES"] == metadata["classes"] == {"*/\\": AWKWARD}
    assert module["LEVELS"] == metadata["levels"] == {"c": AWKWARD}
    assert module["INPUTS"] == metadata["inputs"] == [*AWKWARD, "c"]


@pytest.mark.parametrize(
    ("stem", "function"),
    [("my-net.v2", "my_net_v2_predict"), ("2024 größe", "model_2024_gr__e_predict")],
)
def test_the_c_function_is_named_after_the_file(stem, function, tmp_path):
    path = network(["x"], [unit("y", {"x": 2.0})]).export(tmp_path / f"{stem}.c")
    assert hasattr(compiled(path, *STRICT_C, "-O2"), function)


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_c_cannot_be_compiled_without_its_tests_for_gaps(tmp_path):
    path = network(["x"], [unit("y", {"x": 2.0})]).export(tmp_path / "model.c")
    check = ["gcc", "-fsyntax-only", "-ffast-math", path]
    assert b"needs NaN for gaps" in subprocess.run(check, capture_output=True).stderr
    subprocess.run([*check, "-fno-finite-math-only"], check=True)


def test_the_python_file_needs_no_package(tmp_path):
    network(["x"], [unit("y", {"x": 2.0})]).export(tmp_path / "model.py")
    command = [sys.executable, "-S", "-c", "import model; print(model.predict([4]))"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == "[8.0]"


def test_only_live_weights_are_written(tmp_path):
    units = [unit("dead", {"x": 0.123456}), unit("y", {"x": 0.654321})]
    units[1]["terms"].append({"of": "dead", "mask": False})
    text = network(["x"], units).export(tmp_path / "model.c").read_text()
    assert "0.654321" in text
    assert "0.123456" not in text


@pytest.mark.parametrize("suffix", [".c", ".py", ".onnx", ".tex", ".txt"])
def test_an_untrained_network_is_refused_and_nothing_is_written(suffix, tmp_path):
    with pytest.raises(ng.SpecError, match="not trained"):
        ng.mlp([2, 1]).export(tmp_path / f"model{suffix}")
    assert not list(tmp_path.iterdir())


def test_numbers_that_overflow_with_their_gain_are_refused(tmp_path):
    with pytest.raises(ng.SpecError, match='"y" overflow'):
        network(["x"], [unit("y", {"x": 1e200}, gain=1e200)]).export(tmp_path / "model.c")


def test_an_unknown_ending_lists_the_known_ones(tmp_path):
    with pytest.raises(ng.FileError, match=r'".java".*\.c, \.py, \.onnx'):
        random_model(0).export(tmp_path / "model.java")


def test_onnx_without_the_package_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ng.NetgraphError, match=r"netgraph-nn\[onnx\]"):
        random_model(0).export(tmp_path / "model.onnx")
