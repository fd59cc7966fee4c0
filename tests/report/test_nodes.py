"""The row of each node, in files and on the page, and the figure of a soak."""

import csv
import io
import json

import numpy as np
import pytest
from support.commands import tidesort
from support.records import record, write
from support.soak_records import interval, run_of, soak

from tidesort.analysis.frame import timings
from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.nodes import node_rows
from tidesort.cli.hostfiles import write_host_files
from tidesort.report.formats.html import html
from tidesort.report.formats.nodes import NODE_FORMATS
from tidesort.report.page import report_sections
from tidesort.report.plots.soak import soak_chart
from tidesort.report.sections.nodes import nodes
from tidesort.schema.runs import Run

AWKWARD = ["007", "1e3", "=1+1", "-2", 'a"b\\c\nd', "<b>x,y</b>", "10.0.0.1"]


def rows_of(run):
    return node_rows(run, accept(run))


def alone(host, total=0.8, **fields):
    return record(total=total, environment={"hosts": [host]}, **fields)


def test_a_screen_has_a_row_for_every_node():
    records = [alone(f"n{number}") for number in range(1, 9)] + [alone("n10", 1.6)]
    records += [alone("n11", status="failed", failed_nodes=["n11"], total_s=[], first_s=None)]
    rows = rows_of(Run(records, [records[0].point], [f"n{n}" for n in range(11, 0, -1)]))
    assert [row.host for row in rows] == [f"n{number}" for number in range(1, 12)]
    assert [row.state for row in rows] == ["healthy"] * 8 + ["untested", "slow", "failed"]
    assert [row.sort_bytes_per_s for row in rows[7:]] == pytest.approx([2e6, None, 1e6, None])
    assert (rows[0].hours_tested, rows[-1].failures) == (pytest.approx(4 / 3600), 1)


def test_a_node_that_goes_wrong_alone_has_failed():
    rows = rows_of(Run([alone("n1"), alone("n2", status="wrong")]))
    assert [row.state for row in rows] == ["healthy", "failed"]


def test_a_soak_tells_each_nodes_state_hours_and_errors():
    first = [interval("n[1-4]", 0, wrong=["n1", "n1", ("n2", "n3")]), interval("n[1-4]", 1)]
    others = [interval("n[5-8]", 0, sort_s=2), interval("n[9-12]", 0, 1200, failure=["hang"])]
    rows = rows_of(run_of([*first, *others], "n[1-13]", 1200))
    assert [(row.state, row.errors) for row in rows[:5] + rows[-2:]] == [
        *[("corrupt", 2), ("suspect", 1), ("suspect", 1), ("healthy", 0)],
        *[("tested in part", 0), ("inconclusive", 0), ("untested", 0)],
    ]
    figures = [(row.hours_tested, row.soak_bytes_per_s, row.sort_bytes_per_s) for row in rows[3:5]]
    assert figures == [(1 / 3, 1e9, None), (1 / 6, 0.5e9, None)]


def test_host_names_stay_text_in_every_format():
    run = Run([alone(host) for host in AWKWARD])
    table, data, metrics = (form(rows_of(run)) for form in NODE_FORMATS.values())
    assert {row["host"] for row in json.loads(data)} == set(AWKWARD)
    cells = {row["host"] for row in csv.DictReader(io.StringIO(table))}
    assert cells == {"'007", "'1e3", "'=1+1", "'-2", *AWKWARD[4:]}
    assert 'tidesort_node_healthy{host="a\\"b\\\\c\\nd"} 1\n' in metrics
    assert 'tidesort_node_tested_seconds{host="007"} 4.0\n' in metrics
    assert "&lt;b&gt;x,y" in html("run", [nodes(run, accept(run))])


def test_the_nodes_file_is_replaced_whole_and_its_suffix_is_checked(tmp_path):
    folder, file = write(tmp_path / "run", [alone("n1")]), tmp_path / "Nodes.CSV"
    file.write_text("old")
    with file.open() as reader:
        assert tidesort("accept", folder, "--nodes-file", file).returncode == 0
        assert reader.read() == "old"
    assert file.read_text().split("\n")[1].startswith("n1,healthy,measured,")
    done = tidesort("accept", folder, "--nodes-file", tmp_path / "nodes.xlsx")
    assert (done.returncode, done.stdout, ".csv, .json or .prom" in done.stderr) == (2, "", True)


def test_the_page_of_a_soak_leads_with_its_nodes():
    run = soak(changes={("n[1-4]", 2): {"wrong": ["n2"]}})
    sections = report_sections([run], timings([run]), None)
    assert [each.title for each in sections[:4]] == ["Verdict", "Soak", "Nodes", "Findings"]
    assert "1 host corrupts data (n2)" in sections[0].blocks[0].text
    assert sections[2].blocks[1].rows[0][:2] == ["n2", "corrupt"]


def test_the_page_of_a_screen_leads_with_its_nodes():
    records = [alone(f"n{number}", 1.6 if number == 7 else 0.8) for number in range(1, 11)]
    run = Run(records, [records[0].point], [f"n{number}" for number in range(1, 11)])
    verdict, *rest = report_sections([run], timings([run]), None)
    assert [each.title for each in rest[:2]] == ["Nodes", "Findings"]
    large = [block.text for block in verdict.blocks if getattr(block, "tone", "") == "figure"]
    assert large == ["9 of 10 nodes healthy: 1 slow (n7)."]
    (panel,) = rest[0].blocks[1].figure.axes
    assert [(text.get_text(), text.xy) for text in panel.texts] == [("n7", (6, 1))]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fields", [{"oversubscribed": True}, {"failure": ["hang"], "length": 0}])
def test_a_soak_without_a_speed_is_still_drawn(fields):
    run = run_of([interval("n[1-4]", 0, **fields)], "n[1-4]", 600)
    chart = soak_chart(accept(run).soak)
    assert chart.figure.axes[0].images[-1].get_array().mask.all()
    assert chart.render("png")


def test_a_slow_set_among_2000_nodes_shows_and_so_does_a_wait():
    sets = [f"n[{first}-{first + 3}]" for first in range(0, 2000, 4)]
    changes = {(hosts, 1): {"wait": 600} for hosts in sets}
    changes["n[800-803]", 1]["sort_s"] = 2
    changes["n[8-11]", 0] = {"failure": ["dead node", "n9"]}
    panel = soak_chart(accept(soak(sets, 2, changes=changes)).soak).figure.axes[0]
    shares = panel.images[-1].get_array()
    assert shares.shape[0] == 250
    assert (list(np.flatnonzero(shares[:, -1] < 100)), shares[100, -1]) == ([100], 50)
    assert shares.mask[:, 300].all()
    assert [tuple(line.get_xydata()[0]) for line in panel.lines] == [(10, 9)]
    assert [text.get_text() for text in panel.texts] == ["n9"]


@pytest.mark.parametrize(
    ("nodelist", "count"), [("n[1-200]", 200), ("n[1-300]", 64), ("n[1-", 64), (None, 64)]
)
def test_a_large_job_has_a_row_for_every_node_if_it_used_its_whole_nodelist(
    tmp_path, capsys, nodelist, count
):
    environment = {"hosts": [f"n{number}" for number in range(1, 65)], "nodelist": nodelist}
    run, file = Run([record(ranks=200, nodes=200, environment=environment)]), tmp_path / "n.json"
    write_host_files(run, accept(run), None, file)
    rows = json.loads(file.read_text())
    assert [row["host"] for row in rows] == [f"n{number + 1}" for number in range(count)]
    assert all(row["state"] == "healthy" and row["sort_bytes_per_s"] for row in rows)
    assert ("only 64 of 200" in capsys.readouterr().err) == (count == 64)
