"""An acceptance in words."""

from collections.abc import Iterator
from typing import Any

from tidesort.analysis.verdicts.acceptance import Acceptance, Shortfall
from tidesort.analysis.verdicts.curves import UNITS
from tidesort.analysis.verdicts.hosts import FEWEST_PEERS, Faulty, Outlier, Screen
from tidesort.analysis.verdicts.measures import Measured, Measures, ProbeMeasures
from tidesort.analysis.verdicts.rules import Check, RunCheck
from tidesort.analysis.verdicts.series import label
from tidesort.report.blocks import Case, CaseStatus, Text
from tidesort.report.verdicts.blame import blame_cases, blame_rows, blame_tally
from tidesort.report.verdicts.document import VerdictDocument, text_table, unjudged_tally
from tidesort.report.verdicts.links import link_cases, link_table, link_tally
from tidesort.report.verdicts.score import rate_text
from tidesort.report.verdicts.soak import soak_cases, soak_data, soak_notes, soak_tables, soak_tally
from tidesort.schema.hostlists import fold, some_hosts
from tidesort.schema.records import Record
from tidesort.schema.wording import (
    duration,
    listing,
    long_time,
    noise_of,
    plural,
    share,
    significant,
    time_unit,
    told_apart,
)

_OUTLIER = ("hosts", "times the median", "robust deviations", "peers", "phase", "point")
_FAULTY = ("host", "status", "point", "peers that got it right")
_BLAME = ("hosts", "evidence", "events")
_RUN_CHECK = ("verdict", "limit", "allowed", "found")
_LOST = ("failed nodes", "point", "reason")
_CHECK = ("verdict", "point", "origin", "limit", "allowed", "found")
_SHARES = ("spread", "weak efficiency", "strong efficiency")
_MEASURES = ("point", "origin", "launches", "time", "items/s", *_SHARES)
_PROBES = ("point", "origin", "launches", "best value", "spread")


def acceptance_document(acceptance: Acceptance) -> VerdictDocument:
    checks = sorted(acceptance.checks, key=lambda check: check.holds)
    hosts, soak, run_checks = acceptance.hosts, acceptance.soak, acceptance.run_checks
    unshown = ((str(each.rule), each.subject, each.reason) for each in acceptance.unshown)
    tables = [
        text_table("Hosts to blame", _BLAME, blame_rows(acceptance.blame)),
        *(soak_tables(soak) if soak else ()),
        text_table("Limits on the whole run", _RUN_CHECK, map(_run_check_row, run_checks)),
        link_table(acceptance.links),
        text_table("Hosts that went wrong alone", _FAULTY, map(_faulty_row, hosts.faulty)),
        text_table("Outlying hosts", _OUTLIER, map(_outlier_row, hosts.outliers)),
        text_table("Hosts never tested", ["host"], ([host] for host in hosts.untested)),
        text_table("Attempts lost to a node's failure", _LOST, map(_lost_row, acceptance.lost)),
        text_table("Limits that the run cannot show", ["rule", "subject", "reason"], unshown),
        text_table("Limits", _CHECK, map(_check_row, checks)),
        text_table(
            "Measures", _MEASURES, map(_measures_row, [] if checks else acceptance.measures)
        ),
        text_table("Probes", _PROBES, map(_probe_row, [] if checks else acceptance.probes)),
    ]
    cases = [
        *blame_cases(acceptance.blame),
        *(soak_cases(soak) if soak else ()),
        *map(_run_check_case, run_checks),
        *link_cases(acceptance.links),
        *_host_cases(hosts),
        *(Case(f"rule {e.rule}: {e.subject}", "failure", e.reason) for e in acceptance.unshown),
        *map(_check_case, checks),
    ]
    timed = len({each.series.point for each in acceptance.probes}) + len(acceptance.measures)
    shown = timed or hosts.expected > len(hosts.untested)
    if not soak:
        cases.append(
            Case("timed points", "passed" if shown else "failure", f"{timed} points are timed")
        )
    if acceptance.in_part:
        status: CaseStatus = "failure" if acceptance.strict else "skipped"
        cases.append(Case("every point ran", status, " ".join(_lacks(acceptance))))
    data = {
        "bad_hosts": acceptance.bad_hosts,
        "blame": acceptance.blame,
        "soak": soak_data(soak) if soak else None,
        "slow_links": acceptance.links,
        "pairs_not_judged": acceptance.pairs_not_judged,
        "rate": acceptance.rate,
        "outliers": hosts.outliers,
        "faulty_hosts": hosts.faulty,
        "untested_hosts": hosts.untested,
        "failed_nodes": acceptance.failed_nodes,
        "shortfall": acceptance.shortfall,
        "cuts": acceptance.cuts,
        "checks": [{"holds": check.holds, **vars(check)} for check in checks],
        "run_checks": [{"holds": check.holds, **vars(check)} for check in run_checks],
        "unshown": acceptance.unshown,
        "measures": [*map(_measures_data, acceptance.measures)],
        "probes": [*map(_measures_data, acceptance.probes)],
    }
    return VerdictDocument.of(
        "accept",
        acceptance.exit_status,
        headline(acceptance),
        tables=tables,
        cases=cases,
        data=data,
        unjudged=acceptance.unjudged,
        tone="unsure" if acceptance.in_part and not acceptance.exit_status else None,
        notes=notes(acceptance),
    )


def notes(acceptance: Acceptance) -> list[Text]:
    rate = [rate_text(acceptance.rate)] if acceptance.rate else []
    return [*soak_notes(acceptance.soak), *rate] if acceptance.soak else rate


def headline(acceptance: Acceptance) -> tuple[str, str]:
    hosts, soak, outlying = acceptance.hosts, acceptance.soak, acceptance.outlying_hosts
    faulty = acceptance.faulty_hosts
    # Without a limits file a soak allows no failure, and its tally says whether it had one.
    given = [c for c in acceptance.run_checks if not soak or c.limit or c.name != "max_failures"]
    checks: list[Check | RunCheck] = [*acceptance.checks, *given]
    met = sum(check.holds for check in checks)
    sets = {outlier.hosts for outlier in hosts.outliers if len(outlier.hosts) > 1}
    parts = list(blame_tally(acceptance.blame))
    if checks:
        parts.append(f"{met} of {len(checks)} limits met")
    counts = [
        (len(acceptance.unshown), "limit", " not shown"),
        (len(faulty), "faulty host", f" ({some_hosts(faulty)})"),
        (len(outlying), "outlying host", f" ({some_hosts(outlying)})"),
        (len(sets), "outlying node set", ""),
        (len(hosts.untested), "host", " never tested"),
        (hosts.compared, "host", " compared with peers"),
        (acceptance.unchecked, "point", " imported or modelled and so not verified"),
    ]
    parts += [plural(count, noun) + rest for count, noun, rest in counts if count]
    parts += [*link_tally(acceptance.links), *_link_gaps(acceptance)]
    if soak:
        parts += soak_tally(soak)
    elif hosts.expected and not hosts.compared:
        parts.append(f"no host compared, which takes {FEWEST_PEERS} that ran one point")
    if not (acceptance.measures or acceptance.probes or soak):
        parts.append("no point has timings, so speed is not judged")
    if acceptance.lost:
        parts.append(lost_text(acceptance))
    parts += unjudged_tally(acceptance.unjudged)
    if not checks and not soak:
        # It is never why a run fails, so it must not be the first thing said of a failure.
        parts.insert(len(parts) if acceptance.exit_status else 0, "no limit checked")
    word = "Not accepted" if acceptance.exit_status else "Accepted"
    if acceptance.in_part and acceptance.exit_status:
        parts.insert(0, "it ran only in part")
    elif acceptance.in_part:
        word += " in part"
    return word, " ".join([f"{', '.join(parts)}.", *_lacks(acceptance)])


def _lacks(acceptance: Acceptance) -> Iterator[str]:
    if cuts := [f"{c.setting} from {c.asked:,.0f} to {c.left:,.0f}" for c in acceptance.cuts]:
        yield f"The sweep was cut down when it was resumed: {listing(cuts)}."
    if acceptance.shortfall:
        yield _shortfall(acceptance.shortfall)


def _link_gaps(acceptance: Acceptance) -> Iterator[str]:
    if not acceptance.link_maps and any(each.point.per_node for each in acceptance.unjudged):
        yield "links not measured"
    if any(len(net.hosts) == 2 for net in acceptance.link_maps):
        yield "no link compared, which takes 3 nodes"
    if pairs := acceptance.pairs_not_judged:
        yield f"{plural(pairs, 'pair')} of nodes slow beside others and not measured alone"


def lost_text(acceptance: Acceptance) -> str:
    nodes = some_hosts(acceptance.failed_nodes) or "unknown nodes"
    return f"{plural(len(acceptance.lost), 'attempt')} lost to the failure of {nodes}"


def _lost_row(record: Record) -> tuple[str, ...]:
    return fold(record.failed_nodes or ()) or "unknown", record.label(), record.reason or ""


def _shortfall(shortfall: Shortfall) -> str:
    skipped = shortfall.skipped.label()
    if not shortfall.ran:
        return f"The largest point that did not run is {skipped}."
    ran = shortfall.ran.label()
    lack = "did not" if shortfall.wholly else "lacks launches"
    return f"The largest point that ran is {ran}; the largest that {lack} is {skipped}."


def _check_row(check: Check) -> tuple[str, ...]:
    scale, unit = 100.0, "%"
    if check.name == "max_time_s":
        scale, name = time_unit(check.limit)
        unit = f" {name}"
    elif check.name.endswith("_per_s"):
        scale, unit = 1, ""
    texts = [text + unit for text in told_apart(check.limit * scale, check.value * scale)]
    point = label(check.point, check.curve) + (f" bytes={check.size}" if check.size else "")
    return "met" if check.holds else "missed", point, check.origin, check.name, *texts


def _run_check_row(check: RunCheck) -> tuple[str, ...]:
    def text(number: float) -> str:
        form = {"min_mtbf": long_time, "max_variation": "{:.1%}".format}
        return form.get(check.name, "{:,}".format)(number)

    need = "two timed intervals of a soak" if check.name == "max_variation" else "a soak"
    found = f"nothing, since it needs {need}" if check.value is None else text(check.value)
    return "met" if check.holds else "missed", check.name, text(check.limit), found


def _run_check_case(check: RunCheck) -> Case:
    verdict, name, allowed, found = _run_check_row(check)
    message = f"{verdict}: the limit is {allowed}, and the run shows {found}"
    return Case(name, "passed" if check.holds else "failure", message)


def _check_case(check: Check) -> Case:
    verdict, point, origin, name, allowed, found = _check_row(check)
    message = f"{verdict}: {found} against {allowed}"
    return Case(f"{name} of {point} ({origin})", "passed" if check.holds else "failure", message)


def _measures_row(each: Measures) -> tuple[str, ...]:
    point = (each.series.point.label(), each.series.origin, str(len(each.series.launches)))
    shares = map(_share, (each.spread, each.weak_efficiency, each.strong_efficiency))
    time = duration(each.time_s, noise_of(each.series.totals_s))
    return *point, time, significant(each.items_per_s), *shares


def _probe_row(each: ProbeMeasures) -> tuple[str, ...]:
    series, curve = each.series, each.series.curve
    assert curve is not None
    value = f"{significant(each.value / UNITS[curve.unit][1])} {curve.unit}"
    point = (label(series.point, curve), series.origin, str(len(series.launches)))
    return *point, value, _share(each.spread)


def _measures_data(each: Measured) -> dict[str, Any]:
    figures = dict(vars(each))
    series = figures.pop("series")
    about = {name: getattr(series, name) for name in ("point", "curve", "origin", "machine")}
    return about | {"nodes": series.nodes or None, "launches": len(series.launches)} | figures


def _faulty_row(each: Faulty) -> tuple[str, ...]:
    return each.host, each.status, each.point.label(), f"{each.peers:,}"


def _outlier_row(each: Outlier) -> tuple[str, ...]:
    figures = (significant(each.ratio), significant(each.score, 2), str(each.peers))
    point = f"{label(each.point, each.curve)} (measured)"
    return fold(each.hosts), *figures, each.phase or "", point


def _host_cases(hosts: Screen) -> list[Case]:
    cases = [Case(f"host {host}", "failure", "never tested") for host in hosts.untested]
    for each in hosts.faulty:
        message = f"{each.status} alone, and right on {plural(each.peers, 'peer')}"
        cases.append(Case(f"host {each.host}: {each.point.label()}", "failure", message))
    for outlier in hosts.outliers:
        names, ratio, _, peers, _, point = _outlier_row(outlier)
        message = f"it takes {ratio} times the median of {peers} peers"
        cases.append(Case(f"host {names}: {point}", "failure", message))
    if hosts.compared and not cases:
        cases.append(Case("hosts", "passed", f"none of {hosts.compared} is an outlier"))
    return cases


def _share(fraction: float | None) -> str:
    return "" if fraction is None else share(fraction)
