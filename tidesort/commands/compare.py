"""`tidesort compare`: is a run slower than its baseline?"""

from pathlib import Path
from typing import Annotated

import typer

from tidesort.verdicts.comparison import TOLERANCE, compare
from tidesort.verdicts.comparison_sheet import comparison_sheet
from tidesort.verdicts.formats import publish
from tidesort.verdicts.options import JUnit, Markdown, share
from tidesort.verdicts.runs import read_run


def command(
    base: Annotated[Path, typer.Argument(help="The baseline's results folder.")],
    new: Annotated[Path, typer.Argument(help="The results folder to judge.")],
    tolerance: Annotated[
        str, typer.Option(metavar="SHARE", help="The change that does not count.")
    ] = f"{TOLERANCE:.0%}",
    junit: JUnit = None,
    markdown: Markdown = None,
) -> None:
    """Judge a run against a baseline, knowing the noise of both.

    Exits 1 for a regression or a wrong or missing point, and 3 when it is too noisy to tell.
    """
    comparison = compare(read_run(base), read_run(new), share("--tolerance", tolerance))
    publish(comparison_sheet(comparison), junit, markdown)
    raise typer.Exit(comparison.exit_status)
