"""An acceptance in words."""

from tidesort.analysis.verdicts.acceptance import Acceptance, Check
from tidesort.analysis.verdicts.hosts import FEWEST_PEERS, Outlier, Screen
from tidesort.analysis.verdicts.measures import Measures
from tidesort.report.blocks import Case
from tidesort.report.verdicts.document import VerdictDocument, text_table, unjudged_tally
from tidesort.schema.wording import duration, plural, some

_OUTLIER = ("hosts", "times the median", "robust deviations", "peers", "phase", "point")
_CHECK = ("verdict", "point", "origin", "limit", "allowed", "found")
_SHARES = ("spread", "weak efficiency", "strong efficiency")
_MEASURES = ("point", "origin", "launches", "time", "items/s", *_SHARES)


def acceptance_document(acceptance: Acceptance) -> VerdictDocument:
    checks = sorted(acceptance.checks, key=lambda check: check.holds)
    hosts = acceptance.hosts
    unshown = ((str(each.rule), each.subject, each.reason) for each in acceptance.unshown)
    tables = [
        text_table("Outlying hosts", _OUTLIER, map(_outlier_row, hosts.outliers)),
        text_table("Hosts never tested", ["host"], ([host] for host in hosts.untested)),
        text_table("Limits that the run cannot show", ["rule", "subject", "reason"], unshown),
        text_table("Limits", _CHECK, map(_check_row, checks)),
        text_table(
            "Measures", _MEASURES, map(_measures_row, [] if checks else acceptance.measures)
        ),
    ]
    cases = [
        *_host_cases(hosts),
        *(Case(f"rule {e.rule}: {e.subject}", "failure", e.reason) for e in acceptance.unshown),
        *map(_check_case, checks),
    ]
    timed = len(acceptance.measures)
    shown = timed or hosts.expected > len(hosts.untested)
    cases.append(
        Case("timed points", "passed" if shown else "failure", f"{timed} points are timed")
    )
    return VerdictDocument.of(acceptance, _headline(acceptance), tables, cases)


def _headline(acceptance: Acceptance) -> str:
    hosts, checks = acceptance.hosts, acceptance.checks
    met = sum(check.holds for check in checks)
    nodes = sum(len(outlier.hosts) == 1 for outlier in hosts.outliers)
    parts = [f"{met} of {len(checks)} limits met" if checks else "no limit checked"]
    counts = [
        (len(acceptance.unshown), "limit", " not shown"),
        (nodes, "outlying host", ""),
        (len(hosts.outliers) - nodes, "outlying node set", ""),
        (len(hosts.untested), "host", " never tested"),
        (hosts.compared, "host", " compared with peers"),
    ]
    parts += [plural(count, noun) + rest for count, noun, rest in counts if count]
    if hosts.expected and not hosts.compared:
        parts.append(f"no host compared, which takes {FEWEST_PEERS} that ran one point")
    if not acceptance.measures:
        parts.append("no point has timings, so speed is not judged")
    parts += unjudged_tally(acceptance.unjudged)
    return f"{'Not accepted' if acceptance.exit_status else 'Accepted'}: {', '.join(parts)}."


def _check_row(check: Check) -> tuple[str, ...]:
    numbers = (check.limit, check.value)
    if check.name == "max_time_s":
        texts = [duration(number) for number in numbers]
    elif check.name.endswith("_per_s"):
        texts = [f"{number:,.0f}" for number in numbers]
    else:
        texts = [_share(number) for number in numbers]
    return "met" if check.holds else "missed", check.point.label(), check.origin, check.name, *texts


def _check_case(check: Check) -> Case:
    verdict, point, origin, name, allowed, found = _check_row(check)
    message = f"{verdict}: {found} against {allowed}"
    return Case(f"{name} of {point} ({origin})", "passed" if check.holds else "failure", message)


def _measures_row(each: Measures) -> tuple[str, ...]:
    point = (each.series.point.label(), each.series.origin, str(len(each.series.launches)))
    shares = map(_share, (each.spread, each.weak_efficiency, each.strong_efficiency))
    return *point, duration(each.time_s), f"{each.items_per_s:,.0f}", *shares


def _outlier_row(each: Outlier) -> tuple[str, ...]:
    figures = (f"{each.ratio:.2f}", f"{each.score:.1f}", str(each.peers))
    return some(each.hosts, 64), *figures, each.phase or "", f"{each.point.label()} (measured)"


def _host_cases(hosts: Screen) -> list[Case]:
    cases = [Case(f"host {host}", "failure", "never tested") for host in hosts.untested]
    for outlier in hosts.outliers:
        names, ratio, _, peers, _, point = _outlier_row(outlier)
        message = f"{ratio} times the median of {peers} peers"
        cases.append(Case(f"host {names}: {point}", "failure", message))
    if hosts.compared and not cases:
        cases.append(Case("hosts", "passed", f"none of {hosts.compared} is an outlier"))
    return cases


def _share(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.1%}"
