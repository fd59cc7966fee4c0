"""A soak in words."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any

from tidesort.analysis.verdicts.soak import CONFIDENCE, Incident, NodeSet, Period, Soak
from tidesort.report.blocks import Case, Table, Text
from tidesort.report.verdicts.document import text_table
from tidesort.schema.hostlists import fold, some_hosts
from tidesort.schema.wording import amount, long_time, plural, rate, share, significant

_NOUNS = {"crash": "crashes"}


def soak_tally(soak: Soak) -> Iterator[str]:
    """The parts of a headline."""
    for kind, count in soak.failures.items():
        hosts = sorted({host for e in soak.incidents if e.kind == kind for host in e.hosts})
        named = f" ({some_hosts(hosts)})" if hosts and kind != "wrong result" else ""
        yield plural(count, kind, _NOUNS.get(kind, "")) + named
    if short := soak.short:
        asked = long_time(soak.duration or 0)
        yield f"{plural(len(short), 'node')} tested for less than {asked} ({some_hosts(short)})"
    if soak.unsteady:
        yield f"{plural(len(soak.unsteady), 'node set')} of unsteady speed"
    if soak.bytes_verified:
        times = [seconds for seconds in soak.tested.values() if seconds]
        span = " to ".join(dict.fromkeys(long_time(end(times, default=0)) for end in (min, max)))
        clean = "" if soak.incidents else " without a failure"
        yield f"{plural(len(times), 'node')} soaked for {span}{clean}"
    else:
        yield "the soak verified no sort"


def soak_notes(soak: Soak) -> Iterator[Text]:
    if not soak.node_hours:
        return
    yield Text(
        f"{significant(soak.node_hours)} node-hours and {amount(soak.bytes_verified, 'B')} "
        f"verified, in {plural(soak.sorts, 'checked sort')} ({soak.origin})."
    )
    mtbf, sure = soak.mtbf, f"{CONFIDENCE:.0%}"
    if mtbf.estimate is None or mtbf.high is None:
        value = f"at least {long_time(mtbf.low)}, with {sure} confidence, since there was none"
    else:
        bounds = f"{long_time(mtbf.low)} to {long_time(mtbf.high)}"
        value = f"{long_time(mtbf.estimate)}, with a {sure} interval of {bounds}"
    among = plural(len(soak.tested), "node")
    yield Text(f"For {among} as a whole, the mean time between failures is {value}.")
    if worst := soak.least_steady:
        least, most = _range(worst)
        yield Text(
            f"The speed varied by up to {share(worst.variation)}, on {fold(worst.hosts)}: "
            f"from {least} to {most} per node."
        )
    elif not soak.node_sets:
        yield Text("The speed is not judged, since no sort was right and had a core for each rank.")
    if soak.duration is None:
        yield Text("The duration that was asked for is not recorded, so it is not checked.")


def soak_tables(soak: Soak) -> list[Table]:
    failures = ("time (UTC)", "kind", "host", "node set", "reason")
    short = ((host, long_time(soak.tested[host])) for host in soak.short)
    unsteady = ((fold(e.hosts), share(e.variation), *_range(e)) for e in soak.unsteady)
    speeds = ("from (UTC)", "median", "slowest", "slowest node set")
    return [
        text_table("Failures of the soak", failures, map(_incident_row, soak.incidents)),
        text_table("Nodes tested for less than the duration", ("host", "tested for"), short),
        text_table("Unsteady node sets", ("hosts", "variation", "slowest", "fastest"), unsteady),
        text_table("Speed per node over time", speeds, map(_period_row, soak.periods())),
    ]


def soak_cases(soak: Soak) -> Iterator[Case]:
    wrong = soak.failures["wrong result"]
    message = f"{wrong:,} of {plural(soak.sorts, 'sort')} wrong"
    yield Case("the soak's results", "failure" if wrong else "passed", message)
    message = f"{len(soak.short):,} of {plural(len(soak.tested), 'node')} lack time"
    detail = fold(soak.short) or None
    yield Case("the soak's duration", "passed" if soak.complete else "failure", message, detail)


def soak_data(soak: Soak) -> dict[str, Any]:
    worst = soak.least_steady
    return {
        "origin": soak.origin,
        "duration_s": soak.duration,
        "nodes": len(soak.tested),
        "node_hours": soak.node_hours,
        "sorts": soak.sorts,
        "bytes_verified": soak.bytes_verified,
        "failures": soak.incidents,
        "mtbf_s": asdict(soak.mtbf) | {"confidence": CONFIDENCE},
        "short_hosts": soak.short,
        "variation": worst.variation if worst else None,
        "speed": list(soak.periods()),
    }


def utc(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}"


def _range(node_set: NodeSet) -> tuple[str, str]:
    rates = [speed.bytes_per_s for speed in node_set.speeds]
    return rate(min(rates), "B"), rate(max(rates), "B")


def _incident_row(each: Incident) -> tuple[str, ...]:
    kind = each.kind if each.count == 1 else plural(each.count, each.kind)
    return utc(each.time), kind, fold(each.hosts) or "unknown", fold(each.node_set), each.reason


def _period_row(each: Period) -> tuple[str, ...]:
    rates = (rate(each.median_bytes_per_s, "B"), rate(each.least_bytes_per_s, "B"))
    return utc(each.start), *rates, fold(each.slowest)
