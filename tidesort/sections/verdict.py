"""The page's first section: is the last run right, and is it as fast as it should be?"""

from collections.abc import Sequence
from typing import Literal

from tidesort.analysis.runs import Run
from tidesort.analysis.wording import listing, plural
from tidesort.document.blocks import Block, Section, Table, Text
from tidesort.verdicts import runs as judged
from tidesort.verdicts.acceptance import accept
from tidesort.verdicts.acceptance_sheet import acceptance_sheet
from tidesort.verdicts.comparison import compare
from tidesort.verdicts.comparison_sheet import comparison_sheet
from tidesort.verdicts.limits import Limits
from tidesort.verdicts.sheet import Sheet

MOST_ROWS = 60
_TONES: dict[int, Literal["good", "bad", "unsure"]] = {0: "good", 1: "bad", 3: "unsure"}


def verdict(runs: Sequence[Run], limits: Limits | None) -> Section:
    """The last run against `limits`, and against the first run if they share a timed point."""
    first, last = runs[0], runs[-1]
    new = _judged(last)
    sheets: list[tuple[str, Sheet, int]] = []
    acceptance = accept(new, limits)
    if limits or acceptance.hosts.outliers or acceptance.hosts.untested:
        sheets.append((last.name, acceptance_sheet(acceptance), acceptance.exit_status))
    if len(runs) > 1 and (comparison := compare(_judged(first), new)).points:
        subject = f"{last.name} against {first.name}"
        sheets.append((subject, comparison_sheet(comparison), comparison.exit_status))
    lines = [Text(f"{s.headline} ({subject})", _TONES[status]) for subject, s, status in sheets]
    troubled = [line for line in map(correctness, runs[:-1]) if line.tone == "bad"]
    lines = sorted([*lines, correctness(last)], key=lambda line: line.tone == "good")
    blocks: list[Block] = [*lines, *troubled]
    if not sheets:
        blocks.append(
            Text("Speed is not judged: name a baseline's folder first, or give --limits.")
        )
    for _, sheet, _ in sheets:
        for table in sheet.tables:
            whole = Table(
                sheet.name, f"{table.title}.", table.header, table.rows, len(table.header)
            )
            blocks.append(whole.head(MOST_ROWS, f"tidesort {sheet.name} --markdown has them all"))
    return Section("Verdict", blocks)


def correctness(run: Run) -> Text:
    """What became of the run's points, whatever their speed."""
    statuses = ("wrong", "failed", "verified", "unchecked", "skipped")
    tally = {"missing": len(run.missing)} | {s: len(run.with_status(s)) for s in statuses}
    counts = listing(f"{number:,} {status}" for status, number in tally.items() if number)
    about = f"{counts} ({run.name}, counting each launch of a point)"
    if crowded := sum(record.oversubscribed for record in run.with_status("verified")):
        about += f". Not timed, for more ranks than cores: {plural(crowded, 'record')}"
    if tally["wrong"] or tally["failed"] or tally["missing"]:
        return Text(f"{'Wrong results' if tally['wrong'] else 'Incomplete'}: {about}.", "bad")
    if {record.origin for record in run.records} == {"modelled"}:
        return Text(f"Nothing ran: these times are modelled ({run.name}).", "unsure")
    if tally["unchecked"] or not tally["verified"]:
        return Text(f"Not verified here: {about}.", "unsure")
    return Text(f"All that ran is right: {about}.", "good")


def _judged(run: Run) -> judged.Run:
    """Only a folder with a sweep can name the hosts that should have been tested."""
    return judged.read_run(run.folder) if run.expected else judged.Run(run.records)
