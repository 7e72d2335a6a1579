"""A run of a sweep is the same wherever and whenever it is made."""

import multiprocessing
import os
import signal
import socket
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from reference import Reference, assert_same_numbers

import netgraph as ng

GRID = {"optimizer.rate": [0.5, 1.0], "zeroing.threshold": [0.2, 1.0]}


@pytest.fixture(scope="module")
def adder(specs):
    net = ng.load(specs / "adder-sigma-pi.json")
    return net.with_train(prune=None, gain={}, stop={"max_error": 0.1, "epochs": 200})


def exactly(study, rows=None):
    """Everything about the runs, in a form that is equal only if every bit is."""
    rows = range(len(study)) if rows is None else rows
    return [(study.table.row(i), study.result(i)._outcome.numbers.tobytes()) for i in rows]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"optimizer": ng.Adam(), "batch": 5, "penalty": {"l1": 1e-4}, "validation": {}},
        {"prune": {"restarts": 1, "patience": 2}},
    ],
)
def test_runs_do_not_depend_on_jobs_or_on_their_place_in_a_block(adder, settings):
    net, count = adder.with_train(**settings), 9 if "prune" in settings else 45
    one, three = (ng.sweep(net, seeds=count, grid=GRID, jobs=jobs) for jobs in (1, 3))
    assert exactly(one) == exactly(three)
    assert one.table["epochs"].n_unique() > 5
    last = {key: values[-1:] for key, values in GRID.items()}
    assert exactly(ng.sweep(net, seeds=[count - 1, count - 4], grid=last)) == exactly(one, [-1, -4])


@pytest.mark.parametrize("settings", [{"batch": 64}, {"optimizer": {"kind": "lbfgs"}}])
def test_runs_that_take_turns_in_one_lane_leave_nothing_behind(specs, settings, monkeypatch):
    monkeypatch.setattr("netgraph.training.runner.lanes_for", lambda *_: "more rows")
    net = ng.load(specs / "irregular.json").with_train(stop={"epochs": 15}, **settings)
    study = ng.sweep(net, seeds=6, jobs=1)
    assert study.network(5) == ng.train(net, seed=5).network


@pytest.mark.parametrize("batch", [1, 6, "full"])
def test_a_run_agrees_with_train(adder, batch):
    net = ng.Network(adder.to_dict() | {"dtype": "float64"})
    net = net.with_train(batch=batch, stop={"epochs": 20}, seed=7, zeroing={})
    study = ng.sweep(net, seeds=3)
    assert study.table["seed"].to_list() == [7, 8, 9]
    alone = Reference(ng.train(net, seed=9).network)
    assert_same_numbers(Reference(study.network(2)).numbers, alone.numbers, 1e-7)


def test_a_diverging_run_disturbs_no_other_lane(specs):
    net = ng.load(specs / "pi-sigma.json")
    net = net.with_train(optimizer=ng.Sgd(), batch=1, prune=None, stop={"epochs": 5})
    calm = ng.sweep(net, seeds=100, grid={"optimizer.rate": [0.01]}, jobs=1)
    mixed = ng.sweep(net, seeds=100, grid={"optimizer.rate": [1e3, 0.01]}, jobs=1)
    assert mixed.table["diverged"].to_list() == [True] * 100 + [False] * 100
    assert exactly(mixed, range(100, 200)) == exactly(calm)
    assert mixed.best == calm.best
    assert mixed.summary["counted", "diverged"].rows() == [(0, 100), (100, 0)]
    assert np.isfinite(list(Reference(mixed.network(0)).numbers.values())).all()


def test_table_summary_and_best(adder):
    study = ng.sweep(adder, seeds=24, grid={"h.units": [3, 4], "zeroing": [None, ng.Zeroing()]})
    table, summary = study.table, study.summary
    assert " ".join(table.columns[:7]) == "h.units zeroing seed converged epochs loss n_weights"
    assert table["n_weights"].gather([0, 48]).to_list() == [48, 70]
    met = [part.filter("converged") for part in table.iter_slices(24)]
    assert 0 < sum(map(len, met)) < 96
    assert summary["converged"].to_list() == [len(part) / 24 for part in met]
    assert summary["epochs"].to_list() == [part["epochs"].median() for part in met]
    cost = summary["epochs"] * summary["weights"]
    assert summary["performance_factor"].to_list() == pytest.approx((cost[0] / cost).to_list())
    assert study.best.n_weights == pl.concat(met)["n_weights"].min()
    untargeted = ng.sweep(adder, seeds=5, stop={"epochs": 9})
    assert untargeted.table["converged"].null_count() == 5
    assert untargeted.best_row == untargeted.table["loss"].arg_min()


def test_a_grid_over_the_loss_keeps_both_columns(adder):
    study = ng.sweep(adder, seeds=2, grid={"loss": ["squared", "cross_entropy"]})
    assert study.summary["train.loss"].to_list() == ["squared", "cross_entropy"]
    assert study.table["loss"].dtype == pl.Float64


def test_the_best_run_is_not_the_one_whose_loss_has_the_smallest_units():
    X = np.random.default_rng(0).normal(size=(50, 1))
    net = ng.mlp([1, 1], output="linear", train={"stop": {"epochs": 20}})
    study = ng.sweep(net, X * 1e-3, X * 1e-3, seeds=8, grid={"standardize": [False, True]})
    assert study.best_row == study.table["mse"].arg_min() != study.table["loss"].arg_min()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": {"optimiser.rate": [1]}}, 'mean "optimizer.rate"'),
        ({"grid": {"optimizer.rat": [1]}}, 'mean "rate"'),
        ({"grid": {"optimizer.rate": [0.1, -1]}}, "train.optimizer.rate: found -1"),
        ({"grid": {"optimizer.rate": 0.1}}, "a list of values"),
        ({"grid": {"optimizer.rate": []}}, "a list of values"),
        ({"grid": {"optimizer.kind": ["sgd", "cg"]}}, "zeroing does not work"),
        ({"grid": {"batch.size": [1]}}, "names nothing"),
        ({"grid": {"seed": [1]}}, "seeds"),
        ({"grid": {"batch": [1], "train.batch": [2]}}, "twice"),
        ({"grid": {"g.units": [1]}}, "no layer"),
        ({"grid": {"sum.units": [3]}}, "hidden layers only"),
        ({"grid": {"units": [3, 5000]}}, "limit"),
        ({"grid": {"sum.activation": ["sigmoid", "step"]}}, '"step"'),
        ({"grid": {"batch": range(1, 10**12)}}, "limit"),
        ({"seeds": 10**12}, "limit"),
        ({"seeds": 0}, "1 or more"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(adder, arguments, message, tmp_path):
    with pytest.raises(ng.SpecError, match=message):
        ng.sweep(adder, out=tmp_path, **arguments)
    assert not list(tmp_path.iterdir())


def test_memory_does_not_grow_with_epochs(adder):
    def peak(epochs):
        tracemalloc.start()
        ng.sweep(adder, seeds=64, jobs=1, stop={"epochs": epochs})
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    ng.sweep(adder, seeds=1)  # Loading the engine is no part of it.
    assert peak(3000) < peak(5) + 64 * 3000


def test_resuming_runs_only_what_is_missing(adder, tmp_path):
    whole = ng.sweep(adder, seeds=100, jobs=2, out=tmp_path)
    lost, damaged, *kept = sorted((tmp_path / "blocks").glob("*.npz"))
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:-100])
    files = [path.stat().st_ino for path in kept]
    assert exactly(ng.sweep(adder, seeds=100, jobs=1, out=tmp_path, resume=True)) == exactly(whole)
    assert [path.stat().st_ino for path in kept] == files != []
    with pytest.raises(ng.FileError, match="earlier sweep"):
        ng.sweep(adder, seeds=100, out=tmp_path)
    for net, seeds in ((adder, 99), (adder.with_train(batch=2), 100), (adder.without("a0"), 100)):
        with pytest.raises(ng.FileError, match="another spec"):
            ng.sweep(net, seeds=seeds, out=tmp_path, resume=True)


def test_a_cluster_gives_the_same_runs_though_a_worker_is_killed(adder):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    local["scheduler_kwargs"] = {"dashboard": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victims = list(client.run(os.getpid).values())

        def kill_one(progress):
            if 0 < progress.done < progress.total and len(victims) == 2:
                os.kill(victims.pop(), signal.SIGKILL)

        keys = {"seeds": 700, "grid": GRID}
        study = ng.sweep(adder, cluster=cluster.scheduler_address, progress=kill_one, **keys)
        assert len(victims) == 1
        assert ng.sweep(adder, seeds=1, cluster=client).best == ng.sweep(adder, seeds=1).best
    here = ng.sweep(adder, **keys)
    assert study.table.equals(here.table)
    assert exactly(study, range(0, 2800, 50)) == exactly(here, range(0, 2800, 50))


def test_an_unreachable_cluster(cli, specs, tmp_path, monkeypatch):
    monkeypatch.setattr("netgraph.training.pools.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status, _, err = cli("sweep", specs / "xor.json", "--cluster", address, "-o", "out")
    assert (status, len(err.splitlines()), address in err) == (2, 2, True)
    assert not (tmp_path / "out").exists()


def test_threads_share_a_network(adder):
    X = np.random.default_rng(0).normal(size=(20_000, 4))
    model = ng.train(adder).network

    def work(seed):
        return ng.train(adder, seed=seed).network, model.predict(X + seed).tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == list(map(work, range(8)))


def best_of_a_few(net):
    return ng.sweep(net, seeds=3, jobs=2).best


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_train_after_its_parent_has(adder):
    expected = best_of_a_few(adder)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(best_of_a_few, [adder]).get(60) == expected


def test_a_diverged_run_leaves_nothing_in_its_lane(lanes):
    X, net = np.linspace(-1, 1, 24).reshape(8, 3), ng.mlp([3, 6, 1], output="linear")
    keys = {"seeds": 40, "batch": 1, "jobs": 1, "stop": {"epochs": 5}}
    wild, tame = ({"kind": "sgd", "rate": rate, "momentum": 0.5} for rate in (1e30, 0.1))
    both = ng.sweep(net, X, X[:, 0], grid={"optimizer": [wild, tame]}, **keys).table
    alone = ng.sweep(net, X, X[:, 0], optimizer=tame, **keys).table
    assert both["diverged"][:40].all()
    assert both["loss"][40:].to_list() == alone["loss"].to_list()


@pytest.mark.parametrize("kind", ["cg", "lbfgs"])
def test_an_overflow_in_scipys_search_stays_with_its_run(kind):
    X = np.linspace(-1, 1, 24).reshape(8, 3)
    net = ng.mlp([3] * 12 + [1], activation="linear", output="linear", dtype="float64")
    keys = {"init": {"kind": "normal"}, "optimizer": {"kind": kind}, "stop": {"epochs": 5}}
    study = ng.sweep(net, X, X[:, 0], seeds=1, jobs=1, grid={"init.std": [1e30, 0.5, 0.2]}, **keys)
    assert study.table["diverged"].to_list() == [True, False, False]
