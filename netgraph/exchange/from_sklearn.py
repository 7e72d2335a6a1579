"""scikit-learn's fitted multi-layer perceptrons."""

from typing import Any

import numpy as np

from netgraph.errors import SpecError, shown
from netgraph.exchange.documents import Document, column, output_names, unit
from netgraph.spec.names import input_names, unused_name

_ACTIVATIONS = {"identity": "linear", "logistic": "sigmoid", "tanh": "tanh", "relu": "relu"}


def sklearn_document(estimator: Any) -> Document:
    """A fitted MLPRegressor or MLPClassifier, alone or in a Pipeline after a StandardScaler."""
    scaler, mlp = _parts(estimator)
    features = getattr(scaler or mlp, "feature_names_in_", None)
    names = input_names(len(mlp.coefs_[0])) if features is None else features.tolist()
    # `mean_` is there even if the scaler does not subtract it.
    centers = scaler.mean_.tolist() if scaler and scaler.with_mean else [0.0] * len(names)
    scales = scaler.scale_.tolist() if scaler and scaler.with_std else [1.0] * len(names)
    taken = set(names)
    layers: list[Document] = []
    sources = names
    for depth, (weights, biases) in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True), 1):
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise SpecError(f"coefs_[{depth - 1}]: found NaN or infinity. Fit the estimator again.")
        if depth < len(mlp.coefs_):
            layer, activation = f"h{depth}", _ACTIVATIONS[mlp.activation]
            own = [f"{layer}_{index}" for index in range(len(biases))]
        else:
            layer, activation, own = "y", "linear", output_names(len(biases))
        own = [unused_name(name, taken) for name in own]
        units = [
            unit(name, activation, bias, dict(zip(sources, incoming, strict=True)))
            for name, bias, incoming in zip(own, biases.tolist(), weights.T.tolist(), strict=True)
        ]
        layers.append({"name": unused_name(layer, taken), "units": units})
        sources = own
    return {
        "dtype": str(mlp.coefs_[0].dtype),
        "inputs": list(map(column, names, centers, scales)),
        "outputs": _outputs(mlp, layers[-1]["name"], sources),
        "layers": layers,
    }


def _parts(estimator: Any) -> tuple[Any, Any]:
    """The scaler, or None, and the MLP."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []
    *before, mlp = [step for step in steps if step not in (None, "passthrough")] or [estimator]
    if not isinstance(mlp, MLPClassifier | MLPRegressor):
        raise SpecError(
            f"Cannot import a {type(mlp).__name__}. Pass a fitted MLPRegressor or MLPClassifier, "
            "alone or in a Pipeline after a StandardScaler."
        )
    for position, step in enumerate(before):
        if position or type(step) is not StandardScaler:
            raise SpecError(
                f"Cannot import the Pipeline's {type(step).__name__}: only one StandardScaler may "
                "come before the MLP. Pass the MLP alone, and give it transformed columns."
            )
    for step in [*before, mlp]:
        if not hasattr(step, "coefs_" if step is mlp else "scale_"):
            raise SpecError(f"This {type(step).__name__} is not fitted. Call its fit() first.")
    if before and before[0].n_features_in_ != len(mlp.coefs_[0]):
        raise SpecError("The scaler and the MLP were fitted to different columns. Fit them again.")
    return next(iter(before), None), mlp


def _outputs(mlp: Any, name: str, units: list[str]) -> list[str] | list[Document]:
    if mlp.out_activation_ == "identity":
        return units
    if not hasattr(mlp, "classes_"):
        raise SpecError(
            f"Cannot import loss={shown(mlp.loss)}: its output activation, {mlp.out_activation_}, "
            'is one that netgraph does not have. Fit with loss="squared_error".'
        )
    if mlp.out_activation_ == "logistic" and len(units) > 1:  # Labels that are each on or off.
        return [{"name": each, "classes": [0, 1]} for each in units]
    if len(mlp.classes_) < 2:
        raise SpecError("This MLPClassifier has seen only one class. Fit it to two or more.")
    return [{"name": name, "classes": mlp.classes_.tolist(), "units": units}]
