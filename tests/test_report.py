"""What the reports and the sweep's plot say, read as text."""

import html
import json
import re
import shlex
import subprocess
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netgraph as ng
from netgraph.reports import fit_report
from netgraph.views.report.chart import MOST_POINTS, Chart, Mark

X = np.random.default_rng(0).normal(size=(60, 2))
Y = X[:, 0] - 2 * X[:, 1]
LINE = ng.mlp([2, 1], output="linear")


def words(path):
    """The file's text, with a space for each run of tags."""
    body = re.sub(r"<(style|script)>.*?</\1>", "", path.read_text("utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def codes(path):
    return [
        html.unescape(c) for c in re.findall(r"<pre>(.*?)</pre>", path.read_text("utf-8"), re.S)
    ]


def points(chart, mark):
    return np.array(re.findall(r"[ML]([^ ]+) ([^hLM]+)", chart.path(mark)), float).reshape(-1, 2)


def test_train_writes_a_report_whose_command_repeats_the_run(cli, specs, tmp_path):
    done = cli("train", specs / "irregular.json", "--set", "stop.mse=0.05", "--seed", 3, "-o", "a")
    assert "report.html" in done.out
    assert "\nu = tanh(" in done.out
    text = words(tmp_path / "a/report.html")
    for part in ("u = tanh(", "Learning curve", "Weights", "Gains", "R² 0.9", "Met its error"):
        assert part in text
    cli(*shlex.split(codes(tmp_path / "a/report.html")[0])[1:], "-o", "b")
    assert (tmp_path / "b/report.html").read_bytes() == (tmp_path / "a/report.html").read_bytes()


def test_the_settings_shown_repeat_the_run(tmp_path):
    result = ng.train(LINE, X, Y, seed=7, batch=8, validation={}, stop={"epochs": 9})
    (settings,) = codes(result.report(tmp_path / "r.html"))
    assert ng.train(LINE, X, Y, **json.loads(settings)).network == result.network


def test_a_report_loads_no_slow_library(specs, tmp_path):
    code = (
        "import sys, netgraph as ng; ng.train(ng.load(sys.argv[1])).report(sys.argv[2]);"
        "print(sorted({'matplotlib', 'sympy', 'polars'} & sys.modules.keys()))"
    )
    command = [sys.executable, "-c", code, specs / "adder-sigma-pi.json", tmp_path / "r.html"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "[]\n"


def test_the_confusion_matrix_counts_what_predict_gives(specs, tmp_path):
    result = ng.train(ng.load(specs / "seedlings.json"), stop={"epochs": 5})
    actual = pl.read_csv(specs / "seedlings.csv")["state"].to_numpy()
    guess = result.network.predict(specs / "seedlings.csv")[:, 0]
    text, classes = words(result.report(tmp_path / "r.html")), ["rots", "thrives", "wilts"]
    for label in classes:
        counts = [str(np.sum((actual == label) & (guess == each))) for each in classes]
        assert " ".join([label, *counts]) in text
    assert f"{np.sum(actual == guess)} of 180 rows" in text


def test_rare_classes_are_pooled(tmp_path):
    output = {"name": "c", "classes": list(range(30)), "units": [f"s_{i}" for i in range(30)]}
    layer = {"name": "s", "units": 30, "activation": "linear"}
    network = ng.Network({"inputs": ["a", "b"], "outputs": [output], "layers": [layer]})
    result = ng.train(network, X, np.arange(60) % 30, stop={"epochs": 1})
    assert "11 others" in words(result.report(tmp_path / "r.html"))


@pytest.mark.filterwarnings("error")
def test_a_diverged_run_says_so(tmp_path):
    result = ng.train(LINE, X, Y, optimizer={"kind": "sgd", "rate": 5})
    assert result.diverged
    path = result.report(tmp_path / "r.html")
    assert result.trouble in words(path)
    assert not re.search(r"\b(nan|inf)\b", path.read_text("utf-8"))


def test_a_network_that_overflows_still_gets_its_report(tmp_path):
    unit = {"name": "y", "activation": "linear", "terms": [{"of": ["a", "b"], "weight": 1e38}]}
    result = ng.train(ng.Network({"inputs": ["a", "b"], "layers": [unit]}), 100 * X, Y)
    assert "The network overflows on the data" in words(result.report(tmp_path / "r.html"))


def test_a_run_without_history_says_why(tmp_path):
    unmoved = ng.train(LINE, X, Y, stop={"epochs": 0})
    swept = ng.sweep(LINE, X, Y, seeds=1, stop={"epochs": 2}).result(0)
    assert "No epoch was run" in words(unmoved.report(tmp_path / "r.html"))
    assert "A sweep keeps no history" in words(swept.report(tmp_path / "r.html"))


def test_an_interrupted_run_says_so(ctrl_c, tmp_path):
    presses = [ctrl_c]  # A second press would end the process.
    with pytest.raises(ng.Interrupted) as stop:
        ng.train(LINE, X, Y, stop={"epochs": 10**9}, progress=lambda _: presses and presses.pop()())
    assert "Interrupted." in words(stop.value.result.report(tmp_path / "r.html"))


def test_many_rows_epochs_and_weights_are_thinned_and_say_so(tmp_path):
    x = np.random.default_rng(0).normal(size=(150_000, 2))
    runs = {
        "a random 100,000 of the 150,000 rows": (LINE, x, x.prod(axis=1), 1),
        "lowest and highest loss": (LINE, X[:4], Y[:4], 200_000),
        "an even sample": (ng.mlp([2, 100, 100, 1], output="linear"), X, Y, 1),
    }
    for sentence, (network, inputs, targets, epochs) in runs.items():
        path = ng.train(network, inputs, targets, stop={"epochs": epochs}).report(
            tmp_path / "r.htm"
        )
        assert sentence in words(path)
        assert path.stat().st_size < 200_000


def test_sweep_writes_a_report_and_a_plot_that_account_for_every_run(cli, specs, tmp_path):
    grid = ["--grid", "zeroing.threshold=0.1,0.3", "--set", "prune=null"]
    done = cli("sweep", specs / "adder-sigma-pi.json", "--seeds", 8, *grid, "-o", "s")
    assert "summary.svg, report.html" in done.out
    ElementTree.parse(tmp_path / "s/summary.svg")
    table = pl.read_csv(tmp_path / "s/runs.csv")
    for name in ("report.html", "summary.svg"):
        text = words(tmp_path / "s" / name)
        assert f"leave out {(~table['converged']).sum()} runs" in text
        for (threshold,), runs in table.group_by("zeroing.threshold"):
            met = runs.filter("converged")
            assert f"threshold={threshold} {len(met)} of 8 converged median " in text
            assert f"median {met['n_weights'].median():g} quartiles" in text
    cli(*shlex.split(codes(tmp_path / "s/report.html")[0])[1:], "-o", "again")
    assert table.equals(pl.read_csv(tmp_path / "again/runs.csv"))


def test_a_large_grid_shows_its_first_and_best_settings(tmp_path):
    grid = {"optimizer.rate": [1e9, *(np.arange(1, 40) / 100)]}
    study = ng.sweep(LINE, X, Y, seeds=2, grid=grid, optimizer={"kind": "sgd"}, stop={"epochs": 9})
    text = words(study.plot(tmp_path / "p.svg"))
    assert "Only 24 of the 40 settings" in text
    assert "optimizer.rate=1000000000.0 2 of 2 diverged" in text
    assert f"optimizer.rate={study.leaves(study.best_row)['optimizer.rate']} " in text


def test_a_wrong_suffix_is_refused(tmp_path):
    study = ng.sweep(LINE, X, Y, seeds=1, stop={"epochs": 1})
    with pytest.raises(ng.FileError, match=r'"\.png"\. Use \.svg'):
        study.plot(tmp_path / "p.png")
    with pytest.raises(ng.FileError, match=r'"\.json"\. Use \.html'):
        study.report(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_fit_shows_its_curve_baselines_and_columns(tmp_path):
    fit = SimpleNamespace(
        unfinished=["deep"],
        network=ng.train(LINE, X, Y, stop={"epochs": 5}).network,
        curve=pl.DataFrame({"n_parameters": [3, 2], "score": [0.9, 0.5], "chosen": [True, False]}),
        metric="R2",
        score=0.9,
        score_note="On held-out rows.",
        baselines={"linear": (0.8, 3), "dense": (0.95, 400)},
        kept=["x0", "x1"],
        dropped={"id": "a row number"},
        settings={"seed": 0},
        x=X,
        y=Y[:, None],
    )
    text = words(fit_report(fit, tmp_path / "r.html", "netgraph fit t.csv"))
    assert "The search was cut short" in text
    for part in ("chosen 3 parameters R² 0.9", "dense baseline 0.95 400", "id a row number"):
        assert part in text


@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(), min_size=1, max_size=6), st.booleans())
def test_every_finite_value_falls_inside_the_plot_among_distinct_ticks(values, log):
    mark = Mark("dots", range(len(values)), values, "black")
    chart = Chart("", [mark], "", may_be_log="y" if log else "")
    down = points(chart, mark)[:, 1]
    assert len(down) == np.isfinite(values).sum()
    assert ((down >= 0) & (down <= chart.height)).all()
    assert 1 <= len(set(chart.y.ticks.values())) == len(chart.y.ticks) <= 7
    for value, text in chart.y.ticks.items():
        read = float(text.replace(",", "").replace("\N{MINUS SIGN}", "-"))
        assert chart.y.shares(read) == pytest.approx(chart.y.shares(value), abs=0.01)


def test_a_thinned_line_keeps_a_single_spike():
    values = np.zeros(10**6)
    values[123_457] = 1
    mark = Mark("line", np.arange(10**6), values, "black")
    drawn = points(Chart("", [mark], ""), mark)
    assert len(drawn) <= MOST_POINTS
    assert np.ptp(drawn[:, 1]) > 200


def test_a_report_is_of_the_rows_as_they_were_trained_on(tmp_path):
    x = np.random.default_rng(0).random((50, 2))
    y = x.prod(axis=1)
    result = ng.train(LINE, x, y, stop={"epochs": 20})
    before = words(result.report(tmp_path / "before.html"))
    x *= 10
    y += 1
    assert words(result.report(tmp_path / "after.html")) == before
