"""The MP-sort paper, again: its table, its figures, and its claims."""

from collections import Counter

import pandas as pd

from tidesort.analysis.frame import first_sorts
from tidesort.analysis.messages import histograms
from tidesort.analysis.published import like_the_paper
from tidesort.analysis.study import Study
from tidesort.analysis.tables import table1, table1_beside
from tidesort.analysis.wording import count, listing
from tidesort.claims import all_claims
from tidesort.claims.claim import RULES, Claim
from tidesort.document.blocks import Block, Section, Table, Text
from tidesort.plots.bluetides import figure3
from tidesort.plots.messages import message_sizes
from tidesort.plots.steps import figure1, figure2
from tidesort.plots.weak import weak_scaling

MOST_ROWS = 200


def published_results(study: Study) -> Section:
    runs = study.blue_waters
    loads = listing(count(load) for load in runs["items_per_rank"].unique())
    hours = (runs["nodes"] * runs["total_s"]).sum() / 3600
    text = (
        f"The authors timed {len(runs)} runs on Blue Waters, from {runs['ranks'].min():,} to "
        f"{runs['ranks'].max():,} ranks, with {loads} items a rank. The sorts alone took "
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
    return Table("claims", caption, header, cells, labels=len(header))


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


def beside_blue_waters(points: pd.DataFrame, blue_waters: pd.DataFrame) -> Section:
    """Our first sorts beside the published ones, which were first sorts too."""
    own = like_the_paper(points[points["origin"] != "published"])
    if first_sorts(own).empty:
        return Section("Beside Blue Waters")
    chart = weak_scaling(
        pd.concat([first_sorts(own), blue_waters], ignore_index=True),
        name="beside-blue-waters",
        subject="The first sort of each launch, beside the runs that Feng et al. published",
    )
    table = table1_beside(own, blue_waters).head(MOST_ROWS, "timings.csv has them all")
    return Section("Beside Blue Waters", [chart, table])
