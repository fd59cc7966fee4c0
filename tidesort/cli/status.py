"""`tidesort status`."""

from typing import Annotated

from typer import Option

from tidesort.cli import sweeping
from tidesort.harness.status import read_status
from tidesort.report.formats.terminal import terminal
from tidesort.report.sections.status import status_blocks


def command(
    folder: sweeping.RunFolder,
    as_json: Annotated[bool, Option("--json", help="Print the status as JSON.")] = False,
) -> None:
    """Show a run's points done, its jobs, its node-hours, and whether a controller is alive."""
    sweeping.require_run(folder)
    status = read_status(folder)
    if as_json:
        print(status.model_dump_json())
        return
    print(terminal(*status_blocks(status)))
    if status.state == "interrupted":
        print(sweeping.how_to_resume(folder))
