"""Iterative magnitude pruning in PyTorch: the usual way to a small network for a table.

16 tanh units train by full-batch Adam on 80% of the rows. Each round then cuts the smallest 20% of
the weights and biases, retrains, and keeps its best checkpoint on the other rows. The result is the
smallest model within 0.01 of the dense one's validation score.
"""

import numpy as np
import torch
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch.nn import functional

from tools.benchmark.tables import Table

HIDDEN, RATE, DECAY = 16, 0.03, 1e-4
FIRST_STEPS, ROUND_STEPS, CHECKPOINT_STEPS = 1500, 300, 10
CUT, TOLERANCE, FEWEST = 0.2, 0.01, 3


def prune(table: Table, seed: int) -> tuple[np.ndarray, int]:
    """The chosen model's predictions for the test rows, and its number of parameters."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    x, x_test = _encoded(table)
    task = (_Classes if table.has_classes else _Numbers)(table.train[table.target].to_numpy())
    fit, held = train_test_split(np.arange(len(x)), test_size=0.2, random_state=seed)
    model = _Masked(x.shape[1], task.width)
    data = (x[fit], task.y[fit]), (x[held], task.y[held])
    curve, steps = [], FIRST_STEPS
    while model.mask.sum() >= FEWEST:
        _train(model, task, *data, steps)
        with torch.no_grad():
            curve.append((model.size(), task.score(model(x[held]), task.y[held]), model(x_test)))
        model.cut()
        steps = ROUND_STEPS
    good = [point for point in curve if point[1] >= curve[0][1] - TOLERANCE]
    size, _, output = min(good, key=lambda point: point[0])
    return task.decode(output), size


def _train(model, task, fit, held, steps: int) -> None:
    optimizer = torch.optim.Adam([model.numbers], RATE, weight_decay=DECAY, fused=True)
    lowest, best = float("inf"), None
    for step in range(1, steps + 1):
        optimizer.zero_grad()
        task.loss(model(fit[0]), fit[1]).backward()
        optimizer.step()
        if step % CHECKPOINT_STEPS == 0:
            with torch.no_grad():
                if (loss := task.loss(model(held[0]), held[1]).item()) < lowest:
                    lowest, best = loss, model.numbers.clone()
    model.numbers.data.copy_(best)


class _Masked:
    """One hidden layer, its numbers in a single vector so that one mask and one sort cover all."""

    def __init__(self, inputs: int, outputs: int) -> None:
        layers = torch.nn.Linear(inputs, HIDDEN), torch.nn.Linear(HIDDEN, outputs)
        parts = [part.detach() for layer in layers for part in layer.parameters()]
        self._shapes = [part.shape for part in parts]
        self.numbers = torch.cat([part.ravel() for part in parts]).requires_grad_()
        self.mask = torch.ones_like(self.numbers)

    def _parts(self, flat):
        pieces = flat.split([shape.numel() for shape in self._shapes])
        return [piece.view(shape) for piece, shape in zip(pieces, self._shapes, strict=True)]

    def __call__(self, x):
        w1, b1, w2, b2 = self._parts(self.numbers * self.mask)
        return functional.linear(torch.tanh(functional.linear(x, w1, b1)), w2, b2)

    def cut(self) -> None:
        live = self.mask.nonzero().ravel()
        smallest = self.numbers.detach()[live].abs().argsort()
        self.mask[live[smallest[: max(1, int(CUT * len(live)))]]] = 0

    def size(self) -> int:
        """The unmasked numbers, without those of units that nothing feeds or nothing reads."""
        w1, b1, w2, b2 = self._parts(self.mask)
        alive = w1.any(1) & w2.any(0)
        return int(w1[alive].sum() + b1[alive].sum() + w2[:, alive].sum() + b2.sum())


class _Numbers:
    width = 1
    loss = staticmethod(functional.mse_loss)

    def __init__(self, y: np.ndarray) -> None:
        self._mean, self._std = y.mean(), y.std()
        self.y = torch.tensor((y[:, None] - self._mean) / self._std, dtype=torch.float32)

    def score(self, output, y) -> float:
        return float(1 - self.loss(output, y) / y.var(correction=0))

    def decode(self, output) -> np.ndarray:
        return output.numpy() * self._std + self._mean


class _Classes:
    """Two classes take one output, the second one's log-odds."""

    def __init__(self, y: np.ndarray) -> None:
        self._labels, index = np.unique(y, return_inverse=True)
        self.width = len(self._labels) if len(self._labels) > 2 else 1
        self.y = torch.tensor(index)

    def loss(self, output, y):
        if self.width == 1:
            return functional.binary_cross_entropy_with_logits(output[:, 0], y.float())
        return functional.cross_entropy(output, y)

    def _chosen(self, output):
        return (output[:, 0] > 0).long() if self.width == 1 else output.argmax(1)

    def score(self, output, y) -> float:
        return float((self._chosen(output) == y).float().mean())

    def decode(self, output) -> np.ndarray:
        return self._labels[self._chosen(output).numpy()]


def _encoded(table: Table) -> list[torch.Tensor]:
    """The training and test inputs: numbers standardised, categories one-hot, gaps filled."""
    frames = [frame.drop(table.target) for frame in (table.train, table.test)]
    numeric = np.array([dtype.is_numeric() for dtype in frames[0].dtypes])
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = make_pipeline(
        SimpleImputer(missing_values=None, strategy="most_frequent"),
        OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False),
    )
    encoder = make_column_transformer((numbers, numeric), (levels, ~numeric))
    cells = [np.array(frame.rows(), object) for frame in frames]
    encoder.fit(cells[0])
    return [torch.tensor(encoder.transform(each), dtype=torch.float32) for each in cells]
