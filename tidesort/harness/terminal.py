"""A run as the user sees it: progress while it lasts, then a summary and an exit status."""

import shlex
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import median

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from tidesort.errors import InputError, TidesortError
from tidesort.harness.folders import Manifest, ResultsFolder
from tidesort.harness.ledgers import some_hosts
from tidesort.harness.outcomes import BAD, JUNIT, Outcome, outcomes, replay, write_junit
from tidesort.harness.runs import Run
from tidesort.records import Point, Record

_LISTED = 20


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def describe(record: Record) -> str:
    text = f"{record.status:<8} {record.label()}"
    if "hostnames" in record.environment:
        text += f" on {some_hosts(record.environment['hosts'])}"
    if record.reason:
        return f"{text}: {record.reason}"
    if record.is_timing:
        return f"{text}: {median(record.total_s) * 1e3:,.2f} ms, {record.origin}"
    return f"{text} (oversubscribed, so not a timing)" if record.oversubscribed else text


def stop_on_signals() -> None:
    """Makes a `kill` or a lost terminal end our jobs as Ctrl-C does. `nohup` still holds."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def conduct(
    manifest: Manifest, folder: ResultsFolder, as_json: bool = False, quiet: bool = False
) -> list[Outcome]:
    """Runs what the folder lacks, and writes its JUnit file."""
    manifest = folder.completed(manifest)
    total = len(manifest.ledger().requests())
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    hidden = not console.is_terminal
    progress = Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    )
    task = progress.add_task("", total=total)

    def show(record: Record) -> None:
        progress.advance(task)
        if as_json:
            print(record.line(), flush=True)
        if not quiet and record.status != "skipped":
            console.print(f"[{progress.tasks[0].completed:.0f}/{total}] {describe(record)}")

    run = Run(manifest, folder, show, console.print)
    stop_on_signals()
    try:
        with progress, suppress(KeyboardInterrupt):
            folder.write_manifest(manifest)
            run.recover()
            progress.advance(task, sum(record.status != "skipped" for record in folder.records))
            run.execute()
    finally:
        results = outcomes(manifest, folder.records, run.missing)
        write_junit(manifest.sweep.name, results, folder.path / JUNIT)
    if manifest.site.scheduler != "local" or manifest.sweep.budget:
        say(f"Used {run.node_hours:,.3g} node-hours (measured).")
    return results


def list_by_reason(heading: str, reasons: Iterable[tuple[Point, str]]) -> list[str]:
    grouped = defaultdict(list)
    for point, reason in reasons:
        grouped[reason].append(point)
    return [
        f"{heading} {first.label()}{f' and {len(more)} more' if more else ''}: {reason}"
        for reason, (first, *more) in grouped.items()
    ]


def conclude(manifest: Manifest, results: list[Outcome], out: Path, site: str | None) -> None:
    """Prints the summary. Raises unless some point was verified and none went badly."""
    for verdict, heading in (("skipped", "Skipped"), ("verified", "Short"), ("missing", "Missing")):
        reasons = ((o.point, o.reason) for o in results if o.verdict == verdict and o.reason)
        for line in list_by_reason(heading, reasons):
            say(line)
    broken = [o.record for o in results if o.verdict in BAD and o.record]
    for record in broken[:_LISTED]:
        say(f"{describe(record)}\n  log: {out / str(record.log)}\n  replay: {replay(record, site)}")
    if len(broken) > _LISTED:
        say(f"{len(broken) - _LISTED} more are in {out / JUNIT}")
    counts = Counter(outcome.verdict for outcome in results)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    summary = f"{summary}. Results are in {out}"
    if counts["missing"]:
        summary += f"\nRun the rest with: tidesort run --resume --out {shlex.quote(str(out))}"
    if any(counts[verdict] for verdict in BAD):
        raise TidesortError(summary)
    if not counts["verified"]:
        raise TidesortError(f"every point was skipped, so nothing was checked: {summary}")
    planted = (o.record and "inject" in (o.record.model_extra or {}) for o in results)
    if manifest.inject and not any(planted):
        raise InputError(f"--inject {manifest.inject} could change no point of this sweep")
    say(summary)
    if manifest.sweep.screen:
        say(f"Find the slow nodes with: tidesort accept {shlex.quote(str(out))}")
