"""What `run`, `gate` and `doctor` share: progress while a sweep lasts, then its summary."""

import shlex
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from tidesort.cli.output import say
from tidesort.harness.controller import Controller
from tidesort.harness.launch.schedulers import stop_on_signals
from tidesort.harness.plan.planner import Planner
from tidesort.library.errors import InputError, TidesortError
from tidesort.report.formats.junit import junit
from tidesort.report.runs import JUNIT, case_of, describe, problems
from tidesort.schema.folders import ResultsFolder
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Record
from tidesort.schema.runs import BAD, Run


def run_sweep(
    planner: Planner,
    manifest: Manifest,
    folder: ResultsFolder,
    as_json: bool = False,
    quiet: bool = False,
) -> Run:
    """Runs what the folder lacks, and writes its JUnit file."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    hidden = not console.is_terminal
    progress = Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    )

    def show(record: Record) -> None:
        progress.advance(task)
        if as_json:
            print(record.line(), flush=True)
        if not quiet and record.status != "skipped":
            console.print(f"[{progress.tasks[0].completed:.0f}/{total}] {describe(record)}")

    controller = Controller(planner, manifest, folder, show, console.print)
    total = len(controller.backlog.pending())
    task = progress.add_task("", total=total)
    stop_on_signals()
    try:
        with progress, suppress(KeyboardInterrupt):
            controller.recover()
            progress.advance(task, total - len(controller.backlog.pending()))
            controller.execute()
    finally:
        run = controller.finish()
        xml = junit(manifest.sweep.name, [case_of(result) for result in run.results])
        (folder.path / JUNIT).write_text(xml, encoding="utf-8")
    if manifest.site.scheduler != "local" or manifest.sweep.budget:
        say(f"Used {controller.node_hours:,.3g} node-hours (measured).")
    return run


def summarise(manifest: Manifest, run: Run, out: Path, site: str | None) -> None:
    """Prints the summary. Raises unless some point is verified and none is in a bad state."""
    for line in problems(run, out, site):
        say(line)
    summary = f"{run.tally()}. Results are in {out}"
    if run.in_state("missing"):
        summary += f"\nRun the rest with: tidesort run --resume --out {shlex.quote(str(out))}"
    if run.in_state(*BAD):
        raise TidesortError(summary)
    if not run.in_state("verified"):
        raise TidesortError(f"every point was skipped, so nothing was checked: {summary}")
    if manifest.inject and not any(record.inject for record in run.records):
        raise InputError(f"--inject {manifest.inject} could change no point of this sweep")
    say(summary)
    if manifest.sweep.screen:
        say(f"Find the slow nodes with: tidesort accept {shlex.quote(str(out))}")
