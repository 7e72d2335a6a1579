"""`ng.fit` beside PyTorch pruning: the size, test score and time of what each finds."""

import json
import logging
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

import numpy as np

import netgraph as ng
from netgraph.files import write_whole
from tools.benchmark import report
from tools.benchmark.peers.pruning import prune
from tools.benchmark.tables import Table, read_tables, write_examples
from tools.benchmark.timing import Options

MOST_PARAMETERS, WORST_LOSS = 0.5, 0.03
_COLUMNS = (("parameters", "g"), ("score", ".3f"), ("seconds", ".1f"))


class Found(NamedTuple):
    score: float
    parameters: float
    seconds: float


def compare(options: Options, seeds: int) -> str:
    with TemporaryDirectory() as examples:
        if not options.tables:
            write_examples(Path(examples))
        tables = [
            t for t in read_tables(options.tables or Path(examples)) if options.case in t.name
        ]
        if not tables:
            return ""
        _fit(tables[0], 0)  # Compiles the kernels, if they are not cached.
        medians = {}
        for table in tables:
            logging.getLogger(__package__).info("fit: %s", table.name)
            ours = [_timed(_fit, table, seed) for seed in range(seeds)]
            both = ours, _pruned(table, seeds, options.peer_results)
            medians[table.name] = [Found(*np.median(runs, axis=0)) for runs in both]
    return _markdown(medians, seeds)


def _fit(table: Table, seed: int) -> tuple[np.ndarray, int]:
    network = ng.fit(table.train_path, target=table.target, seed=seed).network
    return network.predict(table.test_path), network.n_parameters


def _timed(search, table: Table, seed: int) -> Found:
    begin = process_time()
    predicted, parameters = search(table, seed)
    seconds = process_time() - begin
    return Found(table.test_score(predicted), parameters, seconds)


def _pruned(table: Table, seeds: int, path: Path | None) -> list[Found]:
    """The peer's result for each seed. Those in the file are reused, and new ones are added."""
    saved = json.loads(path.read_bytes()) if path and path.exists() else {}
    runs = saved.setdefault(table.name, [])
    while len(runs) < seeds:
        runs.append(_timed(prune, table, len(runs)))
        if path:
            write_whole(path, json.dumps(saved))
    return runs[:seeds]


def _markdown(medians: dict[str, list[Found]], seeds: int) -> str:
    cells = (
        [name, *(f"{getattr(side, key):{form}}" for key, form in _COLUMNS for side in sides)]
        for name, sides in medians.items()
    )
    heads = [f"{side} {key}" for key, _ in _COLUMNS for side in ("netgraph", "PyTorch")]
    pairs = medians.values()
    size = geometric_mean(max(a.parameters, 1) / max(b.parameters, 1) for a, b in pairs)
    gains = {name: a.score - b.score for name, (a, b) in medians.items()}
    mean, worst = fmean(gains.values()), min(gains, key=gains.get)
    time = sum(a.seconds for a, _ in pairs) / sum(b.seconds for _, b in pairs)
    slowest = max(medians, key=lambda name: medians[name][0].seconds / medians[name][1].seconds)
    longest = medians[slowest][0].seconds / medians[slowest][1].seconds
    totals = [
        (
            "Parameter ratio, geometric mean",
            size,
            f"at most {MOST_PARAMETERS}",
            size <= MOST_PARAMETERS,
        ),
        ("Score difference, mean", mean, "at least 0", mean >= 0),
        (
            f"Score difference, worst ({worst})",
            gains[worst],
            f"at least {-WORST_LOSS}",
            gains[worst] >= -WORST_LOSS,
        ),
        ("Time ratio, all tables", time, "at most 1", time <= 1),
        (f"Time ratio, worst ({slowest})", longest, "at most 1", longest <= 1),
    ]
    verdicts = ([what, f"{n:.3f}", target, report.verdict(met)] for what, n, target, met in totals)
    return (
        f"## From a table to a small network\n\nMedians over seeds 0 to {seeds - 1}. The score is "
        "test accuracy or R2, and seconds are processor time on one core.\n\n"
        f"{report.table(['Table', *heads], cells)}\n"
        f"{report.table(['netgraph against PyTorch', 'Measured', 'Target', 'Met'], verdicts)}"
    )
