"""Other libraries' files as spec documents."""

from netgraph.errors import SpecError
from netgraph.exchange.documents import Document
from netgraph.exchange.from_fann import fann_document
from netgraph.exchange.from_neat import neat_document
from netgraph.files import StrPath, read_bytes
from netgraph.spec.limits import MAX_SPEC_BYTES
from netgraph.spec.text import parse_json


def read_foreign(path: StrPath) -> Document:
    """Read a FANN `.net` file or a neat-python JSON export, told apart by their content."""
    content = read_bytes(path, MAX_SPEC_BYTES)
    if content.startswith(b"FANN_"):
        return fann_document(content.decode("ascii", errors="replace"))
    parsed = parse_json(content) if b"{" in content[:100] else None
    if isinstance(parsed, dict) and "network_type" in parsed:
        return neat_document(parsed)
    if isinstance(parsed, dict) and "layers" in parsed:
        raise SpecError("this looks like a netgraph spec, which needs no import. Use it as it is.")
    raise SpecError(
        'this is neither a FANN network (which starts with "FANN_FLO") nor a neat-python '
        "export. Write one with fann_save or neat.export.export_network_json."
    )
