"""The section on the links between nodes."""

from collections.abc import Sequence

from tidesort.analysis.links import LinkMap, link_maps
from tidesort.analysis.verdicts.links import SlowLink, slow_links
from tidesort.report import labels
from tidesort.report.blocks import Block, Section, Text
from tidesort.report.plots.links import links_chart
from tidesort.report.verdicts.links import link_table, link_tally
from tidesort.schema.limits import Limits
from tidesort.schema.records import Record
from tidesort.schema.wording import listing, plural, significant

_MOST_MACHINES = 3


def links(
    records: Sequence[Record], in_full: bool = False, limits: Limits | None = None
) -> Section:
    """`in_full` adds the table of slow links, which a page has among its findings."""
    blocks: list[Block] = []
    for net in link_maps(records, (limits or Limits()).link_tolerance)[:_MOST_MACHINES]:
        slow = slow_links(net)
        blocks.append(_summary(net, slow))
        if slow and in_full:
            blocks.append(link_table(slow))
        blocks.append(links_chart(net, slow))
    return Section("Links", blocks)


def _summary(net: LinkMap, slow: Sequence[SlowLink]) -> Text:
    launches = [launch.links for launch in net.launches]
    rounds = plural(max(links.rounds for links in launches), "round")
    several = net.ranks_per_node > 1
    whose = f"With {net.ranks_per_node} ranks on each node, a rank's" if several else "A node's"
    text = (
        f"Found {listing(link_tally(slow) or ['no slow link'])} among {len(net.nodes):,} nodes, "
        f"in {plural(len(launches), 'launch', 'launches')} of {rounds} ({labels.source(net)}). "
        f"{whose} usual rate is {significant(net.usual)} MB/s each way."
    )
    if len(net.hosts) == 2:
        text += " Two nodes have no others to be judged against."
    if left := net.not_judged:
        text += (
            f" Not judged: {plural(left, 'pair')} that ran slowly beside others, as on a congested "
            "network, and that there was no time to measure alone."
        )
    return Text(text, "bad" if slow else "plain")
