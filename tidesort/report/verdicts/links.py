"""Slow links in words."""

from collections import Counter
from collections.abc import Sequence

from tidesort.analysis.verdicts.links import Kind, SlowLink
from tidesort.report.blocks import Case, Table
from tidesort.report.verdicts.document import text_table
from tidesort.schema.hostlists import fold
from tidesort.schema.wording import plural, significant

_CAUSES: dict[Kind, str] = {
    "node": "a node's own link",
    "groups": "a link between groups",
    "pair": "one pair",
}
_COUNTED: dict[Kind, tuple[str, str]] = {
    "node": ("node with a slow link", "nodes with a slow link"),
    "groups": ("slow link between groups", "slow links between groups"),
    "pair": ("slow pair", "slow pairs"),
}


def link_tally(links: Sequence[SlowLink]) -> list[str]:
    counts = Counter(link.kind for link in links)
    return [plural(count, *_COUNTED[kind]) for kind, count in counts.items()]


def link_table(links: Sequence[SlowLink]) -> Table:
    header = ("cause", "hosts", "to", "slow at", "MB/s", "of the usual", "origin")
    return text_table("Slow links", header, map(_row, links))


def link_cases(links: Sequence[SlowLink]) -> list[Case]:
    cases = []
    for link in links:
        _, hosts, to, way, _, share, origin = _row(link)
        name = f"the link between {hosts} and {to}" if link.others else f"the link of {hosts}"
        cases.append(Case(name, "failure", f"{way} at {share} of the usual rate ({origin})"))
    return cases


def _row(link: SlowLink) -> tuple[str, ...]:
    both = {"sending": link.send, "receiving": link.receive}
    rates = {way: rate for way, rate in both.items() if rate is not None}
    slowest = min(rates.values())
    sides = (fold(link.hosts), fold(link.others) or "any node")
    figures = (significant(slowest), f"{slowest / link.usual:.0%}")
    return _CAUSES[link.kind], *sides, " and ".join(rates), *figures, link.origin
