"""A comparison in words."""

from collections import Counter
from typing import Any

from tidesort.analysis.verdicts.comparison import MOST_LAUNCHES, Compared, Comparison
from tidesort.analysis.verdicts.noise import FEWEST_LAUNCHES
from tidesort.analysis.verdicts.series import label
from tidesort.report.blocks import Case, CaseStatus
from tidesort.report.verdicts.document import VerdictDocument, text_table, unjudged_tally
from tidesort.schema.wording import duration, significant, some

_WORST_FIRST = ("slower", "too noisy", "faster", "same")


def comparison_document(comparison: Comparison) -> VerdictDocument:
    points = sorted(
        comparison.points, key=lambda each: (_WORST_FIRST.index(each.verdict), -each.ratio)
    )
    header = ("verdict", "point", "origin", "base", "new", "ratio", "95% interval", "launches")
    caption = f"Times, with a tolerance of {100 * comparison.tolerance:g}%"
    environment = [
        (change.name, some(change.base), some(change.new)) for change in comparison.environment
    ]
    tables = [
        text_table(caption, (*header, "phase", "note"), map(_compared_row, points)),
        text_table(
            "Changes in the environment", ("field", "only in base", "only in new"), environment
        ),
    ]
    cases = [_compared_case(point) for point in points]
    if not points:
        cases.append(Case("comparison", "failure", "no point has timings in both runs"))
    data = {"tolerance": comparison.tolerance, "points": [*map(_compared_data, points)]}
    return VerdictDocument.of(
        "compare",
        comparison.exit_status,
        _headline(comparison),
        tables=tables,
        cases=cases,
        data=data | {"environment": comparison.environment},
        unjudged=comparison.unjudged,
    )


def _headline(comparison: Comparison) -> str:
    counts = Counter[str](point.verdict for point in comparison.points)
    tally = [f"{counts[verdict]} {verdict}" for verdict in _WORST_FIRST if counts[verdict]]
    tally += unjudged_tally(comparison.unjudged)
    if counts["slower"]:
        word = "Regression"
    elif any(point.fails for point in comparison.unjudged):
        word = "Failed"
    elif not counts:
        word = "Nothing to compare"
        tally.insert(0, "no point has timings in both runs")
    else:
        word = "Too noisy to tell" if counts["too noisy"] else "No regression"
    headline = f"{word}: {', '.join(tally)}."
    if comparison.exit_status == 3:
        noisiest = max(comparison.points, key=lambda point: sum(point.more_launches))
        headline += f" The noisiest point {_wanted(noisiest)}."
    return headline


def _compared_row(each: Compared) -> tuple[str, ...]:
    curve, costs = each.curve, (each.base_s, each.new_s)
    values = [
        f"{significant(curve.value(c))} {curve.unit}" if curve else duration(c) for c in costs
    ]
    times = (*values, f"{each.ratio:.3f}", _interval(each))
    rest = ("{} and {}".format(*each.launches), each.phase or "", _note(each))
    return each.verdict, label(each.point, curve), each.origin, *times, *rest


def _compared_data(each: Compared) -> dict[str, Any]:
    """A probe's values are in its own unit."""
    data, curve = dict(vars(each)), each.curve
    for side in ("base", "new"):
        cost = data.pop(f"{side}_s")
        data[side] = curve.value(cost) if curve else cost
    return data | {"unit": curve.unit if curve else "s"}


def _compared_case(point: Compared) -> Case:
    statuses: dict[str, CaseStatus] = {"slower": "failure", "too noisy": "skipped"}
    parts = [
        f"{point.verdict}: ratio {point.ratio:.3f}, 95% interval {_interval(point)}",
        f"most in {point.phase}" if point.phase else "",
        _note(point),
    ]
    name = f"{label(point.point, point.curve)} ({point.origin}, {point.machine})"
    return Case(name, statuses.get(point.verdict, "passed"), "; ".join(filter(None, parts)))


def _interval(point: Compared) -> str:
    return "{:.3g} to {:.3g}".format(*point.interval) if point.interval else "unknown"


def _note(point: Compared) -> str:
    if point.verdict == "too noisy":
        return _wanted(point)
    if point.verdict == "same" and point.phase and point.interval:
        low, high = point.interval
        if low > 1 or high < 1:
            return f"may be {'slower' if low > 1 else 'faster'}, but is not shown to be"
    return ""


def _wanted(point: Compared) -> str:
    if point.launches_needed == MOST_LAUNCHES:
        return f"needs {MOST_LAUNCHES} launches or more on each side"
    guess = "at least" if min(point.launches) < FEWEST_LAUNCHES else "about"
    sides = zip(point.more_launches, ("base", "new"), strict=True)
    more = [f"{count} of {side}" for count, side in sides if count]
    return f"needs more launches: {guess} {' and '.join(more)}"
