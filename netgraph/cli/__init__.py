"""The `netgraph` command. Each command imports the stages that it needs when it runs."""

import atexit
import errno
import gc
import sys
import warnings
from contextlib import suppress
from typing import Any

import typer

from netgraph.cli import files, fit, runs
from netgraph.cli.terminal import say
from netgraph.errors import NetgraphError, NetgraphWarning

app = typer.Typer(
    help="Small, sparse, higher-order neural networks: train, prune, draw and export them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(fit.fit)
app.command()(files.check)
app.command()(runs.train)
app.command()(runs.sweep)
app.command()(files.predict)
app.command()(files.draw)
app.command()(files.export)
app.command("import")(files.import_)
app.command()(files.schema)


def _note(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Note: {message}", error=True)


def main() -> None:
    """Exit with 0 when done, 1 after a failed run, 2 on bad input and 130 after Ctrl-C."""
    atexit.register(gc.freeze)  # Or the last collection would walk all that was imported.
    with warnings.catch_warnings():
        warnings.simplefilter("default", NetgraphWarning)
        warnings.showwarning = _note
        try:
            app(prog_name="netgraph")
        except NetgraphError as error:
            say(f"Error: {error}", error=True)
            sys.exit(2)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            say("Error: The disk is full, so the output is incomplete. Make room.", error=True)
            with suppress(OSError):
                sys.stdout.close()  # Or Python would try to write the rest as it exits.
            sys.exit(2)
