"""Small, sparse, higher-order neural networks: write them, prune them, see them, ship them."""

from netgraph.errors import DataError, FileError, NetgraphError, NetgraphWarning, SpecError
from netgraph.network import Network, from_networkx, load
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

__all__ = [
    "Adam",
    "Cg",
    "DataError",
    "FanIn",
    "FileError",
    "Gain",
    "Input",
    "Layer",
    "Lbfgs",
    "NetgraphError",
    "NetgraphWarning",
    "Network",
    "Normal",
    "Output",
    "Penalty",
    "Prune",
    "Sgd",
    "Spec",
    "SpecError",
    "Stop",
    "Term",
    "Train",
    "Uniform",
    "Unit",
    "Validation",
    "Zeroing",
    "from_networkx",
    "honn",
    "load",
    "mlp",
    "pi_sigma",
    "ridge_polynomial",
    "sigma_pi",
]
