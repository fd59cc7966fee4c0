"""The limits that a good run proposes for later ones."""

from collections.abc import Sequence
from typing import Any

from tidesort.analysis.verdicts.measures import Measured, value_of

MARGIN = 0.2
_OF_SORTS = {"levels", "items_per_rank", "item_bytes", "key_bytes", "input", "combine", "balance"}


def proposed_rules(measures: Sequence[Measured], margin: float = MARGIN) -> list[dict[str, Any]]:
    """Rules that this run meets, and that a run more than `margin` slower does not."""
    points = [each.series.where() for each in measures]
    optional = ("ranks_per_node", "binding", "combine", "balance", "checked", "soak")
    left_out = {"nodes", *(name for name in optional if all(p[name] == "default" for p in points))}
    # Without the machine's name, limits from one machine can judge another.
    if len({(p["origin"], p["machine"]) for p in points}) == len({p["origin"] for p in points}):
        left_out.add("machine")
    rules = []
    for point, each in zip(points, measures, strict=True):
        unused = _OF_SORTS if each.series.curve else {"probe", "operation"}
        where = {name: value for name, value in point.items() if name not in left_out | unused}
        if bounds := _bounds(each, margin):
            rules.append({"where": where, **bounds})
    return rules


def _bounds(measures: Measured, margin: float) -> dict[str, Any]:
    # The last factor outweighs the rounding below, so that the run meets its own limits.
    slack = (1 + max(margin, 3 * (measures.spread or 0))) * 1.001
    rule: dict[str, Any] = {}
    if time := value_of(measures, "time_s"):
        rule["max_time_s"] = float(f"{time * slack:.4g}")
    for name in ("items_per_s", "bytes_per_s") if measures.series.curve else ("items_per_s",):
        if rate := int(float(f"{(value_of(measures, name) or 0) / slack:.4g}")):
            rule[f"min_{name}"] = rate
    for name in ("weak_efficiency", "strong_efficiency"):
        if (efficiency := value_of(measures, name)) is not None:
            rule[f"min_{name}"] = f"{100 * efficiency / slack:.4g}%"
    if measures.spread is not None:
        # A few launches can show a third of the spread that the next few will.
        rule["max_spread"] = f"{100 * max(3 * measures.spread, margin / 2):.4g}%"
    return rule
