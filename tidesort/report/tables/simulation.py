"""How far the simulated `paper` backend is from the published runs that it imitates."""

import pandas as pd

from tidesort.analysis.frame import CASE, PHASE_COLUMNS, rows
from tidesort.report.blocks import Table
from tidesort.schema.wording import ABSENT, count, significant

# The one published run that the `bluewaters` machine is tuned on, as (ranks, items per rank).
TUNED_ON = (1024, 100_000)


def calibration_table(points: pd.DataFrame, blue_waters: pd.DataFrame) -> Table | None:
    """The error by phase at each published size that was also simulated."""
    simulated = points[(points["origin"] == "simulated") & (points["sorter"] == "paper")]
    pairs = simulated.merge(blue_waters, on=["machine", "ranks", *CASE], suffixes=("", "_real"))
    cells = []
    for row in rows(pairs):
        role = "tuned on" if (row.ranks, row.items_per_rank) == TUNED_ON else "predicted"
        run = f"{row.ranks:,} ranks, {count(row.items_per_rank)} items ({role})"
        for column in (*PHASE_COLUMNS, "total_s"):
            ours, real = getattr(row, column), getattr(row, f"{column}_real")
            error = f"{ours / real - 1:+.1%}" if real > 0 and ours >= 0 else ABSENT
            phase = column.removesuffix("_s").replace("_", " ")
            cells.append([run, phase, significant(real), significant(ours), error])
    if not cells:
        return None
    caption = (
        "The paper backend on the simulated Blue Waters, against the published runs. "
        "Only a run that the machine was not tuned on tests the simulation."
    )
    header = ["run", "phase", "published (s)", "simulated (s)", "error"]
    return Table("calibration", caption, header, cells, labels=2)
