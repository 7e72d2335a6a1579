"""`fit`: from a table to the smallest network that predicts it."""

import math
import re
import time
from itertools import count

import numpy as np
import polars as pl
import pytest

import netgraph as ng
from netgraph.engine.curvature import Curvature
from netgraph.engine.gradient import Probe
from netgraph.engine.layout import cpu_layout
from netgraph.engine.program import schedule
from netgraph.engine.state import Mode
from netgraph.search.families import design
from netgraph.search.folds import Fold
from netgraph.search.sample import Sample
from netgraph.search.surgeon import _inverse
from netgraph.spec.products import factors_of

QUICK = ["linear", "polynomial", "raw polynomial"]


def frame(rng, rows, names, means=0.0):
    return pl.DataFrame(rng.normal(means, 1, (rows, len(names))), list(names))


def terms_of(network):
    edges = network.graph.edges(data="weight")
    return {"".join(factors_of(source)) for source, _, weight in edges if weight is not None}


@pytest.mark.parametrize("means", [0, [3, -2, 5, 1, 10, 4, -6, 2]], ids=["centred", "shifted"])
@pytest.mark.parametrize("seed", range(2))
def test_a_sparse_polynomial_is_recovered(means, seed):
    rng = np.random.default_rng(seed)
    table = frame(rng, 600, "abcdepqr", means)
    a, b, c, d, e = table[:, :5].to_numpy().T
    y = 1.5 * a * b - 2 * c + 0.4 * d * d * e + 3 + rng.normal(0, 0.2, 600)
    found = ng.fit(table.with_columns(y=y), "y", seed=seed)
    assert terms_of(found.network) == {"ab", "c", "dde"}
    assert found.kept == list("abcde")
    assert found.dropped == dict.fromkeys("pqr", "not needed")
    assert found.score > 0.99 > found.baselines["linear"][0]


def test_a_wide_table_is_screened():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 150))
    y = X[:, 3] * X[:, 140] + np.tanh(3 * X[:, 77]) + rng.normal(0, 0.1, 400)
    found = ng.fit(X, y)
    assert found.kept == ["x3", "x77", "x140"]
    assert found.network.n_parameters <= 8
    assert found.score > 0.95


def test_hidden_units_are_used_where_a_polynomial_fails():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (1000, 4))
    y = np.tanh(6 * (X[:, 0] + X[:, 1])) - np.exp(-4 * (X[:, 2] - 0.5) ** 2)
    found = ng.fit(X[:500], y[:500] + rng.normal(0, 0.05, 500))
    assert found.network.n_parameters <= 14
    assert np.std(found.network.predict(X[500:])[:, 0] - y[500:]) < 0.05


def test_classes_categories_and_gaps(specs):
    table = pl.read_csv(specs / "seedlings.csv").with_row_index("id")
    table[5, "light_h"] = table[7, "soil"] = None
    found = ng.fit(table, "state")
    assert found.metric == "accuracy"
    assert "id" in found.dropped
    right = found.network.predict(table.select(found.kept))[:, 0] == table["state"].to_numpy()
    assert right.mean() == found.training_score > 0.9
    np.testing.assert_allclose(found.network.predict_proba(table).sum(axis=1), 1, atol=1e-6)
    for network in found.networks:
        for _, factors in network.graph.nodes(data="factors", default=()):
            assert sum(name.startswith("soil=") for name in factors) <= 1


def test_the_curve_and_its_limits(specs):
    path = specs / "pumps.csv"
    found = ng.fit(path, "power", families=QUICK)
    sizes = found.curve["n_parameters"].to_list()
    assert sizes == sorted(set(sizes)) == [network.n_parameters for network in found.networks]
    assert found.curve.filter("chosen")["n_parameters"].item() == found.network.n_parameters == 4
    assert found.at(2).n_parameters == 2
    assert ng.fit(path, "power", families=QUICK, max_parameters=3).network.n_parameters == 3
    assert ng.fit(path, "power", families=["linear"]).curve["family"].unique().item() == "linear"


def test_the_result_does_not_depend_on_the_threads(specs):
    one, two = (ng.fit(specs / "surface.csv", "y", jobs=jobs, seed=3) for jobs in (1, 2))
    assert one.networks == two.networks


def test_a_spent_budget_still_gives_a_model(specs):
    found = ng.fit(specs / "pumps.csv", "power", seconds=1e-9)
    assert "sigma-pi" in found.unfinished
    assert found.training_score > 0.9


def test_ctrl_c_gives_the_best_so_far(specs, ctrl_c):
    pressed = []

    def progress(state):
        if state.stage == "trying families" and not pressed:
            pressed.append(ctrl_c())

    with pytest.raises(ng.Interrupted) as stop:
        ng.fit(specs / "pumps.csv", "power", progress=progress)
    assert stop.value.result.unfinished
    assert stop.value.result.training_score > 0.99


def test_ctrl_c_before_every_fold_is_done_keeps_those_that_are(specs, monkeypatch, ctrl_c):
    explore, calls = Fold.explore, count()

    def pressed_on_the_fourth(fold, family, stopping):
        if next(calls) == 3:
            ctrl_c()
            while not stopping():
                time.sleep(0.001)
        explore(fold, family, stopping)

    monkeypatch.setattr(Fold, "explore", pressed_on_the_fourth)
    with pytest.raises(ng.Interrupted) as stop:
        ng.fit(specs / "pumps.csv", "power", jobs=1)
    assert "over 3 folds" in stop.value.result.score_note
    assert stop.value.result.training_score > 0.8


def test_after_ctrl_c_nothing_is_refitted_on_all_of_a_long_table(monkeypatch, ctrl_c):
    monkeypatch.setattr("netgraph.search.run.SEARCH_ROWS", 300)
    table, rows = Sample.table, []
    monkeypatch.setattr(Sample, "table", lambda *a: rows.append(len(a[0])) or table(*a))
    X = np.random.default_rng(0).normal(size=(5000, 3))
    with pytest.raises(ng.Interrupted) as stop:
        ng.fit(
            X,
            2 * X[:, 0],
            families=["linear"],
            progress=lambda p: p.stage == "trying families" and ctrl_c(),
        )
    assert (max(rows), stop.value.result.kept) == (300, ["x0"])


@pytest.mark.parametrize("unit", [1e-300, 1e200])
def test_the_size_of_the_numbers_changes_nothing(unit):
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    plain, scaled = (ng.fit(x * k, (x + noise) * k, families=["linear"]) for k in (1, unit))
    assert scaled.score == pytest.approx(plain.score, abs=1e-3)
    assert scaled.training_score == pytest.approx(plain.training_score, abs=1e-3)


def test_hidden_units_are_numbered_as_a_formula_gives_them(tmp_path, monkeypatch):
    monkeypatch.setattr("netgraph.search.run._FOLDS", [(math.inf, 2)])
    X = np.random.default_rng(0).normal(size=(200, 3))
    for network in ng.fit(X, np.sin(2 * X).sum(axis=1), families=["sigma-pi"]).networks:
        text = network.export(tmp_path / "model.txt").read_text()
        numbers = [int(number) for number in re.findall(r"^h(\d+) =", text, re.M)]
        assert numbers == list(range(1, len(numbers) + 1))
    assert len(numbers) > 2


def test_noise_gives_next_to_nothing():
    rng = np.random.default_rng(1)
    found = ng.fit(rng.normal(size=(300, 6)), rng.normal(size=300), families=QUICK)
    assert found.network.n_parameters <= 1
    assert found.score < 0.05  # The best of many terms reaches a few hundredths by chance.


def test_a_long_table_is_searched_on_a_sample(monkeypatch):
    monkeypatch.setattr("netgraph.search.run.SEARCH_ROWS", 300)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 3))
    found = ng.fit(X, 2 * X[:, 0] + rng.normal(size=len(X)), families=["linear"])
    assert "300 of 50,000" in found.score_note
    slope = np.diff(found.network.predict([[0, 0, 0], [1, 0, 0]])[:, 0]).item()
    assert slope == pytest.approx(2, abs=0.015)  # Closer than 300 rows could tell.


def test_columns_may_be_called_like_units():
    rng = np.random.default_rng(0)
    table = frame(rng, 200, ["h1", "hidden", "output"])
    y = np.tanh(4 * (table["h1"] - table["hidden"])) + table["output"]
    assert ng.fit(table, y.rename("h2"), families=["hidden units"]).training_score > 0.99


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_curvature_agrees_with_the_gradient(n_classes):
    rng, rows = np.random.default_rng(0), 75
    target = rng.integers(n_classes, size=rows) if n_classes else rng.normal(size=rows)
    sample = Sample(
        rng.normal(size=(rows, 3)), target, n_classes, rows, np.full(3, -1), np.zeros(4)
    )
    plain = [(0,), (1,), (2,)]
    made = design("any", sample, [*plain, (0, 1)], ["tanh"] * 3, plain, paired=3)
    circuit, table, layout = made.circuit, sample.table(made.columns, True), cpu_layout("rows", 4)
    numbers = np.r_[rng.normal(0, 0.5, circuit.n_terms), np.ones(len(circuit.cells))]
    terms = np.arange(circuit.n_terms)
    curve, slope = Curvature(circuit, table).quadratic(numbers, terms, rows, True)
    probe = Probe(schedule(circuit, layout), layout, Mode(rows, rows, rows), table)
    gradient = probe.gradient(numbers, 0, rows)[1]
    np.testing.assert_allclose(-slope, gradient[terms], atol=1e-3)
    # The outputs are linear in their own weights, so there Gauss-Newton is the exact Hessian.
    last, step = circuit.n_terms - 1, 1e-2 * np.eye(len(numbers))[circuit.n_terms - 1]
    ahead, behind = (probe.gradient(numbers + sign * step, 0, rows)[1] for sign in (1, -1))
    own = terms[circuit.starts[made.n_hidden] :]
    np.testing.assert_allclose(curve[last, own], (ahead - behind)[own] / 2e-2, atol=1e-2)


def test_the_command(cli, specs, tmp_path):
    done = cli("fit", specs / "pumps.csv", "--target", "POWER", "--out", "out", "--json")
    assert done.status == 0
    model = ng.load(tmp_path / "out" / "model.json")
    assert done.json["n_parameters"] == model.n_parameters == 4
    assert done.json["dropped"] == {"temperature": "not needed"}
    assert set(done.json["baselines"]) == {"linear", "dense"}
    assert ng.load(tmp_path / "out" / "curve" / "2.json").n_parameters == 2
    assert "temperature" in (tmp_path / "out" / "report.html").read_text()
    (tmp_path / "new.csv").write_text("drive,age,head,flow\nbelt,5,30,100\n")
    header, value = cli("predict", "out/model.json", "new.csv").out.split()
    assert (header, float(value)) == ("power", pytest.approx(13.7, abs=0.1))


@pytest.mark.parametrize(
    ("rows", "more", "expected"),
    [
        ([], [], "row"),
        ([f"{i},a" for i in range(30)], [], "class"),
        ([f"{i * i},{i / 7}" for i in range(5)], [], "5 rows"),
        ([f"{i * i},{i / 7}" for i in range(30)] + ["inf,1"], [], "line 32"),
        ([f"{i * i},{i / 7}" for i in range(30)], ["--target", "yeild"], 'mean "yield"'),
        ([f"{i * i},{i / 7}" for i in range(30)], ["--max-parameters", 0], "max_parameters"),
        ([f"{i * i},{i / 7}" for i in range(30)], ["--family", "lineer"], 'mean "linear"'),
    ],
)
def test_bad_input_gets_a_message(cli, tmp_path, rows, more, expected):
    (tmp_path / "t.csv").write_text("\n".join(["x,yield", *rows]))
    done = cli("fit", "t.csv", "--target", "yield", *more)
    assert done.status == 2
    assert expected in done.err


def test_a_curvature_that_rounding_made_indefinite_still_has_a_positive_inverse():
    assert np.linalg.eigvalsh(_inverse(np.array([[1e8, 1e8], [1e8, 1e8 - 4]]))).min() > 0


def test_a_spent_budget_leaves_a_family_the_terms_that_it_builds_on():
    X = np.random.default_rng(0).normal(size=(60, 3))
    assert ng.fit(X, X[:, 0] * X[:, 1], families=["raw polynomial"], seconds=1e-9).score > 0.99


def test_constant_columns_give_a_constant():
    found = ng.fit(np.ones((20, 2)), np.arange(20) / 2, families=["polynomial"])
    assert found.network.predict([[1, 1]]).item() == pytest.approx(4.75, abs=0.01)


def test_the_summary_points_out_a_wild_value_and_a_class_that_is_never_given(cli, tmp_path):
    rows = [f"{i},{9999 if i == 7 else i % 19},{'ab'[i > 14]}" for i in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["x,age,y", *rows, "30,11,rare"]))
    _, out, err = cli("fit", "t.csv", "--target", "y", "--family", "linear", "--max-parameters", 2)
    assert 'line 9, column "age": 9999 is so far' in err
    assert "commonest class would score 0.750" in out
    assert '"rare" for none' in out


@pytest.mark.parametrize("column", ["flow", "power"])
def test_one_slip_does_not_spoil_the_fit(specs, column):
    table = pl.read_csv(specs / "pumps.csv")
    table[9, column] = 999_999
    with pytest.warns(ng.NetgraphWarning, match="Left out 1 row"):
        found = ng.fit(table, "power", families=QUICK)
    assert (found.network.n_parameters, len(found.x)) == (4, 399)
    assert found.score > 0.99


def test_copies_of_rows_do_not_pass_for_learning():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(20, 5)), (10, 1)), np.tile(rng.normal(size=20), 10)
    assert ng.fit(X, y, families=QUICK).score < 0.5


def test_equal_rows_of_few_values_are_separate_observations():
    X = np.random.default_rng(0).integers(2, size=(200, 2))
    assert ng.fit(X, X[:, 0] ^ X[:, 1], families=QUICK).score == 1
