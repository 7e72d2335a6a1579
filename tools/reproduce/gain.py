"""Nawi, Ransing and Abdul Hamid: adaptive gain on a cosine and a sine curve."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import polars as pl

import netgraph as ng
from tools.reproduce.common import SPECS, epochs_and_share, markdown, spec

CURVES = ("cosine", "sine")
MODES = {"sequential": 1, "batch": "full"}
CASES = {f"{curve}, {mode}": (curve, mode) for mode, curve in product(MODES, CURVES)}

PLAIN, ADAPTIVE = "Gain 1", "Adaptive gain"
# The paper's epochs, in the order of CASES.
PAPER = {PLAIN: (17966, 6014, 4559, 4114), ADAPTIVE: (1537, 1154, 803, 1148)}
PAPER_NOISY = (7449, 11813, 609, 1505)

STARTS = {
    "U(-1, 1)": ng.Uniform(low=-1, high=1),
    "Normal, deviation 0.5": ng.Normal(std=0.5),
    "U(0, 1)": ng.Uniform(low=0, high=1),
}
SEEDS_PER_DRAW = 4


def points(table: str) -> tuple[np.ndarray, np.ndarray]:
    """A curve's x and y, each as one column."""
    values = pl.read_csv(SPECS / f"{table}.csv").to_numpy()
    return values[:, :1], values[:, 1:]


def methods(curve: str, mode: str) -> dict[str, ng.Network]:
    """The paper's two methods, its other reading, and the controls. A seed starts them alike."""
    adaptive = spec(curve).with_train(batch=MODES[mode])
    plain = adaptive.with_train(gain=None)
    return {
        PLAIN: plain,
        ADAPTIVE: adaptive,
        "Adaptive, two_step": adaptive.with_train(gain=ng.Gain(two_step=True)),
        "Gain fixed at 2": plain.with_unit("h", gain=2).with_unit("y", gain=2),
        "Gain 1, momentum 0.9": plain.with_train(optimizer=ng.Sgd(rate=0.3, momentum=0.9)),
    }


def in_both_modes(name: str) -> dict[str, ng.Network]:
    """A spec of section 7 or 8, where batch mode alone has momentum."""
    network = spec(f"papers/{name}")
    batch = network.with_train(batch="full", optimizer=ng.Sgd(rate=0.3, momentum=0.4))
    return {"sequential": network, "batch": batch}


def curve_runs(seeds: int) -> dict[str, dict[str, pl.DataFrame]]:
    """Sections 4 and 6: the runs of each case and method."""
    return {
        case: {name: ng.sweep(net, seeds=seeds).table for name, net in methods(*parts).items()}
        for case, parts in CASES.items()
    }


def curve_table(runs: dict[str, dict[str, pl.DataFrame]]) -> str:
    columns = {}
    for case, plain, adaptive in zip(CASES, PAPER[PLAIN], PAPER[ADAPTIVE], strict=True):
        slow, quick = (runs[case][method]["epochs"] for method in (PLAIN, ADAPTIVE))
        columns[case] = {
            "Paper: gain 1": f"{plain:,}",
            "Paper: adaptive gain": f"{adaptive:,}",
            **{method: epochs_and_share(table) for method, table in runs[case].items()},
            "Speed-up (paper's)": f"{slow.median() / quick.median():.1f} ({plain / adaptive:.1f})",
            "Seeds sped up": f"{(quick < slow).sum()} of {len(slow)}",
        }
    return _by_case(columns)


def wide_table(seeds: int) -> str:
    """Section 7: fifteen hidden units, a tighter target, and three ways to start."""
    networks = in_both_modes("cosine-15-units")
    return markdown(
        {"Epochs, starting from": start}
        | {
            mode: epochs_and_share(ng.sweep(network, seeds=seeds, init=init).table)
            for mode, network in networks.items()
        }
        for start, init in STARTS.items()
    )


def noise_table(seeds: int) -> str:
    """Section 8. The draw of the noise matters more than the seed, so many draws are pooled."""
    columns = {}
    for (case, (curve, mode)), paper in zip(CASES.items(), PAPER_NOISY, strict=True):
        network = in_both_modes(f"{curve}-noisy")[mode]
        pooled = _over_draws(network, curve, seeds)
        columns[case] = {
            "Paper": f"{paper:,}",
            "The spec's draw": epochs_and_share(ng.sweep(network, seeds=seeds).table),
            f"{seeds} other draws": epochs_and_share(pooled),
            "Their median with the failures": f"{pooled['epochs'].median():,.0f}",
        }
    return _by_case(columns)


def _over_draws(network: ng.Network, curve: str, draws: int) -> pl.DataFrame:
    x, y = points(curve)

    def runs(draw: int) -> pl.DataFrame:
        seen = np.random.default_rng(draw + 1).normal(y, 0.2 * y.std())
        scaled = np.interp(seen, (seen.min(), seen.max()), (0.1, 0.9))
        first = draw * SEEDS_PER_DRAW
        return ng.sweep(network, x, scaled, seeds=SEEDS_PER_DRAW, seed=first).table

    # A sweep has one table, and these few seeds keep only one core busy.
    with ThreadPoolExecutor() as pool:
        return pl.concat(pool.map(runs, range(draws)))


def _by_case(columns: dict[str, dict[str, str]]) -> str:
    labels = next(iter(columns.values()))
    return markdown(
        {"Epochs": label} | {case: cells[label] for case, cells in columns.items()}
        for label in labels
    )
