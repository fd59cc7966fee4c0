"""Slow links in words."""

from collections import Counter
from collections.abc import Sequence

from tidesort.analysis.verdicts.links import Kind, SlowLink, StandingLink
from tidesort.report.blocks import Case, Table
from tidesort.report.verdicts.document import text_table
from tidesort.schema.hostlists import fold, some_hosts
from tidesort.schema.wording import plural, significant

_HEADER = ("cause", "hosts", "to", "slow at", "MB/s", "of the usual", "origin")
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
    counts = Counter(kind for kind, *_ in dict.fromkeys((e.kind, e.hosts, e.others) for e in links))
    own = [link for link in links if link.kind == "node"]
    nodes = some_hosts(sorted({link.hosts[0] for link in own}))
    if len(own) == 1 and own[0].local_rank is not None:
        nodes += f", at local rank {own[0].local_rank}"
    return [
        plural(count, *_COUNTED[kind]) + (f" ({nodes})" if kind == "node" else "")
        for kind, count in counts.items()
    ]


def link_table(links: Sequence[SlowLink], caption: str = "Slow links") -> Table:
    return text_table(caption, _HEADER, map(_row, links))


def standing_table(links: Sequence[StandingLink]) -> Table:
    rows = ((since_text(each), *_row(each.link)) for each in links)
    return text_table("Links that are still slow", ("since", *_HEADER), rows)


def since_text(standing: StandingLink) -> str:
    return f"{standing.since} or before" if standing.from_the_start else standing.since


def link_cases(links: Sequence[SlowLink]) -> list[Case]:
    cases = []
    for link in links:
        *_, way, _, share, origin = _row(link)
        cases.append(Case(link.name, "failure", f"{way} at {share} of the usual rate ({origin})"))
    return cases


def _row(link: SlowLink) -> tuple[str, ...]:
    both = {"sending": link.send, "receiving": link.receive}
    ways = " and ".join(way for way, rate in both.items() if rate is not None)
    sides = (link.near, fold(link.others) or "any other node")
    figures = (significant(link.rate), f"{link.rate / link.usual:.0%}")
    return _CAUSES[link.kind], *sides, ways, *figures, link.origin
