"""The command-line options that `compare` and `accept` share."""

from pathlib import Path
from typing import Annotated

import typer

from tidesort.errors import InputError
from tidesort.verdicts.limits import parse_share

JUnit = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write Markdown.")]


def share(option: str, text: str) -> float:
    try:
        return parse_share(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}.") from error
