"""The tables of the `fit` section, and the score that both sides are judged by."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split

MOST_CLASSES = 10


class Table(NamedTuple):
    """A pair of CSV files whose last column is the target."""

    name: str
    train_path: Path
    test_path: Path
    train: pl.DataFrame
    test: pl.DataFrame

    @property
    def target(self) -> str:
        return self.train.columns[-1]

    @property
    def has_classes(self) -> bool:
        column = self.train[self.target]
        return not column.dtype.is_numeric() or column.n_unique() <= MOST_CLASSES

    def test_score(self, predicted: np.ndarray) -> float:
        """Accuracy for classes, R2 for numbers."""
        truth = self.test[self.target].to_numpy()
        if self.has_classes:
            return float(accuracy_score(truth, predicted.ravel().astype(truth.dtype)))
        return float(r2_score(truth, predicted.ravel()))


def read_tables(folder: Path) -> list[Table]:
    """Each NAME.train.csv in the folder, with its NAME.test.csv."""
    tables = []
    for train in sorted(folder.glob("*.train.csv")):
        name = train.name.removesuffix(".train.csv")
        paths = train, folder / f"{name}.test.csv"
        tables.append(
            Table(name, *paths, *(pl.read_csv(p, infer_schema_length=None) for p in paths))
        )
    return tables


def write_examples(folder: Path) -> None:
    """Tables that scikit-learn ships, split 75/25, and generated ones, split 40/60."""
    rng = np.random.default_rng(0)
    angles, sizes = rng.uniform(-1, 1, (3000, 6)), rng.lognormal(0, 0.6, (2500, 9))
    joints = np.cumsum(1.5 * angles[:, :3], axis=1)
    reach = np.hypot(np.cos(joints).sum(axis=1) - 1, np.sin(joints).sum(axis=1) - 1)
    a, b, c, d, e = sizes.T[:5]
    steps = 2 * (a > 1) * (b < 1.5) + np.log(c) + np.minimum(d, 1.2) * np.sqrt(e)
    boards = rng.integers(3, size=(2400, 3, 3))
    lines = (boards == 1).all(axis=1).any(axis=1) | (boards == 1).all(axis=2).any(axis=1)
    shipped = {
        "iris": datasets.load_iris(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
    }
    generated = {
        "moons": datasets.make_moons(1500, noise=0.25, random_state=0),
        "clusters": datasets.make_classification(
            2500, 15, n_informative=5, n_classes=3, random_state=1
        ),
        "lines": (np.array(list("oxb"))[boards.reshape(-1, 9)], 1 * lines),
        "friedman1": datasets.make_friedman1(2000, noise=1.0, random_state=0),
        "friedman3": datasets.make_friedman3(1500, noise=0.1, random_state=0),
        "arm": (angles, reach + rng.normal(0, 0.1, len(reach))),
        "steps": (sizes, steps + rng.normal(0, 0.5, len(steps))),
    }
    for name, (x, y) in (shipped | generated).items():
        frame = pl.DataFrame({f"x{i}": column for i, column in enumerate(x.T)} | {"target": y})
        held = 0.25 if name in shipped else 0.6
        train, test = train_test_split(np.arange(len(y)), test_size=held, random_state=0)
        frame[train].write_csv(folder / f"{name}.train.csv")
        frame[test].write_csv(folder / f"{name}.test.csv")
