"""Zhu, Eguchi, Tabata and Sun: weight zeroing on the two-bit adder, and pruning beside it."""

from typing import NamedTuple

import numpy as np
import polars as pl

import netgraph as ng
from tools.reproduce.common import SPECS, epochs_and_share, markdown, quartiles, share, spec, spread

ADDER = pl.read_csv(SPECS / "adder.csv")
SUMS = ADDER.select("carry", "s1", "s0").to_numpy()
MAX_ERROR = 0.1
REPAIR_EPOCHS = 300


class Experiment(NamedTuple):
    family: str
    shape: dict[str, list[int]]
    """The grid that gives this network from its family's spec."""
    paper: dict[float, tuple[int, int] | None]
    """Epochs and weights by threshold; None where the paper gives none."""


# Zeroing with a threshold of 0 changes nothing, so that row is plain back-propagation.
EXPERIMENTS = {
    "MLP 4-4-3": Experiment("mlp", {"h.units": [4]}, {0: (157, 28)}),
    "MLP 4-5-3": Experiment(
        "mlp",
        {},
        {0: None, 0.1: (174, 32), 0.2: (159, 33), 0.5: (211, 24)}
        | {1: (182, 22), 1.1: (181, 22), 1.7: (245, 17)},
    ),
    "HONN 4-3": Experiment(
        "honn",
        {},
        {0: (980, 42), 0.1: (980, 19), 0.2: (980, 17), 0.3: (984, 17), 0.4: (984, 17)}
        | {1: (1525, 14), 1.7: (879, 10), 1.8: None, 1.9: None},
    ),
    "Sigma-Pi 4-3-3": Experiment(
        "sigma-pi",
        {},
        {0: (271, 48), 0.1: (252, 41), 0.2: (210, 34), 0.5: (228, 30)}
        | {1: (201, 24), 1.5: (258, 18), 1.6: (307, 17)},
    ),
    "Sigma-Pi 4-4-3": Experiment(
        "sigma-pi", {"h.units": [4]}, dict.fromkeys((0, 0.1, 0.2, 0.5, 1, 1.5, 1.6))
    ),
}
# Each of the paper's tables, with the network whose plain run is its reference.
TABLES = {"MLP 4-5-3": "MLP 4-4-3", "HONN 4-3": "HONN 4-3", "Sigma-Pi 4-3-3": "Sigma-Pi 4-3-3"}
OVERSIZED = "Sigma-Pi 4-4-3"

Runs = dict[float, pl.DataFrame]
"""One network's runs, by threshold."""


def adds(network: ng.Network) -> bool:
    """Whether every output bit of all 16 sums is within the paper's tolerance."""
    return bool(np.abs(network.predict(ADDER) - SUMS).max() <= MAX_ERROR)


def cut(network: ng.Network, threshold: float) -> tuple[ng.Network, int]:
    """The network with its weights under the threshold masked, and the number left.

    That number is the paper's count. Unlike `n_weights`, it includes weights that lead nowhere.
    """
    graph = network.to_networkx()
    edges = [edge for *_, edge in graph.edges(data=True) if "weight" in edge]
    small = [edge for edge in edges if abs(edge["weight"]) < threshold]
    for edge in small:
        edge.update(weight=0.0, mask=False)
    return ng.from_networkx(graph), len(edges) - len(small)


def threshold_runs(name: str, seeds: int) -> Runs:
    """The paper's procedure. Runs that converged gain `cut`, `weights` and `adds`."""
    family, shape, paper = EXPERIMENTS[name]
    grid = {**shape, "zeroing.threshold": list(paper)}
    study = ng.sweep(spec(f"papers/zeroing-{family}"), seeds=seeds, grid=grid)
    rows = []
    for index, run in enumerate(study.table.iter_rows(named=True)):
        if run["converged"]:
            network, weights = cut(study.network(index), run["zeroing.threshold"])
            run |= {"cut": network, "weights": weights, "adds": adds(network)}
        rows.append(run)
    added = {"cut": pl.Object, "weights": pl.Int64, "adds": pl.Boolean}
    table = pl.DataFrame(rows, schema={**study.table.schema, **added})
    return {level: table.filter(pl.col("zeroing.threshold") == level) for level in paper}


def threshold_table(runs: dict[str, Runs], name: str) -> str:
    """One of Tables 1 to 3, under its reference run."""
    reference = TABLES[name]
    paper_cost, cost = np.prod(EXPERIMENTS[reference].paper[0]), _cost(runs[reference][0])
    rows = {}
    for network in (reference, name):
        for level, table in runs[network].items():
            paper = EXPERIMENTS[network].paper[level]
            label = f"{level:g}" if level else f"off, {network.split()[-1]}"
            rows[label] = {
                "Threshold": label,
                "Paper: epochs": f"{paper[0]:,}" if paper else "",
                "Epochs": spread(table),
                "Paper: weights": paper[1] if paper else "",
                "Weights": spread(table, "weights"),
                "Paper: factor": f"{paper_cost / np.prod(paper):.2f}" if paper else "",
                "Factor": f"{cost / _cost(table):.2f}",
                **_shares(table),
            }
    return markdown(rows.values())


def extraction_table(runs: Runs) -> str:
    """Section 3.4: does zeroing find the three hidden units that suffice among four?"""
    return markdown(
        {
            "Threshold": f"{level:g}" if level else "off",
            "Epochs": spread(table),
            "Weights": spread(table, "weights"),
            **_shares(table),
            "Down to 3 hidden units": share(
                pl.Series([_hidden(network) <= 3 for network in table.filter("converged")["cut"]])
            ),
        }
        for level, table in runs.items()
    )


def retraining_table(runs: dict[str, Runs]) -> str:
    """Networks that the cut broke, trained on under their masks at multiples of the first rate."""
    factors, rows = (1, 2, 4), []
    for name, by_threshold in runs.items():
        tables = [table for level, table in by_threshold.items() if level >= 1.5]
        broken = [net for table in tables for net in table.filter(~pl.col("adds"))["cut"]]
        if broken:
            rate = broken[0].settings.optimizer.rate
            repairs = {f"Rate x {k}": _retrained(broken, rate * k) for k in factors}
            rows.append({"Epochs to repair": name, "Networks": len(broken), **repairs})
    return markdown(rows)


def pruning_table(seeds: int) -> str:
    """`prune` on the adder specs, with each network that it returns checked through `predict`."""
    rows = []
    for name, (family, shape, paper) in EXPERIMENTS.items():
        study = ng.sweep(spec(f"adder-{family}"), seeds=seeds, grid=shape)
        correct = sum(adds(study.network(row)) for row in range(len(study)))
        counts = [run[1] for level, run in paper.items() if level and run]
        rows.append(
            {
                "Network": name,
                "Paper's fewest": min(counts, default=""),
                "Weights": spread(study.table, "n_weights"),
                "Fewest": study.best.n_weights,
                "Add correctly": f"{correct} of {len(study)}",
                "Epochs in all": spread(study.table),
            }
        )
    return markdown(rows)


def _cost(runs: pl.DataFrame) -> float:
    medians = [quartiles(runs, column)[1] for column in ("epochs", "weights")]
    return np.prod(np.array(medians, float))


def _shares(runs: pl.DataFrame) -> dict[str, str]:
    return {
        "Converged": share(runs["converged"]),
        "Add once cut": share(runs.filter("converged")["adds"]),
    }


def _hidden(network: ng.Network) -> int:
    return sum(layer == "h" for _, layer in network.compact().graph.nodes(data="layer"))


def _retrained(networks: list[ng.Network], rate: float) -> str:
    stop = ng.Stop(max_error=MAX_ERROR, epochs=REPAIR_EPOCHS)
    optimizer = ng.Sgd(rate=rate, momentum=networks[0].settings.optimizer.momentum)
    results = [ng.train(net, optimizer=optimizer, zeroing=None, stop=stop) for net in networks]
    runs = [{"converged": result.converged, "epochs": result.epochs} for result in results]
    return epochs_and_share(pl.DataFrame(runs))
