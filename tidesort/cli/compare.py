"""`tidesort compare`: is a run slower than its baseline?"""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tidesort.analysis.verdicts.comparison import TOLERANCE, compare
from tidesort.analysis.verdicts.environment import start_times
from tidesort.analysis.verdicts.machines import compare_by_nodes
from tidesort.cli import options
from tidesort.cli.output import publish
from tidesort.library.errors import InputError
from tidesort.report.verdicts.comparison import comparison_document, machines_document
from tidesort.schema.runs import read_run


class By(Enum):
    points = "points"
    nodes = "nodes"


def command(
    base: Annotated[Path, Argument(metavar="BASE", help="The baseline's results folder.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The results folder to judge.")],
    tolerance: options.Tolerance = f"{TOLERANCE:.0%}",
    junit: options.JUnit = None,
    markdown: options.Markdown = None,
    as_json: options.Json = False,
    by: Annotated[
        By,
        Option(
            case_sensitive=False,
            metavar="points|nodes",
            help="To compare two different machines, choose nodes.",
        ),
    ] = By.points,
) -> None:
    """Say whether a run is slower than its baseline, allowing for noise."""
    slack = options.share("--tolerance", tolerance)
    runs = read_run(base), read_run(new)
    if by is By.nodes:
        document = machines_document(compare_by_nodes(*runs, slack))
    else:
        document = comparison_document(compare(*runs, slack))
    # Simulated times repeat exactly, so equal records are a copy only if they say when they ran.
    copied = runs[0].records == runs[1].records and start_times(runs[0].records)
    if document.exit_status != 1 and (copied or base.samefile(new)):
        raise InputError(
            f"{base} and {new} hold the same run, which cannot differ from itself. "
            "Name another run as the baseline."
        )
    publish(document, junit, markdown, as_json)
    raise Exit(document.exit_status)
