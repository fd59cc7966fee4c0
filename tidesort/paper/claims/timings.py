"""The claims about where the time goes on Blue Waters, and how it grows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tidesort.analysis.frame import split_by
from tidesort.analysis.published import PAPER_LABELS
from tidesort.analysis.strong import strong_series
from tidesort.paper.claims.claim import FLAT, LINEAR, Claim, judge
from tidesort.schema.wording import count, listing

AT_SCALE = 80_000  # ranks: the paper's "at scale" is read as its two largest rank counts
BANDWIDTH_BOUND_BELOW = 8192  # ranks: the paper's "8k"


def claims(runs: pd.DataFrame) -> list[Claim]:
    return [
        _exchange_share(runs),
        _local_share(runs, "local-under-5", "2.2.5", 0.05, also=AT_SCALE),
        _local_share(runs, "local-under-1", "3.1", 0.01),
        *(_linear(runs, column) for column in ("splitters_s", "layout_s", "exchange_s")),
        _threshold(runs),
        _flat(runs),
        _dip(runs),
        _strong(runs),
    ]


def _each_load(values: "pd.Series[float]", write: Callable[[float], str]) -> str:
    return listing(f"{write(values[load])} at {count(load)}" for load in values.index)


def _span(values: "pd.Series[float]", form: str) -> str:
    return f"{form.format(values.min())} to {form.format(values.max())}"


def _exchange(runs: pd.DataFrame) -> pd.DataFrame:
    """The exchange's time, with a row for each rank count and a column for each load."""
    return runs.pivot_table(index="ranks", columns="items_per_rank", values="exchange_s")


def _exchange_share(runs: pd.DataFrame, claimed: float = 0.9) -> Claim:
    large = runs[runs["ranks"] >= AT_SCALE]
    shares = large["exchange_s"] / large["total_s"]
    subject = "The exchange's share of the time at scale"
    said = f"over {claimed:.0%} (the abstract says up to {claimed:.0%})"
    computed = f"{_span(shares, '{:.1%}')} from {AT_SCALE:,} ranks on"
    return Claim("exchange-share", "1, 4", subject, said, computed, judge(shares > claimed))


def _local_share(runs: pd.DataFrame, name: str, section: str, bound: float, also: int = 0) -> Claim:
    share = (runs["local_sort_s"] + runs["finish_s"]) / runs["total_s"]
    most = runs["ranks"].max()
    largest = share.set_axis(runs["items_per_rank"])[(runs["ranks"] == most).to_numpy()]
    computed = _each_load(largest, "{:.2%}".format)
    if also:
        computed += f"; up to {share[runs['ranks'] == also].max():.2%} at {also:,} ranks"
    where = f"in the largest runs ({most:,} ranks)" if also else f"at {most:,} ranks"
    subject = f"The local sorts' share {where}"
    return Claim(name, section, subject, f"under {bound:.0%}", computed, judge(largest < bound))


def _linear(runs: pd.DataFrame, column: str) -> Claim:
    exponents, growth = {}, {}
    for row, load in split_by(runs, ["items_per_rank"]):
        exponents[row.items_per_rank], _ = np.polyfit(
            np.log(load["ranks"]), np.log(load[column]), 1
        )
        growth[row.items_per_rank] = load[column].iloc[-1] / load[column].iloc[0]
    fitted = pd.Series(exponents)
    subject = f"The growth of {PAPER_LABELS[column]} with ranks"
    said = "linear" if column == "splitters_s" else "nearly linear"
    computed = (
        f"exponent {_span(fitted, '{:.2f}')}: {_span(pd.Series(growth), '{:.1f}x')} the time "
        f"over {runs['ranks'].max() / runs['ranks'].min():.0f}x the ranks"
    )
    verdict = judge((fitted - 1).abs() <= LINEAR)
    return Claim(f"linear-{column.removesuffix('_s')}", "3.1", subject, said, computed, verdict)


def _threshold(runs: pd.DataFrame) -> Claim:
    times = _exchange(runs[runs["ranks"] < BANDWIDTH_BOUND_BELOW])
    least, middle, most = (int(times.columns[place]) for place in (0, -2, -1))
    before, after = times[middle] / times[least], times[most] / times[middle]
    subject = f"The exchange against load, below {BANDWIDTH_BOUND_BELOW:,} ranks"
    said = f"crosses a threshold between {count(middle)} and {count(most)}"
    computed = (
        f"{_span(before, '{:.2f}x')} from {count(least)} to {count(middle)}, "
        f"then {_span(after, '{:.1f}x')} to {count(most)}"
    )
    verdict = judge((before <= FLAT) & (after > FLAT))
    return Claim("threshold", "3.2", subject, said, computed, verdict)


def _flat(runs: pd.DataFrame) -> Claim:
    times = _exchange(runs[runs["ranks"] > BANDWIDTH_BOUND_BELOW])
    least, most = int(times.columns[0]), int(times.columns[-1])
    growth = times[most] / times[least]
    subject = f"The exchange against load, above {BANDWIDTH_BOUND_BELOW:,} ranks"
    computed = f"{_span(growth, '{:.2f}x')} the time for {most / least:.0f}x the load"
    return Claim("flat", "3.2", subject, "flat", computed, judge(growth <= FLAT))


def _dip(runs: pd.DataFrame) -> Claim:
    times = _exchange(runs)
    ranks, least, middle = times.index[-1], int(times.columns[0]), int(times.columns[1])
    ratio = (times[least] / times[middle]).iloc[-1]
    subject = f"The exchange at {count(least)} and {ranks:,} ranks"
    said = "slightly faster than at larger loads"
    computed = f"{ratio:.2f}x the time at {count(middle)}"
    return Claim("dip", "3.2", subject, said, computed, judge([ratio < 1]))


def _strong(runs: pd.DataFrame) -> Claim:
    sharing = len(strong_series(runs))
    subject = "What the paper's Figure 2 shows"
    computed = (
        f"{sharing} of {len(runs)} runs share a total of items; it varies the load at fixed ranks"
    )
    return Claim("strong", "3.2", subject, "strong scaling", computed, judge([sharing]))
