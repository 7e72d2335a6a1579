"""Small, sparse, higher-order neural networks: write them, prune them, see them, ship them."""

from importlib import import_module
from typing import TYPE_CHECKING

from netgraph.errors import (
    DataError,
    DeviceError,
    FileError,
    NetgraphError,
    NetgraphWarning,
    SpecError,
)
from netgraph.network import Network, from_networkx, from_sklearn, import_network, load
from netgraph.shapes import honn, mlp, pi_sigma, ridge_polynomial, sigma_pi
from netgraph.spec.columns import Input, Output
from netgraph.spec.models import Layer, Spec, Term, Unit
from netgraph.spec.settings import (
    Adam,
    Cg,
    FanIn,
    Gain,
    Lbfgs,
    Normal,
    Penalty,
    Prune,
    Sgd,
    Stop,
    Train,
    Uniform,
    Validation,
    Zeroing,
)

# These need numba or scikit-learn, which reading and checking a spec should not wait for.
_ON_USE = {
    "Fit": "fitting",
    "fit": "fitting",
    "Interrupted": "training.monitor",
    "Result": "result",
    "SparseClassifier": "estimators",
    "SparseRegressor": "estimators",
    "Study": "study",
    "sweep": "sweeping",
    "train": "result",
}

if TYPE_CHECKING:
    from netgraph.estimators import SparseClassifier, SparseRegressor
    from netgraph.fitting import Fit, fit
    from netgraph.result import Result, train
    from netgraph.study import Study
    from netgraph.sweeping import sweep
    from netgraph.training.monitor import Interrupted
else:

    def __getattr__(name):
        if name not in _ON_USE:
            raise AttributeError(f"module 'netgraph' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"netgraph.{_ON_USE[name]}"), name)
        return globals()[name]

    def __dir__():
        return __all__


__all__ = [
    "Adam",
    "Cg",
    "DataError",
    "DeviceError",
    "FanIn",
    "FileError",
    "Fit",
    "Gain",
    "Input",
    "Interrupted",
    "Layer",
    "Lbfgs",
    "NetgraphError",
    "NetgraphWarning",
    "Network",
    "Normal",
    "Output",
    "Penalty",
    "Prune",
    "Result",
    "Sgd",
    "SparseClassifier",
    "SparseRegressor",
    "Spec",
    "SpecError",
    "Stop",
    "Study",
    "Term",
    "Train",
    "Uniform",
    "Unit",
    "Validation",
    "Zeroing",
    "fit",
    "from_networkx",
    "from_sklearn",
    "honn",
    "import_network",
    "load",
    "mlp",
    "pi_sigma",
    "ridge_polynomial",
    "sigma_pi",
    "sweep",
    "train",
]
