"""What a run's timings show: scaling, phases and backends. Each takes a summary."""

import pandas as pd

from tidesort.analysis.frame import CASE, SORTER, SOURCE, first_sorts, rows, spanning, split_by
from tidesort.analysis.published import like_the_paper
from tidesort.analysis.strong import SERIES, strong_series
from tidesort.report import labels
from tidesort.report.blocks import MOST_ROWS, Block, Section, Table, Text
from tidesort.report.plots.backends import time_by_backend
from tidesort.report.plots.bluetides import bluetides_rerun, halo_points
from tidesort.report.plots.phases import time_by_phase
from tidesort.report.plots.simulated import simulated_scaling
from tidesort.report.plots.strong import strong_scaling
from tidesort.report.plots.weak import weak_scaling
from tidesort.report.tables import timings
from tidesort.report.tables.timings import points_table
from tidesort.schema.wording import count, times

WEAK = "Weak scaling"
SIMULATED = "Many ranks, simulated"
PHASES = "Phases"
MOST_SOURCES = 6
REST = "timings.csv has every point"


def weak(points: pd.DataFrame) -> Section:
    lines = spanning(points, [*SOURCE, *CASE, *SORTER])
    return Section(WEAK, [weak_scaling(lines)] if len(lines) else [])


def strong(points: pd.DataFrame) -> Section:
    series = strong_series(points)
    if series.empty:
        return Section("Strong scaling")
    cells = [
        [
            *(labels.source(row), labels.workload(row), row.sorter),
            *(count(row.total_items), f"{row.ranks:,}", labels.time(row)),
            *(times(row.speedup), f"{row.efficiency:.0%}"),
        ]
        for _, line in split_by(series, SERIES)
        for row in rows(line)
    ]
    header = ["origin", "input", "backend", "items", "ranks", "time", "speedup", "efficiency"]
    caption = "Speedup and parallel efficiency, against each backend's fewest ranks."
    table = Table("strong-scaling", caption, header, cells, labels=3).head(MOST_ROWS, REST)
    return Section("Strong scaling", [strong_scaling(series), table])


def simulated(points: pd.DataFrame, blue_waters: pd.DataFrame) -> Section:
    own = points[points["origin"] == "simulated"]
    if own.empty:
        return Section(SIMULATED)
    text = (
        f"These sorts ran on up to {own['ranks'].max():,} ranks under SimGrid, with real data. "
        "Messages and memory are counted. Time comes from a model of the machine, and is only "
        "as good as that model."
    )
    scaled = (machine for machine in _sources(own) if machine["ranks"].nunique() > 1)
    charts = [simulated_scaling(machine, blue_waters) for machine in scaled]
    table = timings.calibration_table(own, blue_waters)
    return Section(SIMULATED, [Text(text), *charts, *filter(None, [table])])


def phases(points: pd.DataFrame) -> Section:
    blocks: list[Block] = []
    for own in _sources(points):
        # A bar alone in its panel says no more than its row of the table.
        if len(several := spanning(own, CASE)):
            blocks.append(time_by_phase(several))
        blocks.append(points_table(own).head(MOST_ROWS, REST))
    if (sources := len(points.drop_duplicates(SOURCE))) > MOST_SOURCES:
        blocks.append(Text(f"These are {MOST_SOURCES} of {sources} machines; {REST}."))
    return Section(PHASES, blocks)


def backends(points: pd.DataFrame) -> Section:
    blocks: list[Block] = []
    for own in _sources(points):
        if len(rivals := spanning(own, [*CASE, "ranks"])):
            blocks.append(time_by_backend(rivals))
        if table := timings.speedup_table(own):
            blocks.append(table.head(MOST_ROWS, REST))
    return Section("Backends", blocks)


def bluetides(points: pd.DataFrame) -> Section:
    halos = halo_points(points)
    if halos.empty:
        return Section("BlueTides at a small scale")
    text = (
        "The merge backend is the kind of sort that BlueTides began with, and the paper backend "
        "is the algorithm that replaced it. In the merge sort's last round every item passes "
        "through one rank, which costs little on few ranks and dominates on many. These runs "
        f"reach {halos['ranks'].max():,} ranks."
    )
    return Section("BlueTides at a small scale", [Text(text), bluetides_rerun(halos)])


def _sources(points: pd.DataFrame) -> list[pd.DataFrame]:
    return [own for _, own in split_by(points, SOURCE)][:MOST_SOURCES]


def beside_blue_waters(points: pd.DataFrame, blue_waters: pd.DataFrame) -> Section:
    """Our first sorts beside the published ones, which were first sorts too."""
    own = like_the_paper(points[points["origin"] != "published"])
    if first_sorts(own).empty:
        return Section("Beside Blue Waters")
    both = pd.concat([first_sorts(own), blue_waters], ignore_index=True)
    shared = both.groupby("items_per_rank")["origin"].transform(
        lambda origins: 0 < (origins == "published").sum() < len(origins)
    )
    chart = weak_scaling(
        both[shared] if shared.any() else both,
        name="beside-blue-waters",
        subject="The first sort of each launch, beside the runs that Feng et al. published",
    )
    table = timings.table1_beside(own, blue_waters).head(MOST_ROWS, REST)
    return Section("Beside Blue Waters", [chart, table])
