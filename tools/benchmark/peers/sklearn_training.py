"""scikit-learn's `MLPRegressor`. It tests no error target, which is less than netgraph does."""

import warnings

from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from tools.benchmark.jobs import Job, Trainer


def trainers(job: Job) -> dict[str, Trainer]:
    """It has dense layers and linear outputs only, and trains one run at a time."""
    if not job.is_one_mlp or job.runs > 1 or job.model.layers[-1].activation != "linear":
        return {}
    y = job.y.squeeze()
    estimator = MLPRegressor(
        hidden_layer_sizes=job.model.shape.sizes[1:-1],
        activation="logistic",
        solver="adam" if job.recipe.defaults else "sgd",
        alpha=0,
        batch_size=job.batch,
        learning_rate_init=job.recipe.rate,
        momentum=job.recipe.momentum,
        nesterovs_momentum=False,
        n_iter_no_change=2**31,
        warm_start=True,
    ).partial_fit(job.x, y)

    def train(epochs: int, shuffle: bool):
        estimator.coefs_ = [w[0].copy() for w, _ in job.start]
        estimator.intercepts_ = [b[0].copy() for _, b in job.start]
        ignoring = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with ignoring, config_context(assume_finite=True):
            estimator.set_params(max_iter=epochs, shuffle=shuffle).fit(job.x, y)
        pairs = zip(estimator.coefs_, estimator.intercepts_, strict=True)
        return [(w[None], b[None]) for w, b in pairs]

    return {"scikit-learn": train}
