"""The `tidesort` command. Each subcommand is a module here, with a function `command`."""

import errno
import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from io import TextIOWrapper
from typing import cast

import typer

from tidesort.library.errors import TidesortError

# Under the headings of `tidesort --help`.
_MODULES = {
    "Run": "doctor plan run status cancel check bench probe gate build",
    "Judge": "report accept compare trend import_",
    "Model": "calibrate predict",
}
COMMANDS = {
    module.rstrip("_"): (module, heading)
    for heading, modules in _MODULES.items()
    for module in modules.split()
}
_ABOUT = """Sort distributed arrays, and use the sort to test a machine.

To try it, run: tidesort bench. For a command's flags, run: tidesort COMMAND --help.
"""


def app_of(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help=_ABOUT)(lambda: None)
    for name in names:
        module, heading = COMMANDS[name]
        app.command(name, rich_help_panel=heading)(import_module(f"{__name__}.{module}").command)
    return app


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        # Python's UTF-8 mode, for ReFrame too: text in a site file must reach job scripts intact.
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    # Importing only the command that was asked for keeps pandas and SciPy out of most starts.
    asked = [name for name in sys.argv[1:2] if name in COMMANDS]
    run_app(app_of(asked or COMMANDS))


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
