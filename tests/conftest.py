"""Fixtures that several test files share."""

import json
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from netgraph.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session")
def specs():
    return Path(__file__).parent.parent / "specs"


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the `netgraph` command in this process, with `tmp_path` as its working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["netgraph", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        return Finished(end.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(params=["units", "few runs", "runs", "rows", "more rows"])
def lanes(request, monkeypatch):
    """Forces each layout of lanes in turn, whatever the batch size would have chosen."""
    monkeypatch.setattr("netgraph.training.runner.lanes_for", lambda *_: request.param)


@pytest.fixture
def ctrl_c():
    """Presses Ctrl-C. A shell starts background jobs deaf to it, so it is first switched on."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)
