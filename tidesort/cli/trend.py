"""`tidesort trend`: since which run has it been slower?"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from tidesort.analysis.verdicts.comparison import TOLERANCE
from tidesort.analysis.verdicts.trend import oldest_first, trend
from tidesort.cli import options
from tidesort.cli.output import publish
from tidesort.report.verdicts.trend import trend_document
from tidesort.schema.runs import read_runs


def command(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="Results folders, such as one for each night.")
    ],
    tolerance: options.Tolerance = f"{TOLERANCE:.0%}",
    junit: options.JUnit = None,
    markdown: options.Markdown = None,
    as_json: options.JsonVerdict = False,
) -> None:
    """Find the runs at which times changed, and what changed then.

    Exits 1 while a slowdown stands or the last run has a bad point, and 3 if it cannot tell.
    """
    slack = options.share("--tolerance", tolerance)
    found = trend(oldest_first(read_runs(folders)), slack)
    publish(trend_document(found), junit, markdown, as_json)
    raise Exit(found.exit_status)
