"""The headline rate, and the run rules of a score, in words."""

from tidesort.analysis.verdicts.score import MEMORY_SHARE, SCORE_LAUNCHES, Rate
from tidesort.report import labels
from tidesort.report.blocks import Text
from tidesort.schema.wording import listing, plural, rate

RUN_RULES = (
    f"The items are uniform 8-byte keys, and take at least {MEMORY_SHARE:.0%} of the memory of the "
    "nodes that sort them.",
    "The backend, ranks per node, threads, compiler, MPI and their settings are free. That the "
    "source is unchanged, and the size of the memory, are taken on trust.",
    f"The point is launched at least {SCORE_LAUNCHES} times. Every launch counts, and every sort "
    "must be verified.",
    "A launch's time is the median of its sorts after the first, or that of its only sort. The "
    "score is the bytes of all items, divided by the median of those times.",
)


def rate_text(found: Rate) -> Text:
    """It starts with the figure, which the page sets in large type."""
    point = found.point
    nodes = f"{plural(found.nodes, 'node')}, " if found.nodes else ""
    # Half of a 95% interval is about two standard errors.
    noise = (found.interval[1] - found.interval[0]) / 4 if found.interval else 0
    text = f"{rate(found.bytes_per_s, 'B', noise)} sorted"
    if found.broken_rules == []:
        text = f"Score of {text}"
    text += (
        f": {point.backend} on {nodes}{plural(point.ranks, 'rank')}, {labels.load(point)}, "
        f"{labels.workload(point)} ({labels.source(found)})."
    )
    if found.interval:
        low, high = (rate(each, "B", noise) for each in found.interval)
        launches = plural(found.launches, "launch", "launches")
        text += f" The {found.confidence:.0%} interval from {launches} is {low} to {high}."
    if found.broken_rules:
        text += f" This is not a score, since {listing(found.broken_rules)}."
    return Text(text, "figure")
