"""Nothing is lost: to a full disk, a kill, a new release, or an unusual machine."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import netgraph as ng
from netgraph.training import checkpoint
from netgraph.training.monitor import Monitor

FORMAT_1 = Path(__file__).parent / "format1"
"""Models as the first release saved them. They are never to be written again."""
SAVED = [json.loads(line) for line in (FORMAT_1 / "predictions.jsonl").read_text().splitlines()]
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and locales")


def python(code, *words, cwd=None, **environment):
    command = [sys.executable, "-c", code, *map(str, words)]
    env = os.environ | environment
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fill_disk(monkeypatch, full):
    def fsync(_):
        if full():
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved["model"])
def test_models_of_format_1_open_and_predict_as_they_did(saved, tmp_path):
    model = ng.load(FORMAT_1 / f"{saved['model']}.json")
    for method in saved.keys() - {"model", "rows"}:
        found = getattr(model, method)(saved["rows"])
        if found.dtype.kind == "f":
            np.testing.assert_allclose(found, saved[method], rtol=1e-5, atol=1e-5)
        else:
            assert found.tolist() == saved[method]
    model.save(tmp_path / "again.json")
    assert ng.load(tmp_path / "again.json") == model


@pytest.mark.parametrize(
    "words",
    [
        "train {}/xor.json -o out --force",
        "sweep {}/xor.json --seeds 2 -o out --force",
        "fit {}/pumps.csv --target power --family linear -o out --force",
        "draw {}/xor.json -o out/graph.svg",
        "export out/model.json -o out/model.c",
    ],
    ids=lambda words: words.split()[0],
)
def test_a_full_disk_leaves_the_earlier_files(cli, specs, tmp_path, monkeypatch, words):
    shutil.copytree(FORMAT_1, out := tmp_path / "out")
    for name in ("model.json", "graph.svg", "model.c"):
        shutil.copy(out / "mlp.json", out / name)
    before = contents(out)
    fill_disk(monkeypatch, lambda: True)
    status, _, err = cli(*(word.format(specs) for word in words.split()))
    assert (status, "no space left" in err, contents(out)) == (2, True, before)


@linux
def test_a_write_that_fails_half_way_leaves_the_earlier_file(tmp_path):
    code = """if True:
        import resource, netgraph as ng
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try:
            ng.mlp([20, 20, 1]).save("model.json")
        except ng.FileError as error:
            print(error)"""
    (tmp_path / "model.json").write_text("earlier")
    assert "too large" in python(code, cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1")
    assert contents(tmp_path) == {Path("model.json"): b"earlier"}


@linux
def test_a_full_disk_behind_standard_output_is_an_error(cli, specs, monkeypatch):
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        status, _, err = cli("predict", FORMAT_1 / "mlp.json", specs / "adder.csv")
    assert (status, "disk is full" in err) == (2, True)


def test_a_run_whose_model_cannot_be_written_can_be_resumed(cli, specs, tmp_path, monkeypatch):
    words = ["train", specs / "xor.json", "-o"]
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "SECONDS", 0)
        fill_disk(patch, (tmp_path / "out/model.json").exists)
        assert cli(*words, "out").status == 2
    assert cli(*words, "out", "--resume").status == cli(*words, "whole").status == 0
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_killed_run_resumes_to_the_same_files(cli, specs, tmp_path):
    words = ["train", specs / "cosine.json", "--set", 'stop={"epochs": 20000}', "-o"]
    code = "import netgraph.training.checkpoint as c; c.SECONDS = 0; import netgraph.__main__"
    with subprocess.Popen([sys.executable, "-c", code, *map(str, words), "out"]) as process:
        while not (tmp_path / "out/checkpoint/current.npz").exists():
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "out/model.json").exists()
    assert "--resume" in cli(*words, "out").err
    assert cli(*words, "out", "--resume").status == cli(*words, "whole").status == 0
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_ctrl_c_in_fit_writes_the_model_so_far(cli, specs, tmp_path, monkeypatch, ctrl_c):
    presses = count()

    def report(_, stage, *rest):
        if stage == "trying families" and not next(presses):
            ctrl_c()

    monkeypatch.setattr(Monitor, "report", report)
    done = cli("fit", specs / "pumps.csv", "--target", "power", "--jobs", 1, "-o", "out", "--json")
    assert (done.status, "deep" in done.json["unfinished"]) == (130, True)
    assert ng.load(tmp_path / "out/model.json").n_parameters == done.json["n_parameters"]
    assert "cut short" in (tmp_path / "out/report.html").read_text()


def test_threads_fit_at_once(specs):
    def work(seed):
        return ng.fit(specs / "pumps.csv", "power", families=["linear"], seed=seed).network

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(work, range(3))) == list(map(work, range(3)))


@linux
def test_an_install_with_nowhere_to_cache(tmp_path):
    """A file in each cache folder's place stops root too, which permissions would not."""
    package, skip = tmp_path / "netgraph", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(ng.__file__).parent, package, ignore=skip)
    for marker in package.rglob("__init__.py"):
        (marker.parent / "__pycache__").touch()
    before, saved = contents(tmp_path), SAVED[0]
    code = """if True:
        import json, sys, netgraph as ng
        assert ng.__file__.startswith(sys.argv[1])
        print(ng.load(sys.argv[2]).predict(json.loads(sys.argv[3])).tolist())"""
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], os.devnull) | {"NUMBA_CACHE_DIR": ""}
    words = package, FORMAT_1 / f"{saved['model']}.json", json.dumps(saved["rows"])
    found = json.loads(python(code, *words, cwd=tmp_path, **nowhere))
    np.testing.assert_allclose(found, saved["predict"], atol=1e-5)
    assert contents(tmp_path) == before


@linux
def test_a_decimal_comma_locale_changes_no_file(cli, specs, tmp_path):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("needs the sources of locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    code = """if True:
        import locale, sys, netgraph as ng
        locale.setlocale(locale.LC_ALL, "")
        assert locale.localeconv()["decimal_point"] == ","
        """
    work = """if True:
        result = ng.train(ng.load(spec))
        result.report(f"{out}/report.html")
        result.network.save(f"{out}/model.json")
        result.network.draw(f"{out}/graph.svg")
        for suffix in ("c", "py", "txt"):
            result.network.export(f"{out}/model.{suffix}")"""
    spec = specs / "seedlings.json"
    code += f"spec, out = sys.argv[1:]\n{work}"
    python(code, spec, "german", LOCPATH=str(tmp_path), LC_ALL="de_DE")
    exec(work, {"ng": ng, "spec": spec, "out": "plain"})
    assert contents(tmp_path / "german") == contents(tmp_path / "plain")


@linux
def test_limits_are_refused_under_a_memory_cap(specs, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**31)
    code = """if True:
        import resource, sys, netgraph as ng
        net = ng.load(sys.argv[1])
        ng.sweep(net, seeds=1, jobs=1)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20,) * 2)
        for call in sys.argv[2:]:
            try:
                eval(call)
            except ng.NetgraphError as error:
                print("limit" in str(error) or error)"""
    calls = [
        "ng.mlp([3000, 3000, 1])",
        "ng.mlp([1, 10**9, 1])",
        "ng.mlp([10**9, 1])",
        "ng.honn([200, 1], order=60)",
        "ng.honn([2, 1], order=10**9)",
        "ng.sweep(net, seeds=10**12)",
        "ng.sweep(net, grid={k: range(1, 10**4) for k in ('batch', 'stop.epochs')})",
        "ng.load('huge.csv')",
        "ng.train(net, 'huge.csv')",
        "ng.import_network('huge.csv')",
    ]
    assert python(code, specs / "xor.json", *calls, cwd=tmp_path).splitlines() == ["True"] * 10
