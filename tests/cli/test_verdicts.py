import hashlib
import json
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from support.synthetic import launches, nights, probed, record, save, sweep

from tidesort.analysis.frame import timings
from tidesort.cli import main
from tidesort.report.formats.markdown import markdown
from tidesort.report.page import report_sections
from tidesort.schema.runs import read_run


@pytest.fixture
def tidesort(monkeypatch, capsys, tmp_path):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tidesort", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    save(tmp_path / "base run", sweep(rng).records)
    save(tmp_path / "same", sweep(rng).records)
    save(tmp_path / "slow", sweep(rng, slow=(3, 3)).records)
    save(tmp_path / "once", sweep(rng, launches=1, noise=0.2).records)
    return run


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["same"], 0, "No regression: 20 same."),
        (["slow"], 1, "Regression: 1 slower, 19 same."),
        (["slow", "--tolerance", "25%"], 0, "No regression"),
        (["once"], 3, "needs more launches: at least"),
        (["same/../base run"], 2, "hold the same run"),
        (["nowhere"], 2, "Name a results folder"),
        (["same", "--tolerance", "5"], 2, "Write 5%"),
        (["same", "--junit", "same"], 2, "cannot write same"),
    ],
)
def test_compare(tidesort, arguments, status, words):
    code, output = tidesort("compare", "base run", *arguments)
    assert code == status
    assert words in output


def test_junit_and_markdown(tidesort, tmp_path):
    tidesort("compare", "base run", "slow", "--junit", "out/a.xml", "--markdown", "out/a.md")
    suite = ElementTree.parse(tmp_path / "out/a.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("20", "1")
    (case,) = suite.findall("testcase[failure]")
    assert "items=1003" in case.get("name")
    assert "most in exchange" in case.find("failure").get("message")
    rows = [row for row in (tmp_path / "out/a.md").read_text().splitlines() if row.startswith("|")]
    assert len(rows) == 22
    assert rows[2].startswith("| slower | mpi ranks=2 items=1003 ")


def test_names_stay_text(tidesort, tmp_path):
    name = '<b>"|$(x)\x1b[2J\n'
    save(tmp_path / "odd", [record(machine=name), record(status="wrong", reason=name)])
    _, output = tidesort("compare", "same", "odd", "--junit", "a.xml", "--markdown", "a.md")
    assert "\x1b" not in output
    failure = ElementTree.parse(tmp_path / "a.xml").find(".//failure")
    assert failure.get("message") == '<b>"|$(x) [2J '
    assert r'\<b\>"\|\$(x) \[2J' in (tmp_path / "a.md").read_text()


def test_limits_from_a_good_run_judge_the_next(tidesort, tmp_path):
    assert tidesort("accept", "base run", "--write-limits", "a.yaml", "--margin", "10%")[0] == 0
    written = (tmp_path / "a.yaml").read_text()
    code, output = tidesort("accept", "slow", "--limits", "a.yaml", "--junit", "a.xml")
    assert code == 1
    assert "Not accepted" in output
    failed = ElementTree.parse(tmp_path / "a.xml").findall(".//testcase[failure]")
    assert "max_time_s of mpi ranks=2 items=1003" in failed[0].get("name")
    assert tidesort("accept", "slow", "--write-limits", "a.yaml")[0] == 2
    assert (tmp_path / "a.yaml").read_text() == written


def test_a_bad_run_writes_no_limits(tidesort, tmp_path):
    save(tmp_path / "bad", launches(1, 1), hosts=["n7"])
    code, output = tidesort("accept", "bad", "--write-limits", "a.yaml")
    assert code == 1
    assert "1 host never tested" in output
    assert "n7" in output
    assert not (tmp_path / "a.yaml").exists()


def test_a_run_that_was_cut_short_is_not_accepted(tidesort, tmp_path):
    save(tmp_path / "cut", launches(1, 1), [record().point], sweep={"launches": 3})
    code, output = tidesort("accept", "cut")
    assert code == 1
    assert "only 2 of 3 launches ran" in output


@pytest.mark.parametrize("copies", [1, 3])
def test_one_launch_of_three_is_incomplete_in_every_command(tidesort, tmp_path, copies):
    save(tmp_path / "cut", [record()] * copies, [record().point], sweep={"launches": 3})
    assert "Incomplete: 1 point missing (launches: 1 verified)" in tidesort("report", "cut")[1]
    assert "only 1 of 3 launches ran" in (tmp_path / "cut/report.html").read_text()
    assert len((tmp_path / "cut/timings.csv").read_text().splitlines()) == 2
    for command in (["accept", "cut"], ["compare", "cut", "cut"]):
        code, output = tidesort(*command, "--junit", "a.xml")
        assert (code, "only 1 of 3 launches ran" in output) == (1, True)
        failure = ElementTree.parse(tmp_path / "a.xml").find(".//failure")
        assert failure.get("message") == "only 1 of 3 launches ran"


def test_a_copy_of_a_run_is_no_baseline_for_it(tidesort, tmp_path):
    for name, day in (("first", 1), ("second", 2)):
        started = {"started": f"2026-01-0{day}T02:00:00Z"}
        save(tmp_path / name, launches(1, 1.01, 0.99, environment=started))
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    assert [tidesort("compare", "first", name)[0] for name in ("copy", "second")] == [2, 0]


def test_a_screen_of_probes_tests_its_hosts(tidesort, tmp_path):
    records = [probed(environment={"hosts": [host]}) for host in "abcd"]
    save(tmp_path / "all", records, [records[0].point], hosts=list("abcd"))
    code, output = tidesort("accept", "all")
    assert (code, "never tested" in output, "4 hosts compared" in output) == (0, False, True)
    save(tmp_path / "three", records[:3], [records[0].point], hosts=list("abcd"))
    code, output = tidesort("accept", "three")
    assert (code, "1 host never tested" in output) == (1, True)


def test_a_script_gets_the_slow_hosts(tidesort, tmp_path):
    times = {f"n{index:02}": 2 if index in (3, 4, 9) else 1 + index / 1000 for index in range(12)}
    alone = [record(time, environment={"hosts": [host]}) for host, time in times.items()]
    save(tmp_path / "screen", alone)
    code, output = tidesort("accept", "screen", "--json", "--bad-hosts", "bad.txt")
    said = json.loads(output)
    assert (code, said["exit_status"], said["verdict"]) == (1, 1, "not accepted")
    assert said["bad_hosts"] == ["n03", "n04", "n09"]
    assert (tmp_path / "bad.txt").read_text() == "n[03-04,09]\n"
    assert tidesort("accept", "same", "--bad-hosts", "bad.txt")[0] == 0
    assert (tmp_path / "bad.txt").read_text() == ""


def test_a_comparison_as_json(tidesort, tmp_path):
    code, output = tidesort("compare", "base run", "slow", "--json")
    worst = json.loads(output)["points"][0]
    assert (code, worst["verdict"], worst["phase"]) == (1, "slower", "exchange")
    assert (worst["point"]["items_per_rank"], worst["unit"]) == (1003, "s")
    runs = [save(tmp_path / str(factor), [probed(factor)]) for factor in (1, 10)]
    (probe,) = json.loads(tidesort("compare", *runs, "--json")[1])["points"]
    assert [probe["base"], probe["new"], probe["unit"]] == [
        pytest.approx(10),
        pytest.approx(100),
        "us",
    ]


def test_skipped_points_make_an_acceptance_in_part(tidesort, tmp_path):
    skipped = [record(ranks=n, status="skipped", reason="over the budget") for n in (64, 16)]
    save(tmp_path / "part", [record(ranks=8), record(ranks=2), *skipped])
    code, output = tidesort("accept", "part")
    headline = output.splitlines()[-1]
    assert (code, headline.startswith("Accepted in part: ")) == (0, True)
    assert "that ran is mpi ranks=8 " in headline
    assert "that did not is mpi ranks=64 " in headline
    code, output = tidesort("accept", "part", "--strict", "--junit", "a.xml")
    assert (code, "Not accepted: it ran only in part" in output) == (1, True)
    assert ElementTree.parse(tmp_path / "a.xml").getroot().get("failures") == "1"
    assert tidesort("accept", "same", "--strict")[0] == 0


def test_trend(tidesort, tmp_path):
    runs = nights(np.random.default_rng(1), [1] * 6 + [1.5] * 4, points=2)
    folders = [save(tmp_path / run.name, run.records) for run in runs]
    code, output = tidesort("trend", *folders, "--json", "--junit", "a.xml")
    (step,) = json.loads(output)["steps"]
    assert (code, step["run"], step["phase"]) == (1, "night06", "exchange")
    assert step["ratio"] == pytest.approx(1.5, rel=0.05)
    assert ElementTree.parse(tmp_path / "a.xml").getroot().get("failures") == "1"
    assert tidesort("trend", *folders, "--tolerance", "80%")[0] == 0
    code, output = tidesort("trend", *folders[:3])
    assert (code, "Use tidesort compare" in output) == (3, True)


def test_two_machines(tidesort, tmp_path):
    for cores in (128, 192):
        save(tmp_path / str(cores), launches(1, 1.01, 0.99, ranks=2 * cores, nodes=2))
    assert "add --by nodes" in tidesort("compare", "128", "192")[1]
    assert tidesort("compare", "128", "128", "--by", "nodes")[0] == 2
    code, output = tidesort("compare", "128", "192", "--by", "nodes")
    assert (code, "128 k items/s  192 k items/s  1.50" in output) == (0, True)
    (pair,) = json.loads(tidesort("compare", "128", "192", "--by", "nodes", "--json")[1])["points"]
    assert (pair["nodes"], pair["speedup"]) == (2, pytest.approx(1.5))


def test_the_document_to_sign(tidesort, tmp_path):
    environment = {"started": "2025-03-04T05:06:07Z", "version": "0.0.9"}
    save(tmp_path / "run", launches(1, 1, machine="north", nodes=7, environment=environment))
    (tmp_path / "contract.yaml").write_text("limits: [{where: {nodes: 7}, max_time_s: 2}]")
    assert tidesort("accept", "run", "--limits", "contract.yaml", "--markdown", "a.md")[0] == 0
    text = (tmp_path / "a.md").read_text()
    assert text.startswith("## Acceptance of north\n\n**Accepted: 1 of 1 limits met.**")
    digest = hashlib.sha256((tmp_path / "run/records.jsonl").read_bytes()).hexdigest()
    facts = ["| Date | 2025-03-04T05:06:07Z |", "tidesort 0.0.9;", "| Nodes | 7 ", digest]
    for words in (*facts, "### Rules", "| max_time_s | 2.00 s | 1.00 s |", "| signature |"):
        assert words in text


def test_failed_nodes_are_listed_and_fail_nothing(tidesort, tmp_path):
    lost = record(status="failed", failed_nodes=["n2", "n3"], reason="NODE_FAIL")
    save(tmp_path / "run", [lost, record()], [lost.point])
    code, output = tidesort("accept", "run", "--json")
    said = json.loads(output)
    assert (code, said["failed_nodes"], said["bad_hosts"]) == (0, ["n2", "n3"], [])
    assert said["headline"].endswith("1 attempt lost to the failure of n[2-3].")
    sections = report_sections([run := read_run(tmp_path / "run")], timings([run]), None)
    text = "".join(map(markdown, sections))
    assert "| 1 attempt lost to the failure of n\\[2-3\\]. | Failures" in text
    assert "| run | lost with n\\[2-3\\] |" in text
