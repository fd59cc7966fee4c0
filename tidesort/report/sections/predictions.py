"""The section on the model's predictions."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from tidesort.report.blocks import Section
from tidesort.report.plots.predicted import predicted_scaling, variant
from tidesort.schema.records import Point, Record


def predicted(records: Sequence[Record], blue_waters: pd.DataFrame) -> Section:
    """A chart for each machine and variant. Of two predictions for a point, the later counts."""
    variants: defaultdict[tuple[str, str], dict[Point, Record]] = defaultdict(dict)
    for record in records:
        if record.origin == "modelled" and record.interval_s:
            variants[record.machine, variant(record)][record.point] = record
    drawn = [predicted_scaling(list(own.values()), blue_waters) for own in variants.values()]
    return Section("Predicted", drawn)
