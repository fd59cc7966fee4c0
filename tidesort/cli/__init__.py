"""The `tidesort` command. Each subcommand is a module here, with a function `command`."""

import errno
import os
import sys
from collections.abc import Callable
from importlib import import_module
from io import TextIOWrapper
from typing import cast

import typer

from tidesort.library.errors import TidesortError

_MODULES = "accept bench build calibrate check compare doctor gate import_ plan predict probe"
_MODULES += " report run status cancel trend"
COMMANDS = {module.rstrip("_"): module for module in _MODULES.split()}


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        # Python's UTF-8 mode, for ReFrame too: text in a site file must reach job scripts intact.
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Sort distributed arrays, and prove it on any machine.")(lambda: None)
    # Importing only the command that was asked for keeps pandas and SciPy out of most starts.
    asked = [name for name in sys.argv[1:2] if name in COMMANDS]
    for name in asked or COMMANDS:
        app.command(name)(import_module(f"{__name__}.{COMMANDS[name]}").command)
    run_app(app)


def run_app(app: Callable[[], object]) -> None:
    """Turns an error into its message and its exit status."""
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except TidesortError as error:
        _leave(str(error), error.exit_status)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        file = error.filename or "the output"
        _leave(f"cannot write {file}: {error.strerror}. Make room, or write elsewhere", 2)


def _leave(message: str, exit_status: int) -> None:
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"tidesort: {message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            # Python would try the unwritten rest again as it exits, and change the exit status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(exit_status)
