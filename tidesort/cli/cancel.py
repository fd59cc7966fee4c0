"""`tidesort cancel`."""

from tidesort.cli import sweeping
from tidesort.cli.output import say, writing_to
from tidesort.harness.controller import CANCELLED, Controller
from tidesort.harness.preparation import planner_for
from tidesort.library.errors import TidesortError
from tidesort.schema import folders
from tidesort.schema.manifest import Manifest

_WAIT_S = 180  # For a controller to cancel its jobs and end.


def command(folder: sweeping.RunFolder) -> None:
    """Stop a run and all its jobs, keeping the finished results."""
    sweeping.require_run(folder)
    with writing_to(folder, "Only the run's owner can cancel it"):
        (folder / folders.CANCEL).touch()
    with folders.writing(folder, _WAIT_S) as held:
        manifest = Manifest.read(folder)
        planner = planner_for(manifest.sweep, manifest.site, manifest.inject)
        controller = Controller(planner, manifest, held)
        if controller.tracker.open:
            controller.recover()
            controller.cancel(CANCELLED)
            sweeping.conclude(controller)
        controller.tracker.cancel_strays()
    if controller.tracker.open:
        raise TidesortError(
            "not every job could be cancelled. Try again when the scheduler answers"
        )
    say(f"No job of {folder} is left. What had finished is kept.")
