"""Arrays and frames as raw values, and what `describe` makes of a table."""

import tracemalloc
import warnings
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from netgraph.errors import DataError, NetgraphWarning
from netgraph.spec.columns import Input, Output
from netgraph.tables.describe import describe
from netgraph.tables.values import input_runs, training_values

pytestmark = pytest.mark.filterwarnings("error")

INPUTS = [Input(name="a", fill=0), Input(name="b", levels=["u", "v"])]
PAIR = [Input(name="a"), Input(name="b")]
USED = ["a", "b"]
COLUMNS = {"extra": [[], [1]], "B": ["v", None], "a": [None, 2]}
N = 40
X = np.linspace(0.5, 9, N)
Y = np.sin(X)


def input_values(source, inputs, used):
    return np.concatenate(list(input_runs(source, inputs, used)))


@pytest.mark.parametrize(
    "source",
    [
        {"B": ["v", None], "a": [None, 2]},
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"a": "Int64", "B": "category"}),
        pl.DataFrame(COLUMNS),
        pd.DataFrame([[None, "v"], [2, None]]),
        [[np.nan, "v"], [2, None]],
        [{"b": "v"}, {"a": 2}],
        np.array([["NA", " v"], ["2", ""]]),
    ],
)
def test_every_source_gives_the_same_values(source):
    found = input_values(source, INPUTS, USED)
    assert_array_equal(found, [[np.nan, 1], [2, np.nan]])
    assert found.dtype == np.float64
    assert found.flags.c_contiguous


@pytest.mark.parametrize("row", [[1, 2], {"b": 2, "a": 1}, pd.Series({"b": 2, "a": 1})])
def test_one_row(row):
    assert input_values(row, PAIR, USED).tolist() == [[1, 2]]


@pytest.mark.parametrize("column", [[1, 2], pl.Series([1, 2]), pd.Series([1, 2])])
def test_one_column(column):
    assert input_values(column, PAIR[:1], USED).tolist() == [[1], [2]]


def test_no_rows():
    assert input_values([], INPUTS, USED).shape == (0, 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_arrays_pass_through_in_constant_memory(dtype):
    array = np.ones((2_000_000, 2), dtype)
    array[:, 1] = np.inf
    tracemalloc.start()
    shared = [np.shares_memory(run, array) for run in input_runs(array, PAIR, ["a"])]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all(shared)
    assert peak < 1_000_000


def test_unused_columns_may_be_absent():
    assert input_values({"b": [3]}, PAIR, ["b"])[0, 1] == 3


def test_unseen_levels_are_reported_once_with_counts():
    with pytest.warns(NetgraphWarning, match=r'in 3 rows .* "w" \(2\), "z" \(1\)') as notes:
        found = input_values({"b": ["z", "w", "u", "w", "NA"]}, INPUTS, ["b"])
    assert len(notes) == 1
    assert_array_equal(found[:, 1], [np.nan, np.nan, 0, np.nan, np.nan])


@pytest.mark.parametrize(
    ("levels", "cells", "indices"),
    [
        ([2, 1], ["1", "1.0", " 1 ", 1.0], [1, 1, 1, 1]),
        (["2", "1"], [1, "1.0", " 1 "], [1, 1, 1]),
        (["01", "1"], ["01", "1", 1.0], [0, 1, 1]),
        (["1.1", "1.10"], ["1.10", "1.1"], [1, 0]),
        ([False, True], ["TRUE", "false", True], [1, 0, 1]),
        ([0.1, 0.2], np.array([0.2, 0.1], np.float32), [1, 0]),
        (["EU", "NA"], ["NA"], [1]),
    ],
)
def test_labels_match_by_spelling_then_by_meaning(levels, cells, indices):
    assert input_values(cells, [Input(name="a", levels=levels)], USED)[:, 0].tolist() == indices


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1, np.nan]], ["p"], r'row 0 \(counting from 0\), column "b": the value is missing'),
        ([[1, 2], [np.inf, 2]], ["p", "q"], 'row 1 .* column "a": found an infinite'),
        (np.ma.masked_equal([[1, 2]], 2), ["p"], "missing"),
        ([[1, 2, 3]], ["p"], "3 columns, expected 2"),
        ([[1, 2], [3]], ["p", "q"], "different lengths"),
        ([[1, 2j]], ["p"], "complex"),
        (np.zeros((1, 2, 2)), ["p"], "shape"),
        (object(), ["p"], "not a table"),
        ([[1, 2]], ["r"], 'found "r", expected one of "p", "q"'),
        ([[1, 2]], [None], "class is missing"),
        ([[1, 2]], ["p", "q"], "1 row but Y has 2"),
        (np.zeros((0, 2)), [], "no rows"),
        ([[1, 2]], None, "Y is missing"),
    ],
)
def test_training_faults(x, y, message):
    with pytest.raises(DataError, match=message):
        training_values(x, y, PAIR, [Output(name="y", classes=["p", "q"])], USED)


def test_one_frame_holds_inputs_and_targets():
    frame = pl.DataFrame({"y": ["q", "p"], "b": [3, 4], "a": [1, 2]})
    x, y = training_values(frame, None, PAIR, [Output(name="y", classes=["p", "q"])], USED)
    assert (x.tolist(), y.tolist()) == ([[1, 3], [2, 4]], [[1], [0]])


def cycled(*cells):
    return [cells[index % len(cells)] for index in range(N)]


def test_useless_columns_are_named_and_real_ones_kept():
    real = {"x": X, "year": range(1980, 1980 + N), "dose": range(N), "grid": range(N)}
    real |= {"atomic number": range(N), "tick": cycled("x", None), "index": X}
    useless = {
        "PassengerId": (range(N), "identifier"),
        "Unnamed: 0": (range(N), "identifier"),
        "code": ([f"K{i}" for i in range(N)], "identifier"),
        "ticket": ([f"{'AB' * (i % 3 == 0)}{i}" for i in range(N)], "identifier"),
        "same": (cycled(3, None), "constant"),
        "note": ([f"seen on day {i}" for i in range(N)], "free text"),
        "day": (cycled(date(2024, 1, 2), date(2024, 3, 4)), "dates"),
        "void": (cycled(None, "N/A"), "empty"),
    }
    table = real | {name: cells for name, (cells, _) in useless.items()}
    found = describe(table | {"Y": Y}, "y")
    assert [each.name for each in found.inputs] == list(real)
    assert found.left_out == {name: why for name, (_, why) in useless.items()}
    assert (found.target, found.classes) == ("Y", None)
    assert len(describe(table, Y, keep_all=True).inputs) == len(table)


def test_gaps_and_levels():
    table = {
        "n": cycled("1", "?", "2", "9", "#N/A"),
        "answer": cycled("yes ", "None", "NA", "yes"),
        "region": cycled("NA", "EU"),
        "code": cycled("01", "1"),
    }
    found = describe(table, Y)
    assert found.inputs == [
        Input(name="n", fill=2),
        Input(name="answer", levels=["None", "yes"]),
        Input(name="region", levels=["EU", "NA"]),
        Input(name="code", levels=["01", "1"]),
    ]
    assert_array_equal(found.X, input_values(table, found.inputs, table))


def test_a_frequent_word_among_few_numbers_is_a_level_and_said_to_be():
    with pytest.warns(NetgraphWarning, match='"more". among its numbers in 13 rows'):
        found = describe({"doors": cycled("2", "4", "more")}, Y)
    assert found.inputs[0].levels == ["2", "4", "more"]


def test_labels_that_look_alike_are_kept_apart_and_pointed_out():
    with pytest.warns(NetgraphWarning, match='"AA" and "Aa" are kept apart'):
        assert describe({"gene": cycled("AA", "Aa")}, Y).inputs[0].levels == ["AA", "Aa"]


def test_only_the_commonest_levels_get_nodes():
    cells = [f"c{i}" for i in range(70) for _ in range(9 if i < 50 else 2)]
    with pytest.warns(NetgraphWarning, match="50 commonest of 70 levels.* 40 rows"):
        found = describe({"c": cells}, np.arange(len(cells)))
    assert set(found.inputs[0].levels) == {f"c{i}" for i in range(50)}


@pytest.mark.parametrize(
    ("y", "task", "classes"),
    [
        (cycled("b", "a"), None, ["a", "b"]),
        (cycled(10, 2), None, [2, 10]),
        (cycled("2", "1"), None, ["1", "2"]),
        (cycled(True, False), None, [False, True]),
        (cycled(2**60, 2**60 + 1), None, [2**60, 2**60 + 1]),
        (cycled(10, 2), "regression", None),
        (cycled(0.5, 1.5), None, None),
        (cycled(0.5, 1.5), "classification", [0.5, 1.5]),
        (list(range(N)), None, None),
    ],
)
def test_targets(y, task, classes):
    found = describe(X, y, task)
    assert repr(found.classes) == repr(classes)
    assert [classes[int(index)] if classes else index for index in found.y] == y


def test_a_file_spells_whole_classes_as_integers(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{i},{i % 2}\n" for i in range(N)))
    assert repr(describe(tmp_path / "t.csv", "y").classes) == "[0, 1]"


def test_arrays_keep_every_column_in_place():
    array = np.column_stack([np.ones(N), X])
    found = describe(array, pd.Series(Y, name="height"))
    assert ([each.name for each in found.inputs], found.target) == (["x0", "x1"], "height")
    assert found.left_out == {"x0": "constant"}
    assert np.shares_memory(found.X, array)


def test_rows_without_a_target_are_counted():
    with pytest.warns(NetgraphWarning, match="Left out 10 rows without a target"):
        found = describe({"x": X, "y": cycled("a", "b", "a", "?")}, "y")
    assert_array_equal(found.X[:, 0], np.delete(X, np.s_[3::4]))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [], "y": []}, "is empty"),
        ({"x": X[:5], "y": Y[:5]}, "only 5 rows"),
        ({"x": X, "y": cycled("a")}, 'only one class, "a"'),
        ({"x": X, "y": cycled(1.5)}, "always 1.5"),
        ({"x": X, "y": cycled(None)}, 'target "y" is empty'),
        ({"x": X, "yy": Y}, 'Did you mean "yy"'),
        ({"x": X, "y": [f"n{i}" for i in range(N)]}, "hardly repeats"),
        ({"x": X, "y": [*Y[1:], np.inf]}, "infinite"),
        ({"x": [*X[1:], -np.inf], "y": Y}, "infinite"),
        ({"x": [*X[1:], "oops"], "y": Y}, 'row 39 .* column "x": found "oops"'),
        ({"x": [*cycled(0, 1)[1:], "l"], "y": Y}, 'found "l"'),
        ({"x": [*X[:15], *["<0.5"] * 25], "y": Y}, 'found "<0.5"'),
        ({"x": cycled(1), "y": Y}, "no column to predict"),
        ({"c": cycled("a", "b"), "c=a": X, "y": Y}, 'node called "c=a"'),
    ],
)
def test_tables_that_cannot_be_learnt(table, message):
    with pytest.raises(DataError, match=message):
        describe(table, "y")


CELLS = st.sampled_from(
    [None, "", "NA", "a", " a", "1", "01", "1,5", "²", "inf", 0, 1, True, 1.5, np.nan, np.inf]
) | st.sampled_from([1e308, -1e308, 10**400, b"x", Decimal(2), date(2024, 1, 2), pd.NA, 2j, {}])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=2, max_size=3),
    st.sampled_from([None, "regression", "classification"]),
    st.sampled_from([dict, pd.DataFrame]),
)
def test_any_cells_give_values_that_read_back_or_our_own_error(columns, task, kind):
    arrays = (np.array(cycled(*cells), object) for cells in columns)
    table = dict(zip("yab", arrays, strict=False))
    table = table if kind is dict else pd.DataFrame(table, dtype=object)
    with warnings.catch_warnings(action="ignore", category=NetgraphWarning):
        try:
            found = describe(table, "y", task)
        except DataError:
            return
        if len(found.y) == N:
            assert_array_equal(input_values(table, found.inputs, ["a", "b"]), found.X)
    assert np.isfinite(found.y).all()
