"""A comparison in words."""

import re
from collections import Counter
from math import nan
from typing import Any

from tidesort.analysis.verdicts.comparison import MOST_LAUNCHES, Compared, Comparison
from tidesort.analysis.verdicts.machines import MachineComparison, NodePair
from tidesort.analysis.verdicts.noise import FEWEST_LAUNCHES
from tidesort.analysis.verdicts.series import label
from tidesort.report.blocks import Case, CaseStatus, Table
from tidesort.report.verdicts.document import VerdictDocument, text_table, unjudged_tally
from tidesort.report.verdicts.links import link_cases, link_table, link_tally
from tidesort.schema.records import PHASES
from tidesort.schema.wording import count, duration, rate, significant, some, times

_WORST_FIRST = ("slower", "too noisy", "faster", "same")


def comparison_document(comparison: Comparison) -> VerdictDocument:
    points = sorted(
        comparison.points, key=lambda each: (_WORST_FIRST.index(each.verdict), -each.ratio)
    )
    header = ("verdict", "point", "origin", "base", "new", "ratio", "95% interval", "launches")
    caption = f"Times, with a tolerance of {100 * comparison.tolerance:g}%"
    table = text_table(caption, (*header, "phase", "note"), map(_compared_row, points))
    data = [*map(_compared_data, points)]
    return _document(comparison, _headline(comparison), [table], points, data)


def machines_document(machines: MachineComparison) -> VerdictDocument:
    """In the order of the node counts. Its ratios are of rates, so above 1 is faster."""
    comparison, pairs = machines.comparison, machines.pairs
    header = ("nodes", "sort", "ranks", "items per rank")
    rates = ("base", "new", "speedup", "95% interval", "verdict", "note")
    by_phase = (
        (*_pair_names(each), *(times(each.phase_speedups.get(p, nan)) for p in PHASES))
        for each in pairs
        if each.phase_speedups
    )
    tables = [
        text_table("Items sorted per second per node", (*header, *rates), map(_pair_row, pairs)),
        text_table("The new machine's speedup per node, by phase", (*header, *PHASES), by_phase),
    ]
    word, text = _headline(comparison)
    if pairs:
        speedups = sorted(1 / each.compared.ratio for each in pairs)
        span = " to ".join(dict.fromkeys(map(times, (speedups[0], speedups[-1]))))
        text += f" Per node, the new machine sorts at {span} the baseline's rate."
    return _document(comparison, (word, text), tables, comparison.points, [*map(_pair_data, pairs)])


def _document(
    comparison: Comparison,
    headline: tuple[str, str],
    tables: list[Table],
    points: list[Compared],
    data: list[dict[str, Any]],
) -> VerdictDocument:
    changes = comparison.environment
    rows = ((change.name, some(change.base), some(change.new)) for change in changes)
    header = ("field", "only in base", "only in new")
    cases = [*link_cases(comparison.links), *map(_compared_case, points)]
    links = link_table(comparison.links, "Links that have become slow")
    return VerdictDocument.of(
        "compare",
        comparison.exit_status,
        headline,
        tables=[links, *tables, text_table("Changes in the environment", header, rows)],
        cases=cases or [Case("comparison", "failure", "no point has timings in both runs")],
        data={
            "tolerance": comparison.tolerance,
            "points": data,
            "slow_links": comparison.links,
            "environment": changes,
        },
        unjudged=comparison.unjudged,
    )


def _pair_names(pair: NodePair) -> tuple[str, ...]:
    base, new = pair.base, pair.compared.point
    sort = re.sub(r" (ranks|items)=\d+", "", new.label()) + f" ({pair.compared.origin})"
    items = " and ".join(dict.fromkeys(count(each.items_per_rank) for each in (base, new)))
    return f"{pair.nodes:,}", sort, f"{base.ranks:,} and {new.ranks:,}", items


def _pair_row(pair: NodePair) -> tuple[str, ...]:
    each = pair.compared
    rates = (rate(1 / time, "items") for time in (each.base_s, each.new_s))
    low, high = each.interval or (0, 0)
    interval = f"{significant(1 / high)} to {significant(1 / low)}" if low else "unknown"
    return *_pair_names(pair), *rates, times(1 / each.ratio), interval, each.verdict, _note(each)


def _pair_data(pair: NodePair) -> dict[str, Any]:
    data, each = _compared_data(pair.compared), pair.compared
    rates = {"base": 1 / each.base_s, "new": 1 / each.new_s, "unit": "items/s per node"}
    speedups = {"speedup": 1 / each.ratio, "phase_speedups": pair.phase_speedups}
    return {"nodes": pair.nodes, "base_point": pair.base} | data | rates | speedups


def _headline(comparison: Comparison) -> tuple[str, str]:
    counts = Counter[str](point.verdict for point in comparison.points)
    tally = link_tally(comparison.links)
    tally += [f"{counts[verdict]} {verdict}" for verdict in _WORST_FIRST if counts[verdict]]
    tally += unjudged_tally(comparison.unjudged)
    if comparison.regressed:
        word = "Regression"
    elif any(point.fails for point in comparison.unjudged):
        word = "Failed"
    elif not counts:
        word = "Nothing to compare"
        tally.insert(0, "no point has timings in both runs")
    else:
        word = "Too noisy to tell" if counts["too noisy"] else "No regression"
    text = f"{', '.join(tally)}."
    if not counts and {"new", "missing"} <= {each.status for each in comparison.unjudged}:
        text += " For two machines, add --by nodes."
    if comparison.exit_status == 3:
        noisiest = max(comparison.points, key=lambda point: sum(point.more_launches))
        text += f" The noisiest point {_wanted(noisiest)}."
    return word, text


def _compared_row(each: Compared) -> tuple[str, ...]:
    curve, costs = each.curve, (each.base_s, each.new_s)
    values = [
        f"{significant(curve.value(c))} {curve.unit}" if curve else duration(c) for c in costs
    ]
    figures = (*values, times(each.ratio), _interval(each))
    rest = ("{} and {}".format(*each.launches), each.phase or "", _note(each))
    return each.verdict, label(each.point, curve), each.origin, *figures, *rest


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
        f"{point.verdict}: ratio {significant(point.ratio)}, 95% interval {_interval(point)}",
        f"most in {point.phase}" if point.phase else "",
        _note(point),
    ]
    name = f"{label(point.point, point.curve)} ({point.origin}, {point.machine})"
    return Case(name, statuses.get(point.verdict, "passed"), "; ".join(filter(None, parts)))


def _interval(point: Compared) -> str:
    return " to ".join(map(significant, point.interval)) if point.interval else "unknown"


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
    more = [f"{number} of {side}" for number, side in sides if number]
    return f"needs more launches: {guess} {' and '.join(more)}"
