"""From any source to the raw values that the engine takes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from netgraph.errors import DataError, counted, listed, shown
from netgraph.spec.columns import Input, Label, Output
from netgraph.tables.cells import is_gap, label_finder
from netgraph.tables.sources import load, load_runs
from netgraph.tables.table import Array, Column, Table, warn

_GAP, _UNSEEN = -1, -2
_INPUT_GAP = 'Fill it in, or give this input a "fill" in the spec.'
_TARGET_GAP = "Fill it in, or remove the row."
_MOST_UNSEEN = 10_000
_Unseen = defaultdict[tuple[str, str], Counter[Label | None]]
"""For a source and column, the rows of each level that the model lacks. None stands for others."""


def input_runs(source: object, inputs: Sequence[Input], used: Collection[str]) -> Iterator[Array]:
    """Yield C-contiguous (rows, inputs) arrays of unscaled values, a run of rows at a time.

    A category is its index in `levels`; a gap or an unseen level is NaN. Only the columns in `used`
    are checked, and the others may hold anything.
    """
    unseen: _Unseen = defaultdict(Counter)
    for run in load_runs(source, "X", [each.name for each in inputs], len(inputs)):
        yield _values(run, inputs, set(used), unseen)
    _report(unseen)


def training_values(
    X: object, Y: object, inputs: Sequence[Input], outputs: Sequence[Output], used: Collection[str]
) -> tuple[Array, Array]:
    """Return all rows of `input_runs`, and (rows, outputs) targets, a class as its index.

    If `Y` is None, `X` is a file or frame that holds both. The values are float64, except that a
    float array keeps its type, and is not copied, if no category is used.
    """
    wanted = [each.name for each in inputs]
    targets = [each.name for each in outputs]
    if Y is None:
        x, y = _split(load(X, "X", wanted + targets, len(inputs)), inputs, outputs)
    else:
        x, y = load(X, "X", wanted, len(inputs)), load(Y, "Y", targets, len(outputs))
    check_rows(x, y)
    unseen: _Unseen = defaultdict(Counter)
    values = _values(x, inputs, set(used), unseen)
    _report(unseen)
    return values, _values(y, outputs, set(targets), unseen)


def check_rows(x: Table, y: Table) -> None:
    if x.n_rows != y.n_rows:
        raise DataError(
            f"{x.source} has {counted(x.n_rows, 'row')} but {y.source} has {y.n_rows:,}. "
            "Give one row of targets for each row of inputs."
        )
    if x.n_rows == 0:
        raise DataError(f"{x.source} is empty: it has no rows of data. Add some to learn from.")


def _split(table: Table, inputs: Sequence[Input], outputs: Sequence[Output]) -> tuple[Table, Table]:
    """The parts of one table that hold the inputs and the targets."""
    if table.array is not None:
        raise DataError("Y is missing. Give the targets as Y, or a file or frame that holds both.")
    if _by_name(table, [*inputs, *outputs]):
        return replace(table, named=True), replace(table, named=True)
    first = len(inputs) if table.n_inputs is None else table.n_inputs
    if (first, len(table.names) - first) != (len(inputs), len(outputs)):
        raise _width_error(table, [*inputs, *outputs])
    x = replace(table, names=table.names[:first], n_inputs=None)
    return x, replace(x, names=table.names[first:], column=lambda i: table.column(first + i))


def _by_name(table: Table, columns: Sequence[Input | Output]) -> bool:
    if table.named or table.n_inputs is None:
        return table.named
    # A model that `fit` made from a FANN file has the made-up names, perhaps not all of them.
    names = iter(table.names)
    return all(each.name in names for each in columns)


def _width_error(table: Table, columns: Sequence[Input | Output]) -> DataError:
    found = counted(len(table.names), "column")
    remedy = "Without names, columns go by position: give all of them, in that order."
    if table.n_inputs is not None:
        remedy = "Use a file with as many inputs and outputs as the network has."
        outputs = len(table.names) - table.n_inputs
        found = f"{counted(table.n_inputs, 'input')} and {counted(outputs, 'output')}"
    elif not table.typed:
        found += " and no header"
        remedy = "Add a first row that names the columns."
    names = listed(each.name for each in columns)
    return DataError(f"{table.source} has {found}, expected {len(columns):,}: {names}. {remedy}")


def _values(
    table: Table, columns: Sequence[Input | Output], used: Collection[str], unseen: _Unseen
) -> Array:
    needed = {index: each for index, each in enumerate(columns) if each.name in used}
    if _by_name(table, columns):
        sources = table.find_all(each.name for each in needed.values())
    elif len(columns) == (len(table.names) if table.n_inputs is None else table.n_inputs):
        sources = list(needed)
    else:
        raise _width_error(table, columns)
    if table.array is not None and not any(map(_labels, needed.values())):
        values = float_array(table.array)
        for index in _suspects(values, needed):
            _encoded(table, table.column(index), needed[index], unseen)
        return values
    values = np.zeros((table.n_rows, len(columns)))
    for (index, each), source in zip(needed.items(), sources, strict=True):
        values[:, index] = _encoded(table, table.column(source), each, unseen)
    return values


def float_array(array: Array) -> Array:
    """A numeric array as the engine takes it: itself, if it can be."""
    kept = array.dtype == np.float32
    return np.ascontiguousarray(array, np.float32 if kept else np.float64)


def _suspects(values: Array, needed: dict[int, Input | Output]) -> list[int]:
    """The needed columns that hold a value they may not, found in constant memory."""
    step = max(1, 2**18 // max(1, values.shape[1]))
    for start in range(0, len(values), step):
        block = values[start : start + step]
        if not np.isfinite(block).all():
            infinite, gaps = np.isinf(block).sum(axis=0), np.isnan(block).sum(axis=0)
            bad = [i for i, c in needed.items() if infinite[i] or (gaps[i] and _gap_remedy(c))]
            if bad:
                return bad
    return []


def _labels(each: Input | Output) -> list[Label] | None:
    return each.levels if isinstance(each, Input) else each.classes


def _gap_remedy(each: Input | Output) -> str | None:
    if isinstance(each, Output):
        return _TARGET_GAP
    return _INPUT_GAP if each.fill is None else None


def _encoded(table: Table, column: Column, each: Input | Output, unseen: _Unseen) -> Array:
    labels = _labels(each)
    if labels is None:
        return table.numbers(column, each.name, _gap_remedy(each))
    indices = label_indices(column, labels)
    if isinstance(each, Output) and (indices < 0).any():
        row = int((indices < 0).argmax())
        fault = f"the class is missing. {_TARGET_GAP}"
        if indices[row] == _UNSEEN:
            fault = (
                f"found {shown(column.cell(row))}, expected one of {listed(labels)}. "
                'Correct it, or add it to "classes".'
            )
        raise DataError(f"{table.place(row, each.name)}: {fault}")
    if (rows := indices == _UNSEEN).any():
        cells, _, codes = column.take(rows).distinct()
        counts = unseen[table.source, each.name]
        for cell, count in zip(cells, np.bincount(codes).tolist(), strict=True):
            counts[cell if cell in counts or len(counts) < _MOST_UNSEEN else None] += count
    return gaps_as_nan(indices)


def _report(unseen: _Unseen) -> None:
    for (source, name), counts in unseen.items():
        rows = counted(counts.total(), "row")
        del counts[None]
        most = [f"{shown(cell)} ({count:,})" for cell, count in counts.most_common(5)]
        warn(
            f"{source}, column {shown(name)}: unseen levels in {rows} are treated as gaps: "
            f"{', '.join(most + ['...'] * (len(counts) > 5))}."
        )


def gaps_as_nan(indices: Array) -> Array:
    return np.where(indices < 0, np.nan, indices)


def label_indices(column: Column, labels: Sequence[Label]) -> Array:
    """Each row's index in `labels`; negative for a gap or another label."""
    cells, values, codes = column.distinct()
    find = label_finder(labels)
    numeric = not any(isinstance(label, str) for label in labels)
    indices = []
    for cell, value in zip(cells, values.tolist(), strict=True):
        index = find(cell, value)
        if index is None:
            index = _GAP if is_gap(cell, among_numbers=numeric) else _UNSEEN
        indices.append(index)
    found: Array = np.array([*indices, _GAP])[codes]
    return found
