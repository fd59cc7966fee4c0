"""`tidesort accept`: does a run meet its limits, on every node?"""

from pathlib import Path
from typing import Annotated

import typer

from tidesort.errors import InputError, TidesortError
from tidesort.verdicts.acceptance import accept
from tidesort.verdicts.acceptance_sheet import acceptance_sheet
from tidesort.verdicts.formats import publish, write
from tidesort.verdicts.limits import MARGIN, limits_text, read_limits
from tidesort.verdicts.options import JUnit, Markdown, share
from tidesort.verdicts.runs import read_run


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The results folder to judge.")],
    limits: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Limits to meet, in YAML.")
    ] = None,
    write_limits: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write new limits from this run.")
    ] = None,
    margin: Annotated[
        str, typer.Option(metavar="SHARE", help="How much slower the written limits allow.")
    ] = f"{MARGIN:.0%}",
    junit: JUnit = None,
    markdown: Markdown = None,
) -> None:
    """Judge one run against limits, and list the hosts that are slow or were never tested."""
    slack = share("--margin", margin)
    if write_limits and write_limits.exists():
        raise InputError(f"{write_limits} exists already. Name a new file, or remove it.")
    acceptance = accept(read_run(folder), read_limits(limits) if limits else None)
    publish(acceptance_sheet(acceptance), junit, markdown)
    if write_limits:
        if acceptance.exit_status:
            raise TidesortError(f"{write_limits} is not written, since this run is not a good one.")
        write(write_limits, limits_text(acceptance.measures, slack))
        print(f"Wrote {write_limits}")
    raise typer.Exit(acceptance.exit_status)
