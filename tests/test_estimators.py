"""The scikit-learn estimators."""

import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import netgraph as ng


@pytest.fixture(autouse=True)
def two_folds(monkeypatch):
    """These tests concern the interface, so one family and two folds keep their many fits quick."""
    monkeypatch.setattr("netgraph.search.run._FOLDS", [(math.inf, 2)])


@pytest.mark.parametrize("kind", [ng.SparseRegressor, ng.SparseClassifier])
def test_scikit_learns_own_checks(kind):
    results = check_estimator(kind(families=["linear"], n_jobs=1), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


def test_pipeline_grid_search_and_pickle():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), ng.SparseClassifier(families=["linear"]))
    search = GridSearchCV(pipeline, {"sparseclassifier__max_parameters": [1, 8]}, cv=2).fit(X, y)
    assert search.best_params_ == {"sparseclassifier__max_parameters": 8}
    assert search.best_score_ > 0.9
    again = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(again.predict_proba(X), search.predict_proba(X))


def test_a_frame_keeps_its_names_categories_and_labels(specs):
    table = pd.read_csv(specs / "seedlings.csv")
    X, y = (
        table.drop(columns="state"),
        table["state"].map({"rots": "10", "thrives": "9", "wilts": "B"}),
    )
    model = ng.SparseClassifier(families=["linear"]).fit(X, y)
    assert list(model.feature_names_in_) == [column.name for column in model.network_.inputs]
    assert list(model.classes_) == ["10", "9", "B"]
    assert model.score(X, y) > 0.9
    assert model.network_.outputs[0].name == "state"


@pytest.mark.parametrize("labels", [["NA", "EU", "Asia"], ["?", "no", "yes"], ["1", "1.0", "2"]])
def test_every_label_is_a_class_of_its_own(labels):
    X = np.repeat(np.eye(3), 10, axis=0)
    y = np.repeat(labels, 10)
    model = ng.SparseClassifier(families=["linear"], n_jobs=1).fit(X, y)
    assert model.predict(X).tolist() == model.network_.predict(X)[:, 0].tolist() == y.tolist()


@pytest.mark.parametrize("kind", [np.int16, pd.DataFrame])
def test_prediction_makes_no_copy_of_all_the_rows(kind):
    X = np.random.default_rng(0).integers(9, size=(200_000, 40), dtype=np.int16)
    model = ng.SparseClassifier(families=["linear"]).fit(kind(X[:50]), X[:50, 0] // 3)
    rows = kind(X)
    model.predict(rows[:9])
    tracemalloc.start()
    right = model.predict(rows) == X[:, 0] // 3
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert right.mean() > 0.9
    assert peak < X.size * 8 / 2


def test_an_empty_label_is_refused_before_the_search(monkeypatch):
    monkeypatch.delattr("netgraph.fitting.search")
    with pytest.raises(ng.DataError, match=r"row 1 .* empty"):
        ng.SparseClassifier().fit(np.eye(20), ["a", ""] * 10)


def test_a_model_fitted_to_an_array_reads_a_frame_by_position():
    X = np.random.default_rng(0).normal(size=(30, 2))
    model = ng.SparseRegressor(families=["linear"], n_jobs=1).fit(X, X[:, 1])
    with pytest.warns(UserWarning, match="feature names"):
        assert model.score(pd.DataFrame(X, columns=["x1", "x0"]), X[:, 1]) > 0.99
