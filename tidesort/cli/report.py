"""`tidesort report`: a table in the terminal, `timings.csv`, figures and `report.html`."""

import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tidesort.analysis.frame import SOURCE, in_order, newest, split_by, summary, timings
from tidesort.analysis.verdicts.levels import FEWEST_RUNS
from tidesort.analysis.verdicts.trend import oldest_first
from tidesort.cli import options
from tidesort.cli.output import writing_to
from tidesort.library.errors import InputError
from tidesort.report.blocks import Text
from tidesort.report.formats.perfetto import write_perfetto
from tidesort.report.formats.terminal import terminal
from tidesort.report.page import report_sections, write_report
from tidesort.report.sections.traces import TITLE, traced
from tidesort.report.tables.timings import points_table
from tidesort.schema.limits import read_limits
from tidesort.schema.runs import Run, read_runs

MOST_ROWS = 120


def command(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="Results folders, oldest first.")
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write.", show_default="the last DIR")
    ] = None,
    limits: options.Limits = None,
) -> None:
    """Print a table of times, and write report.html, figures and timings.csv."""
    rules = read_limits(limits) if limits else None
    runs = read_runs(folders)
    out = out or runs[-1].folder
    if len(runs) >= FEWEST_RUNS:
        runs = oldest_first(runs)
    for run in runs:
        if not run.records and not run.expected:
            raise InputError(f"{run.folder} holds no records. Fill it with tidesort run --out.")
    frame = timings(runs)
    # Of a long history, the terminal shows only each point's latest times.
    chosen = newest if len(runs) >= FEWEST_RUNS else in_order
    for _, points in split_by(chosen(summary(frame)), SOURCE):
        table = points_table(points).head(MOST_ROWS, "timings.csv has them all")
        print(terminal(table), end="\n\n")
    sections = report_sections(runs, frame, rules)
    subject = runs[-1].name
    if len(runs) > 1:
        subject = f"{runs[0].name} {'and' if len(runs) == 2 else 'to'} {subject}"
    with writing_to(out):
        for line in write_report(subject, sections, frame, out):
            print(line, flush=True)
        _write_traces(runs, out / "traces")
    verdicts = [b for b in sections[0].blocks if isinstance(b, Text)]
    findings = [b for s in sections if s.title == TITLE for b in s.blocks if isinstance(b, Text)]
    print(terminal(*verdicts, *findings), flush=True)  # In a log, the summary of `run` follows it.


def report_on(out: Path, as_json: bool) -> None:
    """Reports on a folder that a command filled. With --json, standard output is the records'."""
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        command([out])


def _write_traces(runs: list[Run], folder: Path) -> None:
    for each in traced(runs):
        with suppress(InputError):  # Its finding says why it cannot be read.
            trace = each.trace
            folder.mkdir(exist_ok=True)
            write_perfetto(trace, file := folder / f"{each.name}.json")
            print(f"Wrote {file}")
