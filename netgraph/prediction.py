"""What `Network.predict` does around the engine: reading rows, and turning scores into labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.predictor import Predictor
from netgraph.engine.wiring import Wiring
from netgraph.errors import DataError, SpecError
from netgraph.graph import queries
from netgraph.spec.columns import Output, label_text
from netgraph.tables.values import input_runs

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_FEW_CELLS = 100_000


class Prediction:
    def __init__(self, wiring: Wiring) -> None:
        graph = wiring.graph
        if np.isnan(wiring.numbers).any():
            queries.require_numbers(graph)
        self.inputs, self.outputs = queries.input_columns(graph), queries.output_columns(graph)
        self._used = wiring.used_columns
        self._predictor = Predictor(wiring, self.inputs, self.outputs)
        self._classes = any(output.classes for output in self.outputs)
        # Rows of plain numbers need no reading; a category's labels do.
        self._plain = None if any(c.levels for c in self.inputs) else (len(self.inputs),)

    def predict(self, source: Any) -> NDArray[Any]:
        if not self._classes:
            return self._scores(source)
        if type(source) is np.ndarray and source.size < _FEW_CELLS:
            return self._decisions(self._scores(source))
        return np.concatenate([self._decisions(scores) for scores in self._runs(source)])

    def predict_proba(self, source: Any) -> NDArray[np.float64]:
        if not self._classes:
            raise SpecError('No output of this network has "classes". Use predict().')
        scores = self._scores(source)
        parts = [own for output, own in self.columns(scores) if output.classes]
        return scores if len(parts) == len(self.outputs) else np.hstack(parts)

    def named_runs(self, source: Any, probabilities: bool) -> Iterator[dict[str, NDArray[Any]]]:
        """The predictions under their targets' names, a run of rows at a time."""
        for scores in self._runs(source):
            columns = {}
            for output, own in self.columns(scores):
                columns[output.name] = _decided(output, own)
                if probabilities and output.classes:
                    names = (f"P({output.name}={label_text(label)})" for label in output.classes)
                    columns |= zip(names, own.T, strict=True)
            yield columns

    def of_values(self, raw: NDArray[Any], first_row: int = 0) -> NDArray[np.float64]:
        """A column for each numeric output and each class, from values that are already read."""
        scores, fault = self._predictor(raw)
        if fault >= 0:
            row = next(r for r in range(fault, len(raw)) if self._predictor(raw[r : r + 1])[1] == 0)
            row += first_row
            raise DataError(
                f"Data row {row + 1} (index {row}) overflows the network, so it has no finite "
                "prediction. Check that row for a value far outside the training data."
            )
        return scores

    def _scores(self, source: Any) -> NDArray[np.float64]:
        if (
            type(source) is np.ndarray
            and source.shape[1:] == self._plain
            and source.dtype in _FLOATS
        ):
            scores, fault = self._predictor(source)
            if fault < 0:
                return scores
        return np.concatenate(list(self._runs(source)))

    def _runs(self, source: Any) -> Iterator[NDArray[np.float64]]:
        done = 0
        for raw in input_runs(source, self.inputs, self._used):
            yield self.of_values(raw, done)
            done += len(raw)

    def columns(self, scores: NDArray[np.float64]) -> list[tuple[Output, NDArray[Any]]]:
        """Each output with its own columns of the scores."""
        ends = np.cumsum([len(output.classes or [0]) for output in self.outputs])
        return list(zip(self.outputs, np.split(scores, ends[:-1], axis=1), strict=True))

    def _decisions(self, scores: NDArray[np.float64]) -> NDArray[Any]:
        parts = [_decided(output, own) for output, own in self.columns(scores)]
        alike = len({part.dtype.kind for part in parts}) == 1
        return np.stack(parts, axis=1, dtype=None if alike else object)


def _decided(output: Output, scores: NDArray[np.float64]) -> NDArray[Any]:
    """An output's predictions: its numbers, or its likeliest labels."""
    if not output.classes:
        return scores[:, 0]
    alike = len(set(map(type, output.classes))) == 1
    labels = np.array(output.classes, None if alike else object)
    return np.asarray(labels[scores.argmax(axis=1)])
