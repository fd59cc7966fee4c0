"""A trend in words."""

from tidesort.analysis.verdicts.levels import FEWEST_RUNS
from tidesort.analysis.verdicts.series import label
from tidesort.analysis.verdicts.trend import Change, Moved, Trend
from tidesort.report.blocks import Case
from tidesort.report.verdicts.document import VerdictDocument, text_table, unjudged_tally
from tidesort.report.verdicts.links import link_cases, since_text, standing_table
from tidesort.schema.wording import plural, some, times

_CHANGES = ("run", "state", "time", "points", "phase", "may lie in")
_POINTS = ("run", "time", "phase", "point", "origin")


def trend_document(trend: Trend) -> VerdictDocument:
    changes = sorted(trend.changes, key=lambda change: not change.stands)
    settings = ((c.run, e.name, some(e.base), some(e.new)) for c in changes for e in c.environment)
    moved = (_moved_row(change.run, each) for change in changes for each in change.points)
    recent = (_moved_row(trend.runs[-1], each) for each in trend.slow_in_last_run)
    doubts = (_moved_row("", each) for each in trend.in_doubt)
    tables = [
        standing_table(trend.slow_links),
        text_table(
            f"Changes of more than {100 * trend.tolerance:g}%",
            _CHANGES,
            (_change_row(change, trend.judged) for change in changes),
        ),
        text_table("Changes in the environment", ("run", "field", "before", "after"), settings),
        text_table("Slowdowns that are not ruled out", _POINTS, doubts),
        text_table("Slow in the last run, which may be a stray", _POINTS, recent),
        text_table("Points that changed", _POINTS, moved),
    ]
    cases = [
        Case(f"change at {change.run}", "failure" if change.stands else "passed", describe(change))
        for change in changes
    ]
    cases += link_cases([each.link for each in trend.slow_links])
    cases += (
        Case(label(e.point, e.curve), "skipped", f"{times(e.ratio)} the time is not ruled out")
        for e in trend.in_doubt
    )
    cases.append(Case("trend", "passed" if trend.last_run_judged else "skipped", _coverage(trend)))
    data = dict(vars(trend))
    data["steps"] = data.pop("changes")  # The key that releases have offered.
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


def describe(change: Change) -> str:
    points = plural(len(change.points), "point")
    when = f"from {change.run} on"
    if change.gradual:
        when = f"after a drift from {change.earliest} to {change.latest}"
    text = f"{times(change.ratio)} the time {when}, at {points}"
    if change.phase:
        text += f", most in {change.phase}"
    changed = [
        f"{each.name} became {some(each.new, 1) or 'unset'}"[:120] for each in change.environment
    ]
    return text + (f"; {some(changed, 2)}" if changed else "")


def _headline(trend: Trend) -> tuple[str, str]:
    standing = [change for change in trend.changes if change.stands]
    tally = ", ".join([_coverage(trend), *unjudged_tally(trend.unjudged)])
    named = [f"{e.link.name[:120]} is slow since {since_text(e)}" for e in trend.slow_links]
    links = some(named, 3)
    word = "Regression"
    if standing:
        worst = max(standing, key=lambda change: (len(change.points), change.ratio))
        text = f"{describe(worst)}. {plural(len(trend.changes), 'change')} in {tally}."
        text += f" Also, {links}." if links else ""
    elif links:
        text = f"{links}. No standing change in {tally}."
    elif not trend.exit_status:
        word = "No regression yet" if trend.slow_in_last_run else "No regression"
        past = f"{plural(len(trend.changes), 'change')} but no standing slowdown"
        text = f"{past if trend.changes else 'no change'} in {tally}."
    elif trend.exit_status == 1:
        word, text = "Failed", f"the last run is not whole and right; {tally}."
    elif trend.judged and not trend.last_run_judged:
        word = "No times to tell from"
        text = (
            f"the last run, {trend.runs[-1]}, timed none of the points that are judged. "
            f"Run it again, or leave it out. No slowdown stands in {tally}."
        )
    elif trend.in_doubt:
        word = "Too noisy to tell"
        text = (
            f"up to {times(trend.in_doubt[0].ratio)} the time is neither shown nor ruled out at "
            f"{plural(len(trend.in_doubt), 'point')}, in {tally}. "
            "More runs will tell, and sooner with more launches in each."
        )
    else:
        word = "Too few runs to tell"
        text = f"no point is timed in {FEWEST_RUNS}. Use tidesort compare."
    if slow := trend.slow_in_last_run:
        text += (
            f" The last run is slow at {plural(len(slow), 'point')}, with up to "
            f"{times(slow[0].ratio)} the time; more runs will tell if that lasts."
        )
    return word, text


def _coverage(trend: Trend) -> str:
    short = f", {trend.too_short:,} more in too few runs" if trend.too_short else ""
    lost = f" ({len(trend.untimed_runs):,} without times)" if trend.untimed_runs else ""
    return f"{plural(len(trend.runs), 'run')}{lost} of {plural(trend.judged, 'point')}{short}"


def _change_row(change: Change, judged: int) -> tuple[str, ...]:
    state = "faster" if change.ratio < 1 else "slower, stands" if change.stands else "slower, over"
    if change.gradual:
        state = "drifted slower, stands"
    span = f"{change.earliest} to {change.latest}" if change.earliest != change.latest else ""
    points = f"{len(change.points):,} of {judged:,}"
    return change.run, state, times(change.ratio), points, change.phase or "", span


def _moved_row(run: str, each: Moved) -> tuple[str, ...]:
    source = f"{each.origin}, {each.machine}"
    return run, times(each.ratio), each.phase or "", label(each.point, each.curve), source
