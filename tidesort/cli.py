"""The `tidesort` command: its subcommands, and errors as exit statuses."""

import sys
from importlib import import_module
from io import TextIOWrapper
from pkgutil import iter_modules
from typing import cast

import typer

from tidesort import commands
from tidesort.errors import TidesortError

# Each module of `tidesort.commands` has a function `command`. A name that is a Python keyword
# ends in an underscore.
COMMANDS = {module.name.rstrip("_"): module.name for module in iter_modules(commands.__path__)}


def main() -> None:
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Sort distributed arrays, and prove it on any machine.")(lambda: None)
    # Importing only the command that was asked for keeps pandas and SciPy out of most starts.
    asked = [name for name in sys.argv[1:2] if name in COMMANDS]
    for name in asked or COMMANDS:
        app.command(name)(import_module(f"tidesort.commands.{COMMANDS[name]}").command)
    try:
        app()
    except TidesortError as error:
        print(f"tidesort: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
