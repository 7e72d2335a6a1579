"""FANN's data files: three counts, then each row's inputs and outputs, in lines of any length."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from netgraph.errors import DataError, shown
from netgraph.spec.names import input_names
from netgraph.tables.table import Array, Column, Table, check_size
from netgraph.tables.text_file import TextFile
from netgraph.tables.texts import text_column

_BLOCK_CHARACTERS = 2**20


def fann_tables(text: TextFile, whole: bool) -> Iterator[Table]:
    """The file as one table, or as one for each run of rows."""
    source, first = text.source, text.line()
    counts = first.split()
    if len(counts) != 3 or not all(each.isdecimal() and len(each) < 10 for each in counts):
        raise DataError(
            f"{source}, line 1: found {shown(first.strip())}, expected FANN's counts of rows, "
            "inputs and outputs. If this is a CSV file, give it the ending .csv."
        )
    rows, inputs, outputs = map(int, counts)
    width = inputs + outputs
    check_size(source, rows if whole else 1, width)
    if not (rows and inputs):
        raise DataError(f"{source} is empty: line 1 promises no rows or no inputs. Add some.")
    values: list[Column] = []
    starts: list[Array] = []
    found, line = 0, 2
    while block := text.block(_BLOCK_CHARACTERS):
        if not whole and (ready := sum(len(each.numbers) for each in values) // width):
            every, lines = Column.joined(values), np.concatenate(starts)
            yield _table(source, every.take(slice(ready * width)), lines[:ready], inputs, outputs)
            values, starts = [every.take(slice(ready * width, None))], [lines[ready:]]
        # FANN writes decimal commas in some locales, and never groups thousands.
        cells = [each.split() for each in block.replace(",", ".").split("\n")]
        line_of = np.repeat(np.arange(len(cells)) + line, list(map(len, cells)))
        if found < rows * width:
            values.append(_column(list(chain.from_iterable(cells))))
            starts.append(line_of[-found % width :: width].copy())
        found, line = found + len(line_of), line + len(cells) - 1
    if found != rows * width:
        raise DataError(
            f"{source}: line 1 promises {rows:,} rows of {inputs:,} + {outputs:,} values, "
            f"{rows * width:,} in all, but {found:,} follow. Correct the counts."
        )
    yield _table(source, Column.joined(values), np.concatenate(starts), inputs, outputs)


def _column(cells: list[str]) -> Column:
    try:
        return Column(np.array(cells, float))
    except ValueError:  # The word is kept, for the message that names its place.
        return text_column(cells, ".")


def _table(source: str, values: Column, lines: Array, inputs: int, outputs: int) -> Table:
    return Table(
        source,
        input_names(inputs) + [f"y{index}" for index in range(outputs)],
        lambda index: values.take(slice(index, None, inputs + outputs)),
        lines,
        named=False,
        typed=False,
        n_inputs=inputs,
        line_form="the row that starts on line {}",
    )
