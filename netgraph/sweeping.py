"""`sweep`: from seeds and a grid to a `Study`, with everything checked before any run starts."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from itertools import islice, product
from math import prod
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.errors import SpecError, shown
from netgraph.files import StrPath
from netgraph.network import Network
from netgraph.result import Excerpt, training_data
from netgraph.spec.base import Model
from netgraph.spec.grid import split_leaves
from netgraph.study import Point, Study
from netgraph.training import gpu, pools
from netgraph.training.blocks import Setting
from netgraph.training.monitor import Interrupted, Monitor, Progress, cores
from netgraph.training.problem import Problem, prepare, problem_key
from netgraph.training.store import Store, identity
from netgraph.training.sweep import run_sweep

MAX_RUNS = 10_000_000
MAX_SETTINGS = 100_000
MAX_NUMBERS = 1_000_000_000
"""Runs times parameters: every run's network is kept."""


def sweep(
    network: Network,
    X: Any = None,
    Y: Any = None,
    *,
    seeds: int | Iterable[int] = 32,
    grid: Mapping[str, Iterable[Any]] | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    device: str = "cpu",
    out: StrPath | None = None,
    resume: bool = False,
    progress: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> Study:
    """Train every combination of the grid's values with every seed.

    `seeds` is a list, or a count that starts at the spec's seed. `grid` maps a path such as
    `"optimizer.rate"` or `"h.units"` to its values. `jobs` threads do the work (all cores by
    default), or `cluster` does: a Dask client or a scheduler's address. Or `device="cuda"` runs
    them on an NVIDIA GPU. With `out`, blocks are saved there as they finish, and `resume` carries
    on from them. The rest is as for `train`. Ctrl-C raises `Interrupted`, with the runs so far.
    """
    planned, place = plan(network, X, Y, seeds, grid or {}, settings), Place(jobs, cluster, device)
    place.check(planned)
    return run(planned, place, out, resume, progress)


class Plan(NamedTuple):
    points: list[Point]
    seeds: NDArray[np.int64]
    data: Excerpt


class Place(NamedTuple):
    """Where the runs are made."""

    jobs: int | None
    cluster: Any
    device: str

    def check(self, planned: Plan) -> None:
        jobs, cluster, device = self
        if jobs is not None and (not isinstance(jobs, Integral) or not 0 < jobs <= 1024):
            raise SpecError(f"jobs: found {shown(jobs)}, expected a whole number from 1 to 1,024.")
        if device not in ("cpu", "cuda"):
            raise SpecError(f'device: found {shown(device)}, expected "cpu" or "cuda".')
        if device == "cuda":
            if jobs is not None or cluster is not None:
                raise SpecError(
                    'The device "cuda" makes all runs on this machine\'s GPU. '
                    f"Leave out {'jobs' if cluster is None else 'cluster'}, or the device."
                )
            gpu.check([point.setting for point in planned.points])

    def pool(self, monitor: Monitor) -> AbstractContextManager[pools.Pool]:
        if self.device == "cuda":
            return gpu.pool(monitor)
        if self.cluster is not None:
            return pools.cluster(self.cluster)
        return pools.threads(self.jobs or cores(), monitor)


def plan(
    network: Network, X: Any, Y: Any, seeds: Any, grid: Mapping[str, Any], settings: dict[str, Any]
) -> Plan:
    """Check every setting, and prepare the data for each."""
    x, y = training_data(network, X, Y)
    base = network.settings.changed(settings)
    seed_list = _seeds(seeds, base.seed)
    networks = {"{}": network}
    problems: dict[object, Problem] = {}
    points, numbers = [], 0
    for leaves in _combinations(grid, len(seed_list)):
        train_leaves, topology = split_leaves(leaves)
        train, shape = base.changed(_fixed(settings, train_leaves)), json.dumps(topology)
        if shape not in networks:
            networks[shape] = network._reshaped(topology)
            _require_same_columns(network, networks[shape], topology)
        if (key := (shape, problem_key(train))) not in problems:
            problems[key] = prepare(networks[shape]._wiring, train, x, y)
        points.append(Point(leaves, networks[shape], Setting(train, problems[key])))
        numbers += problems[key].circuit.n_numbers * len(seed_list)
        _require_within(numbers, MAX_NUMBERS, "parameters in all runs together")
    return Plan(points, seed_list, Excerpt.of(x, y))


def _fixed(settings: dict[str, Any], point: dict[str, Any]) -> dict[str, Any]:
    """A point's leaves, with those set for the whole sweep wherever the point leaves room.

    Another `kind` starts from its own defaults, which would otherwise undo `--set optimizer.rate`.
    """
    kept = {}
    for path, value in settings.items():
        key, _, leaf = path.partition(".")
        if leaf and isinstance(part := point.get(key, {}), dict) and leaf not in part:
            kept[path] = value
    return kept | point


def run(
    planned: Plan,
    place: Place,
    out: StrPath | None,
    resume: bool,
    progress: Callable[[Progress], None] | None,
) -> Study:
    if resume and out is None:
        raise SpecError("resume needs out, the folder of the sweep to carry on.")
    (points, seed_list, data), monitor = planned, Monitor(progress)
    with place.pool(monitor) as pool:
        settings, store = [point.setting for point in points], None
        if out is not None:
            # Devices round differently, so a sweep that mixed them could not be repeated.
            label = identity(settings, seed_list) + place.device
            store = Store(Path(out, "blocks"), "sweep", label, resume)
        harvest = run_sweep(settings, seed_list, pool, store, monitor)
    study = Study(points, seed_list, harvest, data)
    if monitor.stopping:
        raise Interrupted(study if len(study) else None)
    return study


def _require_within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise SpecError(
            f"The sweep has {count:,} {what}; the limit is {limit:,}. Split it into smaller sweeps."
        )


def _require_same_columns(network: Network, other: Network, topology: dict[str, Any]) -> None:
    same = [c.name for c in other.outputs] == [c.name for c in network.outputs]
    if not same or other._wiring.used_columns - network._wiring.used_columns:
        raise SpecError(
            f"grid: {shown(topology)} changes which columns the network uses. "
            "Vary the units of hidden layers only."
        )


def _seeds(seeds: Any, first: int) -> NDArray[np.int64]:
    if isinstance(seeds, int | np.integer) and not isinstance(seeds, bool) and seeds > 0:
        _require_within(int(seeds), MAX_RUNS, "runs")
        return np.arange(first, first + seeds)
    listed = list(islice(seeds, MAX_RUNS + 1)) if isinstance(seeds, Iterable) else []
    if not listed or not all(isinstance(s, int | np.integer) and 0 <= s <= 2**62 for s in listed):
        raise SpecError(
            f"seeds: found {shown(seeds)}, expected a count of 1 or more, or a list of seeds."
        )
    return np.array(listed, np.int64)


def _combinations(grid: Mapping[str, Any], n_seeds: int) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise SpecError(f'grid: found {shown(grid)}, expected e.g. {{"batch": [1, 32]}}.')
    axes: dict[str, list[Any]] = {}
    for key, values in grid.items():
        if key in ("seed", "train.seed"):
            raise SpecError("grid: seeds are an axis of their own. Give them as seeds.")
        key = "train.loss" if key == "loss" else key  # The table's "loss" is the one reached.
        if str(key).removeprefix("train.") in (str(each).removeprefix("train.") for each in axes):
            raise SpecError(f"grid: {shown(key)} is given twice. Give it once.")
        if isinstance(values, Iterable) and not isinstance(values, str | Mapping | Model):
            axes[key] = [_as_json(value, key) for value in islice(values, MAX_SETTINGS + 1)]
        if not axes.get(key):
            raise SpecError(
                f"grid[{shown(key)}]: found {shown(values)}, expected a list of values."
            )
    count = prod(map(len, axes.values()))
    _require_within(count, MAX_SETTINGS, "settings")
    _require_within(count * n_seeds, MAX_RUNS, "runs")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _as_json(value: Any, key: str) -> Any:
    def plain(part: Any) -> Any:
        if isinstance(part, Model):
            return part.model_dump()
        if isinstance(part, np.generic | np.ndarray):
            return part.tolist()
        raise SpecError(f"grid[{shown(key)}]: {shown(part)} is not a value that a spec can hold.")

    return json.loads(json.dumps(value, default=plain))
