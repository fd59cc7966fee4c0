"""A run in words: a line for each record, what is left at its end, and its JUnit cases."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

from tidesort.analysis.verdicts.blame import blame
from tidesort.report.blocks import Case, CaseStatus
from tidesort.report.verdicts.blame import blame_lines
from tidesort.schema.hostlists import some_hosts
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import BAD, PointResult, Run, State
from tidesort.schema.wording import long_time, noise_of, phase_time, plural, some

JUNIT = "junit.xml"
_PROBE_FLAGS = ("backend", "ranks", "ranks_per_node", "site", "repeats", "inject")
_MOST_LISTED = 20
_STATUSES: dict[State, CaseStatus] = {"wrong": "failure", "failed": "error", "missing": "error"}
_STATUSES["skipped"] = "skipped"


def describe(record: Record) -> str:
    text = f"{record.status if record.failed_nodes is None else 'lost':<8} {record.label()}"
    if soaked := record.soaked:
        text += f" on {some_hosts(soaked.names)}"
        text += f", {plural(soaked.sorts, 'sort')} in {long_time(soaked.seconds)}"
    elif "hostnames" in record.environment:
        text += f" on {some(record.environment['hosts'])}"
    if record.reason:
        return f"{text}: {record.reason}"
    if record.is_timing:
        time = median(record.total_s)
        return (
            f"{text}: {phase_time(time, time, noise_of(record.total_s), 1e3)} ms, {record.origin}"
        )
    if record.oversubscribed:
        text += " (oversubscribed, so not a timing)"
    return f"{text}: {record.note}" if record.probe and record.note else text


def replay(record: Record, site: str | None = None) -> str:
    """The `bench` command that runs a record's point again."""
    flags = record.point.model_dump(exclude_none=True) | {"site": site}
    flags |= {"repeats": record.repeats, "inject": record.inject}
    names = {"items_per_rank": "items"}
    if flags.pop("soak", None) and record.corruption and record.corruption.events:
        flags["seed"] = record.corruption.events[0].seed  # Each sort of a soak has its own.
    command = ["bench", *(f"--{name}" for name in ("balance", "checked") if flags.pop(name, None))]
    if probe := flags.pop("probe", None):
        command = ["probe", probe]
        flags = {name: flags.get(name) for name in _PROBE_FLAGS}
        if record.per_node and (per_node := record.ranks_per_node or 1) > 1:
            del flags["ranks"], flags["ranks_per_node"]
            flags |= {"nodes": record.ranks // per_node, "link_ranks": per_node}
    words = (
        word
        for name, value in flags.items()
        if value is not None
        for word in (f"--{names.get(name, name).replace('_', '-')}", str(value))
    )
    return shlex.join(["tidesort", *command, *words])


def list_by_reason(heading: str, reasons: Iterable[tuple[Point, str]]) -> list[str]:
    grouped = defaultdict(list)
    for point, reason in reasons:
        grouped[reason].append(point)
    return [
        f"{heading} {first.label()}{f' and {len(more)} more' if more else ''}: {reason}"
        for reason, (first, *more) in grouped.items()
    ]


def problems(run: Run, out: Path, site: str | None) -> Iterator[str]:
    """The points that are not fully verified, and how to look into the wrong and failed ones."""
    headings: dict[State, str] = {"skipped": "Skipped", "verified": "Short", "missing": "Missing"}
    for state, heading in headings.items():
        lines = list_by_reason(
            heading, ((r.point, r.reason) for r in run.in_state(state) if r.reason)
        )
        yield from lines[:_MOST_LISTED]
        if more := lines[_MOST_LISTED:]:
            yield f"{len(more)} more such lines are in {out / JUNIT}"
    for record in run.lost_attempts[:_MOST_LISTED]:
        yield f"Lost an attempt at {record.label()}: {record.reason}"
    for note in dict.fromkeys(r.note for r in run.records if r.note and r.origin == "measured"):
        yield f"Warning: {note}"
    broken = [result.record for result in run.in_state(*BAD) if result.record]
    for record in broken[:_MOST_LISTED]:
        yield f"{describe(record)}\n  log: {out / str(record.log)}"
        yield f"  replay: {replay(record, site)}"
    if len(broken) > _MOST_LISTED:
        yield f"{len(broken) - _MOST_LISTED} more are in {out / JUNIT}"
    yield from blame_lines(blame(run), _MOST_LISTED)


def case_of(result: PointResult) -> Case:
    point, record = result.point, result.record
    detail = f"Log: {record.log}\nReplay: {replay(record)}" if record and record.log else None
    status, seconds = _STATUSES.get(result.state, "passed"), sum(record.total_s) if record else 0
    seconds += sum(each.soaked.seconds for each in result.records if each.soaked)
    return Case(point.label(), status, result.reason, detail, f"tidesort.{point.backend}", seconds)
