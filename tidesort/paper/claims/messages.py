"""The claims about the messages: their sizes, their spread, and the rounds of the search."""

import math
from collections.abc import Sequence

import pandas as pd

from tidesort.analysis.frame import rows
from tidesort.analysis.messages import histograms
from tidesort.paper.claims.claim import FOLLOWS, Claim, agrees, judge
from tidesort.schema.records import Record
from tidesort.schema.wording import count, listing, significant

NO_RUNS = "needs the runs of make message-sizes"


def claims(runs: pd.DataFrame, counted: Sequence[Record]) -> list[Claim]:
    """`counted` are our runs of the paper's algorithm: the published ones hold no counts."""
    item_bytes = int(runs["item_bytes"].iloc[0])
    return [
        _rounds(counted, claimed=56),
        _mean("3.1", 10_000_000, 80_000, claimed=1250, item_bytes=item_bytes),
        _volume(10_000_000, item_bytes, claimed_mb=80),
        _mean("3.2", 10_000_000, 160_000, claimed=100),
        _spread(10_000_000, 160_000, claimed=0.10),
        _mean("3.2", 100_000, 160_000, claimed=0.6),
        _imbalance(runs),
        _poisson(counted),
    ]


def _size(items: int, ranks: int) -> str:
    return f"{count(items)} and {ranks:,} ranks"


def _rounds(counted: Sequence[Record], claimed: int) -> Claim:
    rounds = [r.counts["splitter_rounds"] for r in counted if "splitter_rounds" in r.counts]
    subject = "Rounds to find the splitters"
    said = f"{claimed}, one for each bit of a key"
    computed = (
        f"{listing(map(str, sorted(set(rounds))))} in our paper backend" if rounds else NO_RUNS
    )
    verdict = judge(agrees(number, claimed) for number in rounds)
    return Claim("rounds", "3.1", subject, said, computed, verdict, "measured")


def _mean(section: str, items: int, ranks: int, claimed: float, item_bytes: int = 0) -> Claim:
    """With `item_bytes`, the paper also gives the size in bytes."""
    mean = items / ranks
    detail = ("", "")
    if mean < 1:
        detail = (", many messages empty", f", {math.exp(-mean):.0%} empty by the Poisson law")
    elif item_bytes:
        detail = (f", {claimed * item_bytes / 1e3:g} KB", f", {mean * item_bytes / 1e3:g} KB")
    subject = f"The mean message at {_size(items, ranks)}"
    said = f"{claimed:,} items{detail[0]}"
    computed = f"{mean:g} items{detail[1]}"
    verdict = judge([agrees(mean, claimed)])
    return Claim(
        f"mean-{count(items)}-{ranks}", section, subject, said, computed, verdict, "arithmetic"
    )


def _volume(items: int, item_bytes: int, claimed_mb: int) -> Claim:
    sent = items * item_bytes / 1e6
    subject = f"What a rank sends at {count(items)}"
    verdict = judge([agrees(sent, claimed_mb)])
    return Claim(
        "volume", "3.1", subject, f"{claimed_mb} MB", f"{sent:g} MB", verdict, "arithmetic"
    )


def _spread(items: int, ranks: int, claimed: float) -> Claim:
    spread = math.sqrt(ranks / items)
    subject = f"The spread of message sizes at {_size(items, ranks)}"
    said = f"{claimed:.0%} of the mean"
    computed = f"{spread:.1%}, or {math.sqrt(items / ranks):.1f} items"
    verdict = judge([agrees(spread, claimed)])
    return Claim("spread", "3.2", subject, said, computed, verdict, "arithmetic")


def _imbalance(runs: pd.DataFrame) -> Claim:
    many, *_, few = rows(runs[runs["items_per_rank"] == runs["items_per_rank"].max()][::-1])
    at_many, at_few = (math.sqrt(row.ranks / row.items_per_rank) for row in (many, few))
    subject = "The imbalance of messages, with fewer ranks"
    computed = (
        f"falls from {at_many:.1%} of the mean at {many.ranks:,} ranks to {at_few:.1%} at "
        f"{few.ranks:,}; counted in items, it does grow"
    )
    verdict = judge([at_few > at_many])
    return Claim("imbalance", "3.2", subject, "grows", computed, verdict, "arithmetic")


def _poisson(counted: Sequence[Record]) -> Claim:
    found = histograms(counted)
    computed = NO_RUNS
    if found:
        computed = (
            f"distance at most {significant(max(h.distance() for h in found), 2)}; variance over "
            f"mean {listing(f'{h.dispersion():.2f}' for h in found)}"
        )
    verdict = judge(histogram.distance() <= FOLLOWS for histogram in found)
    subject = "The distribution of message sizes"
    return Claim("poisson", "3.2", subject, "roughly Poisson", computed, verdict, "measured")
