"""`tidesort report`: a table in the terminal, `timings.csv`, and figures."""

from pathlib import Path
from typing import Annotated

import typer

from tidesort.analysis.frame import CASE, SORTER, SOURCE, groups, in_order, latest, summary, timings
from tidesort.analysis.runs import read_runs
from tidesort.analysis.tables import points_table
from tidesort.document.files import save, save_frame
from tidesort.document.terminal import print_table
from tidesort.errors import InputError
from tidesort.plots.backends import time_by_backend
from tidesort.plots.phases import time_by_phase
from tidesort.plots.weak import weak_scaling

MOST_ROWS = 120


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Results folders, oldest first.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write; by default the last DIR.")
    ] = None,
) -> None:
    """Print the results as a table, and write timings.csv and figures."""
    runs = read_runs(folders)
    frame = timings(runs)
    if frame.empty:
        raise InputError(f"{folders[-1]} holds no records. Fill it with `tidesort run --out`.")
    for _, points in groups(in_order(summary(frame)), SOURCE):
        print_table(points_table(points).head(MOST_ROWS, "timings.csv has them all"))
    points = latest(runs)
    charts = [
        draw(own) for _, own in groups(points, SOURCE) for draw in (time_by_phase, time_by_backend)
    ]
    scaled = points[points.groupby([*SOURCE, *CASE, *SORTER])["ranks"].transform("size") > 1]
    if len(scaled):
        charts.append(weak_scaling(scaled))
    out = out or runs[-1].folder
    try:
        out.mkdir(parents=True, exist_ok=True)
        save_frame(frame, out / "timings.csv")
        print(f"Wrote {out / 'timings.csv'}")
        for chart in charts:
            print(f"Drew {save(chart, out / 'figures')[0]} (and .pdf)")
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error}. Name another with --out.") from error
