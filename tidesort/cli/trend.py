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
        list[Path], Argument(metavar="DIR...", help="Results folders, such as one per night.")
    ],
    tolerance: options.Tolerance = f"{TOLERANCE:.0%}",
    junit: options.JUnit = None,
    markdown: options.Markdown = None,
    as_json: options.Json = False,
) -> None:
    """Find when times changed over a series of runs, and what else changed then."""
    slack = options.share("--tolerance", tolerance)
    found = trend(oldest_first(read_runs(folders)), slack)
    publish(trend_document(found), junit, markdown, as_json)
    raise Exit(found.exit_status)
