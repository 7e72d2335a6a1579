"""What `Network.predict` does around the engine: reading rows, and turning scores into labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.engine.predictor import Predictor
from netgraph.engine.wiring import Wiring
from netgraph.errors import DataError, SpecError
from netgraph.graph import queries
from netgraph.spec.columns import Output
from netgraph.tables.values import input_values

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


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

    def scores(self, source: Any) -> NDArray[np.float64]:
        """A column for each numeric output, and one of probabilities for each class."""
        if (
            type(source) is np.ndarray
            and source.shape[1:] == self._plain
            and source.dtype in _FLOATS
        ):
            scores, fault = self._predictor(source)
            if fault < 0:
                return scores
        return self.of_values(input_values(source, self.inputs, self._used))

    def of_values(self, raw: NDArray[Any]) -> NDArray[np.float64]:
        """`scores` for values that are already read, with categories as indices."""
        scores, fault = self._predictor(raw)
        if fault >= 0:
            row = next(r for r in range(fault, len(raw)) if self._predictor(raw[r : r + 1])[1] == 0)
            raise DataError(
                f"Data row {row + 1} (index {row}) overflows the network, so it has no finite "
                "prediction. Check that row for a value far outside the training data."
            )
        return scores

    def columns(self, scores: NDArray[np.float64]) -> list[tuple[Output, NDArray[Any]]]:
        """Each output with its own columns of the scores."""
        ends = np.cumsum([len(output.classes or [0]) for output in self.outputs])
        return list(zip(self.outputs, np.split(scores, ends[:-1], axis=1), strict=True))

    def predict(self, source: Any) -> NDArray[Any]:
        scores = self.scores(source)
        if not self._classes:
            return scores
        parts = [decided(output, own) for output, own in self.columns(scores)]
        alike = len({part.dtype.kind for part in parts}) == 1
        return np.stack(parts, axis=1, dtype=None if alike else object)

    def predict_proba(self, source: Any) -> NDArray[np.float64]:
        if not self._classes:
            raise SpecError('No output of this network has "classes". Use predict().')
        return np.hstack([own for c, own in self.columns(self.scores(source)) if c.classes])


def decided(output: Output, scores: NDArray[np.float64]) -> NDArray[Any]:
    """An output's predictions: its numbers, or its likeliest labels."""
    if not output.classes:
        return scores[:, 0]
    alike = len(set(map(type, output.classes))) == 1
    labels = np.array(output.classes, None if alike else object)
    return np.asarray(labels[scores.argmax(axis=1)])
