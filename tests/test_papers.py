"""The papers' specs, and their experiments on a few seeds."""

from xml.etree import ElementTree

import numpy as np
import pytest

import netgraph as ng
from tools.reproduce import figures, gain, zeroing
from tools.reproduce.__main__ import main
from tools.reproduce.common import SPECS, quartiles, spec


@pytest.mark.parametrize("path", sorted((SPECS / "papers").glob("*.json")), ids=lambda p: p.stem)
def test_every_spec_trains(path):
    network = ng.load(path)
    before, after = (ng.train(network, stop={"epochs": epochs}) for epochs in (0, 200))
    assert after.loss < before.loss


@pytest.mark.parametrize(
    ("mode", "plain", "adaptive"), [("sequential", 3800, 1000), ("batch", 3000, 1700)]
)
def test_adaptive_gain_speeds_up_every_seed(mode, plain, adaptive):
    methods = gain.methods("sine", mode)
    slow, quick = (ng.sweep(methods[name], seeds=8).table for name in (gain.PLAIN, gain.ADAPTIVE))
    assert (quick["epochs"] < slow["epochs"]).all()
    assert quartiles(slow, "epochs")[1] == pytest.approx(plain, rel=0.3)
    assert quartiles(quick, "epochs")[1] == pytest.approx(adaptive, rel=0.3)


def test_the_cut_leaves_the_weights_at_or_above_the_threshold():
    network = ng.sweep(spec("papers/zeroing-honn"), seeds=4).best
    sizes = np.sort([abs(w) for *_, w in network.graph.edges(data="weight") if w is not None])
    smaller, count = zeroing.cut(network, sizes[-5])
    assert count == smaller.n_weights == 5
    assert zeroing.adds(network)
    assert not zeroing.adds(smaller)


def test_the_command_prints_its_tables_and_draws(tmp_path, capsys):
    """With two seeds, some settings have no run that converged."""
    main(["--paper", "zeroing", "--seeds", "2", "--out", str(tmp_path)])
    printed = capsys.readouterr().out
    assert printed.count("## ") == 6
    assert printed.count("2 of 2") == len(zeroing.EXPERIMENTS)
    assert ElementTree.parse(tmp_path / "zeroing.svg").getroot().tag.endswith("svg")


def test_a_convergence_curve_ends_where_its_run_met_the_target():
    figure = figures.fits({"sine": ("sine-noisy", gain.in_both_modes("sine-noisy"))})
    curve, end, *_ = figure.axes[1].lines
    assert curve.get_xydata()[-1] == pytest.approx(end.get_xydata()[0], rel=0.01)
    assert curve.get_ydata()[:-1].min() > 0.002 >= end.get_ydata()[0]
