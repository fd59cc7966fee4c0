"""What a job's folder says about its points, however the job ends and wherever it is cut."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.losses import MOST_ATTEMPTS, Losses
from tidesort.harness.preparation import load_site, planner_for
from tidesort.schema.sweeps import Sweep

RECORD = "record " + json.dumps({"status": "verified", "total_s": [1]})
WHOLE = ["start 0", RECORD, "start 1", RECORD, "done", "finalized"]
CLEAN_UP = "ERROR: container cleanup failed: no instance found"


def planned():
    planner = planner_for(Sweep(ranks=[1], items=[1, 2]), load_site("local"))
    backlog = planner.backlog(planner.points())
    return planner, backlog, planner.plan(backlog.pending()).jobs[0]


def marks(lines):
    return "".join(f"tidesort-{line}\n" for line in lines)


def ended(folder, driver, exit_status, cause="exit", log="", file="driver.out"):
    (job := planned()[2]).write(folder)
    script = ["begin 1.0", *([f"exit {exit_status}"] if exit_status is not None else [])]
    (folder / "job.out").write_text(marks(script))
    with (folder / file).open("a") as output:
        output.write(marks(driver))
    (folder / "job.log").write_text(log)
    output = JobOutput(job, folder)
    output.close(output.end(cause, "so it ended", ["n2"] if cause == "node failure" else []))
    return output


@pytest.mark.parametrize("file", ["driver.out", "job.out"])  # The second is an older image's.
@pytest.mark.parametrize(
    ("lines", "exit_status", "cause", "log", "expected"),
    [
        (6, 0, "exit", "", "verified verified"),
        (6, 148, "exit", CLEAN_UP, "verified verified"),
        (5, 148, "exit", CLEAN_UP, "verified failed"),
        (6, 139, "exit", "", "verified failed"),
        (3, 1, "exit", "", "verified failed"),
        (3, 143, "stopped", "", "verified"),
        (3, None, "gone", "", "verified"),
        (3, 0, "exit", "", "verified"),
        (3, None, "stalled", "", "verified failed"),
        (3, 1, "node failure", "", "verified failed"),
        (0, 1, "exit", "", ""),
        (0, None, "node failure", "", ""),
    ],
)
def test_the_ending_says_whose_fault_it_was(
    tmp_path, file, lines, exit_status, cause, log, expected
):
    records = ended(tmp_path, WHOLE[:lines], exit_status, cause, log, file).new_records()
    assert [record.status for record in records] == expected.split()
    if records:
        assert records[-1].failed_nodes == (["n2"] if cause == "node failure" else None)
        assert bool(records[-1].note) == (bool(log) and lines == 6)


@pytest.mark.parametrize("cause", ["stopped", "gone", "stalled", "node failure"])
def test_a_wrong_result_stands_however_its_job_ends(tmp_path, cause):
    wrong = "record " + json.dumps({"status": "wrong", "reason": "an item is lost"})
    (record,) = ended(tmp_path, ["start 0", wrong], None, cause).new_records()
    assert record.status == "wrong"


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ('{"status": "verified", "total_s": [-1]}', "total_s.0: Input should be greater"),
        ('{"status": "verif', "it is no JSON object"),
    ],
)
def test_a_record_that_is_not_valid_fails_its_point_and_names_the_cause(tmp_path, printed, cause):
    lines = ["start 0", f"record {printed}", *WHOLE[2:]]
    first, second = ended(tmp_path, lines, 0).new_records()
    assert (first.status, second.status) == ("failed", "verified")
    assert cause in first.reason


def test_a_hang_after_the_last_point_is_seen_before_the_time_limit(tmp_path, monkeypatch):
    (job := planned()[2]).write(tmp_path)
    (tmp_path / "driver.out").write_text(marks(WHOLE[:5]))
    (output := JobOutput(job, tmp_path)).refresh()
    assert not output.stalled
    later = time.monotonic() + job.time_limit_s - 30
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert output.stalled


@given(cut=st.integers(0, len(marks(WHOLE))))
def test_what_a_lost_node_writes_after_the_ending_changes_nothing(tmp_path_factory, cut):
    folder = tmp_path_factory.mktemp("job")
    (job := planned()[2]).write(folder)
    (folder / "job.out").write_text(marks(["begin 1.0"]))
    (folder / "driver.out").write_text(marks(WHOLE)[:cut])
    first, later = JobOutput(job, folder), JobOutput(job, folder)
    first.close(ending := first.end("node failure", "a node failed"))
    (folder / "driver.out").write_text(marks(WHOLE))
    (folder / "job.out").write_text(marks(["begin 1.0", "exit 0", "end 2.0"]))
    later.close(ending)
    later.refresh()
    assert later.new_records() == first.new_records()


def test_a_point_that_takes_nodes_down_is_given_up(tmp_path):
    losses = Losses(screen=False)
    for attempt in range(1, MOST_ATTEMPTS + 1):
        losses.account_for(ended(tmp_path / str(attempt), WHOLE[:1], None, "node failure"))
        losses.take_from(backlog := planned()[1])
        assert len(backlog.pending()) == (1 if attempt == MOST_ATTEMPTS else 2)
    assert list(losses.nodes) == ["n2"]
