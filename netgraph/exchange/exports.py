"""Writing a trained network in the format that a file's suffix names."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path

import networkx as nx

from netgraph.errors import NetgraphError
from netgraph.exchange.c_source import c_source
from netgraph.exchange.plan import plan_of
from netgraph.exchange.python_source import python_source
from netgraph.files import StrPath, suffix_of, write_whole
from netgraph.graph.readonly import in_bulk


@in_bulk()
def export(graph: nx.DiGraph, path: StrPath) -> Path:
    """Write the live weights, with the columns' encoding built in."""
    return write_whole(path, _FORMATS[suffix_of(path, *_FORMATS)](graph, Path(path).stem))


# These three load NumPy, onnx or SymPy, which C and Python should not wait for.


def _onnx(graph: nx.DiGraph, _: str) -> bytes:
    if not find_spec("onnx"):
        raise NetgraphError(
            'Exporting to ONNX needs the package "onnx". Install the extra netgraph-nn[onnx].'
        )
    from netgraph.exchange.onnx_model import onnx_model

    return onnx_model(plan_of(graph), graph.graph["dtype"])


def _latex(graph: nx.DiGraph, _: str) -> str:
    from netgraph.exchange.latex import latex

    return latex(graph)


def _text(graph: nx.DiGraph, _: str) -> str:
    from netgraph.exchange.printed import printed

    return printed(graph).text()


def _ended(lines: Iterable[str]) -> Iterable[str]:
    return (f"{line}\n" for line in lines)


_FORMATS: dict[str, Callable[[nx.DiGraph, str], bytes | str | Iterable[str]]] = {
    ".c": lambda graph, stem: _ended(c_source(plan_of(graph), stem)),
    ".py": lambda graph, _: _ended(python_source(plan_of(graph))),
    ".onnx": _onnx,
    ".tex": _latex,
    ".txt": _text,
}
