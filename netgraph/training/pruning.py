"""Restarts, and pruning with rollback, for many runs at once.

In each round every unfinished run makes its next try. To fill spare lanes it also makes the tries
that would follow if that one fails. Only tries up to the first success count, so the result does
not depend on how far ahead a run looked.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.circuit import MASKED, WEIGHT
from netgraph.engine.state import DIVERGED, MET, Jobs
from netgraph.spec.settings import Prune
from netgraph.training import chance
from netgraph.training.recipe import Share, chosen, joined, records_for
from netgraph.training.runner import Runner, Stretch

Counts = NDArray[np.int64]


def prune_all(runner: Runner, shares: Sequence[Share]) -> tuple[Jobs, list[Stretch]]:
    runs = _Runs(runner, shares)
    nets = runs.working_networks()
    runs.shrink(nets)
    nets.records["epochs"] = runs.epochs
    return nets, runs.history


class _Runs:
    """Each array has an entry for each run, except that `runs` names the run of each try."""

    def __init__(self, runner: Runner, shares: Sequence[Share]) -> None:
        self.runner, self.shares, self.circuit = runner, shares, runner.problem.circuit
        recipes = [recipe for recipe, _ in shares]
        self.seeds = np.concatenate([seeds for _, seeds in shares])
        self.owners = np.repeat(np.arange(len(shares)), [len(seeds) for _, seeds in shares])
        prunes = [recipe.settings.prune or Prune() for recipe in recipes]
        self.restarts, self.patience, self.tolerance = (
            np.array([getattr(prune, key) for prune in prunes])[self.owners]
            for key in ("restarts", "patience", "tolerance")
        )
        self.targeted = np.array([recipe.targeted for recipe in recipes])[self.owners]
        self.epochs = np.zeros_like(self.seeds)
        self.history: list[Stretch] = []

    def working_networks(self) -> Jobs:
        """Train, cut and repair until that works. Where it never does, the best attempt."""
        # Only the numbers that were not given are drawn again, so with none there is no restart.
        left = 1 + self.restarts * np.isnan(self.runner.problem.numbers).any()
        made, everyone = np.zeros_like(left), np.arange(len(left))
        mending = records_for(self.shares, lambda r: r.repair if r.targeted else r.retraining)
        best: list[Jobs] = []
        while left.any() and not (best and self.runner.monitor.stopping):
            runs, ahead = self._tries(left)
            attempts = made[runs] + ahead
            starts = self._starts(runs, attempts)
            first = self.runner(starts, "restarting" if best else "training")
            diverged = starts.records["status"] == DIVERGED
            nets = starts._replace(records=mending[runs])
            nets.records["key"] = chance.keys(self.seeds[runs], chance.REPAIR, attempts)
            nets.records["max_epochs"][diverged] = 0
            second = self.runner(nets, "retraining")
            nets.records["status"][diverged] = DIVERGED

            works = self._works(nets, runs)
            counted = _up_to_first(works, runs)
            epochs = starts.records["epochs"] + nets.records["epochs"]
            np.add.at(self.epochs, runs[counted], epochs[counted])
            for i in counted[: len(first)]:
                stage = "restarting" if attempts[i] else "training"
                self.history += [first[i]._replace(stage=stage), second[i]]
            tries = np.bincount(runs, minlength=len(left))
            made, left = made + tries, left - tries
            left[runs[works]] = 0
            owners = np.r_[everyone[: len(left) * len(best)], runs[counted]]
            best = [self._best(joined([*best, chosen(nets, counted)]), owners)]
        return best[0]

    def shrink(self, nets: Jobs) -> None:
        """Cut the smallest weights for as long as a repair succeeds.

        After each success a run tries as many again, then half as many, and then single weights.
        """
        everyone = np.arange(len(self.seeds))
        repairs = records_for(self.shares, lambda recipe: recipe.repair)
        bearable = nets.records["loss"] * (1 + self.tolerance)
        repairs["max_loss"] = np.where(self.targeted, np.inf, bearable)
        ranks = np.zeros((len(everyone), self.circuit.n_terms), np.int32)
        live, size, failed, tried = np.zeros((4, len(everyone)), np.int64)
        changed = np.flatnonzero(self._works(nets, everyone))
        while True:
            ranks[changed], live[changed] = self._ranked(nets, changed)
            size = np.where(size, size, np.maximum(live // 5, 1))
            halvings = np.log2(size).astype(np.int64) * (live > 0)
            left = halvings + np.minimum(live, self.patience) - failed
            if not left.any() or self.runner.monitor.stopping:
                return
            runs, ahead = self._tries(left)
            turn = failed[runs] + ahead
            skip, count = np.maximum(turn - halvings[runs], 0), np.maximum(size[runs] >> turn, 1)
            end = np.minimum(skip + count, live[runs])
            trials = Jobs(repairs[runs], nets.numbers[runs], nets.roles[runs])
            trials.records["key"] = chance.keys(self.seeds[runs], chance.TRIAL, tried[runs] + ahead)
            cut = np.nonzero((skip[:, None] <= ranks[runs]) & (ranks[runs] < end[:, None]))
            trials.roles[cut], trials.numbers[cut] = MASKED, 0
            stretches = self.runner(trials, "pruning", f"{live.max()} weights left")

            met = trials.records["status"] == MET
            counted = _up_to_first(met, runs)
            np.add.at(self.epochs, runs[counted], trials.records["epochs"][counted])
            for i in counted[: len(stretches)]:
                stage = "pruning" if met[i] else "rolled back"
                self.history.append(stretches[i]._replace(stage=stage))
            tries, won = np.bincount(runs[counted], minlength=len(left)), counted[met[counted]]
            tried, failed, changed = tried + tries, failed + tries, runs[won]
            size[changed], failed[changed] = count[won], 0
            for kept, better in zip(nets, trials, strict=True):
                kept[changed] = better[won]

    def _tries(self, left: Counts) -> tuple[Counts, Counts]:
        """This round's tries: whose each is, and how many of that run's come before it."""
        counts = np.minimum(left, -(-self.runner.trainer.n_lanes // np.count_nonzero(left)))
        runs = np.repeat(np.arange(len(left)), counts)
        return runs, np.arange(len(runs)) - np.searchsorted(runs, runs)

    def _starts(self, runs: Counts, attempts: Counts) -> Jobs:
        owners, firsts = np.unique(self.owners[runs], return_index=True)
        parts = (np.split(each, firsts[1:]) for each in (self.seeds[runs], attempts))
        groups = zip(owners, *parts, strict=True)
        return joined([self.shares[owner][0].starts(*own) for owner, *own in groups])

    def _works(self, nets: Jobs, runs: Counts) -> NDArray[np.bool_]:
        status = nets.records["status"]
        return np.asarray(np.where(self.targeted[runs], status == MET, status != DIVERGED))

    def _best(self, nets: Jobs, runs: Counts) -> Jobs:
        """For each run, the one of its networks that works, or else that of the lowest loss."""
        diverged = nets.records["status"] == DIVERGED
        order = np.lexsort((nets.records["loss"], diverged, ~self._works(nets, runs), runs))
        return chosen(nets, order[np.unique(runs[order], return_index=True)[1]])

    def _ranked(self, nets: Jobs, runs: Counts) -> tuple[Counts, Counts]:
        """Drop these runs' dead weights. Gives each term's rank by size, and the count of weights.

        Terms that are not live weights rank last.
        """
        circuit, terms = self.circuit, slice(self.circuit.n_terms)
        roles, numbers = nets.roles[runs, terms], nets.numbers[runs, terms]
        dead = (roles == WEIGHT) & ~circuit.alive(roles != MASKED)
        roles[dead], numbers[dead] = MASKED, 0
        nets.roles[runs, terms], nets.numbers[runs, terms] = roles, numbers
        sizes = np.abs(nets.numbers[runs, terms.stop :][:, circuit.owners] * numbers)
        order = np.argsort(np.where(roles == WEIGHT, sizes, np.nan), axis=1, kind="stable")
        return np.argsort(order, axis=1), np.count_nonzero(roles == WEIGHT, axis=1)


def _up_to_first(succeeded: NDArray[np.bool_], runs: Counts) -> Counts:
    """The tries that no success of the same run comes before."""
    earlier: Counts = np.cumsum(succeeded) - succeeded
    return np.flatnonzero(earlier == earlier[np.searchsorted(runs, runs)])
