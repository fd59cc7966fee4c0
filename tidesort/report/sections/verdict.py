"""The page's opening: is the last run right, how fast is it, and what deserves a look?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.comparison import Comparison, compare
from tidesort.analysis.verdicts.trend import Trend
from tidesort.report.blocks import Block, Section, Table, Text
from tidesort.report.sections import pointers
from tidesort.report.sections.nodes import NODES, is_about_nodes
from tidesort.report.verdicts.acceptance import acceptance_document, notes
from tidesort.report.verdicts.comparison import comparison_document
from tidesort.report.verdicts.document import VerdictDocument
from tidesort.report.verdicts.trend import trend_document
from tidesort.schema.runs import BAD, Run
from tidesort.schema.wording import plural

_WORST_FIRST = ("bad", "unsure", "good", "plain")
_MOST_EARLIER = 3  # Of the earlier runs with bad points, so many are named at the top.


def opening(
    runs: Sequence[Run],
    acceptance: Acceptance,
    limited: bool,
    history: Trend,
    rest: Sequence[Section],
) -> list[Section]:
    """The answers, and then the tables behind them. `rest` is the remainder of the page."""
    last = runs[-1]
    comparison = None if history.judged or len(runs) == 1 else compare(runs[0], last)
    documents = dict(_documents(runs, limited, acceptance, comparison, history))
    lines = [
        replace(d.headline, text=f"{d.headline.text} ({on})") if runs[1:] else d.headline
        for on, d in documents.items()
    ]
    if not acceptance.soak:  # Its own verdict says what went wrong, and whether that is allowed.
        lines.append(correctness(last, any(d.exit_status == 1 for d in documents.values())))
    blocks: list[Block] = [*sorted(lines, key=lambda line: _WORST_FIRST.index(line.tone))]
    earlier = [run for run in reversed(runs[:-1]) if run.in_state(*BAD)]
    earlier.sort(key=lambda run: not run.in_state("wrong"))
    blocks += map(correctness, earlier[:_MOST_EARLIER])
    blocks += _figures(last, acceptance, rest)
    tables = [table for document in documents.values() for table in document.short_tables()]
    rows = list(pointers.to_look_at(runs, acceptance, comparison, history, rest))
    if rows:
        blocks.append(Table("look-at", "What to look at", ("what", "where"), rows, 2, links=True))
    if not documents:
        fix = "To judge it, run tidesort report BASELINE_DIR DIR, or add --limits FILE."
        blocks.append(Text(f"Speed is not judged. {fix}"))
    return [Section("Verdict", blocks), Section(pointers.FINDINGS, tables)]


def _figures(run: Run, acceptance: Acceptance, rest: Sequence[Section]) -> list[Text]:
    """A run that tests nodes has their tally in large type, in place of its rate."""
    tallies = [each.blocks[0] for each in rest if each and each.title == NODES]
    if not (is_about_nodes(run, acceptance) and tallies and isinstance(tallies[0], Text)):
        return notes(acceptance)
    others = (Text(note.text) for note in notes(acceptance))
    return [replace(tallies[0], tone="figure"), *others]


def _documents(
    runs: Sequence[Run],
    limited: bool,
    acceptance: Acceptance,
    comparison: Comparison | None,
    history: Trend,
) -> Iterator[tuple[str, VerdictDocument]]:
    """Each verdict on speed, with what it is about. Bad points have a line of their own."""
    first, last = runs[0], runs[-1]
    blame = acceptance.blame
    of_nodes = is_about_nodes(last, acceptance) or blame.culprits or blame.software
    if limited or of_nodes or (acceptance.shown and replace(acceptance, unjudged=[]).exit_status):
        yield last.name, acceptance_document(acceptance)
    if history.judged:
        yield f"{first.name} to {last.name}", trend_document(history)
    elif comparison and comparison.points:
        yield f"{last.name} against {first.name}", comparison_document(comparison)


def correctness(run: Run, too_slow: bool = False) -> Text:
    """What became of the run's points, whatever their speed."""
    about = f"{run.tally()}, in {run.name}"
    if shared := sum(r.oversubscribed and r.status == "verified" for r in run.records):
        about += f". Ranks shared cores in {plural(shared, 'record')}, whose times do not count"
    if run.in_state(*BAD):
        return Text(
            f"{'Wrong results' if run.in_state('wrong') else 'Incomplete'}: {about}.", "bad"
        )
    if {record.origin for record in run.records} == {"modelled"}:
        return Text(f"Nothing ran: these times are modelled ({run.name}).", "unsure")
    if run.in_state("unchecked") or not run.in_state("verified"):
        return Text(f"Not verified here: {about}.", "unsure")
    if too_slow:  # Beside a failed verdict, a green line would read as a second opinion.
        return Text(f"No result is wrong: {about}.")
    return Text(f"All that ran is right: {about}.", "good")
