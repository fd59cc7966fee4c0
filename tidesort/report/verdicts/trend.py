"""A trend in words."""

from tidesort.analysis.verdicts.series import label
from tidesort.analysis.verdicts.steps import FEWEST_RUNS
from tidesort.analysis.verdicts.trend import Moved, Step, Trend
from tidesort.report.blocks import Case
from tidesort.report.verdicts.document import VerdictDocument, text_table, unjudged_tally
from tidesort.report.verdicts.links import link_cases, since_text, standing_table
from tidesort.schema.wording import plural, some, times

_STEPS = ("run", "state", "time", "points", "phase", "may lie in")
_POINTS = ("run", "time", "phase", "point", "origin")


def trend_document(trend: Trend) -> VerdictDocument:
    steps = sorted(trend.steps, key=lambda step: not step.stands)
    changes = (
        (step.run, change.name, some(change.base), some(change.new))
        for step in steps
        for change in step.environment
    )
    moved = (_moved_row(step.run, each) for step in steps for each in step.points)
    recent = (_moved_row(trend.runs[-1], each) for each in trend.slow_in_last_run)
    tables = [
        standing_table(trend.slow_links),
        text_table(
            f"Steps of more than {100 * trend.tolerance:g}%",
            _STEPS,
            (_step_row(step, trend.judged) for step in steps),
        ),
        text_table("Changes in the environment", ("run", "field", "before", "after"), changes),
        text_table("Slow in the last run, which may be a stray", _POINTS, recent),
        text_table("Points that stepped", _POINTS, moved),
    ]
    cases = [
        Case(f"step at {step.run}", "failure" if step.stands else "passed", describe(step))
        for step in steps
    ]
    cases += link_cases([each.link for each in trend.slow_links])
    cases.append(Case("trend", "passed" if trend.judged else "skipped", _coverage(trend)))
    data = dict(vars(trend))
    del data["unjudged"]
    return VerdictDocument.of(
        "trend",
        trend.exit_status,
        _headline(trend),
        tables=tables,
        cases=cases,
        data=data,
        unjudged=trend.unjudged,
        tone="unsure" if trend.slow_in_last_run and not trend.exit_status else None,
    )


def describe(step: Step) -> str:
    text = (
        f"{times(step.ratio)} the time from {step.run} on, at {plural(len(step.points), 'point')}"
    )
    if step.phase:
        text += f", most in {step.phase}"
    changed = [
        f"{each.name} became {some(each.new, 1) or 'unset'}"[:120] for each in step.environment
    ]
    return text + (f"; {some(changed, 2)}" if changed else "")


def _headline(trend: Trend) -> str:
    standing = [step for step in trend.steps if step.stands]
    tally = ", ".join([_coverage(trend), *unjudged_tally(trend.unjudged)])
    links = some(
        [
            f"{each.link.name[:120]} is slow since {since_text(each)}"
            for each in trend.slow_links[:4]
        ],
        3,
    )
    if standing:
        worst = max(standing, key=lambda step: (len(step.points), step.ratio))
        text = f"Regression: {describe(worst)}. {plural(len(trend.steps), 'step')} in {tally}."
        text += f" Also, {links}." if links else ""
    elif links:
        text = f"Regression: {links}. No standing step in {tally}."
    elif not trend.exit_status:
        word = "No regression yet" if trend.slow_in_last_run else "No regression"
        past = f"{plural(len(trend.steps), 'step')} but no standing slowdown"
        text = f"{word}: {past if trend.steps else 'no step'} in {tally}."
    elif trend.exit_status == 1:
        text = f"Failed: the last run is not whole and right; {tally}."
    else:
        text = f"Too few runs to tell: no point is timed in {FEWEST_RUNS}. Use tidesort compare."
    if slow := trend.slow_in_last_run:
        text += (
            f" The last run is slow at {plural(len(slow), 'point')}, with up to "
            f"{times(slow[0].ratio)} the time; more runs will tell if that lasts."
        )
    return text


def _coverage(trend: Trend) -> str:
    short = f", {trend.too_short:,} more in too few runs" if trend.too_short else ""
    return f"{plural(len(trend.runs), 'run')} of {plural(trend.judged, 'point')}{short}"


def _step_row(step: Step, judged: int) -> tuple[str, ...]:
    state = "faster" if step.ratio < 1 else "slower, stands" if step.stands else "slower, over"
    span = f"{step.earliest} to {step.latest}" if step.earliest != step.latest else ""
    points = f"{len(step.points):,} of {judged:,}"
    return step.run, state, times(step.ratio), points, step.phase or "", span


def _moved_row(run: str, each: Moved) -> tuple[str, ...]:
    source = f"{each.origin}, {each.machine}"
    return run, times(each.ratio), each.phase or "", label(each.point, each.curve), source
