"""The `Network` that users hold: an immutable graph, with a method for each stage.

The stages that are slow to import (the engine, Graphviz, SymPy) load on first use.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx

from netgraph.errors import SpecError, in_file, listed
from netgraph.files import StrPath, write_whole
from netgraph.graph import edits, queries
from netgraph.graph.build import build_graph
from netgraph.graph.compact import compact
from netgraph.graph.document import to_document
from netgraph.graph.foreign import foreign_document
from netgraph.graph.readonly import amended, editable, in_bulk
from netgraph.spec.columns import Input, Output
from netgraph.spec.grid import reshaped
from netgraph.spec.models import Spec
from netgraph.spec.settings import Train
from netgraph.spec.text import read_spec, spec_lines

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from netgraph.engine.wiring import Wiring
    from netgraph.prediction import Prediction


class Network:
    """A topology, its training settings and, once trained, its numbers.

    A network never changes: training and edits return a new one.
    """

    @in_bulk()
    def __init__(self, spec: Spec | Mapping[str, Any]) -> None:
        if isinstance(spec, str | os.PathLike):
            raise SpecError("Network() takes a dict or a Spec. To read a file, use load().")
        parsed = Spec.parse(spec)
        self._graph, self._shorthand = build_graph(parsed), _if_shorthand(parsed)

    @classmethod
    def _of(cls, graph: nx.DiGraph, shorthand: Spec | None = None) -> "Network":
        """Wrap a read-only graph. Its shorthand is kept so that a grid can vary the layers."""
        network = cls.__new__(cls)
        network._graph, network._shorthand = graph, shorthand
        return network

    @property
    def graph(self) -> nx.DiGraph:
        """The network as a read-only DAG. `to_networkx()` gives a copy to edit."""
        return self._graph

    @property
    def inputs(self) -> list[Input]:
        """The input columns, in the order that arrays must have."""
        return queries.input_columns(self.graph)

    @property
    def outputs(self) -> list[Output]:
        """The target columns, in the order that `predict` gives them."""
        return queries.output_columns(self.graph)

    @cached_property
    def settings(self) -> Train:
        """The spec's `train`."""
        return Train.parse(self.graph.graph["train"], "train")

    @cached_property
    def _counts(self) -> tuple[int, int]:
        return queries.count(self.graph)

    @property
    def n_weights(self) -> int:
        """The unmasked weights on a path to an output, without biases."""
        return self._counts[0]

    @property
    def n_parameters(self) -> int:
        """`n_weights` plus the non-zero biases of the units on those paths."""
        return self._counts[1]

    # Prediction

    @cached_property
    def _wiring(self) -> "Wiring":
        from netgraph.engine.wiring import wire

        return wire(self.graph)

    @cached_property
    def _prediction(self) -> "Prediction":
        from netgraph.prediction import Prediction

        return Prediction(self._wiring)

    def predict(self, X: Any) -> "NDArray[Any]":
        """A (rows, outputs) array: numbers in the targets' own units, or the likeliest labels.

        Arrays are read by position. Data frames and files are read by name, and need only the
        columns that the network still uses.
        """
        return self._prediction.predict(X)

    def predict_proba(self, X: Any) -> "NDArray[Any]":
        """A (rows, classes) array of probabilities, in the order of `classes`."""
        return self._prediction.predict_proba(X)

    # Other forms

    def to_dict(self) -> dict[str, Any]:
        """The canonical spec, with every setting resolved."""
        return to_document(self.graph, resolved=True)

    def to_networkx(self) -> nx.DiGraph:
        """A copy of the graph to edit and pass to `from_networkx`."""
        return editable(self.graph)

    @in_bulk()
    def save(self, path: StrPath) -> Path:
        """Write the canonical spec as JSON, with `data` relative to the new file."""
        document = to_document(self.graph, resolved=True, gather=iter)
        if "data" in document:
            with suppress(ValueError):  # No relative path leads to another Windows drive.
                relative = os.path.relpath(document["data"], Path(path).resolve().parent)
                document["data"] = Path(relative).as_posix()
        return write_whole(path, spec_lines(document))

    def compact(self) -> "Network":
        """The same predictions without masked edges, dead units, unused products or constants."""
        return Network._of(compact(self.graph))

    def draw(
        self, path: StrPath, *, removed: bool = False, before: "Network | None" = None
    ) -> Path:
        """Write the picture as `.svg`, `.png`, `.pdf` or `.dot`.

        `removed` shows masked edges faintly. `before` is drawn to the left, for comparison.
        """
        from netgraph.views.picture import draw

        return draw([before.graph, self.graph] if before else [self.graph], path, removed=removed)

    def formula(self) -> dict[str, Any]:
        """Each output as an exact SymPy expression, in the inputs' names and units."""
        from netgraph.exchange.formula import formula

        return formula(self.graph)

    def export(self, path: StrPath) -> Path:
        """Write the trained network as `.c`, `.py`, `.onnx`, `.tex` or `.txt`."""
        from netgraph.exchange.exports import export

        return export(self.graph, path)

    # Edits

    def with_term(
        self, unit: str, of: str | Sequence[str], weight: float | None = None, *, mask: bool = True
    ) -> "Network":
        """Add a source or a product to a unit (or to a layer's units), or replace that term."""
        term = {"of": of, "mask": mask} | ({} if weight is None else {"weight": weight})
        return self._edited(edits.set_term, unit, term)

    def without_term(self, unit: str, of: str | Sequence[str]) -> "Network":
        """Remove one term from a unit, or from a layer's units."""
        return self._edited(edits.remove_term, unit, of)

    def with_unit(self, name: str, **keys: Any) -> "Network":
        """Set keys on a unit or on a layer's units. A new name with `terms` adds a unit."""
        return self._edited(edits.set_unit, name, keys)

    def without(self, *names: str) -> "Network":
        """Remove inputs, units or layers, and every term that reads them."""
        return self._edited(edits.remove_nodes, names)

    def with_train(self, **settings: Any) -> "Network":
        """Replace whole keys of `train`."""
        return self._amended(train=self.settings.changed(settings).given())

    def _amended(self, **about: Any) -> "Network":
        return Network._of(amended(self.graph, about), self._shorthand) if about else self

    def _reshaped(self, leaves: Mapping[str, Any]) -> "Network":
        """The network with keys of its layers replaced, each named by a path like `h.units`."""
        if not leaves:
            return self
        if self._shorthand is None:
            raise SpecError(
                f"{listed(leaves)} cannot be changed here: this network lists each unit's terms, "
                'as a trained or edited one does. Start from a spec whose layers give "units".'
            )
        network, about = Network(reshaped(self._shorthand, leaves)), self.graph.graph
        return network._amended(**{key: about[key] for key in ("train", "data") if key in about})

    @in_bulk()
    def _edited(self, edit: Callable[..., None], *arguments: Any) -> "Network":
        document = to_document(self.graph)
        edit(document, *arguments)
        return Network(document)

    # Python's protocols

    def __repr__(self) -> str:
        state = "untrained" if queries.first_unset(self.graph) else "trained"
        sizes = f"inputs {len(self.inputs)}, units {len(queries.units(self.graph))}"
        return f"<Network ({state}): {sizes}, weights {self.n_weights}>"

    def _repr_svg_(self) -> str:
        from netgraph.views.picture import svg

        return svg([self.graph])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((*self.graph.graph["inputs"], *self._counts))

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (to_document(self.graph),), {"_shorthand": self._shorthand}


def _if_shorthand(spec: Spec) -> Spec | None:
    units = (layer.units if isinstance(layer.units, list) else [None] for layer in spec.layers)
    written = all(getattr(unit, "terms", None) is not None for each in units for unit in each)
    return None if written else spec


@in_bulk()
def load(path: StrPath) -> Network:
    """Read a spec or a saved model."""
    if isinstance(path, Spec | Mapping):
        raise SpecError("load() takes the path of a file. For a dict or a Spec, use Network().")
    with in_file(path):
        spec = Spec.parse(read_spec(path))
        return Network._of(build_graph(spec, str(Path(path).resolve().parent)), _if_shorthand(spec))


@in_bulk()
def from_networkx(graph: nx.DiGraph) -> Network:
    """Make a network from a DAG: one from `to_networkx()`, or a bare one.

    In a bare DAG sources are inputs, sinks are outputs and missing attributes get their defaults.
    """
    return Network(foreign_document(graph))


@in_bulk()
def from_sklearn(estimator: Any) -> Network:
    """Make a network from a fitted `MLPRegressor` or `MLPClassifier`, with its scaler if piped."""
    from netgraph.exchange.from_sklearn import sklearn_document

    return Network(sklearn_document(estimator))


@in_bulk()
def import_network(path: StrPath) -> Network:
    """Read a FANN `.net` file or a neat-python JSON export."""
    from netgraph.exchange.imports import read_foreign

    with in_file(path):
        return Network(read_foreign(path))
