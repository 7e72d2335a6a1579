"""Seeded random models, and a way to run each export of one on raw rows."""

import ctypes
import runpy
import shutil
import subprocess

import numpy as np
import onnx
import pytest
import sympy

import netgraph as ng
from netgraph.activations import ACTIVATIONS

STRICT_C = ["-Wall", "-Wextra", "-Werror", "-std=c99", "-pedantic"]
AWKWARD = ["a:b", "x\\", "</script>", "*/", "lambda", "=1+1", "größe"]
AWKWARD += ['"""', "/*", "??/", "a\nb", "{$%#&_^~}", "\u03b1中", "exp", "coding: rot13"]


def unit(name, terms, activation="linear", bias=0.0, **keys):
    """A unit object from {source or tuple of factors: weight}."""
    terms = [{"of": of, "weight": weight} for of, weight in terms.items()]
    return {"name": name, "activation": activation, "bias": bias, "terms": terms, **keys}


def network(inputs, units, outputs=None, dtype="float64"):
    layers = [{"name": "all", "units": units}]
    return ng.Network({"inputs": inputs, "layers": layers, "outputs": outputs, "dtype": dtype})


def random_model(seed, dtype="float64"):
    """An irregular DAG with every activation, products, masks, categories and all target kinds."""
    random = np.random.default_rng(seed)
    inputs = [
        {"name": "plain"},
        {"name": "unused"},
        {"name": "mass", "center": 4200.5, "scale": 800.25, "fill": 4050.0},
        {"name": "time", "center": 1.7e9 + 0.125, "scale": 3.5},
        {"name": "island", "levels": ["Biscoe", "Dream", "Torgersen"]},
        {"name": "tiny", "center": -2e-6, "scale": 1e-6},
    ]
    sources = ["plain", "mass", "time", "island=Biscoe", "island=Torgersen", "tiny"]
    hidden = [(f"h{at}", name) for at, name in enumerate(random.permutation([*ACTIVATIONS] * 2))]
    ends = [("y", "linear"), ("w", "tanh"), *((name, "linear") for name in "abcd")]
    units = []
    for name, activation in hidden + ends:
        drawn = (random.choice(sources, degree).tolist() for degree in (1, 1, 1, 2, 2, 3))
        terms = {tuple(sorted(factors)): random.normal(0, 0.4) for factors in drawn}
        terms["plain",] = 0.3
        units.append(unit(name, terms, str(activation), random.normal(0, 0.5)))
        units[-1]["terms"].append({"of": "unused", "mask": False})
        units[-1]["gain"] = random.uniform(0.5, 1.5)
        if len(units) % 5 == 0 and len(units) < len(hidden):
            units[-1]["terms"] = []
        if activation not in ("linear", "relu") or (name == "y" and seed % 2):
            sources.append(name)
    units[-1]["terms"] += [
        {"of": each, "weight": 0.1} for each, kind in hidden if each not in sources
    ]
    outputs = [
        {"name": "y", "center": 35.0, "scale": 16.0},
        {"name": "kind", "classes": ["u", "v", "w"], "units": ["a", "b", "c"]},
        {"name": "when", "unit": "w", "center": 1e6, "scale": 0.5},
        {"name": "ok", "classes": [False, True], "unit": "d"},
    ]
    return network(inputs, units, outputs, dtype)


def random_rows(model, count=40, gaps=True):
    """Raw rows as the exports take them, with gaps and unknown levels where those are allowed."""
    random = np.random.default_rng(1)
    columns = []
    for column in model.inputs:
        if column.levels:
            values = random.integers(len(column.levels) + 1, size=count).astype(float)
        else:
            values = (column.center or 0) + (column.scale or 1) * random.uniform(-1.5, 1.5, count)
        if gaps and (column.levels or column.fill is not None or column.name == "unused"):
            values[random.random(count) < 0.2] = np.nan
        columns.append(values)
    return np.column_stack(columns)


def compiled(path, *more):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    library = path.parent / "library.so"
    subprocess.run(["gcc", "-shared", "-fPIC", path, "-o", library, *more, "-lm"], check=True)
    return ctypes.CDLL(str(library))


def run_c(model, rows, folder):
    library = compiled(model.export(folder / "model.c"), *STRICT_C)
    width = sum(len(column.classes or [0]) for column in model.outputs)
    outputs = np.zeros((len(rows), width))
    for row, output in zip(np.array(rows, float), outputs, strict=True):
        library.model_predict(row.ctypes, output.ctypes)
    return outputs


def run_python(model, rows, folder):
    predict = runpy.run_path(model.export(folder / "model.py"))["predict"]
    return np.array([predict(row) for row in np.asarray(rows).tolist()])


def run_onnx(model, rows, folder):
    path = model.export(folder / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    return (
        pytest.importorskip("onnxruntime")
        .InferenceSession(path)
        .run(None, {"inputs": np.array(rows, float)})[0]
    )


def run_formula(model, rows, _folder=None):
    symbols = [sympy.Symbol(column.name) for column in model.inputs]
    function = sympy.lambdify(
        symbols, list(model.formula().values()), "numpy", cse=True, dummify=True, docstring_limit=0
    )
    fills = [np.nan if column.fill is None else column.fill for column in model.inputs]
    filled = np.where(np.isnan(rows), fills, rows)
    with np.errstate(over="ignore"):
        return np.column_stack([np.broadcast_to(x, len(rows)) for x in function(*filled.T)])


def predicted(model, rows):
    """What the engine gives for raw rows, laid out as the exports lay it out."""
    table = np.array(rows, dtype=object)
    for position, column in enumerate(model.inputs):
        if column.levels:
            labels = dict(enumerate(column.levels))
            table[:, position] = [labels.get(index) for index in table[:, position]]
    values = model.predict(table)
    has_classes = any(column.classes for column in model.outputs)
    chances = iter(model.predict_proba(table).T if has_classes else ())
    return np.column_stack(
        [
            next(chances) if column.classes else values[:, position].astype(float)
            for position, column in enumerate(model.outputs)
            for _ in column.classes or [None]
        ]
    )


def awkward_model():
    """Each awkward text as a column, a level, a unit and a class."""
    inputs = [{"name": name, "fill": 1.5} for name in AWKWARD] + [{"name": "c", "levels": AWKWARD}]
    units = [unit(f"{name}.", {name: 0.5, f"c={name}": 1.25}) for name in AWKWARD]
    target = {"name": "*/\\", "classes": AWKWARD, "units": [each["name"] for each in units]}
    return network(inputs, units, [target])
