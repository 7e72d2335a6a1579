"""Measure what each part of `fit`'s search is worth, on the benchmark's generated tables."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np

import netgraph as ng
from netgraph.search import descent, folds, surgeon
from tools.benchmark.report import table
from tools.benchmark.tables import read_tables, write_examples

SEEDS = 2


def _with_rules(**rules):
    """Adam's stages with more rules. A model has no gains, so they are folded into its weights."""
    trained = descent._trained

    def with_rules(own, model, settings, *rest):
        model = trained(own, model, settings.changed(rules), *rest)
        circuit = model.design.circuit
        model.numbers[: circuit.n_terms] *= model.numbers[circuit.n_terms + circuit.owners]
        model.numbers[circuit.n_terms :] = 1
        return model

    return patch.object(descent, "_trained", with_rules)


def _without(*families):
    kept = [family for family in folds.FAMILIES if family not in families]
    return patch.object(ng, "fit", partial(ng.fit, families=kept))


VARIANTS = {
    "The search as it is": nullcontext(),
    "With adaptive gain": _with_rules(gain={}),
    "With WZE": _with_rules(zeroing={"threshold": 0.1, "extract": False}),
    "Without L1": patch.dict(folds.FAMILIES, dict.fromkeys(folds.FAMILIES, 0.0)),
    "Cutting by magnitude": patch.object(surgeon, "_inverse", lambda curve: np.eye(len(curve))),
    "Without polynomials": _without("polynomial", "raw polynomial", "mixed"),
    "Without Sigma-Pi": _without("sigma-pi"),
}


def main():
    with TemporaryDirectory() as folder:
        write_examples(Path(folder))
        tables = [each for each in read_tables(Path(folder)) if each.name != "digits"]
        ng.fit(tables[0].train_path, "target").network.predict(tables[0].test_path)  # Compiles.
        rows = []
        for name, change in VARIANTS.items():
            sizes, scores, begin = [], [], process_time()
            with change:
                for each, seed in ((each, seed) for each in tables for seed in range(SEEDS)):
                    network = ng.fit(each.train_path, "target", seed=seed, jobs=1).network
                    sizes.append(max(network.n_parameters, 1))
                    scores.append(each.test_score(network.predict(each.test_path)))
            seconds = (process_time() - begin) / len(sizes)
            rows.append(
                [name, f"{geometric_mean(sizes):.1f}", f"{fmean(scores):.3f}", f"{seconds:.1f}"]
            )
    print(table(["Search", "Parameters", "Test score", "Seconds"], rows))


if __name__ == "__main__":
    main()
