"""Whole runs: a start, and then retraining or pruning as the settings ask."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import MASKED
from netgraph.engine.state import DIVERGED, MET, Jobs
from netgraph.training import chance
from netgraph.training.problem import Problem
from netgraph.training.pruning import prune_all
from netgraph.training.recipe import Share, chosen, joined, records_for
from netgraph.training.runner import Runner, Stretch

SUMMARY = np.dtype(
    [
        ("met", "?"),
        ("diverged", "?"),
        ("epochs", "i8"),
        ("loss", "f8"),
        ("mse", "f8"),
        ("max_error", "f8"),
        ("validation_loss", "f8"),
        ("n_weights", "i8"),
        ("n_parameters", "i8"),
    ]
)


class Outcomes(NamedTuple):
    """Finished runs, one to a row."""

    summary: NDArray[Any]
    numbers: NDArray[Any]
    roles: NDArray[np.uint8]


def train_all(runner: Runner, shares: Sequence[Share]) -> tuple[Outcomes, list[Stretch]]:
    """Run settings that share a mode. The history is meant for a single run."""
    finish = prune_all if shares[0][0].settings.prune else _train_and_extract
    jobs, history = finish(runner, shares)
    summary = _summary(runner.problem, jobs)
    summary["met"] &= np.repeat([r.targeted for r, _ in shares], [len(s) for _, s in shares])
    return Outcomes(summary, jobs.numbers, jobs.roles), history


def _train_and_extract(runner: Runner, shares: Sequence[Share]) -> tuple[Jobs, list[Stretch]]:
    jobs = joined([recipe.starts(seeds) for recipe, seeds in shares])
    history = runner(jobs, "training")
    if runner.monitor.stopping or not any(recipe.extracts for recipe, _ in shares):
        return jobs, history
    records = records_for(shares, lambda recipe: recipe.retraining)
    records["key"] = chance.keys(np.concatenate([seeds for _, seeds in shares]), chance.REPAIR)
    due = (records["max_epochs"] > 0) & ~np.isin(jobs.records["status"], (MET, DIVERGED))
    if due.any():
        again = chosen(jobs._replace(records=records), due)
        history += runner(again, "retraining")
        again.records["epochs"] += jobs.records["epochs"][due]
        jobs.records[due], jobs.numbers[due] = again.records, again.numbers
    return jobs, history


def _summary(problem: Problem, jobs: Jobs) -> NDArray[Any]:
    circuit, records = problem.circuit, jobs.records
    summary = np.zeros(len(records), SUMMARY)
    summary["met"], summary["diverged"] = records["status"] == MET, records["status"] == DIVERGED
    summary["epochs"], summary["max_error"] = records["epochs"], records["error"]
    summary["loss"] = records["loss"] / problem.n_train
    summary["mse"] = records["sse"] / (problem.n_train * circuit.n_predictions)
    summary["validation_loss"] = records["held_loss"] / (problem.n_rows - problem.n_train or np.nan)
    alive, biases = circuit.alive(jobs.roles[:, : circuit.n_terms] != MASKED), circuit.starts[:-1]
    summary["n_weights"] = alive.sum(axis=1) - alive[:, biases].sum(axis=1)
    biased = alive[:, biases] & (jobs.numbers[:, biases] != 0)
    summary["n_parameters"] = summary["n_weights"] + biased.sum(axis=1)
    return summary
