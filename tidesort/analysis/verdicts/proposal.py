"""The limits that a good run proposes for later ones."""

from collections.abc import Sequence
from typing import Any

from tidesort.analysis.verdicts.measures import Measures

MARGIN = 0.2


def proposed_rules(measures: Sequence[Measures], margin: float = MARGIN) -> list[dict[str, Any]]:
    """Rules that this run meets, and that a run more than `margin` slower does not."""
    points = [each.series.where() for each in measures]
    optional = ("ranks_per_node", "binding", "combine", "balance", "probe")
    left_out = {name for name in optional if all(p[name] == "default" for p in points)}
    # Without the machine's name, limits from one machine can judge another.
    if len({(p["origin"], p["machine"]) for p in points}) == len({p["origin"] for p in points}):
        left_out.add("machine")
    return [
        {"where": {n: v for n, v in point.items() if n not in left_out}, **_bounds(each, margin)}
        for point, each in zip(points, measures, strict=True)
    ]


def _bounds(measures: Measures, margin: float) -> dict[str, Any]:
    # The last factor outweighs the rounding below, so that the run meets its own limits.
    slack = (1 + max(margin, 3 * (measures.spread or 0))) * 1.001
    rule: dict[str, Any] = {"max_time_s": float(f"{measures.time_s * slack:.4g}")}
    if rate := int(float(f"{measures.items_per_s / slack:.4g}")):
        rule["min_items_per_s"] = rate
    for name in ("weak_efficiency", "strong_efficiency"):
        if (efficiency := getattr(measures, name)) is not None:
            rule[f"min_{name}"] = f"{100 * efficiency / slack:.4g}%"
    if measures.spread is not None:
        # A few launches can show a third of the spread that the next few will.
        rule["max_spread"] = f"{100 * max(3 * measures.spread, margin / 2):.4g}%"
    return rule
