"""The search behind `fit`, as scikit-learn estimators."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from netgraph.errors import DataError
from netgraph.fitting import FitSettings, fit_described
from netgraph.tables.describe import Described, Task, describe
from netgraph.tables.frames import library
from netgraph.training.monitor import Monitor


class _SparseEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        max_parameters: int | None = None,
        seconds: float | None = None,
        families: Sequence[str] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_parameters = max_parameters
        self.seconds = seconds
        self.families = families
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _rows(self, X: Any, reset: bool) -> Any:
        """Frames stay frames and text stays text, so that categories keep their labels."""
        rows = X
        if not library(X) or not (reset or hasattr(self, "feature_names_in_")):
            rows = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
            text = rows.dtype.kind in "OU" and any(isinstance(cell, str) for cell in rows.flat)
            if not text and rows.dtype.kind not in "iub":
                floats = (np.float64, np.float32)
                rows = check_array(rows, dtype=floats, ensure_all_finite="allow-nan")
        validate_data(self, X if library(X) else rows, reset=reset, skip_check_array=True)
        return rows

    def _targets(self, y: Any, dtype: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = check_array(y, ensure_2d=False, ensure_min_samples=2, dtype=dtype, input_name="y")
        return np.asarray(column_or_1d(y, warn=True))

    def _described(self, rows: Any, y: Any, values: NDArray[Any], task: Task) -> Described:
        name = getattr(y, "name", None) if library(y) and len(y.shape) == 1 else None
        target = {name: values} if name and isinstance(name, str) else values
        return describe(rows, target, task, keep_all=True, min_rows=2)

    def _search(self, table: Described) -> Self:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        keys = {key: getattr(self, key) for key in ("max_parameters", "seconds", "families")}
        jobs = None if isinstance(self.n_jobs, Integral) and self.n_jobs < 0 else self.n_jobs
        found = fit_described(
            table, FitSettings.parse(keys | {"seed": seed, "jobs": jobs}), Monitor()
        )
        self.network_, self.networks_, self.curve_ = found.network, found.networks, found.curve
        self.validation_score_ = found.score
        return self


class SparseRegressor(RegressorMixin, _SparseEstimator):  # type: ignore[misc]
    """The smallest network that predicts a number. The parameters are those of `fit`.

    After fitting, `network_` is the chosen `Network`, `curve_` the size-against-score curve,
    `networks_` the network of each of its rows, and `validation_score_` the chosen size's score.
    """

    def fit(self, X: Any, y: Any) -> Self:
        rows = self._rows(X, reset=True)
        return self._search(self._described(rows, y, self._targets(y, np.float64), "regression"))

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self, "network_")
        return self.network_.predict(self._rows(X, reset=False))[:, 0]


class SparseClassifier(ClassifierMixin, _SparseEstimator):  # type: ignore[misc]
    """The smallest network that predicts a class. Its attributes are `SparseRegressor`'s."""

    def fit(self, X: Any, y: Any) -> Self:
        rows, labels = self._rows(X, reset=True), self._targets(y, None)
        check_classification_targets(labels)
        # Every label is a class here, even one that a table would read as a gap, such as NA.
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if "" in self.classes_.tolist():
            raise DataError(
                f"y, row {labels.tolist().index('')} (counting from 0): the class is empty text. "
                "Give it a name, or remove the row."
            )
        table = self._described(rows, y, codes, "classification")
        return self._search(table._replace(classes=self.classes_.tolist()))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self, "network_")
        return self.network_.predict_proba(self._rows(X, reset=False))

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "network_")
        labels = self.network_.predict(self._rows(X, reset=False))[:, 0]
        return labels.astype(self.classes_.dtype, copy=False)
