"""Strong scaling: a fixed total of items over more and more ranks."""

import math

import pandas as pd

from tidesort.analysis.frame import SORTER, SOURCE, WORKLOAD, split_by

# With only a few items per rank, rounding could make any two totals look alike.
MOST_ROUNDING = 0.02
SERIES = [*SOURCE, *WORKLOAD, "total_items", *SORTER]


def strong_series(points: pd.DataFrame) -> pd.DataFrame:
    """The points whose total of items another rank count shares, up to rounding.

    Adds `total_items`, and `speedup` and `efficiency` against the series' fewest ranks.
    """
    totals = pd.Series(0, index=points.index)
    for _, own in split_by(points, [*SOURCE, *WORKLOAD]):
        sizes = list(zip(own["ranks"], own["items_per_rank"], strict=True))
        nominal = _nominal_totals(sizes)
        totals.loc[own.index] = pd.Series([nominal[size] for size in sizes], own.index)
    table = points.assign(total_items=totals)
    table = table[(table["total_items"] > 0) & (table["total_s"] > 0)]
    table = table.drop_duplicates([*SERIES, "ranks"])
    table = table[table.duplicated(SERIES, keep=False)]
    table = table.sort_values(["total_items", "ranks"], kind="stable")
    base = table.groupby(SERIES)[["ranks", "total_s"]].transform("first")
    speedup = base["total_s"] / table["total_s"]
    return table.assign(speedup=speedup, efficiency=speedup * base["ranks"] / table["ranks"])


def _nominal_totals(sizes: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """For each (ranks, items per rank), the total of the like size with the fewest ranks."""
    clusters: list[list[tuple[int, int]]] = []
    for ranks, items in sorted(set(sizes), key=lambda size: size[0] * size[1]):
        if clusters:
            last_ranks, last_items = clusters[-1][-1]
            gap = ranks * items - last_ranks * last_items
            if gap < max(ranks, last_ranks) and gap <= MOST_ROUNDING * ranks * items:
                clusters[-1].append((ranks, items))
                continue
        clusters.append([(ranks, items)])
    return {size: math.prod(min(cluster)) for cluster in clusters for size in cluster}
