import csv
import json
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from lxml import html
from support.commands import tidesort
from support.records import record, sweep, write
from support.synthetic import nights

from tidesort.analysis.frame import summary, timings
from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.proposal import proposed_rules
from tidesort.analysis.verdicts.trend import trend
from tidesort.cli import report
from tidesort.library.errors import InputError
from tidesort.model.predictions import TABLE_1, predict
from tidesort.report.blocks import Table, charts
from tidesort.report.formats.files import spreadsheet
from tidesort.report.formats.latex import latex
from tidesort.report.formats.markdown import markdown
from tidesort.report.plots.backends import time_by_backend
from tidesort.report.plots.phases import time_by_phase
from tidesort.report.plots.weak import weak_scaling
from tidesort.report.sections import performance
from tidesort.report.sections.history import over_time
from tidesort.report.sections.verdict import opening
from tidesort.report.tables.timings import points_table, speedup_table
from tidesort.schema.limits import limits_text, read_limits
from tidesort.schema.machines import load_machine
from tidesort.schema.runs import Run, read_run, read_runs
from tidesort.schema.wording import times, told_apart

MACHINE = '=<b>"$(x)$_'


def verdict(runs, limits):
    return opening(runs, accept(runs[-1], limits), bool(limits), trend(runs), [])[0]


def launches(total, **fields):
    return [record(total=total * (1 + n / 200), **fields) for n in range(6)]


@pytest.mark.parametrize("draw", [weak_scaling, time_by_phase, time_by_backend])
def test_figures_of_a_full_machine_stay_readable(tmp_path, draw):
    machine = load_machine("bluewaters")
    folder = write(tmp_path / "full", [predict(machine, point) for point in TABLE_1])
    figure = draw(summary(timings(read_runs([folder])))).figure
    figure.draw_without_rendering()
    for panel in figure.axes:
        boxes = [label.get_window_extent() for label in panel.get_xticklabels()]
        assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
        bars = [[bar.get_window_extent() for bar in row] for row in panel.containers]
        if draw is time_by_phase:
            lengths = [sum(part.width for part in parts) for parts in zip(*bars, strict=True)]
            assert min(lengths) > 5
        elif draw is time_by_backend:
            assert len(panel.texts) == sum(map(len, bars))
            assert all(text.get_window_extent().y1 < panel.bbox.y1 for text in panel.texts)


def test_a_tuned_sort_can_be_read_beside_one_30_times_as_slow():
    records = [
        record(b, ranks, total=ranks * t)
        for b, t in (("mpi", 1), ("paper", 30))
        for ranks in (2, 64)
    ]
    points = summary(timings([Run(records)]))
    (panel,) = time_by_backend(points).figure.axes
    tuned, baseline = ([bar.get_height() for bar in row] for row in panel.containers)
    assert (panel.get_yscale(), panel.get_ylim()[0]) == ("linear", 0)
    assert baseline == pytest.approx([30 * height for height in tuned])
    assert f"2.00 s, {times(30)} as fast" in [text.get_text() for text in panel.texts]
    assert speedup_table(points).rows[0][-1] == "30.0\N{MULTIPLICATION SIGN}"
    (panel,) = time_by_phase(points[points["ranks"] == 2]).figure.axes
    assert [bar.get_width() for bar in panel.containers[0]] == [50, 50]


def test_the_page_opens_with_the_verdict_the_rate_and_what_to_look_at(tmp_path):
    simulated = write(tmp_path / "simulated", [record(ranks=1024, origin="simulated")])
    report.command([simulated, write(tmp_path / "here", launches(0.016, items=10**6))])
    page = html.parse(tmp_path / "here/report.html")
    (first,) = page.xpath("//section[1]")
    assert [each.tag for each in first][:5] == ["h2", "p", "p", "h3", "ul"]
    assert first.xpath("p/strong/text()") == ["988 MB/s sorted"]
    links = {link.text: link.get("href")[1:] for link in first.xpath("ul//a")}
    assert list(links) == ["Phases", "Many ranks, simulated"]
    assert all(page.xpath(f"//*[@id='{to}']/h2/text()") == [name] for name, to in links.items())


def test_many_runs_take_their_verdict_from_the_trend():
    """The first and the last are alike, so comparing those two would find nothing."""
    runs = nights(np.random.default_rng(1), [1.3] + [1] * 9 + [1.3] * 6, points=2)
    headline = verdict(runs, None).blocks[0]
    assert (headline.tone, "from night10 on" in headline.text) == ("bad", True)
    changes, *_ = over_time(summary(timings(runs)), runs, trend(runs)).blocks
    assert changes.figure.axes[0].lines[-1].get_xdata() == [9.5, 9.5]


@pytest.mark.parametrize(
    ("hours", "last"), [(24, "2026-03-16"), (1, "2026-03-01\n15:00 UTC"), (None, "night15")]
)
def test_over_time_has_dates_and_shows_a_small_step(hours, last):
    starts = [datetime(2026, 3, 1) + timedelta(hours=night * (hours or 0)) for night in range(16)]
    environments = [{"started": f"{start.isoformat()}Z" if hours else "?"} for start in starts]
    runs = nights(np.random.default_rng(1), [1] * 10 + [1.15] * 6, environments, points=2)
    *drawn, table = over_time(summary(timings(runs)), runs, trend(runs)).blocks
    assert (len(drawn), table.header[-1]) == (2, last)
    for figure in (chart.figure for chart in drawn):
        figure.draw_without_rendering()
        for panel in figure.axes:
            ticks = sorted(panel.get_xticklabels(), key=lambda tick: tick.get_position())
            assert ticks[-1].get_text() == last
            boxes = [tick.get_window_extent() for tick in ticks]
            assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
            (low, high), line = panel.get_ylim(), panel.lines[0].get_ydata()
            assert low < min(line) < max(line) < high < low + 3 * np.ptp(line)


def test_bars_are_drawn_only_beside_others():
    records = [*sweep(["mpi", "paper"], [2], [1000]), record(items=5000)]
    points = summary(timings([Run(records)]))
    for section in (performance.phases, performance.backends):
        (chart,) = charts([section(points)])
        assert [panel.get_title()[:2] for panel in chart.figure.axes] == ["1K"]


def test_a_table_has_only_the_digits_that_its_noise_supports():
    phases = {"local_sort": [0.0123456], "splitters": [2.34e-4], "layout": [7e-8]}
    steady = [record(total=0.0234567, phases_s=phases)]
    noisy = [record(ranks=4, total=t, phases_s=phases) for t in (0.02, 0.0234567, 0.03)]
    table = points_table(summary(timings([Run([*steady, *noisy])])))
    at = table.header.index("total")
    assert [row[at : at + 4] for row in table.rows] == [
        ("23.5", "12.3", "0.2", "<0.001"),
        ("23", "12", "0.2", "<0.001"),
    ]
    assert told_apart(50, 50.004) == ("50.000", "50.004")


def test_report_of_two_runs_with_a_regression_and_a_failure(tmp_path):
    base = write(tmp_path / "base run", launches(1, machine=MACHINE))
    failed = [
        record("shmem", status="failed", reason="<i>died</i>", log="job.log"),
        record("merge", status="wrong", reason="order", log="../outside.log"),
    ]
    new = write(tmp_path / "new run", launches(2, machine=MACHINE) + failed)
    (new / "job.log").write_text("x" * 20_000 + "<script>rank 1 died</script>")
    (tmp_path / "outside.log").write_text("not part of the run")
    done = tidesort("report", base, new)
    assert (done.returncode, done.stderr) == (0, "")
    assert MACHINE in done.stdout

    drawn = [
        line[5:].removesuffix(" (and .pdf)") for line in done.stdout.splitlines() if "Drew" in line
    ]
    assert set(map(Path, drawn)) == set((new / "figures").glob("*.png"))
    assert {Path(name).stem for name in drawn} == {"history", "beside-blue-waters"}  # No lone bar.
    rows = list(csv.DictReader((new / "timings.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["machine"], rows[0]["total_s"]) == (14, "'" + MACHINE, "1.0")

    page = html.parse(new / "report.html")
    assert page.xpath("//h2/text()")[0] == "Verdict"
    assert page.xpath("//p[@class='bad']/text()")[0].startswith("Regression")
    assert not page.xpath("//script | //b | //i")
    assert all(link.startswith(("data:", "#")) for link in page.xpath("//@src | //@href"))
    logs = "".join(page.xpath("//pre/text()"))
    assert "<script>rank 1 died" in logs
    assert "not part of the run" not in logs


@pytest.mark.parametrize(
    "records",
    [
        sweep(["mpi"], oversubscribed=True),
        [record(items=0, total=0), record(ranks=1, items=0, total=0)],
        [record(phases_s={}, first_phases_s={}, first_s=None, counts={}, origin="simulated")],
    ],
    ids=["untimed", "empty sorts", "totals alone"],
)
def test_sparse_runs_still_give_a_page(tmp_path, records):
    report.command([write(tmp_path, records)])
    assert f"{len(records)} verified" in (tmp_path / "report.html").read_text()


def test_a_missing_point_is_not_a_pass(tmp_path):
    write(tmp_path, [record()])
    points = [record(ranks=ranks).point.model_dump() for ranks in (2, 4)]
    (tmp_path / "sweep.json").write_text(json.dumps({"points": points}))
    headline = verdict(read_runs([tmp_path]), None).blocks[0]
    assert headline.tone == "bad"
    assert "1 missing" in headline.text


def test_limits_decide_the_verdict(tmp_path):
    good, slow = write(tmp_path / "good", launches(1)), write(tmp_path / "slow", launches(3))
    (tmp_path / "limits.yaml").write_text(
        limits_text(proposed_rules(accept(read_run(good)).measures), 0.2)
    )
    limits = read_limits(tmp_path / "limits.yaml")
    openings = [verdict(read_runs([run]), limits).blocks[:2] for run in (good, slow)]
    tones = [[line.tone for line in lines] for lines in openings]
    assert tones == [["good", "good"], ["bad", "plain"]]


def test_a_folder_without_records_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        report.command([tmp_path])
    with pytest.raises(InputError, match="no records"):
        report.command([write(tmp_path, [])])


def test_text_stays_text_in_tables():
    table = Table("t", "c", ["a", "b"], [["=1|<x>&%", "-3.5%"]])
    assert spreadsheet(table).splitlines()[1] == "'=1|<x>&%,-3.5%"
    assert r"| =1\|\<x\>\&% |" in markdown(table)
    assert r"=1\textbar{}\textless{}x\textgreater{}\&\% & -3.5\%" in latex(table)
