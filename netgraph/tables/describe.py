"""From a raw table and the name of its target to all that a search for a network needs."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from netgraph.errors import DataError, counted, listed, shown
from netgraph.spec.columns import Input, Label
from netgraph.tables.cells import plain_label
from netgraph.tables.extremes import ordinary_rows
from netgraph.tables.frames import library
from netgraph.tables.kinds import (
    FEW,
    counted_labels,
    holds_numbers,
    in_order,
    input_for,
    report_lookalikes,
)
from netgraph.tables.sources import load
from netgraph.tables.table import Array, Column, Table, warn
from netgraph.tables.values import check_rows, float_array, gaps_as_nan, label_indices

Task = Literal["regression", "classification"]
MAX_CLASSES = 200


class Described(NamedTuple):
    """A table's columns as a spec would list them, and their raw values."""

    inputs: list[Input]
    target: str
    classes: list[Label] | None
    """None for regression."""
    X: Array
    """(rows, inputs), as `input_runs` gives them: gaps are still NaN."""
    y: Array
    """(rows,): numbers, or indices in `classes`."""
    left_out: dict[str, str]
    """The columns not to learn from, each with a few words why."""


def describe(
    source: object,
    target: object,
    task: Task | None = None,
    *,
    keep_all: bool = False,
    min_rows: int = 10,
) -> Described:
    """Decide what each column is. `target` is a column's name, or the targets themselves.

    With `keep_all`, and always for arrays, the columns in `left_out` stay in `inputs` and `X` too,
    so that every column keeps its position.
    """
    if task not in (None, "regression", "classification"):
        raise DataError(f'The task is {shown(task)}. Choose "regression" or "classification".')
    table = load(source, "X", [target] if isinstance(target, str) else [], None)
    if not (table.named or table.typed or table.n_inputs):
        raise DataError(f"{table.source} has no header. Add a first row that names the columns.")
    keep_all = keep_all or (table.typed and not table.named)
    answers, index, name = _target(table, target)
    check_rows(table, answers)
    others = [i for i in range(len(table.names)) if answers is not table or i != index]
    table.find_all(table.names[i] for i in others)  # Refuses a name that occurs twice.

    classes, y = _targets(answers, answers.column(index), name, task)
    known = ~np.isnan(y)
    if not known.any():
        raise DataError(f"{answers.source}: the target {shown(name)} is empty. Fill it in.")
    if not known.all():
        where = answers.place(int(known.argmin()), name)
        warn(f"Left out {counted(int((~known).sum()), 'row')} without a target, first at {where}.")
        table, y = _rows(table, known), y[known]
    _check_learnable(answers.source, name, classes, y, min_rows)

    inputs, left_out, kept = [], {}, []
    for i in others:
        if table.n_inputs is not None and min(i, index) >= table.n_inputs:
            left_out[table.names[i]] = "another output"
            continue
        each, reason = input_for(table, table.column(i), table.names[i] or f"Unnamed: {i}")
        if reason:
            left_out[each.name] = reason
        if keep_all or not reason:
            inputs.append(each)
            kept.append(i)
    if not inputs:
        why = "; ".join(f"{shown(n)}: {reason}" for n, reason in list(left_out.items())[:8])
        raise DataError(
            f"{table.source} has no column to predict {shown(name)} from"
            f"{f' ({why})' if why else ''}. Add columns of numbers or categories."
        )
    _check_names(table.source, inputs, name)
    if table.array is not None and answers is not table:
        X = float_array(table.array)
    else:
        X = np.empty((table.n_rows, len(inputs)))
        for place, (each, i) in enumerate(zip(inputs, kept, strict=True)):
            X[:, place] = _raw(table.column(i), each.levels)
    measured = [i for i, each in enumerate(inputs) if not (each.levels or each.name in left_out)]
    targets = {} if classes else {name: y}
    ordinary = ordinary_rows(table, targets | {inputs[i].name: X[:, i] for i in measured})
    if not ordinary.all():
        X, y = X[ordinary], y[ordinary]
    return Described(inputs, name, classes, X, y, left_out)


def _target(table: Table, target: object) -> tuple[Table, int, str]:
    """The table that holds the target, the index of its column there, and its name."""
    if target is None or (isinstance(target, str) and not target.strip()):
        raise DataError(f"No target is given. Name the column to predict: {listed(table.names)}.")
    if isinstance(target, str):
        index = table.find(target)
        return table, index, table.names[index]
    answers = load(target, "y", [], 1)
    if len(answers.names) != 1:
        raise DataError(f"y has {len(answers.names):,} columns. Give one target at a time.")
    name = answers.names[0] if answers.named else library(target) and getattr(target, "name", None)
    name = name if name and isinstance(name, str) else "y"
    while name in table.names:
        name += "_"
    return answers, 0, name


def _targets(
    table: Table, column: Column, name: str, task: Task | None
) -> tuple[list[Label] | None, Array]:
    """The classes, if there are any, and each row's target; NaN where it has none."""
    if task == "regression":
        return None, table.numbers(column, name).astype(float)
    # Labels that a program passes as classes are meant as they are. A file's may hold a slip.
    meant = task == "classification" and table.typed and column.words().any()
    if not meant and holds_numbers(table, column, name):
        numbers = table.numbers(column, name)
        values = np.unique(numbers[~np.isnan(numbers)])
        few = len(values) <= min(FEW, max(2, len(numbers) / 2))
        if task is None and not (few and (values % 1 == 0).all()):
            return None, numbers.astype(float)
        _check_class_count(table, name, len(values))
        classes = [_spelling(table, column, int((numbers == value).argmax())) for value in values]
        return classes, np.where(np.isnan(numbers), np.nan, values.searchsorted(numbers))
    counts = counted_labels(column, as_written=True)
    _check_class_count(table, name, len(counts))
    if task is None and len(counts) > max(FEW, sum(counts.values()) / 2):
        raise DataError(
            f"{table.source}: the target {shown(name)} is text that hardly repeats "
            f"({listed(counts, 3)}). Choose a column of numbers or classes."
        )
    classes = in_order(list(counts))
    report_lookalikes(table, name, classes)
    return classes, _raw(column, classes)


def _spelling(table: Table, column: Column, row: int) -> Label:
    """A numeric class as the data spelt it. A file's 1 is an integer, and its 1,0 a float."""
    cell = column.cell(row)
    if table.typed:
        return cell
    value = float(column.numbers[row])
    if isinstance(cell, str) and cell.isascii() and cell.isalnum():
        return plain_label(cell)  # Also 01 and true, which stay as they are written.
    marked = isinstance(cell, str) and ("." in cell or "," in cell)
    return int(value) if value.is_integer() and not marked else value


def _check_class_count(table: Table, name: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise DataError(
            f"{table.source}: the target {shown(name)} has {count:,} different values; the limit "
            f"is {MAX_CLASSES} classes. Merge some, or use regression if they are numbers."
        )


def _check_learnable(
    source: str, name: str, classes: list[Label] | None, y: Array, min_rows: int
) -> None:
    if len(y) < min_rows:
        raise DataError(
            f"{source} has only {counted(len(y), 'row')} with a value of {shown(name)}, too few "
            f"to learn from and test on. Give at least {min_rows}."
        )
    if y.min() == y.max():
        found = f"has only one class, {shown(classes[0])}" if classes else f"is always {y[0]:g}"
        raise DataError(
            f"{source}: the target {shown(name)} {found}, so there is nothing to learn. "
            "Add rows in which it differs, or choose another target."
        )


def _check_names(source: str, inputs: list[Input], target: str) -> None:
    owners = {target: target} | {each.name: each.name for each in inputs}
    for each in inputs:
        for node in each.nodes:
            if (owner := owners.setdefault(node, each.name)) != each.name:
                raise DataError(
                    f"{source}: the columns {shown(owner)} and {shown(each.name)} would both give "
                    f"a node called {shown(node)}. Rename one."
                )


def _rows(table: Table, rows: Array) -> Table:
    return replace(
        table,
        column=lambda index: table.column(index).take(rows),
        lines=np.asarray(table.lines)[rows],
        array=None,
    )


def _raw(column: Column, labels: list[Label] | None) -> Array:
    return column.numbers if labels is None else gaps_as_nan(label_indices(column, labels))
