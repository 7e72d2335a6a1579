"""Run every experiment of the two papers, print the tables and write the figures."""

import argparse
from pathlib import Path

from tools.reproduce import figures, gain, zeroing


def show(title: str, table: str) -> None:
    print(f"## {title}\n\n{table}\n", flush=True)


def adaptive_gain(out: Path, most: int) -> None:
    seeds = min(most, 64)
    runs = gain.curve_runs(seeds)
    show(f"Adaptive gain, sections 4 and 6: the curves, {seeds} seeds", gain.curve_table(runs))
    show(f"Section 8: noise, {seeds} seeds", gain.noise_table(seeds))
    seeds = min(most, 32)
    show(f"Section 7: 15 hidden units, {seeds} seeds", gain.wide_table(seeds))

    pairs = {}
    for case, (curve, mode) in gain.CASES.items():
        methods = gain.methods(curve, mode)
        pairs[case] = curve, {name: methods[name] for name in (gain.ADAPTIVE, gain.PLAIN)}
    modes = {
        f"{curve}, 20% noise": (f"{curve}-noisy", gain.in_both_modes(f"{curve}-noisy"))
        for curve in gain.CURVES
    }
    modes["cosine, 15 hidden units"] = "cosine", gain.in_both_modes("cosine-15-units")
    figures.save(figures.epochs(runs), out / "gain-epochs.svg")
    figures.save(figures.fits(pairs), out / "gain-curves.svg")
    figures.save(figures.fits(modes), out / "gain-modes.svg")


def weight_zeroing(out: Path, most: int) -> None:
    seeds = min(most, 200)
    runs = {name: zeroing.threshold_runs(name, seeds) for name in zeroing.EXPERIMENTS}
    for number, name in enumerate(zeroing.TABLES, 1):
        title = f"Weight zeroing, Table {number}: {name}, {seeds} seeds"
        show(title, zeroing.threshold_table(runs, name))
    show(f"Section 3.4: {zeroing.OVERSIZED}", zeroing.extraction_table(runs[zeroing.OVERSIZED]))
    show("Retraining the cut networks", zeroing.retraining_table(runs))
    seeds = min(most, 101)
    show(f"Pruning with rollback, {seeds} seeds", zeroing.pruning_table(seeds))
    figures.save(figures.thresholds(runs), out / "zeroing.svg")


def main(arguments: list[str] | None = None) -> None:
    papers = {"gain": adaptive_gain, "zeroing": weight_zeroing}
    parser = argparse.ArgumentParser(prog="python -m tools.reproduce", description=__doc__)
    parser.add_argument("--paper", choices=papers, help="run one paper only")
    parser.add_argument("--seeds", type=int, default=200, help="the most seeds for a setting")
    parser.add_argument(
        "--out", type=Path, default="runs/papers", help="the figures' folder (%(default)s)"
    )
    options = parser.parse_args(arguments)
    if options.seeds < 1:
        parser.error(f"--seeds: found {options.seeds}, expected 1 or more")
    print(
        "Cells give the median (and quartiles) of the runs that converged. A percentage after\n"
        "them is the share that did, where some did not.\n",
        flush=True,
    )
    for paper in [options.paper] if options.paper else papers:
        papers[paper](options.out, options.seeds)
    print(f"The figures are in {options.out}.")


if __name__ == "__main__":
    main()
