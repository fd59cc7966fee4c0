"""The hosts that corrupt data or have dead links, in words."""

from collections.abc import Iterator
from itertools import islice

from tidesort.analysis.verdicts.blame import Blame, Cause, Culprit
from tidesort.report.blocks import Case
from tidesort.schema.hostlists import fold, some_hosts
from tidesort.schema.wording import plural

SOFTWARE = "every node set is wrong in the same way, so the software is suspect"
_WHERE: dict[Cause, str] = {
    "memory": "data changed in its memory",
    "inside": "data changed in transfers between its own ranks",
    "transfer": "data changed in transfers",
    "dead link": "the link is dead",
}


def blame_tally(blame: Blame) -> Iterator[str]:
    """The parts of a headline."""
    for dead, one, many, between in (
        (False, "host corrupts data", "hosts corrupt data", "data changed between"),
        (True, "host has a dead link", "hosts have dead links", "the link is dead between"),
    ):
        own = [each.hosts for each in blame.culprits if (each.cause == "dead link") == dead]
        if hosts := sorted({each[0] for each in own if len(each) == 1}):
            yield f"{plural(len(hosts), one, many)} ({some_hosts(hosts)})"
        if pairs := [each for each in own if len(each) == 2]:
            more = f" and in {plural(len(pairs) - 1, 'other pair')}" if pairs[1:] else ""
            yield f"{between} {' and '.join(pairs[0])}{more}"
    if blame.software:
        yield SOFTWARE


def evidence(culprit: Culprit) -> str:
    text = _WHERE[culprit.cause]
    if culprit.partners:
        text += f" with {plural(len(culprit.partners), 'partner')} ({some_hosts(culprit.partners)})"
    elif len(culprit.hosts) == 2:
        text += " between them, and either may be at fault"
    return text


def blame_rows(blame: Blame) -> Iterator[tuple[str, str, str]]:
    return ((" and ".join(e.hosts), evidence(e), f"{e.events:,}") for e in blame.culprits)


def blame_lines(blame: Blame, most: int) -> Iterator[str]:
    for hosts, text, events in islice(blame_rows(blame), most):
        yield f"Blame {hosts}: {text}. Events: {events}"
    if more := blame.culprits[most:]:
        yield f"tidesort accept names {len(more):,} more"
    if blame.software:
        yield f"{SOFTWARE.capitalize()}. No host is named for that"


def blame_cases(blame: Blame) -> Iterator[Case]:
    for each in blame.culprits:
        message = f"{evidence(each)}; {plural(each.events, 'event')}"
        yield Case(f"host {fold(each.hosts)} ({each.cause})", "failure", message)
    if blame.software:
        yield Case("the software", "failure", SOFTWARE)
