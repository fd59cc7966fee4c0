"""`tidesort compare`: is a run slower than its baseline?"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tidesort.analysis.verdicts.comparison import TOLERANCE, compare
from tidesort.cli import options
from tidesort.cli.output import publish
from tidesort.report.verdicts.comparison import comparison_document
from tidesort.schema.runs import read_run


def command(
    base: Annotated[Path, Argument(help="The baseline's results folder.")],
    new: Annotated[Path, Argument(help="The results folder to judge.")],
    tolerance: Annotated[
        str, Option(metavar="SHARE", help="The change that does not count.")
    ] = f"{TOLERANCE:.0%}",
    junit: options.JUnit = None,
    markdown: options.Markdown = None,
    as_json: options.JsonVerdict = False,
) -> None:
    """Judge a run against a baseline, knowing the noise of both.

    Exits 1 for a regression or a wrong or missing point, and 3 when it is too noisy to tell.
    """
    comparison = compare(read_run(base), read_run(new), options.share("--tolerance", tolerance))
    publish(comparison_document(comparison), junit, markdown, as_json)
    raise Exit(comparison.exit_status)
