"""What to look at: a sentence for each thing that stands out, and the section that shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.comparison import Comparison
from tidesort.analysis.verdicts.series import label
from tidesort.analysis.verdicts.trend import Trend
from tidesort.report import labels
from tidesort.report.blocks import Section
from tidesort.report.sections import failures, history, performance
from tidesort.report.sections.nodes import is_about_nodes
from tidesort.report.verdicts.acceptance import acceptance_document, lost_text
from tidesort.report.verdicts.trend import describe
from tidesort.schema.records import PHASES
from tidesort.schema.runs import BAD, Run
from tidesort.schema.wording import plural, times

FINDINGS = "Findings"
_MOST = 3  # Of each kind.

Pointer = tuple[str, str]


def to_look_at(
    runs: Sequence[Run],
    acceptance: Acceptance,
    comparison: Comparison | None,
    trend: Trend,
    sections: Sequence[Section],
) -> Iterator[Pointer]:
    """The most serious first."""
    for state in (*BAD, "skipped"):
        if found := runs[-1].in_state(state):
            example = f"{found[0].point.label()}: {found[0].reason}"[:300].rstrip(". ")
            yield f"{plural(len(found), 'point')} {state}, such as {example}.", failures.TITLE
    if acceptance.lost:
        yield f"{lost_text(acceptance)}.", failures.TITLE
    if acceptance.shown:
        cases = acceptance_document(replace(acceptance, unjudged=[])).cases
        for case in [case for case in cases if case.status == "failure"][:_MOST]:
            subject, _, point = case.name.partition(": ")
            if subject.partition(" ")[0].isalpha():  # A limit's name keeps its case.
                subject = subject[0].upper() + subject[1:]
            yield f"{subject}: {case.message}{f', at {point}' if point else ''}.", FINDINGS
    for change in [change for change in trend.changes if change.stands][-_MOST:]:
        yield f"It is still slower: {describe(change)}.", history.TITLE
    slower = [each for each in comparison.points if each.verdict == "slower"] if comparison else []
    for each in sorted(slower, key=lambda each: -each.ratio)[:_MOST]:
        point = label(each.point, each.curve)
        phase = f", most in {each.phase}" if each.phase else ""
        yield f"{point} takes {times(each.ratio)} the time{phase}.", FINDINGS
    yield from ((text, each.title) for each in sections for text in each.suspects[:_MOST])
    if is_about_nodes(runs[-1], acceptance):
        return
    yield from _performance(acceptance)
    simulated = (r for run in runs for r in run.records if r.origin == "simulated" and r.is_timing)
    if most := max((record.ranks for record in simulated), default=0):
        yield f"The sort is simulated on up to {plural(most, 'rank')}.", performance.SIMULATED


def _performance(acceptance: Acceptance) -> Iterator[Pointer]:
    """Where the headline sort spends its time, and how it scales."""
    if not (rate := acceptance.rate):
        return
    for each in acceptance.measures:
        series = each.series
        if (series.point, labels.source(series)) != (rate.point, labels.source(rate)):
            continue
        if spent := {p: median(own) for p in PHASES if any(own := series.phase_s(p))}:
            phase = max(spent, key=spent.__getitem__)
            share = f"{spent[phase] / each.time_s:.0%}"
            yield f"The largest sort spends {share} of its time in {phase}.", performance.PHASES
        if each.weak_efficiency:
            yield f"Its weak-scaling efficiency is {each.weak_efficiency:.0%}.", performance.WEAK
