import csv
import dataclasses
import re

import pytest
from support.records import record, sweep

from tidesort.analysis.frame import latest
from tidesort.analysis.messages import histograms
from tidesort.analysis.strong import strong_series
from tidesort.paper.claims import all_claims, messages
from tidesort.paper.sections.model import table1_and_ours
from tidesort.paper.study import Study
from tidesort.report.formats.files import spreadsheet
from tidesort.report.formats.latex import latex
from tidesort.report.formats.markdown import markdown
from tidesort.report.plots.bluewaters import comparable_series, figure1, figure2
from tidesort.report.plots.simulated import simulated_scaling
from tidesort.report.plots.weak import weak_scaling
from tidesort.report.tables.timings import calibration_table, table1, table1_beside
from tidesort.schema.runs import Run

# Table 1 as Feng et al. printed it.
PRINTED = [
    ["100K", "2.167", "4.088", "7.094", "13.95", "20.45", "269.5", "342.5"],
    ["1M", "3.324", "5.404", "8.949", "13.32", "28.48", "285.4", "462.5"],
    ["10M", "25.35", "26.33", "32.59", "29.9", "39.37", "309", "475.8"],
]
SIMULATED = {"origin": "simulated", "machine": "bluewaters"}


@pytest.fixture(scope="module")
def study():
    return Study.load()


def points(records):
    return latest([Run(records)])


def test_table1_is_the_printed_one_in_every_form(study):
    table = table1(study.blue_waters)
    assert list(csv.reader(spreadsheet(table).splitlines()))[1:] == PRINTED
    for row in PRINTED:
        assert f"| {' | '.join(row)} |" in markdown(table)
        assert " & ".join(row) + r" \\" in latex(table)


def test_the_figures_have_the_papers_panels_series_and_axes(study):
    first, second = (draw(study.blue_waters).figure.axes for draw in (figure1, figure2))
    assert [panel.get_title().split()[0] for panel in first] == ["100K", "1M", "10M"]
    assert [panel.get_title().split()[0] for panel in second][::5] == ["2,048", "160,000"]
    for panel in (*first, *second):
        assert (panel.get_xscale(), panel.get_yscale(), len(panel.lines)) == ("log", "log", 6)
    assert first[0].lines[0].get_xydata()[-1].tolist() == [160_000, 342.549]


@pytest.mark.parametrize(
    ("name", "value", "verdict"),
    [
        ("exchange-share", "91.7% to 97.8%", "holds"),
        ("local-under-5", "5.83% at 80,000", "holds"),
        ("local-under-1", "0.05% at 100K, 0.35% at 1M and 3.83% at 10M", "holds in part"),
        ("linear-layout", "156x the ranks", "differs"),
        ("mean-10M-80000", "125 items, 1 KB", "differs"),
        ("mean-10M-160000", "62.5 items", "differs"),
        ("mean-100K-160000", "0.625 items", "holds"),
        ("gain-4", "5.8x at 3.7 billion, or 2.4x", "holds"),
        ("gain-20", "15.2x at 22.3 billion, or 9.7x", "holds"),
        ("strong", "0 of 21", "differs"),
        ("poisson", "distance", "holds"),
    ],
)
def test_claims(study, name, value, verdict):
    (claim,) = (claim for claim in all_claims(study) if claim.name == name)
    assert value in claim.computed
    assert claim.verdict == verdict


def test_a_verdict_follows_the_data(study):
    slower = study.blue_waters.assign(total_s=study.blue_waters["total_s"] * 2)
    assert all_claims(dataclasses.replace(study, blue_waters=slower))[0].verdict == "differs"


def test_stored_histograms_count_every_pair_and_equal_messages_are_not_poisson(study):
    assert [h.messages.sum() for h in histograms(study.message_records)] == [64**2] * 3
    even = record("paper", 64, 6400, message_sizes={"100": 64**2}, message_bin=1)
    assert messages.claims(study.blue_waters, [even])[-1].verdict == "differs"
    assert messages.claims(study.blue_waters, [])[-1].verdict == "not checked"


def test_strong_series_allow_rounding_and_nothing_else():
    strong = [record(ranks=p, items=10**6 // p, total=t) for p, t in ((1, 6), (3, 4), (12, 1))]
    others = [record(ranks=2, items=499_000), record(ranks=4, items=250_000, **SIMULATED)]
    series = strong_series(points(strong + others))
    assert list(series["ranks"]) == [1, 3, 12]
    assert list(series["efficiency"]) == pytest.approx([1, 0.5, 0.5])
    assert set(series["total_items"]) == {10**6}


def test_no_line_joins_origins_and_only_timings_are_drawn():
    records = [
        *sweep(["mpi"], (1, 2), [1000]),
        *sweep(["mpi"], (16, 64), [1000], origin="simulated"),
        record(ranks=4, items=1000, oversubscribed=True),
        record(ranks=8, items=1000, status="wrong"),
    ]
    (panel,) = weak_scaling(points(records)).figure.axes
    assert {line.get_label(): list(line.get_xdata()) for line in panel.lines} == {
        "mpi (measured, local)": [1, 2],
        "mpi (simulated, local)": [16, 64],
    }
    assert [set(part["ranks"]) for part in comparable_series(points(records))] == [{1, 2}, {16, 64}]


def test_first_sorts_stand_beside_blue_waters(study):
    ours, theirs, *_ = table1_beside(points([record(total=0.25)]), study.blue_waters).rows
    assert ours == ["100K", "measured, local", "mpi", "0.500", *"-" * 7]
    assert theirs == ["100K", "published, bluewaters", "MP-sort", "-", *PRINTED[0][1:]]


def test_calibration_tells_tuned_from_predicted(study):
    records = [record("paper", p, total=t, **SIMULATED) for p, t in ((1024, 2.16745), (2048, 5))]
    table = calibration_table(
        points([*records, record("mpi", 1024, **SIMULATED)]), study.blue_waters
    )
    assert [(row[0], row[-1]) for row in table.rows if row[1] == "total"] == [
        ("1,024 ranks, 100K items (tuned on)", "+0.0%"),
        ("2,048 ranks, 100K items (predicted)", "+22%"),
    ]


def test_a_simulated_figure_owns_up_to_fewer_items(study):
    records = [record(ranks=16, **SIMULATED), record(ranks=160_000, items=64, **SIMULATED)]
    chart = simulated_scaling(points(records), study.blue_waters)
    assert "64 items per rank (paper: 100K)" in [
        t.get_text() for t in chart.figure.legends[0].texts
    ]
    assert [len(line.get_xdata()) for line in chart.figure.axes[0].lines] == [1, 1]
    assert re.search("fewer items", chart.caption)


def test_all_21_points_stand_beside_ours_with_their_origins(study):
    (table,) = table1_and_ours(study).blocks
    assert [float(row[2]) for row in table.rows] == [float(c) for row in PRINTED for c in row[1:]]
    assert {row[3] for row in table.rows} == {"published"}
    assert [row[5] for row in table.rows] == ["simulated"] * 2 + ["modelled"] * 19
