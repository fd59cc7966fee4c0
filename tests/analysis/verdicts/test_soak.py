"""The verdict on a soak, and what the other commands make of its records."""

import json
import math
import random

import pytest
from support.commands import saved, tidesort
from support.records import record
from support.soak_records import ITEMS, at, interval, run_of, soak, stored

from tidesort.analysis.frame import latest, timings
from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.comparison import compare
from tidesort.analysis.verdicts.proposal import proposed_rules
from tidesort.analysis.verdicts.soak import Mtbf
from tidesort.analysis.verdicts.trend import trend
from tidesort.model.calibration import observations
from tidesort.report.formats.files import save_frame
from tidesort.report.runs import replay
from tidesort.report.verdicts.acceptance import acceptance_document
from tidesort.schema.limits import Limits
from tidesort.schema.runs import Run, read_run

FIRST, SECOND = "n[1-4]", "n[5-8]"
HOUR = 3600


def status(run, **limits):
    """The exit status, with which the cases for a CI system must agree."""
    acceptance = accept(run, Limits(**limits))
    cases = acceptance_document(acceptance).cases
    assert any(case.status == "failure" for case in cases) == bool(acceptance.exit_status)
    return acceptance.exit_status


def headline(run, **limits):
    return acceptance_document(accept(run, Limits(**limits))).headline.text


def test_a_sound_soak_gives_its_evidence_and_a_lower_bound():
    document = acceptance_document(accept(soak()))
    assert document.headline.text == "Accepted: 8 nodes soaked for 1.00 h without a failure."
    data = document.data["soak"]
    assert (data["node_hours"], data["bytes_verified"]) == (8, 8 * HOUR * ITEMS * 8)
    low = pytest.approx(HOUR / -math.log(0.05))
    assert data["mtbf_s"] == {"estimate": None, "low": low, "high": None, "confidence": 0.95}
    assert [period.median_bytes_per_s for period in data["speed"]] == [1e9] * 6


def test_the_interval_of_the_mean_time_is_that_of_the_chi_square_tables():
    # Twice the time, over the 97.5% point for 6 degrees of freedom and the 2.5% point for 4.
    found = Mtbf.of(100, 2)
    expected = (50, 200 / 14.449, 200 / 0.4844)
    assert (found.estimate, found.low, found.high) == pytest.approx(expected, rel=1e-3)


def test_failures_are_listed_and_a_limit_allows_them_by_count_or_by_mean_time():
    run = soak(
        changes={(SECOND, 3): {"failure": ["hang"]}, (FIRST, 1): {"failure": ["crash", "n2"]}}
    )
    found = [(each.time, each.kind, each.hosts) for each in accept(run).soak.incidents]
    assert found == [(at(1200), "crash", ("n2",)), (at(2400), "hang", ())]
    assert headline(run).startswith("Not accepted: 1 crash (n2), 1 hang")
    assert [status(run, soak={"max_failures": most}) for most in (0, 1, 2)] == [1, 1, 0]
    assert [status(run, soak={"min_mtbf": time}) for time in ("31m", "30m")] == [1, 0]
    assert status(run, soak={"min_mtbf": "30m", "max_failures": 1}) == 1
    assert status(run, soak={"max_variation": "50%"}) == 1
    assert [status(soak(), soak={"min_mtbf": time}) for time in ("2h", "1h")] == [1, 0]


def test_no_limit_allows_a_wrong_result():
    run = soak(changes={(FIRST, 2): {"wrong": [("n2", "n1"), ("n2", "n3")]}})
    assert status(run, soak={"max_failures": 100, "min_mtbf": "1s"}) == 1
    (incident,) = accept(run).soak.incidents
    assert (incident.time, incident.count, incident.hosts) == (at(1205), 2, ("n2",))


def test_throttling_shows_even_if_it_lasts_for_most_of_the_soak():
    run = soak(changes={(SECOND, index): {"sort_s": 1.25} for index in range(1, 6)})
    periods = list(accept(run).soak.periods())
    assert [each.least_bytes_per_s for each in periods] == [1e9] + [0.8e9] * 5
    assert periods[-1].slowest == ("n5", "n6", "n7", "n8")
    assert [status(run, soak={"max_variation": most}) for most in ("19%", "21%")] == [1, 0]
    assert status(run) == 0
    assert status(soak(intervals=1), soak={"max_variation": "50%"}) == 1


def test_a_soak_without_its_evidence_does_not_pass():
    whole = soak().records
    lenient = {"soak": {"max_failures": 9}}
    short = run_of(whole[:-1], "n[1-8]", HOUR)
    assert status(short, **lenient) == 1
    assert "4 nodes tested for less than 1.00 h (n[5-8])" in headline(short)
    assert status(run_of(whole, "n[1-9]", HOUR), **lenient) == 1
    assert status(run_of([], "n[1-8]", HOUR), **lenient) == 1
    only_a_hang = soak([FIRST], 1, changes={(FIRST, 0): {"failure": ["hang"]}})
    assert status(only_a_hang, **lenient) == 1
    unstarted = whole[0].model_copy(update={"status": "failed", "soaked": None, "launch": "x"})
    assert status(run_of([*whole, unstarted], "n[1-8]", HOUR), **lenient) == 1
    assert status(Run([record()]), **lenient) == 1


@pytest.mark.parametrize("lost", [{}, {"failed_nodes": ["n4"]}])
def test_a_dead_node_may_be_allowed_and_is_still_named(lost):
    records = [interval(FIRST, 0), interval(FIRST, 1, failure=["dead node", "n4"], **lost)]
    run = run_of([*records, interval("n[1-3]", 2)], FIRST, 1800)
    allowed = {"soak": {"max_failures": 1}}
    assert (status(run), status(run, **allowed)) == (1, 0)
    assert status(run, max_failed_nodes=0, **allowed) == 1
    assert "1 dead node (n4), 1 node tested for less than 30.0 min (n4)" in headline(run, **allowed)
    assert (accept(run).bad_hosts, accept(run).failed_nodes) == (["n4"], ["n4"])


@pytest.mark.parametrize("nodes", [["n7"], []])
def test_a_limit_forbids_a_failed_node_in_any_run(nodes):
    run = Run([record(), record(status="failed", failed_nodes=nodes)])
    assert [status(run, max_failed_nodes=most) for most in (None, 0, 1)] == [0, 1, 0]


def test_soaks_and_checked_sorts_are_no_plain_timings():
    plain, checked = record(total=1.0), record(total=0.5, checked=True)
    run = Run([plain, checked, *soak().records])
    assert accept(run).rate.point == plain.point
    assert [each.total for each in observations(run.records)] == [1.0]
    assert list(latest([run])["sorter"]) == ["mpi", "mpi checked=True"]
    assert [each.point for each in accept(run, Limits(limits=[{"max_time_s": 2}])).checks] == [
        plain.point
    ]
    assert len(accept(run, Limits(limits=proposed_rules(accept(run).measures))).checks) == 4
    assert not compare(Run([plain]), Run([checked])).points
    assert not compare(soak(), soak()).points
    wrong = soak(changes={(FIRST, index): {"wrong": ["n2"]} for index in range(6)})
    assert trend([soak()] * 5 + [wrong]).exit_status == 1


def test_a_checked_sort_stays_one_through_timings_csv(tmp_path):
    save_frame(timings([Run([record(), record(checked=True)])]), file := tmp_path / "timings.csv")
    assert [each.checked for each in read_run(file).records] == [None, True]


def test_a_wrong_interval_is_replayed_with_the_seed_of_its_wrong_sort():
    assert " --seed 7" in replay(interval(FIRST, 0, wrong=["n2"]))


def test_the_document_to_sign_has_the_sweep_the_hosts_and_the_failed_nodes(tmp_path):
    folder = stored(tmp_path, soak(changes={(FIRST, 5): {"failure": ["dead node", "n3"]}}))
    limits = saved(tmp_path / "limits.yaml", soak={"max_failures": 1})
    files = {"--markdown": "sign.md", "--bad-hosts": "bad", "--nodes-file": "nodes.json"}
    flags = [word for flag, name in files.items() for word in (flag, tmp_path / name)]
    done = tidesort("accept", folder, "--limits", limits, "--json", *flags)
    assert done.returncode == 0, done.stderr
    (failure,) = json.loads(done.stdout)["soak"]["failures"]
    assert (failure["time"], failure["hosts"]) == ("2026-03-01T09:00:00Z", ["n3"])
    text = (tmp_path / "sign.md").read_text().replace("\\", "")
    rows = {
        cells[1].strip(): cells[2] for line in text.split("\n") if (cells := line.split("|"))[2:]
    }
    assert "soak, for 1.00 h" in rows["Sweep"]
    assert ("n[1-8]" in rows["Hosts tested"], "n3" in rows["Nodes that failed"]) == (True, True)
    assert (tmp_path / "bad").read_text() == "n3\n"
    assert json.loads((tmp_path / "nodes.json").read_text())[2]["state"] == "failed"


def a_day_of_2000_nodes(size, length):
    noise = random.Random(1)
    sets = [f"nid[{first:04}-{first + size - 1:04}]" for first in range(0, 2000, size)]
    changes = {
        (hosts, index): {"sort_s": noise.gauss(4, 0.04)}
        for hosts in sets
        for index in range(24 * HOUR // length)
    }
    for index in range(10 * HOUR // length, 16 * HOUR // length):
        changes[sets[1200 // size], index]["sort_s"] *= 1.4
    for hour, partner in ((5, "nid0400"), (19, "nid0402")):
        changes[sets[400 // size], hour * HOUR // length]["wrong"] = [("nid0401", partner)]
    changes[sets[-1], 3]["failure"] = ["hang"]
    return soak(sets, 24 * HOUR // length, length, changes)


@pytest.mark.long
def test_a_day_of_2000_nodes_is_small_and_names_its_one_bad_host(tmp_path):
    folder = stored(tmp_path, a_day_of_2000_nodes(4, 600))
    assert (folder / "records.jsonl").stat().st_size < 100e6
    done = tidesort("accept", folder, "--json", "--nodes-file", tmp_path / "nodes.csv")
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["bad_hosts"]) == (1, ["nid0401"])
    assert (verdict["soak"]["node_hours"], len(verdict["soak"]["failures"])) == (48_000, 3)
    assert len((tmp_path / "nodes.csv").read_text().splitlines()) == 2001
