"""The claims about BlueTides: its size, and what it gained from MP-sort."""

import numpy as np
import pandas as pd

from tidesort.analysis.published import OTHER_IO_S, projected_merge_s
from tidesort.paper.claims.claim import ROUNDING, Claim, agrees, judge

# From the paper's introduction and appendix. An XE6 node has two processors.
JOB_NODES = 20_250
MACHINE_NODES = 237 * 192 // 2


def claims(table: pd.DataFrame) -> list[Claim]:
    before, after = (table[table["sorter"] == sorter] for sorter in ("merge", "mp-sort"))
    return [
        _share_of_machine(claimed=0.9),
        _more_particles(before, after, claimed=10),
        _gain(after, billions=4, claimed=4),
        _gain(after, billions=20, claimed=10),
    ]


def _share_of_machine(claimed: float) -> Claim:
    share = JOB_NODES / MACHINE_NODES
    subject = "BlueTides' share of Blue Waters"
    said = f"{claimed:.0%} of the nodes"
    computed = (
        f"{share:.0%}: {JOB_NODES:,} of the {MACHINE_NODES:,} XE6 nodes that the appendix implies"
    )
    verdict = judge([agrees(share, claimed)])
    return Claim("machine-share", "1", subject, said, computed, verdict, "arithmetic")


def _more_particles(before: pd.DataFrame, after: pd.DataFrame, claimed: int) -> Claim:
    old, new = before.iloc[-1], after.iloc[-1]
    by_time = after.sort_values("fof_io_s")
    equal = np.interp(old["fof_io_s"], by_time["fof_io_s"], by_time["particles"]) / old["particles"]
    largest, longer = new["particles"] / old["particles"], new["fof_io_s"] / old["fof_io_s"]
    subject = "Particles handled in the same time"
    computed = (
        f"{equal:.1f}x at equal time, by interpolation; the largest runs have {largest:.1f}x the "
        f"particles in {longer:.2f}x the time"
    )
    verdict = judge(gain >= (1 - ROUNDING) * claimed for gain in (equal, largest / longer))
    return Claim("more-particles", "3.3", subject, f"{claimed}x more", computed, verdict)


def _gain(after: pd.DataFrame, billions: int, claimed: int) -> Claim:
    """The sorting time is an upper bound, so the gain is read as a lower one."""
    run = after.iloc[int((after["particles"] - billions * 1e9).abs().argmin())]
    merge = projected_merge_s(run["particles"])
    gain = merge / run["sorting_s"]
    subject = f"The gain over the merge sort at {billions} billion particles"
    said = f"{claimed}x, as a lower bound"
    computed = (
        f"{gain:.1f}x at {run['particles'] / 1e9:.1f} billion, or {merge / run['fof_io_s']:.1f}x "
        f"without taking off {OTHER_IO_S:,} s; both against a projection of the merge sort"
    )
    return Claim(f"gain-{billions}", "3.3", subject, said, computed, judge([gain >= claimed]))
