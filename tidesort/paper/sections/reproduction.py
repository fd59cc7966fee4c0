"""The MP-sort paper, again: its table, its figures, and its claims."""

from collections import Counter

from tidesort.analysis.messages import histograms
from tidesort.paper.claims import all_claims
from tidesort.paper.claims.claim import RULES, Claim
from tidesort.paper.study import Study
from tidesort.report.blocks import Block, Section, Table, Text
from tidesort.report.plots.bluetides import figure3
from tidesort.report.plots.bluewaters import figure1, figure2
from tidesort.report.plots.messages import message_sizes
from tidesort.report.tables.timings import table1
from tidesort.schema.wording import count, listing


def published_results(study: Study) -> Section:
    runs = study.blue_waters
    loads = listing(count(load) for load in runs["items_per_rank"].unique())
    hours = (runs["nodes"] * runs["total_s"]).sum() / 3600
    text = (
        f"The authors timed {len(runs)} runs on Blue Waters, from {runs['ranks'].min():,} to "
        f"{runs['ranks'].max():,} ranks, with {loads} items per rank. The sorts alone took "
        f"{hours:,.0f} node-hours. The table and figures here are drawn again from the authors' "
        "raw timings; nothing in this section was measured by us."
    )
    figures = [figure1(runs), figure2(runs), figure3(study.bluetides)]
    return Section("The published results", [Text(text), table1(runs), *figures])


def claims_table(claims: list[Claim]) -> Table:
    cells = [
        [f"{c.subject} (§{c.section})", c.claimed, c.computed, c.origin, c.verdict] for c in claims
    ]
    header = ["claim", "claimed", "computed", "from", "verdict"]
    caption = "The paper's claims against the data. A load is the items on each rank."
    return Table("claims", caption, header, cells, labels=len(header), prose=True)


def verdicts(study: Study) -> Section:
    claims = all_claims(study)
    tally = Counter(claim.verdict for claim in claims).most_common()
    text = (
        f"We computed {len(claims)} quantitative claims of the paper again. The verdicts are: "
        f"{'; '.join(f'{verdict}, {number}' for verdict, number in tally)}. {RULES}"
    )
    blocks: list[Block] = [Text(text), claims_table(claims)]
    if found := histograms(study.message_records):
        blocks.append(message_sizes(found))
    return Section("The paper's claims", blocks)
