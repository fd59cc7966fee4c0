"""The MP-sort paper's own figures, as `data/published` holds them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tidesort.analysis.frame import latest
from tidesort.library import resources
from tidesort.schema.runs import read_run

# The paper's names for a summary's columns.
PAPER_LABELS = {
    "total_s": "Total",
    "local_sort_s": "LocalSort1",
    "splitters_s": "FindEdges",
    "layout_s": "SolveLayout",
    "exchange_s": "Exchange",
    "finish_s": "LocalSort2",
}
# The paper's lower bound on the part of the FOF I/O timer that is not sorting (section 3.3).
OTHER_IO_S = 1000


def blue_waters(data: Path = resources.DATA) -> pd.DataFrame:
    """The runs of Table 1, as a summary."""
    return latest([read_run(data / "published" / "bluewaters-timings.csv")])


def bluetides(data: Path = resources.DATA) -> pd.DataFrame:
    """Figure 3's table, and `sorting_s`: the paper's upper bound on the time spent sorting."""
    table = pd.read_csv(data / "published" / "bluetides-fof.csv").sort_values("particles")
    return table.assign(sorting_s=table["fof_io_s"] - OTHER_IO_S)


def projected_merge_s(particles: Any) -> Any:
    """Figure 3's dashed line: the authors' projection of the merge sort, for a number or many."""
    return particles * np.log(particles) * 1e-6 / 20


def like_the_paper(points: pd.DataFrame) -> pd.DataFrame:
    """The points with the paper's workload; all of them, if none has it."""
    alike = (points["input"] == "uniform") & (points["item_bytes"] == 8)
    return points[alike] if alike.any() else points
