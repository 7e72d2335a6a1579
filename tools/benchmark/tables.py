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
    """Tables that scikit-learn ships or generates, each split 75/25."""
    examples = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "breast_cancer": datasets.load_breast_cancer(return_X_y=True),
        "diabetes": datasets.load_diabetes(return_X_y=True, scaled=False),
        "moons": datasets.make_moons(600, noise=0.25, random_state=0),
        "friedman1": datasets.make_friedman1(1000, noise=1.0, random_state=0),
        "friedman2": datasets.make_friedman2(600, noise=50.0, random_state=0),
    }
    for name, (x, y) in examples.items():
        frame = pl.from_numpy(x, [f"x{i}" for i in range(x.shape[1])]).with_columns(target=y)
        train, test = train_test_split(np.arange(len(y)), test_size=0.25, random_state=0)
        frame[train].write_csv(folder / f"{name}.train.csv")
        frame[test].write_csv(folder / f"{name}.test.csv")
