"""What the commands that run or follow a sweep share: its progress, then its summary."""

import shlex
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.live import Live
from rich.text import Text
from typer import Argument

from tidesort.cli.output import say
from tidesort.harness.controller import Controller
from tidesort.harness.plan.planner import Planner
from tidesort.harness.processes import Detached, stop_on_signals
from tidesort.library.errors import InputError, TidesortError
from tidesort.report.formats.junit import junit
from tidesort.report.formats.terminal import terminal
from tidesort.report.runs import JUNIT, case_of, describe, problems
from tidesort.report.sections.status import node_hours_used, status_blocks
from tidesort.schema.files import replacing
from tidesort.schema.folders import ResultsFolder
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Record
from tidesort.schema.results import SWEEP
from tidesort.schema.runs import BAD, Run
from tidesort.schema.wording import some

LOG = "run.log"  # What a detached run prints.
RunFolder = Annotated[Path, Argument(metavar="DIR", help="The results folder of a run.")]


def require_run(folder: Path) -> None:
    if not (folder / SWEEP).is_file():
        raise InputError(f"{folder} holds no run. Name the folder that tidesort run writes into")


def how_to_resume(out: Path) -> str:
    return f"Run the rest with: tidesort run --resume --out {shlex.quote(str(out))}"


def run_sweep(
    planner: Planner,
    manifest: Manifest,
    folder: ResultsFolder,
    as_json: bool = False,
    quiet: bool = False,
    detached: Detached | None = None,
) -> Run:
    """Runs what the folder lacks, and writes its JUnit file."""
    console = Console(
        stderr=True,
        markup=False,
        highlight=False,
        emoji=False,
        soft_wrap=True,
        force_terminal=False if detached else None,
    )
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)

    def show(record: Record) -> None:
        if as_json:
            print(record.line(), flush=True)
        if not quiet and record.status != "skipped":
            counts = controller.counts
            place = "rerun" if record.rerun_of else f"{sum(counts) - counts.owed}/{sum(counts)}"
            console.print(f"[{place}] {describe(record)}")

    def on_poll() -> None:
        if console.is_terminal:
            text = terminal(*status_blocks(controller.status())[:-1])
            live.update(Text(text, no_wrap=True, overflow="ellipsis"), refresh=True)
        if detached and detached.is_held and controller.is_under_way:
            out = shlex.quote(str(folder.path))
            say(f"The run is under way. Follow it with: tidesort status {out}")
            detached.let_go(folder.path / LOG)

    controller = Controller(planner, manifest, folder, show, console.print, on_poll, bool(detached))
    stop_on_signals()
    try:
        with live if console.is_terminal else nullcontext(), suppress(KeyboardInterrupt):
            controller.recover()
            controller.execute()
    finally:
        run = conclude(controller)
    if manifest.site.scheduler != "local" or manifest.sweep.budget:
        say(node_hours_used(controller.status()))
    return run


def conclude(controller: Controller) -> Run:
    """Writes the JUnit file, and names the jobs that are left."""
    run = controller.finish()
    xml = junit(controller.manifest.sweep.name, [case_of(result) for result in run.results])
    with replacing(run.folder / JUNIT) as draft:
        draft.write_text(xml, encoding="utf-8")
    if not controller.detached and (
        left := [job for job in controller.status().jobs if job.state != "ended"]
    ):
        jobs = some([f"{job.id or job.name} ({job.reason or job.state})" for job in left])
        command = f"tidesort cancel {shlex.quote(str(run.folder))}"
        say(f"These jobs may still be in the queue: {jobs}. End them with: {command}")
    return run


def summarise(manifest: Manifest, run: Run, out: Path, site: str | None) -> None:
    """Prints the summary. Raises unless some point is verified and none is in a bad state."""
    for line in problems(run, out, site):
        say(line)
    summary = f"{run.tally()}. Results are in {out}"
    if run.in_state("missing") or any(run.owed_s(point) for point in run.expected if point.soak):
        summary += f"\n{how_to_resume(out)}"
    if run.in_state(*BAD):
        raise TidesortError(summary)
    if not run.in_state("verified"):
        raise TidesortError(f"every point was skipped, so nothing was checked: {summary}")
    if manifest.inject and not any(record.inject for record in run.records):
        raise InputError(f"--inject {manifest.inject} could change no point of this sweep")
    say(summary)
    command = f"tidesort accept {shlex.quote(str(out))}"
    if grounds := _against_accepting(run):
        say(f"Every sort was right, but {command} will fail: {grounds}")
    elif manifest.sweep.screen:
        say(f"Judge the nodes with: {command}")


def _against_accepting(run: Run) -> str | None:
    """A run's exit status says that its results are right, and nothing of slow nodes or links."""
    if not run.hosts and len({host for record in run.records for host in record.hosts}) < 2:
        return None
    # Here, so that a run on one node needs no SciPy.
    from tidesort.analysis.verdicts.acceptance import accept
    from tidesort.report.verdicts.acceptance import headline

    acceptance = accept(run)
    return headline(acceptance)[1] if acceptance.shown and acceptance.exit_status else None
