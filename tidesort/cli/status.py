"""`tidesort status`."""

from tidesort.cli import options, sweeping
from tidesort.harness.status import read_status
from tidesort.report.formats.terminal import terminal
from tidesort.report.sections.status import status_blocks


def command(
    folder: sweeping.RunFolder,
    as_json: options.Json = False,
) -> None:
    """Show a run's progress, its jobs and the node-hours used."""
    sweeping.require_run(folder)
    status = read_status(folder)
    if as_json:
        print(status.model_dump_json())
        return
    print(terminal(*status_blocks(status)))
    if status.state == "interrupted":
        print(sweeping.how_to_resume(folder))
