"""Restarts, and pruning with rollback.

Each run is a generator that yields the jobs it needs next. To fill spare lanes it also yields the
jobs that would follow if those fail. Only jobs up to the first success count, so the result does
not depend on how far ahead it looked.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import MASKED, WEIGHT
from netgraph.engine.state import DIVERGED, MET, Jobs
from netgraph.spec.settings import Prune
from netgraph.training import chance
from netgraph.training.monitor import Monitor
from netgraph.training.recipe import Recipe, chosen, joined
from netgraph.training.runner import Runner, Stretch

Request = tuple[Jobs, str, str]
"""Jobs, their stage, and a note for the progress bar."""
Asking = Generator[Request, tuple[Jobs, list[Stretch]], Jobs]


def prune_all(
    runner: Runner, shares: Sequence[tuple[Recipe, NDArray[np.int64]]]
) -> tuple[Jobs, list[Stretch]]:
    """Advance all runs in rounds, with their jobs side by side in the lanes."""
    runs = [_Run(recipe, seed, runner.monitor) for recipe, seeds in shares for seed in seeds]
    walks = [run.walk() for run in runs]
    answers: dict[int, tuple[Jobs, list[Stretch]] | None] = dict.fromkeys(range(len(runs)))
    results = {}
    while answers:
        requests = {}
        for index, answer in answers.items():
            runs[index].ahead = -(-runner.trainer.n_lanes // len(answers))
            try:
                requests[index] = walks[index].send(answer) if answer else next(walks[index])
            except StopIteration as end:
                results[index] = end.value
        answers, first = {}, 0
        if requests:
            jobs = joined([request[0] for request in requests.values()])
            stretches = runner(jobs, *next(iter(requests.values()))[1:])
            for index, (asked, _, _) in requests.items():
                own = slice(first, first := first + len(asked.records))
                answers[index] = chosen(jobs, own), stretches[own]
    return joined([results[index] for index in range(len(runs))]), runs[0].history


class _Run:
    def __init__(self, recipe: Recipe, seed: int, monitor: Monitor) -> None:
        self.recipe, self.seed, self.monitor = recipe, seed, monitor
        self.circuit = recipe.problem.circuit
        self.settings = recipe.settings.prune or Prune()
        self.ahead, self.epochs = 1, 0
        self.history: list[Stretch] = []

    def walk(self) -> Asking:
        net = yield from self._working_network()
        if self._succeeded(net)[0]:
            net = yield from self._smallest_network(net)
        net.records["epochs"] = self.epochs
        return net

    def _succeeded(self, jobs: Jobs) -> NDArray[np.bool_]:
        status = jobs.records["status"]
        return np.asarray(status == MET if self.recipe.targeted else status != DIVERGED)

    def _working_network(self) -> Asking:
        """Train, cut and repair until that works. If it never does, the best attempt."""
        recipe, best = self.recipe, None
        # Only the numbers that were not given are drawn again, so with none there is no restart.
        limit = self.settings.restarts + 1 if np.isnan(recipe.problem.numbers).any() else 1
        made = 0
        while made < limit:
            attempts = np.arange(made, made := min(made + self.ahead, limit))
            stage = "training" if attempts[0] == 0 else "restarting"
            starts, first = yield recipe.starts(self.seed, attempts), stage, ""
            keys = chance.keys(self.seed, chance.REPAIR, attempts)
            records = recipe.repairs(keys) if recipe.targeted else recipe.retraining(keys)
            diverged = starts.records["status"] == DIVERGED
            records["max_epochs"][diverged] = 0
            nets, second = yield starts._replace(records=records), "retraining", ""
            nets.records["status"][diverged] = DIVERGED
            for i, succeeded in enumerate(self._succeeded(nets)):
                self.epochs += starts.records["epochs"][i] + nets.records["epochs"][i]
                if succeeded or best is None or _rank(nets, i) < _rank(best, 0):
                    best = chosen(nets, [i])
                stage = "restarting" if attempts[i] else "training"
                self.history += [each._replace(stage=stage) for each in first[i : i + 1]]
                self.history += second[i : i + 1]
                if succeeded:
                    return chosen(nets, [i])
            if self.monitor.stopping:
                break
        assert best is not None
        return best

    def _smallest_network(self, net: Jobs) -> Asking:
        circuit, recipe = self.circuit, self.recipe
        loss = net.records["loss"][0]
        max_loss = np.inf if recipe.targeted else loss * (1 + self.settings.tolerance)
        tried, size = 0, None
        while True:
            self._drop_dead(net)
            live = np.flatnonzero(net.roles[0] == WEIGHT)
            gains = net.numbers[0, circuit.n_terms + circuit.owners[live]]
            live = live[np.argsort(np.abs(gains * net.numbers[0, live]), kind="stable")]
            size = size or max(len(live) // 5, 1)
            plan = _trials(size, min(len(live), self.settings.patience))
            better = None
            while better is None:
                cuts = list(islice(plan, self.ahead))
                if not cuts or self.monitor.stopping:
                    return net
                keys = chance.keys(self.seed, chance.TRIAL, tried + np.arange(len(cuts)))
                trials = chosen(net, [0] * len(cuts))._replace(
                    records=recipe.repairs(keys, max_loss)
                )
                for i, (skip, count) in enumerate(cuts):
                    trials.roles[i, live[skip : skip + count]] = MASKED
                    trials.numbers[i, live[skip : skip + count]] = 0
                trials, stretches = yield trials, "pruning", f"{len(live)} weights left"
                for i, (status, epochs) in enumerate(trials.records[["status", "epochs"]].tolist()):
                    tried, self.epochs = tried + 1, self.epochs + epochs
                    stage = "pruning" if status == MET else "rolled back"
                    self.history += [each._replace(stage=stage) for each in stretches[i : i + 1]]
                    if status == MET:
                        better, size = chosen(trials, [i]), cuts[i][1]
                        break
            net = better

    def _drop_dead(self, net: Jobs) -> None:
        roles = net.roles[:, : self.circuit.n_terms]
        dead = (roles == WEIGHT) & ~self.circuit.alive(roles != MASKED)
        roles[dead], net.numbers[:, : self.circuit.n_terms][dead] = MASKED, 0


def _trials(size: int, singles: int) -> Iterator[tuple[int, int]]:
    """(skip, count) of each trial, smallest weights first, for as long as all fail."""
    while size > 1 and singles:
        yield 0, size
        size //= 2
    yield from ((skip, 1) for skip in range(singles))


def _rank(jobs: Jobs, i: int) -> tuple[bool, float]:
    return jobs.records["status"][i] == DIVERGED, jobs.records["loss"][i]
